"""Which endpoint a pair of survival columns records, as far as their names leave no doubt."""

import re
from collections.abc import Sequence

from gnnrai.data.columns import words_of

_OVERALL = "Overall survival"
_DISEASE_SPECIFIC = "Disease-specific survival"
_ENDPOINTS = {
    "os|overall": _OVERALL,
    "dss|disease specific": _DISEASE_SPECIFIC,
    "pfs|progression free": "Progression-free survival",
    "pfi|progression free interval": "Progression-free interval",
    "dfs|disease free": "Disease-free survival",
    "dfi|disease free interval": "Disease-free interval",
    "rfs|recurrence free": "Recurrence-free survival",
    "relapse free": "Relapse-free survival",
    "efs|event free": "Event-free survival",
    "dmfs|distant metastasis free": "Distant metastasis-free survival",
}
_DEATH = re.compile(r"death|dead|died|deceased|vital")
_FILLERS = re.compile(
    r"survival|surv|time|status|event|ind|indicator|cens\w*|days?|weeks?|months?|mos?|years?|yrs?|in|to|last|follow|up"
    r"|followup|fu|futime|fustat"
)
_ANY_DEATH = "Survival"


def endpoint(columns: Sequence[str]) -> str | None:
    """Such as "Overall survival" for OS_MONTHS and OS_STATUS. None if the names say nothing, or anything else too.

    A column of deaths does not say which causes were counted, so by itself it gives just "Survival".
    """
    named = {_named_by(column) for column in columns} - {""}
    if named & {_OVERALL, _DISEASE_SPECIFIC}:
        named.discard(_ANY_DEATH)
    return named.pop() if len(named) == 1 else None


def other_endpoint(trained: Sequence[str], validated: Sequence[str]) -> list[str]:
    """A note, if the columns of a run and those of a new cohort clearly record different endpoints."""
    ours = endpoint(trained)
    theirs = endpoint(validated)
    if ours is None or theirs is None or ours == theirs:
        return []
    if _ANY_DEATH in (ours, theirs) and {ours, theirs} & {_OVERALL, _DISEASE_SPECIFIC}:
        return []
    return [f"The run learned {ours.lower()}, but it is validated here on another endpoint: {theirs.lower()}."]


def _named_by(column: str) -> str | None:
    """Empty for a name such as "time" that suits any endpoint, and None for one with a word that is not understood."""
    words = words_of(column)
    telling = " ".join(word for word in words if not _FILLERS.fullmatch(word))
    if words[:2] == ["event", "free"]:
        telling = f"event {telling}"
    if not telling:
        return ""
    if _DEATH.fullmatch(telling):
        return _ANY_DEATH
    return next((title for pattern, title in _ENDPOINTS.items() if re.fullmatch(pattern, telling)), None)


def curve_axis(columns: Sequence[str]) -> str:
    """What a survival curve's height is. `columns` are the time's and the event's, or none if they are not known."""
    known = endpoint(columns)
    if known:
        return known
    if columns and _named_by(columns[-1]) != "":
        return f"Share without the event ({columns[-1]})"
    return "Share without the event"
