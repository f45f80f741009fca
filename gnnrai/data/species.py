"""Which species a list of gene ids comes from."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import get_args

from gnnrai.data import genes
from gnnrai.data.feature_names import genes_of
from gnnrai.data.genes import RODENTS, Species
from gnnrai.errors import UserError, some

_WRITTEN_AS_RODENT = 0.75
"""Antibodies against human proteins are often written as rodent genes are, so a mere majority does not count."""
_SHORTEST_TELLING_ID = 3
"""Shorter names, such as "a" and "T2", are more often no genes at all."""
_OVERRULING_IDS = 10
_OVERRULING_RATIO = 3
_AS_GOOD_RATIO = 1.25


def require_species(species: str | None) -> None:
    if species not in (None, *get_args(Species)):
        raise UserError(f"The species '{species}' is not one of: {some(get_args(Species))}.")


def recognise(ids: Collection[str], source: str) -> list[Species]:
    """The species that the ids may be of, the likeliest first. They all agree on the genes that they know.

    Where they would not agree, the user is asked. `source` names the list in that question.
    """
    candidates = _candidates({genes.members(name)[0] for name in ids})
    for other in candidates[1:]:
        _require_agreement(ids, candidates[0], other, source)
    return candidates


def _candidates(plain_ids: set[str]) -> list[Species]:
    """Letter case suggests human or rodent. Ids that only some species have then confirm, question or overrule that."""
    human = genes.table("human")
    if all(name in human and genes.Gene(*human[name]).is_current for name in plain_ids):
        return ["human"]
    owners = {name: _owners(name) for name in plain_ids}
    known = [name for name in plain_ids if owners[name]]
    lacking = {species: sum(species not in owners[name] for name in known) for species in get_args(Species)}

    # A symbol such as C3 is written alike in every species.
    telling = [name for name in known if sum(letter.isalpha() for letter in name) > 1]
    as_rodent = sum(_is_written_as_rodent(name) for name in telling)
    is_rodent = as_rodent > _WRITTEN_AS_RODENT * len(telling)
    best = min(lacking, key=lacking.__getitem__)
    fewest = min(lacking[species] for species in _group(is_rodent))
    if fewest >= _OVERRULING_IDS and fewest > _OVERRULING_RATIO * lacking[best]:
        is_rodent = best in RODENTS
        fewest = lacking[best]
    expected = [species for species in _group(is_rodent) if lacking[species] <= _AS_GOOD_RATIO * fewest]
    rivals = [species for species in _group(not is_rodent) if lacking[species] < fewest]
    return [*sorted(expected, key=lacking.__getitem__), *rivals]


def _group(is_rodent: bool) -> tuple[Species, ...]:
    return RODENTS if is_rodent else ("human",)


def _is_written_as_rodent(plain_id: str) -> bool:
    return genes.rodent_of(plain_id) is not None or plain_id == plain_id.capitalize()


@cache
def _upper_case_symbols(species: Species) -> frozenset[str]:
    return frozenset(symbol.upper() for symbol in genes.rodent_symbols(species))


def _owners(plain_id: str) -> set[Species]:
    """The species in which this is a current id, in any letter case. Beside those, a previous human symbol counts."""
    key = plain_id.upper()
    if len(key) < _SHORTEST_TELLING_ID and not genes.rodent_of(plain_id):
        return set()
    owners = {species for species in RODENTS if key in _upper_case_symbols(species)}
    by_prefix = genes.rodent_of(key)
    if by_prefix:
        owners.add(by_prefix)
    _, kind = genes.table("human").get(key, ("", ""))
    # Accessions and Entrez ids say nothing here, since they are mapped alike under every species.
    if kind in ("symbol", "ensembl") or (owners and kind == "previous"):
        owners.add("human")
    if owners == {"human"} and key != plain_id and any(key in genes.table(species) for species in RODENTS):
        # UniProt gives rodent genes names that are only synonyms elsewhere, such as Znf423 for Zfp423.
        return set()
    return owners


def _require_agreement(ids: Iterable[str], first: Species, second: Species, source: str) -> None:
    for name in ids:
        in_first = _human_genes(name, first)
        in_second = _human_genes(name, second)
        if in_first and in_second and not set(in_first) & set(in_second):
            raise UserError(
                f"{source}: the ids could be {first} or {second} genes, and that matters: {name} would be read as "
                f"{some(in_first)} or as {some(in_second)}. Choose the species (--species human, mouse or rat)."
            )


def _human_genes(name: str, species: Species) -> list[str]:
    gene = genes.look_up(name, species)
    return [symbol for symbol in genes_of(gene.name) if genes.is_approved(symbol)] if gene else []
