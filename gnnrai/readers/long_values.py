"""The values of a long table, gathered a chunk at a time into a matrix."""

from collections import Counter

import numpy as np
import pandas as pd

from gnnrai.errors import UserError
from gnnrai.readers import limits
from gnnrai.readers.assays import assay_names, first_ids
from gnnrai.readers.control_wells import spare_samples
from gnnrai.readers.layouts import Layout
from gnnrai.readers.long_columns import LongColumns
from gnnrai.readers.matrix_opening import Opening
from gnnrai.readers.matrix_result import Matrix
from gnnrai.readers.matrix_values import not_a_number, warnings_on
from gnnrai.readers.numbers import to_numbers
from gnnrai.readers.picks import KnownSamples
from gnnrai.readers.row_rules import RowRules, names_by_reason
from gnnrai.readers.table import Chunk

_GROWTH = 1.5


def read_long(opening: Opening, columns: LongColumns, layout: Layout, known: KnownSamples, dtype: str) -> Matrix:
    """Rows may repeat a sample and feature if they agree, as a protein's rows for its peptides do."""
    pivot = _Pivot(opening, columns, layout, dtype)
    for chunk in opening.chunks():
        pivot.add(chunk)
    if not pivot.samples:
        raise UserError(f"{opening.file_name} has no row with both a sample and a feature, other than controls.")
    samples = pd.Index(list(pivot.samples))
    left_out = pivot.left_out() | spare_samples(samples, list(pivot.conflicts), layout, known)
    is_kept = ~samples.isin([name for names in left_out.values() for name in names])
    for sample in samples[is_kept].intersection(list(pivot.conflicts), sort=False):
        line, key = pivot.conflicts[sample]
        raise UserError(
            f"{opening.file_name}, line {line}: {sample} has a second, different value for {key}. Give each "
            "measurement of a sample its own id, or name the columns that tell them apart (--sample-column "
            "and --id-column)."
        )
    values = pivot.values[np.flatnonzero(is_kept), : len(pivot.keys)]

    sample_title, id_title, value_title = (opening.header[place] for place in pivot.roles)
    notes = [f"in long form, with samples in '{sample_title}', features in '{id_title}' and values in '{value_title}'."]
    if pivot.zeros:
        notes.append(f"{pivot.zeros:,} zeros mean not quantified, and count as missing.")
    notes += [f"{count:,} rows were not used, as {reason}." for reason, count in pivot.dropped_rows.items()]
    return Matrix(
        file_name=opening.file_name,
        values=pd.DataFrame(values, samples[is_kept], pivot.feature_names(), copy=False),
        format=f"long {layout.name}" if layout.name == "table" else f"{layout.name}, long form",
        samples_in="rows",
        layer=layout.layer,
        left_out=left_out,
        notes=[*notes, *warnings_on(pivot.doubtful(samples[is_kept]))],
        scale=layout.scale_given(value_title),
        offers=columns.offers,
        is_long=True,
    )


