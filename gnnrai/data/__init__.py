"""Cohorts and priors: what they are, where they come from, and how the workspace keeps them."""
