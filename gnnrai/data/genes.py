"""Gene ids to HGNC symbols, through the built-in table."""

import re
from collections.abc import Iterable
from functools import cache

import pandas as pd

from gnnrai.workspace import APP_ROOT

_VERSION_OR_ISOFORM = re.compile(r"(?<=^ENSG\d{11})\.\d+(_PAR_Y)?$|(?<=^[OPQA-NR-Z]\d[A-Z\d]{3}\d)-\d+$")
_OLDER = ("previous", "alias")


@cache
def _table() -> dict[str, tuple[str, str]]:
    table = pd.read_parquet(APP_ROOT / "data" / "hgnc.parquet")
    return dict(zip(table["id"], zip(table["symbol"], table["kind"], strict=True), strict=True))


def _look_up(name: str) -> tuple[str, str] | None:
    """The symbol and the kind of id. A protein group takes its first known member."""
    table = _table()
    members = (_VERSION_OR_ISOFORM.sub("", member.strip()) for member in re.split("[;|]", name.upper()))
    return next((table[member] for member in members if member in table), None)


def is_gene(name: str) -> bool:
    """Whether this is a gene's current id. Older names do not count: they include AGE, SEX and PMI."""
    found = _look_up(name)
    return found is not None and found[1] not in (*_OLDER, "entrez")


def to_symbols(ids: Iterable[str]) -> dict[str, str]:
    """Map the ids of one list to approved symbols. Unknown ids are left out of the result.

    An older name is not mapped when the list also holds that gene under a current id, since it then means another
    gene. Numbers are Entrez ids only in a list of numbers that is not a mere row count.
    """
    unique = list(dict.fromkeys(ids))
    numbers = [int(name) for name in unique if name.isdecimal()]
    entrez = 2 * len(numbers) > len(unique) and max(numbers) - min(numbers) >= len(numbers)
    found = {name: hit for name in unique if (hit := _look_up(name)) and (entrez or hit[1] != "entrez")}
    current = {symbol for symbol, kind in found.values() if kind not in _OLDER}
    return {name: symbol for name, (symbol, kind) in found.items() if kind not in _OLDER or symbol not in current}


@cache
def transcription_factors() -> frozenset[str]:
    return frozenset((APP_ROOT / "data" / "transcription-factors.txt").read_text().upper().split())
