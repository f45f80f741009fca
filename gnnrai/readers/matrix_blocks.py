"""Tables with several columns for each sample. The columns of one quantity, across the samples, are a block."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.errors import UserError, some
from gnnrai.readers.layouts import AUXILIARY, QUANTITY, Layout
from gnnrai.readers.matrix_opening import Opening, unlike_the_rest
from gnnrai.readers.picks import ALL, KnownSamples, LayoutQuestion, Picks

Grid = dict[str, pd.Series]
"""Each block by its title. A block gives the sample of each of its columns, by the column's place."""

UNTITLED = "untitled"
"""The title of the block whose columns bear just the samples' names."""
_SEPARATORS = re.compile(r"[ _.:|/-]+")
_REPEAT_NUMBER = r"(\.\.)?\.\d+$"
"""R and pandas number the titles that repeat."""
_USUAL = re.compile(r"avg.(beta|signal)", re.IGNORECASE)
_DETECTION = re.compile(r"detection", re.IGNORECASE)
_BARCODE = re.compile(r"TCGA.\w\w.\w{4}.\d\d", re.IGNORECASE)
_MOST_BLOCKS = 40
_TRIED_GRIDS = 20
_LEAST_COVERED = 0.5


class Block(NamedTuple):
    """The block that is read, and the titles of the others."""

    title: str
    samples: pd.Series
    others: list[str]
    detection: np.ndarray | None = None
    """For beta values, the place of each sample's detection p-values."""


def find_block(opening: Opening, titles: pd.Series, layout: Layout, known: KnownSamples, picks: Picks) -> Block | None:
    """The block that the user, the layout or the table itself picks. It is None if each column is a sample.

    `titles` are those of the columns of numbers, by their places.
    """
    if picks.values_are(ALL):
        return None
    grids = list(_grids(titles))
    usual = _by_layout(opening, titles, layout)
    if usual and (not picks.value_column or picks.values_are(usual.title)):
        return usual._replace(others=_titles_beside(usual.samples, grids))
    if picks.value_column:
        return _picked(opening, titles, grids, picks.value_column)
    for grid in grids:
        if _holds_quantities(opening, grid, known):
            return _block(opening, grid, _measurement(opening.file_name, grid, "sample"))
    return None


def find_feature_block(opening: Opening, titles: pd.Series) -> Block | None:
    """Where samples lie in rows: the measurements among several columns for each gene, such as its value and limit."""
    if not any(AUXILIARY.search(title) for title in [*titles.head(_MOST_BLOCKS), *titles.tail(_MOST_BLOCKS)]):
        return None
    for grid in _grids(titles):
        if any(AUXILIARY.search(title) for title in grid) and genes.mostly_known(next(iter(grid.values()))):
            return _block(opening, grid, _measurement(opening.file_name, grid, "gene"))
    return None


def names_block(titles: Sequence[str], wanted: str) -> bool:
    """Whether several titles begin or end with this one, as "Intensity A" and "Intensity B" do with "Intensity"."""
    return _by_shared_title(pd.Series(titles), wanted) is not None


def other_titles(titles: pd.Series) -> list[str]:
    """The titles that would pick a block, in a table that was read as one sample to a column."""
    return [title for grid in _grids(titles) for title in grid if re.search("[a-zA-Z]", title)][:_MOST_BLOCKS]


def _by_layout(opening: Opening, titles: pd.Series, layout: Layout) -> Block | None:
    """A block of nothing but zeros, which a program writes for a step that was not run, is passed over."""
    blocks = []
    for pattern in layout.samples:
        # R turns the spaces of a header into dots, and other programs into underscores.
        tolerant_pattern = "^" + pattern.replace(" ", "[ ._]")
        samples = titles.str.extract(tolerant_pattern, re.IGNORECASE, expand=False).dropna()
        if len(samples):
            before, _, after = titles[samples.index[0]].rpartition(samples.iloc[0])
            blocks.append(Block(max(before, after, key=len).strip(" .:"), samples, []))
    filled = [block for block in blocks if np.nan_to_num(opening.numbers[:, block.samples.index]).any()]
    return next(iter(filled or blocks), None)


def _titles_beside(samples: pd.Series, grids: list[Grid]) -> list[str]:
    """The other blocks of the grid that has this one."""
    for grid in grids:
        others = [title for title, block in grid.items() if not block.index.equals(samples.index)]
        if len(others) < len(grid):
            return others
    return []


def _picked(opening: Opening, titles: pd.Series, grids: list[Grid], wanted: str) -> Block:
    for grid in grids:
        for title in grid:
            if title.casefold() == wanted.casefold():
                return _block(opening, grid, title)
    samples = _by_shared_title(titles, wanted)
    if samples is not None:
        return Block(wanted, samples, [])
    raise UserError(
        f"{opening.file_name} has no column '{wanted}', and none whose title begins or ends so. "
        f"Its columns of numbers are: {some(titles, 8)}."
    )


def _by_shared_title(titles: pd.Series, wanted: str) -> pd.Series | None:
    """The samples of the columns whose titles end with this one or, failing that, begin with it."""
    for at_end in (True, False):
        for title, places in _samples_by_title(titles, at_end).items():
            if title.casefold() == wanted.casefold():
                return pd.Series(list(places), list(places.values()))
    return None


