"""What the ids of one list are called here: the rows of a matrix, the members of gene sets, or a network's nodes."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gnnrai.data import gene_dates, genes
from gnnrai.data.feature_names import feature_name, genes_of, label_of
from gnnrai.data.genes import Species
from gnnrai.data.species import recognise, require_species
from gnnrai.errors import some

_RESIDUE = r"(?:p|phospho|ac)?[-_]?(?:[STYK]|Ser|Thr|Tyr|Lys)\d+"
_SITE = re.compile(rf"(?P<gene>.+?)[-_.:|( ]+(?P<site>{_RESIDUE}[^|]*)", re.IGNORECASE)
_PSEUDOGENE = re.compile(r"-(ps|PS)\d+$")
_DATABASE_ID = re.compile(
    r"\d*|[A-Z]\d[A-Z\d]{3}\d([A-Z][A-Z\d]{2}\d)?|ENS[A-Z]+\d+(\.\d+)?|[NX][MPR]_[\d.]+|\w+_(HUMAN|MOUSE|RAT)|NA",
    re.IGNORECASE,
)
"""What stands beside a symbol only to name the same gene again."""
_BETWEEN_GENES = re.compile(r"[\s;,/]+")


class _Parts(NamedTuple):
    """The ids of a feature's genes and, if it is only a form of them, which: an antibody, an aptamer or a site."""

    gene_ids: list[str]
    form: str = ""


@dataclass(frozen=True)
class Naming:
    """How a list's ids were read. An id that is in none of these is not a known gene."""

    species: Species
    names: dict[str, str]
    """The feature's name for each id."""
    forms: set[str]
    """The ids of antibodies, aptamers and sites."""
    dates: dict[str, list[str]]
    """For each id that a spreadsheet made a date, the genes that it can have been. With just one, it has a name too."""
    notes: list[str]

    @property
    def lost(self) -> list[str]:
        """The dates that cannot be repaired, which are to be left out."""
        return [name for name in self.dates if name not in self.names]

    def in_prior(self, name: str) -> tuple[str, ...]:
        """What an id becomes in gene sets and networks: its human genes, but a site or an unknown id stays one."""
        if name not in self.names:
            return () if name in self.dates else (name,)
        return (self.names[name],) if name in self.forms else genes_of(self.names[name])


def name_ids(
    ids: Iterable[str], source: str, species: Species | None = None, entrez: bool = False, is_layer: bool = False
) -> Naming:
    """Read ids as genes, or as forms of genes. Without a `species`, it is recognised.

    `source` names the list in messages. `entrez` says that numbers are Entrez ids. In a layer, a date is not a gene
    that is there under its own name.
    """
    require_species(species)
    unique = list(dict.fromkeys(ids))
    dates = {} if entrez else gene_dates.possible_genes(unique)
    parts = {name: _parts(name) for name in unique if name not in dates}
    gene_ids = list(dict.fromkeys(gene_id for own in parts.values() for gene_id in own.gene_ids))
    candidates = [species] if species else recognise(gene_ids, source)
    species = candidates[0]
    symbols = genes.to_symbols(gene_ids, entrez, species)

    names = {name: _name(own, symbols) for name, own in parts.items() if not symbols.keys().isdisjoint(own.gene_ids)}
    forms = {name for name in names if parts[name].form}
    present = set(names.values()) if is_layer else set()
    for name, possible in dates.items():
        dates[name] = [gene for gene in possible if gene not in present] or possible
        if len(dates[name]) == 1:
            names[name] = dates[name][0]
    notes = [*_species_notes(candidates, symbols), *_alias_notes(symbols, species), *_date_notes(dates)]
    return Naming(species, names, forms, dates, notes)


def prior_names(
    ids: Iterable[str], source: str, species: Species | None
) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """The genes of each id of some gene sets or a network, and notes on how they were read.

    People gather these from several papers, so a file of human genes may hold some mouse or rat genes too.
    """
    unique = list(dict.fromkeys(ids))
    namings = [name_ids(unique, source, species)]
    unknown = [name for name in unique if name not in namings[0].names and name not in namings[0].dates]
    names = {name: namings[0].in_prior(name) for name in unique}
    of_rodents = [name for name in unknown if genes.rodent_of(name)]
    if of_rodents and species is None and namings[0].species == "human":
        namings.append(name_ids(of_rodents, source))
        names |= {name: namings[1].in_prior(name) for name in of_rodents}
        unknown = [name for name in unknown if name not in namings[1].names]
    notes = [note[0].upper() + note[1:] for naming in namings for note in naming.notes]
    if unknown:
        notes.append(f"Not known as genes, and kept as typed: {some(unknown)}.")
    return names, notes


