"""Which samples were searched for mutations. A list of mutations names only those in which some were found."""

import re
from itertools import islice
from pathlib import Path

import pandas as pd

from gnnrai.errors import UserError, some
from gnnrai.readers.layouts import MUTATIONS
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.mutations import with_sequenced
from gnnrai.readers.sheet import read_sheet
from gnnrai.readers.source import Source
from gnnrai.sources.joining import match

_CASE_LIST = "case_list_ids:"
_OPENING_LINES = 20


def with_listed_samples(matrix: Matrix, place: str | Path | Source) -> Matrix:
    """With zeros for the samples of this file that have no mutation. Their ids may be spelled otherwise there."""
    if matrix.layer != MUTATIONS.layer:
        raise UserError(f"{matrix.file_name} is no list of mutations, so --sequenced does not apply to it.")
    source = Source.of(place)
    mutated = matrix.values.index
    listed = max(_id_lists(source), key=lambda ids: match(mutated, ids).nunique())
    found = match(mutated, listed).dropna()
    if found.empty:
        raise UserError(f"{source.name} lists none of the samples of {matrix.file_name}, such as {some(mutated, 3)}.")
    return with_sequenced(matrix, listed.difference(pd.Index(found), sort=False))


def _id_lists(source: Source) -> list[pd.Index]:
    """The ids of a cBioPortal case list or a plain list, or each column of a sample sheet that could hold them."""
    if source.kind in ("text", "gzip"):
        opening = [line for _, line in islice(source.lines(), _OPENING_LINES)]
        for line in opening:
            if line.startswith(_CASE_LIST):
                return [pd.Index(line.removeprefix(_CASE_LIST).split()).unique()]
        if not any(re.search(r"[\t,;]", line) for line in opening):
            ids = [line.strip(' "') for _, line in source.lines() if line.strip()]
            # An id has a digit, and a header has none.
            has_header = len(ids) > 1 and not re.search(r"\d", ids[0]) and re.search(r"\d", ids[1])
            return [pd.Index(ids[1:] if has_header else ids, object).unique()]
    sheet = read_sheet(source)
    return [pd.Index(sheet.cells[column].dropna().unique()) for column in sheet.id_columns]
