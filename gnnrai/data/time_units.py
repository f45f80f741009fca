"""Units of time, and how a column's name gives them."""

import re

from gnnrai.data.columns import words_of

_DAYS_PER_MONTH = 30.4375
MONTHS_PER = {
    "minutes": 1 / (24 * 60 * _DAYS_PER_MONTH),
    "hours": 1 / (24 * _DAYS_PER_MONTH),
    "days": 1 / _DAYS_PER_MONTH,
    "weeks": 7 / _DAYS_PER_MONTH,
    "months": 1.0,
    "years": 12.0,
}
_SPELLINGS = {
    "minutes": r"minutes?|mins",
    "hours": r"hours?|hrs",
    "days": r".*days?|days.*|d",
    "weeks": r".*week.*|wks?|w",
    "months": r".*month.*|mos?|mths?|mons?",
    "years": r".*year.*|yrs?|y",
}


def units_in(name: str) -> list[str]:
    """The units that a column's name gives. One that follows a number, as in "5-year survival", is a horizon."""
    words = words_of(name)
    found = []
    for before, word in zip(["", *words], words, strict=False):
        if not before.isdecimal():
            found += [unit for unit, pattern in _SPELLINGS.items() if re.fullmatch(pattern, word)]
    return list(dict.fromkeys(found))
