"""Tables as CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


def to_csv(table: pd.DataFrame, simulated: bool = False) -> str:
    """A named index becomes columns. Simulated results gain a column that says so."""
    table = table.reset_index(drop=not any(table.index.names))
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = table[column].astype(object).map(_inert)
    if simulated:
        table["data"] = "simulated"
    return table.rename(columns=_inert).to_csv(index=False, lineterminator="\n")


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def file_name(text: str) -> str:
    """Text reduced to what is safe in a file name on every system."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:100] or "unnamed"