def share_of_genes(ids: Collection[str]) -> float:
    """As `genes.share_known`, but a site counts as its gene."""
    return genes.share_known(_parts(name).gene_ids[0] for name in list(ids)[:: max(1, len(ids) // 1000)])


def _parts(name: str) -> _Parts:
    if genes.is_plain_id(name):
        return _Parts([name])
    head, _, tail = (part.strip() for part in name.partition("|"))
    head_ids = _BETWEEN_GENES.split(head)
    if tail and not genes.PREFIX.match(name) and any(genes.is_plain_id(gene_id) for gene_id in head_ids):
        return _Parts([name]) if _names_gene_again(head, tail) else _Parts(head_ids, tail)
    site = _SITE.fullmatch(name)
    if not site or _PSEUDOGENE.search(name):
        return _Parts([name])
    if genes.is_gene(site["gene"]):
        return _Parts([site["gene"]], re.sub(r"[()]", "", site["site"]))
    # Aliases are often plain words, so they count only before what is clearly a phospho-site, and stay in its label.
    return _Parts([site["gene"]], name) if site["site"].startswith("p") else _Parts([name])


def _names_gene_again(head: str, tail: str) -> bool:
    """Whether "head|tail" is a plain gene, as APP|P05067 and SRC|Src are, and not a form of one."""
    gene = genes.look_up(head)
    for member in genes.members(tail):
        other = genes.look_up(member)
        is_same = member.upper() == head.upper() or (gene and other and other.is_current and other.name == gene.name)
        if not is_same and not _DATABASE_ID.fullmatch(member):
            return head[:3].upper() == "ENS"
    return True


def _name(parts: _Parts, symbols: dict[str, str]) -> str:
    names = [symbols.get(gene_id, gene_id) for gene_id in parts.gene_ids if gene_id]
    if not parts.form:
        return names[0]
    own_genes = dict.fromkeys(gene for name in names for gene in genes_of(name))
    # A rodent gene that shares its orthologue has a label already.
    label = "_".join([*filter(None, map(label_of, names)), parts.form])
    return feature_name(own_genes, label)


def _species_notes(candidates: list[Species], symbols: dict[str, str]) -> list[str]:
    if candidates[0] == "human":
        return []
    rodents = " or ".join(species for species in candidates if species != "human")
    names = list(dict.fromkeys(symbols.values()))
    alone = [name for name in names if not genes.is_approved(genes_of(name)[0])]
    shared = [name for name in names if label_of(name)]
    notes = [f"{len(names):,} ids were read as {rodents} genes, which go by their human orthologues."]
    if shared:
        notes.append(f"genes without a one-to-one orthologue count for each of theirs: {some(shared, 3)}.")
    if alone:
        notes.append(f"genes without a human orthologue keep their own symbols: {some(alone, 3)}.")
    return notes


def _alias_notes(symbols: dict[str, str], species: Species) -> list[str]:
    """An alias is a guess, since people also use such names for genes that HGNC does not list them under."""
    guesses = []
    for gene_id, symbol in symbols.items():
        gene = genes.look_up(gene_id, species)
        if gene and gene.kind == "alias":
            guesses.append(f"{gene_id} as {symbol}")
    return [f"check the names that were read through an alias: {some(guesses, 10)}."] if guesses else []


def _date_notes(dates: dict[str, list[str]]) -> list[str]:
    repaired = [f"{name} is {possible[0]}" for name, possible in dates.items() if len(possible) == 1]
    lost = []
    for name, possible in dates.items():
        if len(possible) != 1:
            lost.append(f"{name} ({' or '.join(possible)})" if possible else name)
    notes = []
    if repaired:
        notes.append(f"genes that a spreadsheet turned into dates were repaired: {some(repaired, 30)}.")
    if lost:
        notes.append(
            f"genes that a spreadsheet turned into dates, and that cannot be told for sure, were left out: "
            f"{some(lost, 30)}. To keep them, retype them, with the column formatted as text."
        )
    return notes
