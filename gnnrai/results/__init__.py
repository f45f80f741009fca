"""Statistics on a run's held-out results. Nothing here imports torch."""
