"""How the sample columns of built-in cohorts are written for a reader. A user's own columns stay as typed."""

import re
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
}
_TCGA_STUDY = re.compile(r"tcga-acc|[a-z]+_tcga")
_ABBREVIATION = re.compile(r"AJCC|DFS|ECOG|ER|ICD|ID|IDH|IHC|MGMT|MSI|OS|PR|PSA|TMB|.*\d.*")


def column_title(column: str, cohort: str) -> str:
    """A column of the cohort of this name, as it stands in a sentence."""
    if _TCGA_STUDY.fullmatch(cohort) and column.isupper():
        return " ".join(word if _ABBREVIATION.fullmatch(word) else word.lower() for word in column.split("_"))
    titles = _MADE_AT_IMPORT | _OF_COHORT.get(cohort, {})
    return titles.get(column, column)


def column_titles(columns: Iterable[str], cohort: str) -> list[str]:
    return [column_title(column, cohort) for column in columns]


def titled_note(note: str, columns: Iterable[str], cohort: str) -> str:
    """A stored note, which quotes columns by their names, with their titles instead."""
    for column in columns:
        note = note.replace(f"'{column}'", f"'{column_title(column, cohort)}'")
    return note
