"""The values of a wide matrix, read a chunk at a time once it is known what its columns hold."""

import numpy as np
import pandas as pd

from gnnrai.errors import UserError, some
from gnnrai.readers import limits
from gnnrai.readers.assays import assay_names, first_ids
from gnnrai.readers.matrix_columns import Columns
from gnnrai.readers.matrix_opening import Opening
from gnnrai.readers.matrix_result import Matrix
from gnnrai.readers.numbers import to_numbers
from gnnrai.readers.picks import places_of
from gnnrai.readers.row_rules import RowRules, names_by_reason
from gnnrai.readers.table import Chunk, Table
from gnnrai.readers.wrappers import Unwrapped

_DETECTION_LIMIT = 0.01


def read_wide(opening: Opening, columns: Columns, wrapper: Unwrapped, dtype: str) -> Matrix:
    """A row or column of words is left out, but a word among numbers is refused."""
    table = opening.table
    reading = _Reading(table, columns, dtype)
    for chunk in opening.chunks():
        reading.add(chunk)
    if wrapper.rows not in (None, reading.rows):
        raise UserError(
            f"{table.file_name} announces {wrapper.rows:,} rows on line 2, but has {reading.rows:,}. It may be cut off."
        )
    reading.refuse_stray_words()

    row_ids = reading.row_ids()
    reasons = pd.concat(reading.reasons)
    text_rows = np.concatenate(reading.text_rows)
    flagged_rows = (reasons["dropped"] != "").to_numpy()
    unnamed_rows = (row_ids == "").to_numpy() & ~flagged_rows
    text_columns = reading.word_counts > 0
    unnamed_columns = (columns.values == "").to_numpy()

    other_titles = pd.Series(table.first_row).drop([*reading.places, *columns.ids])
    other_columns = [title for title in other_titles.unique() if title]
    flagged_names = pd.Series([name or f"line {line}" for line, name in row_ids[flagged_rows].items()], dtype=object)
    unnamed = [f"line {line}" for line in row_ids.index[unnamed_rows]]
    unnamed += [f"column {place + 1}" for place in reading.places[unnamed_columns & (reading.number_counts > 0)]]
    left_out = {
        "not measurements": [*other_columns, *columns.values[text_columns], *row_ids[text_rows]],
        **names_by_reason(flagged_names, reasons["dropped"][flagged_rows]),
        "having no gene or sample id": unnamed,
    }

    values = pd.DataFrame(_stacked(reading.blocks), row_ids.to_numpy(), columns.values.to_numpy(), copy=False)
    kept_rows = ~(flagged_rows | unnamed_rows | text_rows)
    values = subset(values, kept_rows, ~(text_columns | unnamed_columns))
    notes = warnings_on(names_by_reason(row_ids[kept_rows], reasons["doubtful"][kept_rows]))
    layout = columns.layout
    if columns.block:
        notes.append(f"the values come from columns such as '{table.first_row[reading.places[0]]}'.")
    if reading.undetected:
        notes.append(
            f"{reading.undetected:,} values with a detection p-value over {_DETECTION_LIMIT} count as missing."
        )
    if layout.zero_is_missing:
        zeros = values == 0
        if zeros.any(axis=None):
            values = values.mask(zeros)
            notes.append(f"{zeros.sum().sum():,} zeros mean not quantified, and count as missing.")
    return Matrix(
        file_name=table.file_name,
        values=values.T if columns.samples_in == "columns" else values,
        format=wrapper.format or layout.name,
        samples_in=columns.samples_in,
        layer=layout.layer if reading.detection is None else "methylation",
        left_out=left_out,
        notes=notes,
        # The first line names the program, and the last says what it exported.
        scale=layout.scale_given(" ".join(table.above[-1]) if table.above else ""),
        offers=columns.offers,
    )


def warnings_on(doubtful: dict[str, list[str]]) -> list[str]:
    return [f"kept, although the file gives them {reason}: {some(names)}." for reason, names in doubtful.items()]


def not_a_number(file_name: str, line: int, title: str, word: str) -> UserError:
    return UserError(
        f"{file_name}, line {line}, column '{title}': '{word}' is not a number. "
        "Correct it, or leave the cell empty if the value is missing."
    )


