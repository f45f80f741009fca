"""Cells of text as numbers, however their decimals, thousands and gaps are written."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnrai.errors import UserError

_GAPS = """NA N/A #N/A NaN null None . - ? #NUM! #DIV/0! #VALUE!""".split()  # noqa: SIM905
_GAPS += [
    "",
    "[Not Available]",
    "[Not Applicable]",
    "[Not Evaluated]",
    "[Unknown]",
    "[Discrepancy]",
    "[Pending]",
    "'--",
    "--",
]
MISSING = sorted({form for word in _GAPS for form in (word, word.lower(), word.upper())})
_NOT_MEASURED = pa.array([*MISSING, "Filtered", "n.d.", "<NA>"])
_NUMBER = r"^-?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"


def to_numbers(cells: pa.Array, separator: str, file_name: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, with NaN for gaps and words, and which cells are words."""
    if (values := _if_plain(cells)) is None:
        values = _if_plain(cells := pc.if_else(pc.is_in(cells, _NOT_MEASURED), None, cells))
    if values is not None:
        return values, np.zeros(len(cells), bool)
    text = pc.utf8_ltrim(pc.replace_substring(cells, "\u2212", "-"), "+")
    grouped = pc.match_substring_regex(text, r"^-?\d{1,3}([ ']\d{3})+([.,]\d+)?$")
    text = _without_commas(
        pc.if_else(grouped, pc.replace_substring_regex(text, "[ ']", ""), text), separator, file_name
    )
    readable = pc.match_substring_regex(text, _NUMBER)
    return _floats(pc.if_else(readable, text, None)), ~readable.fill_null(True).to_numpy(zero_copy_only=False)


def _if_plain(cells: pa.Array) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        _floats(cells[:5000])  # A failing cast is slow, so it is tried on a few cells first.
        return _floats(cells)
    return None


def _floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _without_commas(text: pa.Array, separator: str, file_name: str) -> pa.Array:
    is_marked = pc.match_substring_regex(text, r"^-?[\d.]*,[\d.,]*([eE][-+]?\d+)?$")
    if not len(marked := text.filter(is_marked)):
        return text
    grouped = pc.all(pc.match_substring_regex(marked, r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$")).as_py()
    certain = grouped and pc.any(pc.match_substring_regex(text, r"^-?(\d*\.\d+|[\d.]*,\d*[,.][\d.,]*)$")).as_py()
    if certain or (grouped and separator == ","):
        return pc.if_else(is_marked, pc.replace_substring(text, ",", ""), text)
    if grouped and separator != ";":
        raise UserError(
            f"{file_name}: '{marked[0]}' could hold a decimal comma or a thousands mark. "
            "Save the numbers with a decimal point and no thousands marks."
        )
    return pc.if_else(is_marked, pc.replace_substring(pc.replace_substring(text, ".", ""), ",", "."), text)
