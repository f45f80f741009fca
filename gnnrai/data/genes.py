"""Gene ids to HGNC symbols, through the built-in table."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Literal

import pandas as pd

from gnnrai.paths import APP_ROOT

Species = Literal["human", "mouse", "rat"]
_VERSION_OR_ISOFORM = re.compile(r"(?<=^ENSG\d{11})\.\d+(_PAR_Y)?$|(?<=^[OPQA-NR-Z]\d[A-Z\d]{3}\d)-\d+$")
_BETWEEN_IDS = re.compile(r"[;|,]|///?")
_PREFIX = re.compile(r"^(SP|TR|0)\|")
"""UniProt's FASTA headers begin with "sp|" or "tr|", and AMP-AD writes "0|" for no symbol."""
_KINDS = {
    "symbol": "gene symbols",
    "previous": "older gene symbols",
    "ensembl": "Ensembl ids",
    "entrez": "Entrez ids",
    "uniprot": "UniProt accessions",
}
_OLDER = ("previous", "alias")
_SAMPLED_IDS = 500
_IDS_THAT_SHOW_THE_KIND = 2000


@cache
def _table() -> dict[str, tuple[str, str]]:
    """The symbol and the kind of each id, which is in upper case."""
    table = pd.read_parquet(APP_ROOT / "data" / "hgnc.parquet")
    symbols_and_kinds = zip(table["symbol"], table["kind"], strict=True)
    return dict(zip(table["id"], symbols_and_kinds, strict=True))


def _look_up(name: str) -> tuple[str, str]:
    """The symbol and the kind of id, which are empty if it is unknown. A protein group takes its first known member."""
    table = _table()
    if name in table:
        return table[name]
    group = _PREFIX.sub("", name.upper())
    for member in _BETWEEN_IDS.split(group):
        plain_id = _VERSION_OR_ISOFORM.sub("", member.strip())
        if plain_id in table:
            return table[plain_id]
    return "", ""


def symbol_of(name: str) -> str | None:
    """The approved symbol for a current id, or for an Entrez id."""
    symbol, kind = _look_up(name)
    return symbol if symbol and kind not in _OLDER else None


def share_known(names: Iterable[str]) -> float:
    """The share that are genes' current ids, among up to a thousand spread over the list."""
    listed = list(names)
    step = max(1, len(listed) // _SAMPLED_IDS)
    sampled = listed[::step]
    return sum(is_gene(name) for name in sampled) / max(1, len(sampled))


def mostly_known(names: Iterable[str]) -> bool:
    """Whether at least half are genes' current ids."""
    return share_known(names) >= 0.5


def kind_of(ids: Iterable[str]) -> str:
    """The commonest kind of id, in words."""
    found = [_look_up(name) for name in islice(ids, _IDS_THAT_SHOW_THE_KIND)]
    commonest, _ = Counter(kind for _, kind in found).most_common(1)[0]
    return _KINDS.get(commonest, "ids that are not known genes")


def is_gene(name: str) -> bool:
    """Whether this is a gene's current id. Older names do not count: they include AGE, SEX and PMI."""
    symbol, kind = _look_up(name)
    return bool(symbol) and kind not in _OLDER and kind != "entrez"


def to_symbols(ids: Iterable[str], entrez: bool = False) -> dict[str, str]:
    """Map the ids of one list to approved symbols. Unknown ids are left out of the result.

    An older name is not mapped when the list also holds that gene under a current id, since it then means another
    gene. Unless `entrez` says so, numbers are Entrez ids only in a list of numbers that is not a mere row count.
    """
    unique = list(dict.fromkeys(ids))
    accepts_entrez = entrez or _look_like_entrez_ids(unique)
    found = {}
    for name in unique:
        symbol, kind = _look_up(name)
        if symbol and (accepts_entrez or kind != "entrez"):
            found[name] = (symbol, kind)
    current = {symbol for symbol, kind in found.values() if kind not in _OLDER}
    return {name: symbol for name, (symbol, kind) in found.items() if kind not in _OLDER or symbol not in current}


def _look_like_entrez_ids(unique: list[str]) -> bool:
    """Whether most are numbers, with gaps between them."""
    numbers = [int(name) for name in unique if name.isdecimal()]
    if len(numbers) <= len(unique) / 2:
        return False
    return max(numbers) - min(numbers) >= len(numbers)


@cache
def transcription_factors() -> frozenset[str]:
    """Their symbols, in upper case."""
    text = (APP_ROOT / "data" / "transcription-factors.txt").read_text()
    return frozenset(text.upper().split())