def subset(values: pd.DataFrame, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    """The marked rows and columns. Where that is all of them, nothing is copied."""
    if rows.all() and columns.all():
        return values
    return values.iloc[rows, columns]


class _Reading:
    """What the chunks so far have held. The lists have an item per chunk, and the counts one per measured column."""

    def __init__(self, table: Table, columns: Columns, dtype: str) -> None:
        self.table = table
        self.columns = columns
        self.dtype = dtype
        self.places = columns.values.index.to_numpy()
        self.rules = RowRules(table.first_row, columns.layout.rules)
        has_assays = columns.layout.has_assays and columns.samples_in == "columns"
        self.key_places = places_of(table.first_row, columns.layout.keys)[:1] if has_assays else []
        self.detection = columns.block.detection if columns.block else None
        self.undetected = 0
        self.rows = 0
        self.blocks: list[np.ndarray] = []
        self.id_cells: list[pd.DataFrame] = []
        self.text_rows: list[np.ndarray] = []
        self.reasons: list[pd.DataFrame] = []
        self.number_counts = np.zeros(len(self.places), int)
        self.word_counts = np.zeros(len(self.places), int)
        self.first_words: dict[int, tuple[int, str]] = {}
        """The line and the text of each measured column's first word."""

    def add(self, chunk: Chunk) -> None:
        self.rows += len(chunk.lines)
        self._require_within_limits()
        values, is_word = to_numbers(chunk.take(self.places), self.table.separator, self.table.file_name)
        values = values.reshape(-1, len(self.places))
        is_word = is_word.reshape(values.shape)
        is_number = ~np.isnan(values)
        text_rows = (is_word.sum(1) > 1) & ~is_number.any(1)
        is_word[text_rows] = False

        self.number_counts += is_number.sum(0)
        self.word_counts += is_word.sum(0)
        for column in np.flatnonzero(is_word.any(0)).tolist():
            if column not in self.first_words:
                row = is_word[:, column].argmax()
                word = chunk.cells[row * len(self.table.first_row) + self.places[column]].as_py()
                self.first_words[column] = (chunk.lines[row], word)
        self.blocks.append(self._detected(values, chunk).astype(self.dtype))
        self.id_cells.append(chunk.frame([*self.columns.ids, *self.key_places]))
        self.text_rows.append(text_rows)
        self.reasons.append(self.rules.in_chunk(chunk))

    def _detected(self, values: np.ndarray, chunk: Chunk) -> np.ndarray:
        """Without the beta values whose probes gave no more signal than the background."""
        if self.detection is None:
            return values
        p_values, _ = to_numbers(chunk.take(self.detection), self.table.separator, self.table.file_name)
        is_undetected = (p_values.reshape(values.shape) > _DETECTION_LIMIT) & ~np.isnan(values)
        self.undetected += int(is_undetected.sum())
        return np.where(is_undetected, np.nan, values)

    def row_ids(self) -> pd.Series:
        cells = pd.concat(self.id_cells)
        return assay_names(cells.iloc[:, :-1], cells.iloc[:, -1]) if self.key_places else first_ids(cells)

    def _require_within_limits(self) -> None:
        name = self.table.file_name
        if self.columns.samples_in == "rows":
            limits.require_matrix_within(name, samples=self.rows, features=len(self.places))
        else:
            limits.require_matrix_within(name, samples=len(self.places), features=self.rows)

    def refuse_stray_words(self) -> None:
        """Refuse the first word in a column that holds at least as many numbers as words."""
        strays = [
            (line, word, column)
            for column, (line, word) in self.first_words.items()
            if self.word_counts[column] <= self.number_counts[column]
        ]
        if strays:
            line, word, column = min(strays)
            raise not_a_number(self.table.file_name, line, self.table.first_row[self.places[column]], word)


def _stacked(blocks: list[np.ndarray]) -> np.ndarray:
    """The blocks one below another. It empties the list as it goes, so that the values are never held twice."""
    end = sum(len(block) for block in blocks)
    values = np.empty((end, blocks[0].shape[1]), blocks[0].dtype)
    while blocks:
        block = blocks.pop()
        start = end - len(block)
        values[start:end] = block
        end = start
    return values
