"""What the user says about a matrix's layout, and what they are asked where the file cannot settle it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from gnnrai.errors import UserError, some
from gnnrai.readers.sample_ids import loose_id

Side = Literal["rows", "columns"]
Pick = Literal["samples_in", "id_column", "sample_column", "value_column"]
Offers = dict[Pick, list[str]]
"""What each pick could be. The first option is the one that was used."""
ALL = "all"
"""As the value column: every column of numbers is a sample or a feature of its own."""
NONE = "none"
"""As the value column: the table has no values, and each row is a mutation."""


@dataclass(frozen=True)
class Picks:
    """`LayerFile` describes these. What is None is worked out from the file."""

    samples_in: Side | None = None
    id_column: str | None = None
    sample_column: str | None = None
    value_column: str | None = None

    def values_are(self, name: str) -> bool:
        return (self.value_column or "").casefold() == name.casefold()


class LayoutQuestion(UserError):
    """The file can be read in several ways. Setting `pick` to one of the `options` answers the question."""

    def __init__(self, question: str, pick: Pick, options: Sequence[str]) -> None:
        hint = f" If each column of numbers is a sample or a feature, say so (--value-column {ALL})."
        message = f"{question} Choose from: {some(options, 12)} (--{pick.replace('_', '-')})."
        super().__init__(message if pick == "samples_in" else message + hint)
        self.question = question
        self.pick = pick
        self.options = list(options)


class KnownSamples:
    """The ids of a sample sheet, which are found in any spelling. Without a sheet, no sample is known."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._loose_ids = {loose_id(sample) for sample in ids}

    def __contains__(self, name: str) -> bool:
        return bool(self._loose_ids) and loose_id(name) in self._loose_ids

    def count(self, names: Iterable[str]) -> int:
        return sum(name in self for name in names)

    def share(self, names: Collection[str]) -> float:
        return self.count(names) / max(1, len(names))


def offer(chosen: str, others: Iterable[str]) -> list[str]:
    """The options of a pick, each once, led by the one that was used."""
    return list(dict.fromkeys([chosen, *filter(None, others)]))


def places_of(header: Sequence[str], titles: Iterable[str]) -> list[int]:
    """Where the header has these titles, in their order and in any letter case. Titles that it lacks are skipped."""
    wanted = [title.casefold() for title in titles]
    if not wanted:
        return []
    folded = [title.casefold() for title in header]
    return [folded.index(title) for title in wanted if title in folded]


def place_of(header: Sequence[str], title: str, file_name: str) -> int:
    """Where the header has the column that the user named."""
    places = places_of(header, [title])
    if not places:
        raise UserError(f"{file_name} has no column '{title}'. Its first are: {some(filter(None, header), 8)}.")
    return places[0]
