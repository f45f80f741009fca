"""Whether a table is long, with a row for each sample and feature, and which of its columns hold what."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gnnrai.data import genes
from gnnrai.errors import UserError
from gnnrai.readers.coded_columns import CodedColumn, count_combinations, cross, form_grid
from gnnrai.readers.layouts import ANNOTATION, AUXILIARY, MUTATIONS, Layout
from gnnrai.readers.matrix_blocks import names_block
from gnnrai.readers.matrix_opening import Opening, unlike_the_rest
from gnnrai.readers.picks import (
    ALL,
    NONE,
    KnownSamples,
    LayoutQuestion,
    Offers,
    Picks,
    offer,
    place_of,
    places_of,
)

_SAMPLE_TITLE = re.compile(
    r"(tumou?r.)?(sample|specimen|patient|subject|run|(raw.?)?file)s?[ _.]?(id|name|barcode)?", re.IGNORECASE
)
_FEATURE_TITLE = re.compile(
    r"(gene|protein|assay|analyte|metabolite|compound|lipid|feature|marker|probe|target|variable|mirna|cytokine)"
    r"s?[ _.]?(id|name|symbol)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_WIDEST = 300
_MOST_WHOLE_COLUMNS = 12
_WIDEST_TO_READ_AHEAD = 40
_MOST_CHUNKS_AHEAD = 16
_FEWEST_ALIKE = 4


class LongColumns(NamedTuple):
    """Places in the header. `key` tells the features apart, and `ids` name them. A list of mutations has no `value`."""

    sample: int
    key: int
    ids: list[int]
    value: int | None
    offers: Offers


def find_long_columns(opening: Opening, layout: Layout, known: KnownSamples, picks: Picks) -> LongColumns | None:
    """The columns of a long table, or None if the table is wide."""
    header = opening.header
    if picks.values_are(ALL):
        return None
    names_column = bool(places_of(header, filter(None, [picks.value_column])))
    # MaxQuant's "Intensity" is both a column and a block.
    values_picked = picks.values_are(NONE) or (names_column and not names_block(header, picks.value_column or ""))
    if picks.value_column and not (values_picked or names_column):
        return None
    has_usual_columns = places_of(header, layout.sample_columns) and places_of(header, layout.value_columns)
    is_declared = values_picked or has_usual_columns or layout is MUTATIONS
    if not is_declared and _is_clearly_wide(opening, known, picks):
        return None
    candidates = _candidates(opening, layout)
    if picks.sample_column and not is_declared and not places_of(header, [picks.sample_column]):
        return None
    picked = _picked(opening, picks.sample_column)
    sample_columns = [picked] if picked else _naming_samples(candidates, layout, known)
    if not is_declared and not _is_long(opening, candidates, sample_columns, picks):
        return None

    if not is_declared and any(_NUMBER.fullmatch(title) for title in header):
        raise UserError(f"{opening.file_name} is in long form, and has no header. Give each column a title.")
    sample = next(iter(sample_columns), None)
    others = [column for column in candidates if not sample or column.place != sample.place]
    ids = _ids(opening, others, layout, picks, sample)
    if not sample:
        sample = _partner(candidates, ids[0]) if ids else None
    if not sample:
        question = f"{opening.file_name} is in long form, with one value in each row. Which column names the samples?"
        raise LayoutQuestion(question, "sample_column", _titles(candidates))
    if not ids:
        question = f"{opening.file_name} is in long form, with one value in each row. Which column names the features?"
        raise LayoutQuestion(question, "id_column", _titles(others))
    if sample.place == ids[0].place:
        raise UserError(f"{opening.file_name}: the column '{sample.title}' cannot name both samples and features.")

    numeric = [place for place in _numeric_places(opening) if place not in (sample.place, ids[0].place)]
    value = _value(opening, numeric, sample, ids[0], layout, picks)
    key = _key(opening, candidates, sample, ids[0], value, layout, picks)
    offers: Offers = {
        "sample_column": offer(sample.title, _titles(candidates)),
        "id_column": offer(ids[0].title, _titles(candidates)),
        "value_column": offer(value.title if value else NONE, [*(header[place] for place in numeric), NONE, ALL]),
    }
    return LongColumns(sample.place, key, [column.place for column in ids], value.place if value else None, offers)


def _titles(columns: Sequence[CodedColumn]) -> list[str]:
    """Those with the most different values come first, and numbers last."""
    ordered = sorted(columns, key=lambda column: (not column.is_text, not column.repeats, -column.levels))
    return [column.title for column in ordered if column.title]


def _numeric_places(opening: Opening) -> list[int]:
    return np.flatnonzero(np.isfinite(opening.numbers).sum(0) >= opening.is_word.sum(0)).tolist()


def _picked(opening: Opening, title: str | None) -> CodedColumn | None:
    return CodedColumn.of(opening, place_of(opening.header, title, opening.file_name)) if title else None


def _is_clearly_wide(opening: Opening, known: KnownSamples, picks: Picks) -> bool:
    """It is if its header names samples or genes, or if the user speaks of its sides."""
    if picks.samples_in or len(opening.header) > _WIDEST:
        return True
    titles = [opening.header[place] for place in _numeric_places(opening)]
    return known.count(titles) > 1 or (len(titles) > 2 and genes.mostly_known(titles))


def _candidates(opening: Opening, layout: Layout) -> list[CodedColumn]:
    """The columns that could name samples or features: those of text, and in a narrow table those of whole numbers.

    While the rows could all belong to the first sample of a long table, more are read.
    """
    is_number = np.isfinite(opening.numbers)
    numbers = np.where(is_number, opening.numbers, 0)
    is_text = opening.is_word.sum(0) > is_number.sum(0)
    whole = np.flatnonzero(~is_text & is_number.any(0) & (numbers % 1 == 0).all(0)).tolist()
    if len(whole) > _MOST_WHOLE_COLUMNS:
        whole = [place for place in whole if not place or _SAMPLE_TITLE.fullmatch(opening.header[place])]
    places = sorted({*np.flatnonzero(is_text).tolist(), *whole, *places_of(opening.header, layout.sample_columns)})
    columns = [CodedColumn.of(opening, place) for place in places]
    is_narrow = len(opening.header) <= _WIDEST_TO_READ_AHEAD
    while is_narrow and len(opening.ahead) < _MOST_CHUNKS_AHEAD and _could_be_first_sample(columns):
        if not opening.read_ahead(len(opening.ahead)):
            break
        columns = [CodedColumn.of(opening, place) for place in places]
    return columns


def _could_be_first_sample(columns: list[CodedColumn]) -> bool:
    has_few_runs = any(np.count_nonzero(np.diff(column.codes)) < 2 for column in columns)
    return has_few_runs and any(column.is_text and not column.repeats for column in columns)


def _naming_samples(candidates: list[CodedColumn], layout: Layout, known: KnownSamples) -> list[CodedColumn]:
    """The columns that the sample sheet, the layout or their own titles show to name samples, the surest first."""

    def evidence(column: CodedColumn) -> tuple[bool, bool, bool]:
        title = column.title.casefold()
        has_usual_title = title in layout.sample_columns or bool(_SAMPLE_TITLE.fullmatch(title))
        # Small whole numbers coincide with numbered samples.
        is_in_sheet = (column.is_text or has_usual_title) and known.share(column.examples) >= 0.5
        return is_in_sheet, title in layout.sample_columns, has_usual_title

    # A long table that is its own sample sheet finds its features in the sheet too.
    features = [column for column in _naming_features(candidates) if not evidence(column)[-1]]
    found = [column for column in candidates if any(evidence(column)) and column not in features]
    found.sort(key=lambda column: (evidence(column), column.levels), reverse=True)
    is_tied = any(evidence(other) == evidence(found[0]) and form_grid(found[0], other) for other in found[1:])
    return [] if is_tied else found


def _naming_features(candidates: list[CodedColumn]) -> list[CodedColumn]:
    """The columns that hold genes, and then those with a title such as "metabolite"."""
    of_genes = [column for column in candidates if column.levels > 1 and genes.mostly_known(column.examples)]
    titled = [column for column in candidates if _FEATURE_TITLE.fullmatch(column.title) and column not in of_genes]
    return [*sorted(of_genes, key=lambda column: -column.levels), *titled]


def _is_long(opening: Opening, candidates: list[CodedColumn], sample_columns: list[CodedColumn], picks: Picks) -> bool:
    """In a wide table one column names each row. In a long one the samples repeat, and cross the features."""
    if sample_columns:
        if not all(column.repeats for column in sample_columns):
            return False
        sample_places = [column.place for column in sample_columns]
        if picks.id_column or _naming_features([column for column in candidates if column.place not in sample_places]):
            return True
    measured = [place for place in _numeric_places(opening) if not ANNOTATION.fullmatch(opening.header[place])]
    is_named = any(column.is_text and not column.repeats for column in candidates)
    # A long table may have an id for each row too, but has few columns of numbers.
    if is_named and len(measured) >= _FEWEST_ALIKE:
        return False
    profiles = opening.profiles.loc[measured].dropna(subset="size")
    if not sample_columns and len(profiles) >= _FEWEST_ALIKE and not unlike_the_rest(profiles).any():
        return False
    repeating = [column for column in candidates if column.repeats and column.levels > 1]
    pairs = [(first, second) for first, second in combinations(repeating, 2) if _may_be_keys(first, second)]
    if is_named:
        pairs = [(first, second) for first, second in pairs if first.is_text and second.is_text]
    if any(form_grid(first, second) for first, second in pairs):
        return True
    is_numbered = is_named or any(not column.place and column.title and not column.repeats for column in candidates)
    return not is_numbered and any(first.is_text and second.is_text and cross(first, second) for first, second in pairs)


def _may_be_keys(first: CodedColumn, second: CodedColumn) -> bool:
    """Two columns of whole numbers are more likely counts, unless one of them leads the table."""
    return first.is_text or second.is_text or first.place == 0


def _ids(
    opening: Opening, candidates: list[CodedColumn], layout: Layout, picks: Picks, sample: CodedColumn | None
) -> list[CodedColumn]:
    """The columns that name the feature, the best first."""
    picked = _picked(opening, picks.id_column)
    if picked:
        return [picked]
    by_layout = [CodedColumn.of(opening, place) for place in places_of(opening.header, layout.ids)]
    if by_layout:
        return by_layout
    # A column that only follows the sample, such as its genotype, names no feature.
    named = [
        column
        for column in _naming_features(candidates)
        if not sample or count_combinations(sample, column) > sample.levels
    ]
    found = named[0] if named else sample and _partner(candidates, sample)
    return [found] if found else []


def _partner(candidates: list[CodedColumn], settled: CodedColumn) -> CodedColumn | None:
    """The column of text that forms a grid with this one, unless others do so differently."""
    found = [column for column in candidates if column.is_text and form_grid(settled, column)]
    are_alike = all(count_combinations(found[0], other) == other.levels == found[0].levels for other in found[1:])
    return found[0] if found and are_alike else None


def _value(
    opening: Opening, numeric: list[int], sample: CodedColumn, feature: CodedColumn, layout: Layout, picks: Picks
) -> CodedColumn | None:
    """The one column of numbers that follows neither the sample nor the feature alone, as an age or a limit does."""
    if picks.values_are(NONE) or (layout is MUTATIONS and not picks.value_column):
        return None
    picked = _picked(opening, picks.value_column)
    if picked:
        return picked
    for place in places_of(opening.header, layout.value_columns):
        return CodedColumn.of(opening, place)

    def varies(column: CodedColumn) -> bool:
        keys = [key for key in (sample, feature) if key.repeats]
        return all(count_combinations(key, column) > key.levels for key in keys)

    titled = [place for place in numeric if opening.header[place]]
    usable = [place for place in titled if not ANNOTATION.fullmatch(opening.header[place])]
    columns = [CodedColumn.of(opening, place) for place in usable if not AUXILIARY.search(opening.header[place])]
    possible = [column for column in columns if varies(column)]
    # Where most pairs have no row, the table may list events, such as mutations, and its numbers only describe them.
    is_sparse = 4 * count_combinations(sample, feature) < sample.levels * feature.levels
    if len(possible) == 1 and not is_sparse:
        return possible[0]
    question = (
        f"{opening.file_name} is in long form, with rows for each '{sample.title}' and '{feature.title}'. "
        f"Which column holds the measurements? If each row is a mutation, it is {NONE}."
    )
    options = [*(column.title for column in possible), NONE, *(opening.header[place] for place in titled)]
    raise LayoutQuestion(question, "value_column", list(dict.fromkeys(options)))


def _key(
    opening: Opening,
    candidates: list[CodedColumn],
    sample: CodedColumn,
    feature: CodedColumn,
    value: CodedColumn | None,
    layout: Layout,
    picks: Picks,
) -> int:
    """The feature's own column or, where a sample has several values for it, one that tells its assays apart."""
    by_layout = places_of(opening.header, layout.keys)
    if by_layout and (layout.has_assays or not picks.id_column):
        return by_layout[0]

    def has_one_value(key: CodedColumn) -> bool:
        return value is None or count_combinations(sample, key, value) == count_combinations(sample, key)

    if has_one_value(feature):
        return feature.place
    finer = [column for column in candidates if column.is_text and count_combinations(column, feature) == column.levels]
    fitting = [column for column in finer if cross(sample, column) and has_one_value(column)]
    return min(fitting, key=lambda column: column.levels, default=feature).place
