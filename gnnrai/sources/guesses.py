"""First choices for the import form. The user sees and can change each."""

import re

import pandas as pd

from gnnrai.data import genes
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.data.tasks.class_columns import likely_control
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.source import Source

LAYERS = tuple(name for name, kind in LAYER_KINDS.items() if kind.file_words)
"""The names that a form offers for a layer."""
_ROLE_WORDS = {
    "label": r"diagnosis|dx|condition|disease.*|group|class|label|phenotype|outcome|status",
    "time": r"os[._ ]?(time|months|days)|days_to_death|.*surv.*(time|months|days)|time|months|days",
    "event": r"os([._ ]?(status|event))?|vital.?status|event|dead|death|died|status|.*surv.*(status|event)",
    "follow-up": r".*(days|weeks|months|years|time).*follow.?up|follow.?up.*(days|weeks|months|years|time)",
    "batch": r"batch|plate|site|cent(er|re)",
}


def layer_name(matrix: Matrix) -> str:
    if matrix.layer:
        return matrix.layer
    for name in LAYERS:
        if re.search(LAYER_KINDS[name].file_words, matrix.file_name, re.IGNORECASE):
            return name
    return "protein" if "UniProt" in genes.kind_of(matrix.values.columns) else "mrna"


def likeliest_first(cells: pd.DataFrame, columns: list[str]) -> list[str]:
    """Columns for an outcome. First come those with a usual name, or with a value such as "control"."""

    def signs(name: str) -> tuple[bool, bool]:
        has_usual_name = column(cells[[name]], "label") is not None
        has_control = likely_control([str(value) for value in cells[name].dropna().unique()]) is not None
        return has_usual_name, has_control

    return sorted(columns, key=signs, reverse=True)


def column(cells: pd.DataFrame, role: str) -> str | None:
    """The first column with a usual name for this role. A time of follow-up serves where there is no other time."""
    found = next((name for name in cells if re.fullmatch(_ROLE_WORDS[role], name, re.IGNORECASE)), None)
    return column(cells, "follow-up") if found is None and role == "time" else found


def sheet_place(worksheets: list[Source]) -> int:
    """Which of a workbook's worksheets holds the samples. By default, the last."""
    for place, worksheet in enumerate(worksheets):
        if re.search("sample|meta|clinic|pheno|trait|design", worksheet.part or "", re.IGNORECASE):
            return place
    return len(worksheets) - 1
