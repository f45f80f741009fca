"""The sample columns that the GNNRAI paper regresses out: age, sex and post-mortem interval."""

import re
from collections.abc import Iterable

_AGE = "age"
_SEX = "sex"
_INTERVAL = "post-mortem interval"
_TITLES = {
    _AGE: "age(in)?(years|yrs)?",
    _SEX: "m?sex|gender",
    _INTERVAL: "(pmi|postmortem(interval|delay))(in)?(h|hrs?|hours|min|minutes)?",
}
_AGE_AT_DEATH = "age(at|of)?death(years|yrs)?"


def paper_columns(names: Iterable[str]) -> list[str]:
    """For each of the three, the first column that is named for it, if there is one.

    An age at death counts only beside a post-mortem interval. Among living patients it would give survival away.
    """
    letters = {name: re.sub("[^a-z0-9]", "", name.casefold()) for name in names}

    def first(pattern: str) -> str | None:
        return next((name for name, title in letters.items() if re.fullmatch(pattern, title)), None)

    found = {covariate: first(pattern) for covariate, pattern in _TITLES.items()}
    if found[_INTERVAL]:
        found[_AGE] = found[_AGE] or first(_AGE_AT_DEATH)
    return [name for name in found.values() if name]
