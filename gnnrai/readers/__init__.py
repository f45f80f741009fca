"""Readers for users' files. `table` is the one parser; the others say what its cells mean."""
