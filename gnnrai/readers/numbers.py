"""Cells of text as numbers, however their decimals, thousands and gaps are written."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnrai.errors import UserError

_GAPS = ["", "NA", "N/A", "NaN", "null", "None", ".", "-", "?"]
_SPREADSHEET_GAPS = ["#N/A", "#NUM!", "#DIV/0!", "#VALUE!"]
_TCGA_GAPS = [
    "[Not Available]",
    "[Not Applicable]",
    "[Not Evaluated]",
    "[Unknown]",
    "[Discrepancy]",
    "[Pending]",
    "'--",
    "--",
]
_ALL_GAPS = [*_GAPS, *_SPREADSHEET_GAPS, *_TCGA_GAPS]
MISSING = sorted({*_ALL_GAPS, *map(str.lower, _ALL_GAPS), *map(str.upper, _ALL_GAPS)})
"""The ways to write that a cell has no value."""
NO_ID = [*MISSING, "---"]
"""The same, in a column of gene ids."""
_BELOW_LIMIT = [f"<{space}{limit}" for space in ("", " ") for limit in ("LOD", "LOQ", "LLOQ")]
_NOT_MEASURED = pa.array([*MISSING, *_BELOW_LIMIT, "Filtered", "No Data", "n.d.", "<NA>"])

_NUMBER = r"^-?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_GROUPED_BY_SPACES = r"^-?\d{1,3}([ ']\d{3})+([.,]\d+)?$"
"""Such as 1 234,5 and 1'234.5."""
_HAS_COMMA = r"^-?[\d.]*,[\d.,]*([eE][-+]?\d+)?$"
_GROUPED_BY_COMMAS = r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
"""Such as 1,234, whose comma could also be a decimal one."""
_RULES_OUT_DECIMAL_COMMAS = r"^-?(\d*\.\d+|[\d.]*,\d*[,.][\d.,]*)$"
"""Such as 0.5, 1,234.5 and 1,234,567."""
_TRIAL_CELLS = 5000


def to_numbers(cells: pa.Array, separator: str, file_name: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, with NaN for gaps and words, and which cells are words. The fastest reading is tried first."""
    values = _if_plain(cells)
    if values is None:
        cells = pc.if_else(pc.is_in(cells, _NOT_MEASURED), None, cells)
        values = _if_plain(cells)
    if values is not None:
        return values, np.zeros(len(cells), bool)

    text = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    text = pc.utf8_ltrim(text, "+")
    is_grouped = pc.match_substring_regex(text, _GROUPED_BY_SPACES)
    text = pc.if_else(is_grouped, pc.replace_substring_regex(text, "[ ']", ""), text)
    text = _without_commas(text, separator, file_name)
    is_number = pc.match_substring_regex(text, _NUMBER)
    values = _floats(pc.if_else(is_number, text, None))
    is_word = ~is_number.fill_null(True).to_numpy(zero_copy_only=False)
    return values, is_word


def _if_plain(cells: pa.Array) -> np.ndarray | None:
    """The values, if every cell is a number as programs write them."""
    try:
        # A failing cast is slow, so it is tried on a few cells first.
        _floats(cells[:_TRIAL_CELLS])
        return _floats(cells)
    except pa.ArrowInvalid:
        return None


def _floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _without_commas(text: pa.Array, separator: str, file_name: str) -> pa.Array:
    """Commas in numbers either all mark thousands or all mark decimals. The cells decide, or else the separator."""
    has_comma = pc.match_substring_regex(text, _HAS_COMMA)
    with_commas = text.filter(has_comma)
    if not len(with_commas):
        return text
    could_be_thousands = pc.all(pc.match_substring_regex(with_commas, _GROUPED_BY_COMMAS)).as_py()
    if could_be_thousands:
        if separator == "," or pc.any(pc.match_substring_regex(text, _RULES_OUT_DECIMAL_COMMAS)).as_py():
            return pc.if_else(has_comma, pc.replace_substring(text, ",", ""), text)
        if separator != ";":
            raise UserError(
                f"{file_name}: '{with_commas[0]}' could hold a decimal comma or a thousands mark. "
                "Save the numbers with a decimal point and no thousands marks."
            )
    ungrouped = pc.replace_substring(text, ".", "")
    return pc.if_else(has_comma, pc.replace_substring(ungrouped, ",", "."), text)
