"""The same categories, as two cohorts write them."""

import re
from collections.abc import Callable, Iterable, Sequence

from gnnrai.data.columns import ROMAN
from gnnrai.errors import UserError

_RANK = re.compile(r"(?:who|ajcc|braak|grade|stage|g)*(\d+|vi|iv|v|i{1,3})([a-c]?\d?)")
_YES_AND_NO = {
    **dict.fromkeys(("yes", "y", "true", "1", "positive", "pos", "+"), "yes"),
    **dict.fromkeys(("no", "n", "false", "0", "negative", "neg", "-"), "no"),
}


class Mismatch(UserError):
    """A new cohort's column is not written as a run's was. A form asks which of `ours` each of `theirs` is.

    Without `ours` the column is a number, and without `theirs` its unit is in question. The `remedy` names options
    of the command line, which a form leaves out.
    """

    def __init__(
        self, problem: str, remedy: str = "", column: str = "", theirs: Sequence[str] = (), ours: Sequence[str] = ()
    ) -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem = problem
        self.column = column
        self.theirs = theirs
        self.ours = ours


def _plain(level: str) -> str:
    """Without case, spaces and punctuation. A sign, and a mark between digits, can tell categories apart."""
    text = re.sub(r"(?<=\d)[\W_]+(?=\d)", "/", level.strip().casefold())
    return re.sub(r"[^\w/+-]|_|(?<=\w)-(?=\w)", "", text)


def rank_of(level: str) -> tuple[int, str] | None:
    """A grade's or a stage's number and subdivision, however it is written: 3, III, G3 or Stage IIIa."""
    found = _RANK.fullmatch(_plain(level))
    if not found:
        return None
    numeral, subdivision = found.groups()
    return int(ROMAN.get(numeral.upper(), numeral)), subdivision


def yes_or_no(level: str) -> str | None:
    return _YES_AND_NO.get(_plain(level))


def _abbreviates(one: str, other: str) -> bool:
    """Whether one word begins the other, as M does Male. A short ending, as in AB or LumA, names another category."""
    short, long = sorted((_plain(one), _plain(other)), key=len)
    is_word = long.isalpha() and not rank_of(long)
    return is_word and bool(short) and long.startswith(short) and len(long) >= len(short) + 2


def _agree_in(key: Callable[[str], object]) -> Callable[[str, str], bool]:
    return lambda one, other: key(one) is not None and key(one) == key(other)


def matched_levels(theirs: Iterable[str], ours: Iterable[str]) -> dict[str, str]:
    """Our name for each of their categories that can be only one of ours.

    The rules are tried from the surest on. An abbreviation is weak evidence, so it counts only for a category of ours
    that no other of theirs has matched, or could.
    """
    our_levels = list(ours)
    their_levels = list(theirs)
    rules = [_agree_in(str), _agree_in(_plain), _agree_in(rank_of)]
    if all(map(yes_or_no, [*our_levels, *their_levels])):
        rules.append(_agree_in(yes_or_no))
    found: dict[str, str] = {}
    for is_same in rules:
        for level in their_levels:
            candidates = [our for our in our_levels if is_same(level, our)]
            if level not in found and len(candidates) == 1:
                found[level] = candidates[0]

    unmatched = [level for level in their_levels if level not in found]
    for level in unmatched:
        candidates = [our for our in our_levels if _abbreviates(level, our)]
        if len(candidates) != 1 or candidates[0] in found.values():
            continue
        if sum(_abbreviates(rival, candidates[0]) for rival in unmatched) == 1:
            found[level] = candidates[0]
    return found
