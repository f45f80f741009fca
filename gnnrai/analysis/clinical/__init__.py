"""Whether a score adds to what a doctor already knows."""
