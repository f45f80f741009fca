"""The rows and terms of a clinical model: one row for each donor, and columns as a journal's table shows them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.data.column_titles import column_title
from gnnrai.data.columns import as_text, is_number
from gnnrai.data.design import Design


class Terms(NamedTuple):
    """`values` is [patient, term]. Each term has a label, and the sample column that it stands for."""

    values: np.ndarray
    labels: list[str]
    columns: list[str]

    def of(self, columns: Sequence[str]) -> np.ndarray:
        return self.values[:, np.isin(self.columns, columns)]


def one_per_donor(samples: pd.DataFrame, design: Design, scores: pd.DataFrame) -> pd.DataFrame:
    """The `scores`, with a row for each donor under the id of one of their samples.

    A donor's samples with the same outcome are averaged. Where a donor's outcomes differ, as at several visits, one of
    them is drawn by lot: the first would often be the same kind of sample for everyone.
    """
    samples = samples.loc[scores.index]
    donors = design.donors(samples)
    if len(set(donors)) == len(donors):
        return scores
    outcomes = [samples[column] for column in design.task.columns]
    means = scores.groupby([donors, *outcomes], dropna=False).transform("mean")
    shuffled = np.random.default_rng(0).permutation(len(donors))
    _, first_drawn = np.unique(donors[shuffled], return_index=True)
    return means.iloc[np.sort(shuffled[first_drawn])]


def _terms_of(column: pd.Series, title: str) -> dict[str, np.ndarray]:
    """A number is standardised. Each category is set against the commonest."""
    if is_number(column) and column.nunique() > 2:
        spread = column.std()
        return {f"{title}, per SD of {spread:.3g}": ((column - column.mean()) / spread).to_numpy(float)}
    text = as_text(column)
    sizes = text.value_counts().sort_index()
    reference = sizes.idxmax()
    others = sizes.index.drop(reference)
    return {f"{title}: {level} against {reference}": (text == level).to_numpy(float) for level in others}


def terms_of(samples: pd.DataFrame, columns: Sequence[str], cohort: str = "") -> Terms:
    """Of columns without gaps. A term that the earlier ones already determine is left out."""
    design = np.ones((len(samples), 1))
    labels = []
    sources = []
    for name in columns:
        for label, values in _terms_of(samples[name], column_title(name, cohort)).items():
            wider = np.column_stack([design, values])
            if np.linalg.matrix_rank(wider, rtol=1e-8) == wider.shape[1]:
                design = wider
                labels.append(label)
                sources.append(name)
    return Terms(design[:, 1:], labels, sources)
