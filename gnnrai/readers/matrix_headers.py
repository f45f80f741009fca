"""Headers of several rows, which become one."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.readers.assays import assay_names
from gnnrai.readers.layouts import PLAIN, Layout, layout_of
from gnnrai.readers.matrix_opening import Opening
from gnnrai.readers.picks import KnownSamples, Picks, offer, places_of
from gnnrai.readers.row_rules import RowRules, names_by_reason

_MOST_ROWS = 60
_MOST_NUMERIC_ROWS = 2
"""So many rows of numbers, such as Entrez ids, may stand between two rows of names."""
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class HeaderRows:
    """What the rows of a header said. A header of one row says nothing."""

    layout: Layout = PLAIN
    titles: list[str] = field(default_factory=list)
    """The rows' own titles, led by that of the row which names the columns."""
    skipped: frozenset[int] = frozenset()
    """The places of columns that are not measured."""
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def has(self, title: str | None) -> bool:
        return bool(title and places_of(self.titles, [title]))


def with_one_header(opening: Opening, known: KnownSamples, picks: Picks) -> tuple[Opening, HeaderRows]:
    """The table under a header of one row, which is the row that best names the columns of numbers."""
    is_numeric = np.isfinite(opening.numbers).any(0)
    indent = _indent(opening)
    # The first column holds ids, unless its numbers have decimals.
    if indent or not (np.nan_to_num(opening.numbers[:, 0], posinf=0, neginf=0) % 1).any():
        is_numeric[: indent + 1] = False
    extra_rows = _extra_rows(opening, is_numeric, indent)
    rows = [opening.header]
    if extra_rows:
        rows += opening.head.rows(0, extra_rows).frame(range(len(opening.header))).fillna("").to_numpy().tolist()
    rows = [*_spanning_row(opening, is_numeric), *rows]
    if len(rows) == 1:
        return opening, HeaderRows()

    # Here each column of the file is a row, as it would be in a table of annotations.
    cells = pd.DataFrame(rows).T
    titles = [row[indent] or f"header row {number}" for number, row in enumerate(rows, 1)]
    layout = layout_of(titles)
    keys = places_of(titles, layout.keys)
    if keys:
        is_numeric = (cells[keys[0]] != "").to_numpy() & (cells.index > indent)
    reasons = RowRules(titles, layout.rules).in_cells(cells[is_numeric])["dropped"]
    measured = cells.loc[reasons.index[reasons == ""]]
    picked = places_of(titles, filter(None, [picks.id_column, picks.sample_column]))
    names, naming_row = _names(measured, layout, titles, picked, known)

    # Columns that describe the rows take their titles from the last row that has one.
    header = cells.where(cells != "").ffill(axis=1).iloc[:, -1].fillna("")
    if not indent and not keys:
        header = header.where(pd.Series(opening.header) == "", opening.header)
    elif not indent:
        header[0] = "first column"
    header[names.index] = names
    controls = reasons.index[reasons != ""]
    header[controls] = ""
    if indent and not rows[-1][indent]:
        header[indent] = ""
    control_names = cells.loc[controls, keys[0] if keys else naming_row]
    skipped = {*range(1, indent + 1), *controls, *(np.flatnonzero(~is_numeric)[1:].tolist() if keys else ())}
    left_out = names_by_reason(control_names, reasons[controls])
    offered = offer(titles[naming_row], (title for row, title in enumerate(titles) if measured[row].any()))
    found = HeaderRows(layout if keys else PLAIN, offered, frozenset(skipped), left_out)
    return opening.below(extra_rows, header.tolist()), found


def _indent(opening: Opening) -> int:
    """The column that holds the titles of the header's rows, where the columns before it describe the other side."""
    indent = next((place for place, title in enumerate(opening.header) if title), 0)
    is_filled = opening.is_word[0] | np.isfinite(opening.numbers[0])
    holds_values = np.isfinite(opening.numbers[:, indent]).any()
    return indent if is_filled[indent] and not is_filled[:indent].any() and not holds_values else 0


def _extra_rows(opening: Opening, is_numeric: np.ndarray, indent: int) -> int:
    """How many rows below the first still belong to the header. They end with the last that holds no values."""
    rows = min(_MOST_ROWS, len(opening.numbers) - 1)
    is_word = opening.is_word[:rows]
    words = is_word[:, is_numeric].sum(1)
    numbers = np.isfinite(opening.numbers[:rows, is_numeric]).sum(1)
    is_indented = ~(is_word[:, :indent] | np.isfinite(opening.numbers[:rows, :indent])).any(1)
    if indent and not is_indented.all():
        corner_row = int(is_indented.argmin())
        if words[corner_row] >= numbers[corner_row]:
            return corner_row + 1

    count = 0
    for row in range(rows):
        if row - count > _MOST_NUMERIC_ROWS:
            break
        if words[row] > max(1, numbers[row]) and (row == count or _is_varied(opening, row, is_numeric)):
            count = row + 1
        elif count and row == count and not words[row] + numbers[row]:
            # Pandas gives the title of the ids a row of its own.
            count = row + 1
    return count


def _is_varied(opening: Opening, row: int, is_numeric: np.ndarray) -> bool:
    cells = opening.head.rows(row, row + 1).take(np.flatnonzero(is_numeric))
    return len(cells.unique()) > len(cells) / 2


def _spanning_row(opening: Opening, is_numeric: np.ndarray) -> list[list[str]]:
    """The line above a header whose titles repeat, if it has titles for runs of columns, as merged cells do."""
    above = opening.table.above
    if not above or len(above[-1]) > len(opening.header):
        return []
    titles = pd.Series(opening.header)[is_numeric]
    row = above[-1] + [""] * (len(opening.header) - len(above[-1]))
    spans = (pd.Series(row)[is_numeric] != "").sum()
    return [row] if spans > 1 and titles.nunique() <= len(titles) / 2 else []


def _names(
    cells: pd.DataFrame, layout: Layout, titles: list[str], picked: list[int], known: KnownSamples
) -> tuple[pd.Series, int]:
    """A name for each measured column, and the row of the header that it mainly comes from."""
    keys = places_of(titles, layout.keys)
    if layout.has_assays and keys:
        ids = picked[:1] or places_of(titles, layout.ids) or keys
        return assay_names(cells[ids], cells[keys[0]]), ids[0]

    # A row of classes can hold a few gene symbols, such as WT1 and KRAS.
    gene_rows = [row for row in cells if cells[row].nunique() > len(cells) / 2 and genes.mostly_known(cells[row])]

    def tells_apart(row: int) -> bool:
        return cells[row][cells[row] != ""].nunique() >= _NEARLY_ALL * len(cells)

    def merit(row: int) -> tuple[bool, bool, bool, bool]:
        names_samples = tells_apart(row) and known.share(cells[row]) >= 0.5
        names_genes = tells_apart(row) and row in gene_rows
        return names_samples, names_genes, tells_apart(row), not cells[row].str.isdecimal().all()

    best = picked[0] if picked else max(cells.columns, key=merit)
    if not picked and gene_rows and not any(merit(best)[:2]):
        best = gene_rows[0]
    unique_rows = [row for row in cells if cells[row].is_unique]
    if best in gene_rows and unique_rows:
        return assay_names(cells[[best]], cells[unique_rows[0]]), best
    if picked or tells_apart(best):
        return cells[best], best
    # No row is enough alone, as where one names the samples and the next their quantities.
    spread = cells.where(cells != "").ffill().fillna("")
    varied = spread.loc[:, spread.nunique() > 1]
    return pd.Series([" ".join(filter(None, parts)) for parts in varied.to_numpy()], cells.index, object), best
