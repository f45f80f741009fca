"""How the sample columns of built-in cohorts are written for a reader. A user's own columns stay as typed."""

from collections.abc import Iterable

_MADE_AT_IMPORT = {"time_months": "follow-up months", "sample_id": "sample"}
_OF_COHORT = {
    "uw-brain": {
        "pmi": "post-mortem interval",
        "apoe": "APOE genotype",
        "b_score": "Braak B score",
        "c_score": "CERAD C score",
    },
    "bader-csf": {
        "clinical_diagnosis": "clinical diagnosis",
        "mmse": "MMSE",
        "t_tau": "total tau",
        "p_tau": "phosphorylated tau",
        "abeta42": "amyloid-β 42",
        "abeta40": "amyloid-β 40",
    },
    "tcga-acc": {"AGE": "age", "residual_tumour": "residual tumour"},
}


def column_title(column: str, cohort: str) -> str:
    """A column of the cohort of this name, as it stands in a sentence."""
    titles = _MADE_AT_IMPORT | _OF_COHORT.get(cohort, {})
    return titles.get(column, column)


def column_titles(columns: Iterable[str], cohort: str) -> list[str]:
    return [column_title(column, cohort) for column in columns]


def titled_note(note: str, cohort: str) -> str:
    """A stored note, which quotes columns by their names, with their titles instead."""
    for column, title in _OF_COHORT.get(cohort, {}).items():
        note = note.replace(f"'{column}'", f"'{title}'")
    return note
