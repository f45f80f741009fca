"""What would make a cohort's results too good to be true, in words for the pages that come before training."""

from gnnrai.data import outcome_copies, replicates
from gnnrai.data.cohort import Cohort


def warnings(cohort: Cohort) -> list[str]:
    """Each says what was found, and what a run does about it."""
    design = cohort.design
    samples = cohort.samples
    sentences = []
    groups = replicates.near_identical(cohort, samples, design)
    if groups:
        sentences.append(replicates.describe(samples, design, groups))
    if design.label:
        copies = outcome_copies.find(cohort.layers, samples[design.task.is_known(samples)], design)
        if copies:
            sentences.append(outcome_copies.describe(copies))
    return sentences
