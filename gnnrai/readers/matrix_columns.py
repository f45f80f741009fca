"""What the columns of a wide matrix hold, going by its header and its first rows."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.errors import UserError, some
from gnnrai.readers.layouts import ANNOTATION, PLAIN, QUANTITY, Layout
from gnnrai.readers.matrix_blocks import Block, find_block, find_feature_block, other_titles
from gnnrai.readers.matrix_headers import HeaderRows
from gnnrai.readers.matrix_opening import Opening, unlike_the_rest
from gnnrai.readers.picks import ALL, KnownSamples, LayoutQuestion, Offers, Picks, Side, offer, place_of, places_of
from gnnrai.readers.table import Table
from gnnrai.readers.wrappers import Unwrapped

_HEAD_COLUMNS = 2000
_MOST_TEXT_COLUMNS = 30
_MOST_CATEGORIES = 30
_MOST_OFFERED_NUMBERS = 30
_STATISTICS = ("t", "B", "F", "LR", "z")
_MASS = re.compile(r"m.?z|mass|ppm", re.IGNORECASE)
_SAMPLE_CORNER = re.compile(r"(sample|patient|subject)[ _.]?(id|name)", re.IGNORECASE)


class Columns(NamedTuple):
    """Places in the header. `ids` name a row, the best first. `values` names the measured columns, by place."""

    layout: Layout
    samples_in: Side
    ids: list[int]
    values: pd.Series
    block: Block | None
    """Where each sample has several columns, the ones that are read."""
    offers: Offers


def find_columns(
    opening: Opening, header_rows: HeaderRows, layout: Layout, wrapper: Unwrapped, known: KnownSamples, picks: Picks
) -> Columns:
    """Samples lie on the side that holds the known samples; failing that, opposite the genes."""
    header = opening.header
    has_words = opening.is_word.any(0)
    text_columns = np.flatnonzero(has_words & np.isnan(opening.numbers).all(0)).tolist()
    # A table need not begin in the first column.
    lead = int((has_words | np.isfinite(opening.numbers).any(0)).argmax())
    candidates = opening.head.frame(sorted({lead, *text_columns[:_MOST_TEXT_COLUMNS]}))

    id_column = None if header_rows.has(picks.id_column) else picks.id_column
    sample_column = None if header_rows.has(picks.sample_column) else picks.sample_column
    side = picks.samples_in or _stated_side(header_rows, layout, wrapper, sample_column)
    if side == "rows":
        layout = layout._replace(ids=())
        id_column = sample_column or id_column or _usual_sample_column(opening, layout, candidates, known)
    ids = _id_columns(opening.table, layout, candidates, opening.numbers[:, lead], id_column)
    if side is None:
        side = _side(opening.table, opening.head.frame(ids[:1]).iloc[:, 0].dropna(), ids[0], known)
    if side == "rows":
        ids = ids[:1] if id_column else ids[-1:]

    skipped = {*range(lead), *ids, *text_columns, *range(1, 1 + wrapper.annotations), *header_rows.skipped}
    if _is_row_count(opening.numbers[:, lead]):
        skipped.add(lead)
    numeric = pd.Series(header).drop(list(skipped))
    measured, block = _measured(opening, numeric, layout, side, known, picks, is_certain=bool(wrapper.format))

    describing = [header[place] for place in sorted({*candidates.columns, *header_rows.skipped})]
    naming_rows = offer(header[ids[0]], describing)
    offers: Offers = {
        "sample_column": naming_rows if side == "rows" else header_rows.titles,
        "id_column": header_rows.titles if side == "rows" else naming_rows,
        "value_column": _value_offer(numeric, side, block),
    }
    return Columns(layout, side or "columns", ids, measured, block, offers)


def _stated_side(header_rows: HeaderRows, layout: Layout, wrapper: Unwrapped, sample_column: str | None) -> Side | None:
    """Where the samples lie, if the format or a column of their names tells."""
    if sample_column or header_rows.layout != PLAIN:
        return "rows"
    return "columns" if layout != PLAIN or wrapper.format else None


def _usual_sample_column(opening: Opening, layout: Layout, candidates: pd.DataFrame, known: KnownSamples) -> str | None:
    """The column in which the layout names its samples, unless the sample sheet uses another."""
    usual = places_of(opening.header, layout.sample_columns)[:1]
    if not usual:
        return None
    cells = opening.head.frame(list(dict.fromkeys([*usual, *candidates.columns])))
    return opening.header[max(cells, key=lambda place: known.count(cells[place].dropna().unique()))]


def _value_offer(numeric: pd.Series, side: Side | None, block: Block | None) -> list[str]:
    """The blocks and, where the table is narrow enough to be a long one, its columns of numbers."""
    if block:
        return offer(block.title, [*block.others, ALL])
    single = list(numeric) if len(numeric) <= _MOST_OFFERED_NUMBERS else []
    return offer(ALL, [*(other_titles(numeric) if side != "rows" else ()), *single])


def _is_row_count(column: np.ndarray) -> bool:
    return bool((np.diff(column) == 1).all())


def _id_columns(
    table: Table, layout: Layout, candidates: pd.DataFrame, lead_values: np.ndarray, chosen: str | None
) -> list[int]:
    """The columns that name a row, the best first. The last is the table's own key.

    `candidates` holds the leading column, whose numbers are `lead_values`, and then the columns of text. `chosen` is
    the column that the user named.
    """
    most_categories = min(len(candidates) / 4, _MOST_CATEGORIES)
    varied = [column for column in candidates.columns[1:] if candidates[column].nunique() > most_categories]
    key = _key_column(table, candidates, varied, lead_values, required=not chosen)

    if chosen:
        chosen_place = place_of(table.first_row, chosen, table.file_name)
        return [key] if chosen_place == key else [chosen_place, key]

    key_holds_genes = genes.mostly_known(candidates[key].dropna())
    named_by_layout = places_of(table.first_row, layout.ids)
    # A layout that is known only by the title of its id column says nothing of what that column holds.
    layout_is_certain = layout.ids != layout.marks[:1]
    if named_by_layout and (layout_is_certain or key_holds_genes):
        return named_by_layout
    if key_holds_genes or genes.mostly_known(table.first_row):
        return [key]
    # The key may hold probes, with their genes in another column.
    best = max([key, *varied], key=lambda column: genes.share_known(candidates[column].dropna()))
    return [best, key] if genes.mostly_known(candidates[best].dropna()) else [key]


def _key_column(
    table: Table, candidates: pd.DataFrame, varied: list[int], lead_values: np.ndarray, required: bool
) -> int:
    """The leading column, unless it cannot tell the rows apart and a column of text can."""
    rows = len(candidates)
    lead = candidates.columns[0]
    is_numeric = np.isfinite(lead_values).mean() > 0.5
    # A mass has decimals, and still names a metabolite.
    holds_measurements = is_numeric and bool(np.nansum(lead_values % 1)) and not _MASS.search(table.first_row[lead])
    counts_rows = is_numeric and _is_row_count(lead_values)
    holds_categories = candidates[lead].nunique() <= rows / 4
    other_keys = [column for column in varied if candidates[column].nunique() > rows / 2]
    if other_keys and (holds_measurements or counts_rows or holds_categories):
        return other_keys[0]
    if holds_measurements and required:
        raise UserError(f"{table.file_name}: its first column holds values, not ids. Put the gene or sample ids there.")
    return lead


def _side(table: Table, row_ids: pd.Series, id_place: int, known: KnownSamples) -> Side | None:
    """Known sample ids decide, then known genes, and then the title of the id column. None of them may tell."""
    column_ids = table.first_row[1 : 1 + _HEAD_COLUMNS]

    def evidence(samples: Collection[str], features: Collection[str]) -> tuple[float, float]:
        # Numbered samples can coincide with a few Entrez ids, so only a clear share counts.
        return round(known.share(samples), 1), genes.share_known(features)

    for_rows = evidence(samples=row_ids, features=column_ids)
    for_columns = evidence(samples=column_ids, features=row_ids)
    if for_rows != for_columns:
        return "rows" if for_rows > for_columns else "columns"
    return "rows" if _SAMPLE_CORNER.fullmatch(table.first_row[id_place]) else None


def _measured(
    opening: Opening,
    titles: pd.Series,
    layout: Layout,
    side: Side | None,
    known: KnownSamples,
    picks: Picks,
    is_certain: bool,
) -> tuple[pd.Series, Block | None]:
    """Of these columns of numbers, those that hold measurements, with the names of their samples or features.

    With `is_certain`, the format says that each column is a sample.
    """
    if titles.empty or (is_certain and not picks.value_column):
        block = None
    elif side == "rows" and not picks.value_column:
        block = find_feature_block(opening, titles)
    else:
        block = find_block(opening, titles, layout, known, picks)
    if block:
        return block.samples, block
    if side == "rows":
        return titles, None
    flags = {title for rule in layout.rules for title in rule.columns}
    describes_gene = [bool(ANNOTATION.fullmatch(title)) or title.casefold() in flags for title in titles]
    titles = titles[~np.array(describes_gene, bool)]
    if is_certain or picks.value_column or titles.empty or known.count(titles) > 1:
        return titles, None
    if any(describes_gene) and titles.isin(_STATISTICS).all():
        raise UserError(f"{opening.file_name} holds the results of a test. Give the samples' own values instead.")
    return _alike(opening, titles, must_ask=not picks.samples_in), None


def _alike(opening: Opening, titles: pd.Series, must_ask: bool) -> pd.Series:
    """Where no sample sheet says which columns are samples, their numbers must be of one sort.

    A column is dropped if both its numbers and its title, by lacking a digit, stand out.
    """
    is_odd = unlike_the_rest(opening.profiles.loc[titles.index])
    has_digit = titles.str.contains(r"\d")
    is_annotation = is_odd & ~has_digit & bool(has_digit[~is_odd].all())
    names_quantity = titles.str.casefold().str.contains(QUANTITY) & ~has_digit
    if must_ask and len(titles) > 1 and names_quantity.all() and titles.str.split(r"[\W_]").str[-1].is_unique:
        question = f"{opening.file_name}: the columns {some(titles)} look like quantities. Where are the samples?"
        raise LayoutQuestion(question, "samples_in", ["rows", "columns"])
    if must_ask and is_odd[~is_annotation].mean() >= 0.25:
        question = (
            f"{opening.file_name}: the columns {some(titles[is_odd], 3)} hold quite other numbers than "
            f"{some(titles[~is_odd], 3)}, so they do not look like samples. Where are the samples?"
        )
        raise LayoutQuestion(question, "samples_in", ["rows", "columns"])
    return titles[~is_annotation]
