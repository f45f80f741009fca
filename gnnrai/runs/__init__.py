"""Runs on disk: planning, queueing, carrying out, reading and sharing them."""
