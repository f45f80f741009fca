"""Gene symbols that a spreadsheet turned into dates, as it turns SEPT2 into 2-Sep."""

import re
from collections.abc import Collection
from datetime import date, timedelta

from gnnrai.data import genes

_MONTHS = {
    2: (r"f[eé][bv]r?", ("FEB",)),
    3: (r"m[aä]r[sz]?|mr[tz]", ("MARCH", "MARC")),
    4: (r"a[pbv]r", ("APR",)),
    9: (r"sept?|set", ("SEPT", "SEP")),
    10: (r"o[cktu]t", ("OCT",)),
    11: (r"nov", ("NOV",)),
    12: (r"d[eéi][cz]", ("DEC",)),
}
"""The months after which genes are named: how western European languages shorten each, and how its symbols begin."""
_MONTH = "|".join(spelling for spelling, _ in _MONTHS.values())
_WITH_A_WORD = (
    re.compile(rf"(?P<number>\d\d?)[-./ ]+(?P<month>{_MONTH})\.?([-./ ]\d\d(\d\d)?)?", re.IGNORECASE),
    re.compile(rf"(?P<month>{_MONTH})\.?[-./ ](?P<number>\d\d?)", re.IGNORECASE),
)
_TIME = r"([ T]\d\d?:.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-/])(\d\d?)\2(\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{{4}}){_TIME}")
_DAY_NUMBER = re.compile(r"(3[5-9]|4\d)\d{3}")
_DAY_ZERO = date(1899, 12, 30)
_CENTURY = 2000


def possible_genes(ids: Collection[str]) -> dict[str, list[str]]:
    """For each id of a list that is a date, the approved symbols of the genes that it can have been."""
    readings = {name: _with_a_word(name) for name in ids}
    full_dates = {name: _full_dates(name) for name in ids if name[:1].isdecimal()}
    day_numbers = _day_numbers(ids)
    for name in day_numbers:
        day = _DAY_ZERO + timedelta(int(name))
        full_dates[name] = [(day.year, day.month, day.day)]
    # A spreadsheet reads SEPT2 as the 2nd of September of this year or, in some countries, as September 2002.
    shows_days = any(all(day != 1 for *_, day in dates) for dates in full_dates.values() if dates)
    for name, dates in full_dates.items():
        readings[name] += [(month, day) for _, month, day in dates]
        if not shows_days:
            readings[name] += [(month, year - _CENTURY) for year, month, day in dates if day == 1]

    found = {name: _symbols(pairs) for name, pairs in readings.items() if pairs and not genes.is_gene(name)}
    if not all(found[name] for name in day_numbers):
        # Then the days may be counted from 1904, as older Macs count them, and each would be another gene.
        found |= {name: [] for name in day_numbers}
    return found


def _with_a_word(name: str) -> list[tuple[int, int]]:
    """The month and the number of a date such as 2-Sep or Sep-02."""
    for pattern in _WITH_A_WORD:
        match = pattern.fullmatch(name)
        if match:
            months = [month for month, (word, _) in _MONTHS.items() if re.fullmatch(word, match["month"], re.I)]
            return [(months[0], int(match["number"]))]
    return []


def _full_dates(name: str) -> list[tuple[int, int, int]]:
    """Each year, month and day that a date in figures can mean."""
    match = _YEAR_FIRST.fullmatch(name)
    if match:
        return [(int(match[1]), int(match[3]), int(match[4]))]
    match = _YEAR_LAST.fullmatch(name)
    if not match:
        return []
    first = int(match[1])
    second = int(match[3])
    year = _CENTURY + int(match[4][-2:])
    return [(year, month, day) for month, day in ((first, second), (second, first)) if month in _MONTHS]


def _day_numbers(ids: Collection[str]) -> list[str]:
    """A spreadsheet's day numbers, among ids that are not numbers."""
    if sum(name.isdecimal() for name in ids) >= len(ids) / 2:
        return []
    return [name for name in ids if _DAY_NUMBER.fullmatch(name)]


def _symbols(months_and_numbers: list[tuple[int, int]]) -> list[str]:
    """Tables hold approved symbols, so an alias counts only where no gene was ever approved under such a name."""
    found: set[genes.Gene] = set()
    for month, number in months_and_numbers:
        _, beginnings = _MONTHS.get(month, ("", ()))
        found.update(filter(None, (genes.look_up(f"{beginning}{number}") for beginning in beginnings)))
    once_approved = {gene for gene in found if gene.kind != "alias"}
    return sorted({gene.name for gene in once_approved or found})
