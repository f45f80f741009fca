"""Lists of mutations, such as MAF files, as a matrix of 0 and 1."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from gnnrai.errors import UserError, counted, some
from gnnrai.readers import limits
from gnnrai.readers.assays import first_ids
from gnnrai.readers.layouts import MUTATIONS
from gnnrai.readers.long_columns import LongColumns
from gnnrai.readers.matrix_opening import Opening
from gnnrai.readers.matrix_result import Matrix
from gnnrai.readers.picks import places_of
from gnnrai.readers.row_rules import RowRules

_SEQUENCED = "#sequenced_samples:"
_NO_GENE = ("", "Unknown", "UNKNOWN")
_UNLISTED = (
    "a sample without a row may not have been sequenced, so it lacks this layer. To count such samples as having no "
    "mutation, list those that were sequenced (--sequenced)."
)


def read_mutations(opening: Opening, columns: LongColumns) -> Matrix:
    """1 where a sample has a somatic mutation that changes the gene's protein. Any row shows that it was sequenced."""
    rules = RowRules(opening.header, MUTATIONS.rules)
    class_places = places_of(opening.header, MUTATIONS.rules[-1].columns)[:1]
    samples: dict[str, None] = {}
    pairs = []
    fates: Counter[str] = Counter()
    classes: Counter[str] = Counter()
    for chunk in opening.chunks():
        rows = pd.DataFrame({"sample": chunk.frame([columns.sample]).iloc[:, 0]})
        rows["gene"] = first_ids(chunk.frame(columns.ids))
        reasons = rules.in_chunk(chunk)["dropped"]
        is_unnamed = rows["sample"].isna() | rows["gene"].isin(_NO_GENE)
        reasons[is_unnamed & (reasons == "")] = "without a gene or a sample"
        is_header = rows["sample"] == opening.header[columns.sample]
        is_counted = (reasons == "") & ~is_header
        samples.update(dict.fromkeys(rows["sample"][~is_header].dropna().unique()))
        fates.update(reasons[~is_header].value_counts().to_dict())
        classes.update(chunk.frame(class_places)[is_counted].stack().value_counts().to_dict())
        pairs.append(rows[is_counted].drop_duplicates())
    if not fates[""]:
        raise UserError(f"{opening.file_name} lists no somatic mutation that changes a protein.")

    mutated = pd.concat(pairs)
    gene_places, genes = pd.factorize(mutated["gene"], sort=True)
    limits.require_matrix_within(opening.file_name, len(samples), len(genes))
    index = pd.Index(list(samples))
    values = np.zeros((len(index), len(genes)), "float32")
    values[index.get_indexer(mutated["sample"]), gene_places] = 1
    matrix = Matrix(
        file_name=opening.file_name,
        values=pd.DataFrame(values, index, genes, copy=False),
        format=MUTATIONS.name,
        samples_in="rows",
        layer=MUTATIONS.layer,
        notes=[_what_counts(fates, classes), _UNLISTED],
        scale=MUTATIONS.scale,
        offers=columns.offers,
        is_long=True,
    )
    for cells in opening.table.above:
        line = " ".join(cells)
        if line.startswith(_SEQUENCED):
            return with_sequenced(matrix, line.removeprefix(_SEQUENCED).split())
    return matrix


def _what_counts(fates: Counter[str], classes: Counter[str]) -> str:
    note = f"a gene is 1 in a sample that has a mutation in it, and else 0. {counted(fates[''], 'mutation')} count"
    if classes:
        note += f": {some([f'{name} ({count:,})' for name, count in classes.most_common()], 12)}"
    others = [f"{count:,} {reason}" for reason, count in fates.items() if reason]
    return f"{note}. Not counted: {some(others)}." if others else f"{note}."


def with_sequenced(matrix: Matrix, sequenced: Iterable[str]) -> Matrix:
    """With a row of zeros for each sample that was sequenced and has no row in the list of mutations."""
    values = matrix.values
    added = pd.Index(list(sequenced)).unique().difference(values.index, sort=False)
    limits.require_matrix_within(matrix.file_name, len(values) + len(added), values.shape[1])
    notes = [note for note in matrix.notes if not note.endswith(_UNLISTED)]
    if len(added):
        notes.append(f"{matrix.file_name}: sequenced, and without any mutation: {some(added)}.")
    index = values.index.append(added).rename(values.index.name)
    return replace(matrix, values=values.reindex(index, fill_value=0), notes=notes)