def _grids(titles: pd.Series) -> Iterator[Grid]:
    """The ways in which most titles divide into samples times blocks. Those with the fewest blocks come first."""
    grids = [_interleaved(titles), _grid(titles, at_end=True), _grid(titles, at_end=False)]
    for grid in sorted(grids, key=len):
        covered = sum(len(block) for block in grid.values())
        if 1 < len(grid) <= _MOST_BLOCKS and covered > _LEAST_COVERED * len(titles):
            yield grid


def _interleaved(titles: pd.Series) -> Grid:
    """Each sample's column is followed by others whose titles are the same for every sample."""
    plain = titles.str.replace(_REPEAT_NUMBER, "", regex=True)
    repeats = plain.duplicated(keep=False) & plain.isin(titles)
    owners = titles.where(~repeats).ffill()
    if not repeats.any() or owners[repeats].isna().any():
        return {}
    grid = {str(title): samples for title, samples in owners[repeats].groupby(plain[repeats], sort=False)}
    own_columns = titles[~repeats & titles.isin(owners[repeats])]
    if any(samples.tolist() != own_columns.tolist() for samples in grid.values()):
        return {}
    return {UNTITLED: own_columns} | grid


def _samples_by_title(titles: pd.Series, at_end: bool) -> dict[str, dict[str, int]]:
    """For each ending of a title, or each beginning: what stands beside it, and in which column."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for place, title in titles.items():
        found[UNTITLED][title] = place
        for separator in _SEPARATORS.finditer(title):
            before = title[: separator.start()]
            after = title[separator.end() :]
            if before and after:
                found[after if at_end else before][before if at_end else after] = place
    return {title: samples for title, samples in found.items() if len(samples) > 1}


def _grid(titles: pd.Series, at_end: bool) -> Grid:
    """The set of samples, and the blocks that all of them have, which together cover most columns."""
    samples_by_title = _samples_by_title(titles, at_end)
    coverage: Counter[frozenset[str]] = Counter()
    for samples in samples_by_title.values():
        coverage[frozenset(samples)] += len(samples)

    best: dict[str, list[int]] = {}
    best_samples: list[str] = []
    best_merit = (0, 0)
    for sample_set, _ in coverage.most_common(_TRIED_GRIDS):
        complete = {title: own for title, own in samples_by_title.items() if sample_set <= own.keys()}
        # Of two ways to cut the same titles, the one with the shorter names for samples is right.
        merit = (len(complete) * len(sample_set), -sum(map(len, sample_set)))
        if 1 < len(complete) <= _MOST_BLOCKS and merit > best_merit:
            best_merit = merit
            best_samples = list(sample_set)
            best = {title: [own[sample] for sample in best_samples] for title, own in complete.items()}
    return {title: pd.Series(best_samples, places).sort_index() for title, places in best.items()}


def _holds_quantities(opening: Opening, grid: Grid, known: KnownSamples) -> bool:
    """Whether the blocks are quantities, and not groups of samples such as WT_1, WT_2, KO_1 and KO_2.

    The sample sheet tells, or else the blocks' titles, or the sorts of number that they hold.
    """
    named_in_sheet = [known.count(opening.header[place] for place in block.index) for block in grid.values()]
    # A barcode's last parts are its tissue, from which joining picks the tumour.
    are_barcodes = all(
        _BARCODE.match(opening.header[block.index[0]]) and title[0].isdecimal() for title, block in grid.items()
    )
    if are_barcodes or sum(count > 0 for count in named_in_sheet) > 1:
        return False
    if known.share(next(iter(grid.values()))) >= 0.5:
        return True
    quantities = {tuple(QUANTITY.findall(title.casefold())) for title in grid} - {()}
    if len(quantities) > 1 or 0 < sum(bool(AUXILIARY.search(title)) for title in grid) < len(grid):
        return True
    profiles = [opening.profiles.loc[block.index] for block in grid.values()]
    are_uniform = all(unlike_the_rest(own).mean() < 0.2 for own in profiles)
    return are_uniform and bool(unlike_the_rest(pd.DataFrame([own.median() for own in profiles])).any())


def _measurement(file_name: str, grid: Grid, owner: str) -> str:
    """The one block that holds measurements."""
    possible = [title for title in grid if not AUXILIARY.search(title)]
    possible = [title for title in possible if _USUAL.fullmatch(title)] or possible
    if len(possible) == 1:
        return possible[0]
    first = next(iter(grid.values())).iloc[0]
    question = f"{file_name} has {len(grid)} columns for each {owner}, such as {first}. Which holds the measurements?"
    raise LayoutQuestion(question, "value_column", list(dict.fromkeys([*possible, *grid])))


def _block(opening: Opening, grid: Grid, title: str) -> Block:
    samples = grid[title]
    for other, p_values in grid.items():
        if other != title and _DETECTION.search(other) and _are_beta_values(opening, samples, p_values):
            place_of_sample = pd.Series(p_values.index, p_values)
            return Block(title, samples, list(grid), place_of_sample[samples].to_numpy())
    return Block(title, samples, list(grid))


def _are_beta_values(opening: Opening, samples: pd.Series, p_values: pd.Series) -> bool:
    """On an expression array a probe that was not detected is low, not missing, and its p-value may be turned round."""
    values = np.nan_to_num(opening.numbers[:, samples.index])
    mostly_detected = (np.nan_to_num(opening.numbers[:, p_values.index]) < 0.05).mean() > 0.5
    return bool(mostly_detected and values.min() >= 0 and values.max() <= 1)
