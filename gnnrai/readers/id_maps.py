"""Annotation files, which give the genes of probes or of STRING's proteins."""

import re
from collections.abc import Collection
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path

import pandas as pd

from gnnrai.data import genes
from gnnrai.errors import UserError, some
from gnnrai.readers.numbers import MISSING
from gnnrai.readers.source import Source
from gnnrai.readers.table import read_table
from gnnrai.readers.wrappers import Lines, unwrap

_GENE_COLUMN = re.compile(
    r"(gene|hgnc)?[ _.]?symbols?|preferred_name|ucsc_refgene_name|gene[ _.]?(name)?s?", re.IGNORECASE
)


def read_id_map(place: str | Path | Source, ids: Collection[str]) -> dict[str, str]:
    """The gene of each of the `ids` that has one, from the column that holds them and the column that holds genes."""
    source, wanted = Source.of(place), set(ids)
    table = read_table(source, _assay_section(unwrap(source).lines))
    if (first := next(table.chunks, None)) is None:
        raise UserError(f"{source.name} has a header but no rows.")
    head = first.frame(range(len(table.first_row)))
    key = max(head, key=lambda column: head[column].isin(wanted).sum())

    def evidence(column: int) -> tuple[bool, float]:
        return bool(_GENE_COLUMN.fullmatch(table.first_row[column])), genes.share_known(head[column].dropna())

    gene = max(head.columns.drop(key), key=evidence)
    rows = pd.concat(
        chunk.frame([key, gene]).loc[lambda own: own[key].isin(wanted)] for chunk in chain([first], table.chunks)
    )
    rows = rows[rows[gene].notna() & ~rows[gene].isin([*MISSING, "---"])]
    if rows.empty or not any(evidence(gene)):
        raise UserError(
            f"{source.name} gives no gene for ids such as {some(ids, 3)}. It needs a column of those ids, and one of "
            "gene symbols."
        )
    return dict(zip(rows[key], rows[gene], strict=True))


def _assay_section(lines: Lines) -> Lines:
    """Illumina's manifests hold their probes between [Assay] and [Controls]."""
    opening = list(islice(lines, 20))
    if any(line.startswith("[Assay]") for _, line in opening):
        opening = list(dropwhile(lambda item: not item[1].startswith("[Assay]"), opening))[1:]
    return takewhile(lambda item: not item[1].startswith("[Controls]"), chain(opening, lines))
