"""Gene ids to HGNC symbols, through the built-in tables. Mouse and rat genes go by their human orthologues."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

import pandas as pd

from gnnrai.data.feature_names import genes_of
from gnnrai.paths import APP_ROOT

Species = Literal["human", "mouse", "rat"]
RODENTS: tuple[Species, ...] = ("mouse", "rat")
_ENSEMBL_PREFIXES: dict[str, Species] = {"ENSMUSG": "mouse", "ENSRNOG": "rat"}
_RODENT_ENSEMBL_ID = re.compile(r"ENS(MUS|RNO)G\d+")
_VERSION_OR_ISOFORM = re.compile(r"(?<=G\d{11})\.\d+(_PAR_Y)?$|(?<=^[OPQA-NR-Z]\d[A-Z\d]{3}\d)-\d+$", re.IGNORECASE)
_BETWEEN_IDS = re.compile(r"[;|,]|///?")
PREFIX = re.compile(r"^(sp|tr|0)\|", re.IGNORECASE)
"""UniProt's FASTA headers begin with "sp|" or "tr|", and AMP-AD writes "0|" for no symbol."""
_KINDS = {
    "symbol": "gene symbols",
    "previous": "older gene symbols",
    "ensembl": "Ensembl ids",
    "entrez": "Entrez ids",
    "uniprot": "UniProt accessions",
}
_SAMPLED_IDS = 500
_IDS_THAT_SHOW_THE_KIND = 2000


class Gene(NamedTuple):
    """What an id stands for. A rodent gene that shares its orthologue with others has a name such as "INS|Ins1"."""

    name: str
    kind: str
    """The kind of id: symbol, previous, alias, ensembl, entrez or uniprot."""

    @property
    def is_current(self) -> bool:
        return self.kind not in ("previous", "alias")


@cache
def table(species: Species) -> dict[str, tuple[str, str]]:
    """The fields of the `Gene` of each of the species' ids, which are in upper case."""
    if species == "human":
        rows = pd.read_parquet(APP_ROOT / "data" / "hgnc.parquet").rename(columns={"symbol": "name"})
    else:
        rows = pd.read_parquet(APP_ROOT / "data" / "orthologues.parquet", filters=[("species", "==", species)])
        rows["id"] = rows["id"].str.upper()
    names_and_kinds = zip(rows["name"].tolist(), rows["kind"].tolist(), strict=True)
    return dict(zip(rows["id"].tolist(), names_and_kinds, strict=True))


@cache
def rodent_symbols(species: Species) -> frozenset[str]:
    """The current symbols of the mouse or the rat, in their own letter case."""
    filters = [("species", "==", species), ("kind", "==", "symbol")]
    return frozenset(pd.read_parquet(APP_ROOT / "data" / "orthologues.parquet", columns=["id"], filters=filters)["id"])


def rodent_of(plain_id: str) -> Species | None:
    """The rodent to which an id shows that it belongs: by Ensembl's prefix, or as a symbol such as Gpi1."""
    by_prefix = _ENSEMBL_PREFIXES.get(plain_id[:7].upper())
    if by_prefix or plain_id in (plain_id.upper(), plain_id.lower()):
        return by_prefix
    return next((species for species in RODENTS if plain_id in rodent_symbols(species)), None)


def members(name: str) -> list[str]:
    """The ids in a name, which may be a protein group's, without their versions."""
    parts = _BETWEEN_IDS.split(PREFIX.sub("", name))
    return [_VERSION_OR_ISOFORM.sub("", part.strip()) for part in parts]


def _in_table(plain_id: str, species: Species) -> Gene | None:
    fields = table(species).get(plain_id.upper())
    return Gene(*fields) if fields else None


def _gene(plain_id: str, species: Species) -> Gene | None:
    """A human gene's older names never apply to a rodent's: mouse Gpi1 is GPI, though GPI1 is an alias of PIGQ."""
    species = _ENSEMBL_PREFIXES.get(plain_id[:7].upper(), species)
    human = _in_table(plain_id, "human")
    if species != "human":
        return _in_table(plain_id, species) or (human if human and human.is_current else None)
    if human is None or human.is_current:
        return human
    rodent = rodent_of(plain_id)
    as_rodent = _in_table(plain_id, rodent) if rodent else None
    return None if as_rodent and human.name not in genes_of(as_rodent.name) else human


def genes_in(name: str, species: Species = "human") -> Iterator[Gene]:
    """The gene of an id, or that of each known member of a group."""
    whole = _gene(name, species)
    if whole:
        yield whole
    else:
        yield from filter(None, (_gene(member, species) for member in members(name)))


def look_up(name: str, species: Species = "human") -> Gene | None:
    """None for an unknown id. A protein group takes its first known member."""
    return next(genes_in(name, species), None)


