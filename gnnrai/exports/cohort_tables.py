"""A cohort's layers and sample sheet, as the CSV files that a lab would have."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from gnnrai.csv_text import file_name, to_csv
from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import set_aside
from gnnrai.errors import UserError


def cohort_tables(cohort: Cohort) -> dict[str, Callable[[], str]]:
    """By its file's stem, what writes each layer and the sample sheet as CSV.

    A layer's file holds features and nothing else. If they are simulated, their invented ids say so.
    """
    names = [file_name(layer) for layer in cohort.layers]
    if len({*names, "samples"}) <= len(names):
        raise UserError("Two layers would share a file name. Import the cohort with plainer layer names.")
    task = cohort.design.task
    outcome = task.exported(cohort.samples)
    others = set_aside(cohort.samples.drop(columns=task.columns), outcome.columns)
    layers = {name: partial(to_csv, values) for name, values in zip(names, cohort.layers.values(), strict=True)}
    return {**layers, "samples": partial(to_csv, pd.concat([outcome, others], axis=1), cohort.about.simulated)}