class _Pivot:
    """The matrix so far, which has room to spare. `samples` and `keys` give each name's row or column in it."""

    def __init__(self, opening: Opening, columns: LongColumns, layout: Layout, dtype: str) -> None:
        assert columns.value is not None
        self.opening = opening
        self.columns = columns
        self.layout = layout
        self.roles = (columns.sample, columns.ids[0], columns.value)
        self.rules = RowRules(opening.header, layout.rules)
        self.values = np.empty((0, 0), dtype)
        self.samples: dict[str, int] = {}
        self.keys: dict[str, int] = {}
        self.id_cells: list[pd.DataFrame] = []
        self.conflicts: dict[str, tuple[int, str]] = {}
        """The line and the feature of each sample's first value that differs from an earlier one."""
        self.marked_samples: list[pd.DataFrame] = []
        self.marked_keys: list[pd.DataFrame] = []
        self.dropped_rows: Counter[str] = Counter()
        self.zeros = 0

    def add(self, chunk: Chunk) -> None:
        names = chunk.frame([self.columns.sample, self.columns.key]).set_axis(["sample", "key"], axis=1)
        rows = names.join(self.rules.in_chunk(chunk))
        # Files that were joined end to end repeat their header.
        header = self.opening.header
        is_header = (rows["sample"] == header[self.columns.sample]) & (rows["key"] == header[self.columns.key])
        rows.loc[is_header, "dropped"] = "repeats of the header"
        rows.loc[names.isna().any(axis=1), "dropped"] = "having no gene or sample id"
        is_used = (rows["dropped"] == "").to_numpy()
        self.dropped_rows.update(rows.loc[~is_used, "dropped"].value_counts().to_dict())
        marked = rows[(~is_used | (rows["doubtful"] != "")) & ~is_header]
        self.marked_samples.append(marked.drop(columns="key").dropna().drop_duplicates())
        self.marked_keys.append(marked[["key", "dropped"]].dropna().drop_duplicates())

        rows = rows[is_used].assign(value=self._numbers(chunk, is_used))
        is_new = ~rows["key"].duplicated() & rows["key"].map(self.keys.get).isna()
        if is_new.any():
            self.id_cells.append(chunk.frame(self.columns.ids).loc[rows.index[is_new]])
        rows["row"] = _places(rows["sample"], self.samples)
        rows["column"] = _places(rows["key"], self.keys)
        self._make_room()
        self._store(rows.dropna(subset="value"))

    def _numbers(self, chunk: Chunk, is_used: np.ndarray) -> np.ndarray:
        place = self.roles[-1]
        cells = chunk.take([place]).filter(is_used)
        numbers, is_word = to_numbers(cells, self.opening.table.separator, self.opening.file_name)
        if is_word.any():
            row = int(is_word.argmax())
            line = chunk.lines[is_used][row]
            raise not_a_number(self.opening.file_name, line, self.opening.header[place], cells[row].as_py())
        if self.layout.zero_is_missing:
            self.zeros += int((numbers == 0).sum())
            numbers = np.where(numbers == 0, np.nan, numbers)
        return numbers.astype(self.values.dtype)

    def _make_room(self) -> None:
        limits.require_matrix_within(self.opening.file_name, len(self.samples), len(self.keys))
        needed = np.array([len(self.samples), len(self.keys)])
        shape = np.array(self.values.shape)
        if (needed > shape).any():
            larger = np.where(needed > shape, np.maximum(needed, shape * _GROWTH), shape).astype(int)
            self.values = np.pad(self.values, [(0, extra) for extra in larger - shape], constant_values=np.nan)

    def _store(self, rows: pd.DataFrame) -> None:
        """A cell keeps its first value."""
        firsts = rows.drop_duplicates(["row", "column"])
        firsts = firsts[np.isnan(self.values[firsts["row"], firsts["column"]])]
        self.values[firsts["row"], firsts["column"]] = firsts["value"]
        differing = rows[self.values[rows["row"], rows["column"]] != rows["value"]]
        for line, sample, key in differing.drop_duplicates("sample")[["sample", "key"]].itertuples():
            self.conflicts.setdefault(sample, (line, key))

    def feature_names(self) -> np.ndarray:
        id_cells = pd.concat(self.id_cells)
        keys = pd.Series(list(self.keys), id_cells.index)
        has_own_key = self.columns.key not in self.columns.ids
        if self.layout.has_assays or (has_own_key and not self.layout.keys):
            return assay_names(id_cells, keys).to_numpy()
        names = first_ids(id_cells)
        return names.where(names != "", keys).to_numpy()

    def left_out(self) -> dict[str, list[str]]:
        """The samples and features of which no row was used."""
        samples = pd.concat(self.marked_samples).rename(columns={"sample": "name"})
        keys = pd.concat(self.marked_keys).rename(columns={"key": "name"})
        lost = pd.concat([samples[~samples["name"].isin(self.samples)], keys[~keys["name"].isin(self.keys)]])
        lost = lost.drop_duplicates("name")
        return names_by_reason(lost["name"], lost["dropped"])

    def doubtful(self, kept: pd.Index) -> dict[str, list[str]]:
        samples = pd.concat(self.marked_samples)
        samples = samples[samples["sample"].isin(kept)]
        return names_by_reason(samples["sample"], samples["doubtful"])


def _places(names: pd.Series, places: dict[str, int]) -> np.ndarray:
    """Each name's place. New names are added to `places`."""
    codes, different = pd.factorize(names)
    return np.array([places.setdefault(name, len(places)) for name in different], int)[codes]