def is_plain_id(name: str) -> bool:
    """Whether this is a single id of a gene, current or not, and nothing more."""
    plain_id = _VERSION_OR_ISOFORM.sub("", name)
    if plain_id.upper() in table("human") or _RODENT_ENSEMBL_ID.fullmatch(plain_id):
        return True
    return any(plain_id in rodent_symbols(species) for species in RODENTS)


def _in_any_species(name: str) -> Gene | None:
    """As a human gene or, if it is written as one, a rodent's. Of a feature's several genes, the first counts."""
    gene = look_up(name) or look_up(genes_of(name)[0])
    if gene and gene.is_current:
        return gene
    rodent = rodent_of(members(name)[0])
    return look_up(name, rodent) if rodent else gene


def symbol_of(name: str) -> str | None:
    """The approved symbol for a current id, or for an Entrez id."""
    gene = look_up(name)
    return gene.name if gene and gene.is_current else None


def is_approved(symbol: str) -> bool:
    """Whether this is a human gene's symbol, exactly as HGNC writes it."""
    return table("human").get(symbol.upper()) == (symbol, "symbol")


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
    found = [_in_any_species(name) for name in islice(ids, _IDS_THAT_SHOW_THE_KIND)]
    commonest, _ = Counter(gene.kind if gene else "" for gene in found).most_common(1)[0]
    return _KINDS.get(commonest, "ids that are not known genes")


def is_gene(name: str) -> bool:
    """Whether this is a gene's current id. Older names do not count: they include AGE, SEX and PMI."""
    gene = _in_any_species(name)
    return gene is not None and gene.is_current and gene.kind != "entrez"


def names_a_gene(name: str) -> bool:
    """As `is_gene`, but a previous symbol counts too, unless it could be a plain word, as NA and SEX could."""
    gene = look_up(name)
    return is_gene(name) or (gene is not None and gene.kind == "previous" and not name.isalpha())


def to_symbols(ids: Iterable[str], entrez: bool = False, species: Species = "human") -> dict[str, str]:
    """Map the ids of one list to the names of their genes. Unknown ids are left out of the result.

    An older name is not mapped when the list holds that gene under a better id, or under another alias, since it then
    means another gene. Unless `entrez` says so, numbers are Entrez ids only in a list of numbers that is not a mere row
    count.
    """
    unique = list(dict.fromkeys(ids))
    accepts_entrez = entrez or _look_like_entrez_ids(unique)
    found = {}
    for name in unique:
        gene = look_up(name, species)
        if gene and (accepts_entrez or gene.kind != "entrez"):
            found[name] = gene
    current = {gene.name for gene in found.values() if gene.is_current}
    older_names = {name.upper(): gene.name for name, gene in found.items() if not gene.is_current}
    older_names_per_gene = Counter(older_names.values())

    def is_certain(gene: Gene) -> bool:
        if gene.is_current:
            return True
        return gene.name not in current and (gene.kind == "previous" or older_names_per_gene[gene.name] == 1)

    return {name: gene.name for name, gene in found.items() if is_certain(gene)}


def _look_like_entrez_ids(unique: list[str]) -> bool:
    """Whether most are numbers, with gaps between them."""
    numbers = [int(name) for name in unique if name.isdecimal()]
    if len(numbers) <= len(unique) / 2:
        return False
    return max(numbers) - min(numbers) >= len(numbers)


@cache
def _full_names() -> dict[str, str]:
    rows = pd.read_parquet(APP_ROOT / "data" / "gene-names.parquet", columns=["symbol", "name"])
    return dict(zip(map(str.upper, rows["symbol"].tolist()), rows["name"].tolist(), strict=True))


def full_name(feature: str) -> str:
    """The approved name of each of a feature's genes, such as "amyloid beta precursor protein". Empty if unknown."""
    names = [_full_names().get(gene.upper()) for gene in genes_of(feature)]
    return "; ".join(filter(None, names))


@cache
def other_names() -> dict[str, str]:
    """By approved symbol, its previous symbols and aliases, with ", " between them. Genes may share an alias."""
    rows = pd.read_parquet(APP_ROOT / "data" / "gene-names.parquet", columns=["symbol", "other_names"])
    return dict(zip(rows["symbol"].tolist(), rows["other_names"].tolist(), strict=True))


def functions(gene: str) -> pd.DataFrame:
    """A gene's most telling Gene Ontology terms: each `aspect` (activity, process or location), `term` and `go_id`."""
    symbol = symbol_of(gene) if is_gene(gene) else None
    rows = pd.read_parquet(APP_ROOT / "data" / "gene-functions.parquet", filters=[("symbol", "==", symbol or "")])
    return rows.drop(columns="symbol")


@cache
def transcription_factors() -> frozenset[str]:
    """Their symbols, in upper case."""
    text = (APP_ROOT / "data" / "transcription-factors.txt").read_text()
    return frozenset(text.upper().split())
