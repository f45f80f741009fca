"""What the command line says of a sample sheet's columns."""

import pandas as pd

from gnnrai.data import adjustments
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_types import overview, read_columns
from gnnrai.data.corrections import Corrections


def of_cohort(cohort: Cohort) -> list[str]:
    """The type and the contents of each column in use, and what else to adjust for."""
    design = cohort.design
    readings = read_columns(cohort.samples[design.possible_confounders], design.corrections)
    lines = [f"{name}: {reading.type}, {reading.contents}." for name, reading in readings.items()]
    return lines + adjustments.advice(cohort.samples, design)


def of_sheet(sheet: pd.DataFrame) -> str:
    """A table of how an import would read each column."""
    return overview(read_columns(sheet, Corrections())).to_string(index=False, max_rows=100)
