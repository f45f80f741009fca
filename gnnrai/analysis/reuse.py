"""Recognising a gene list that was chosen on the very samples on which it is to be scored.

Such a list has seen every sample's outcome, so no fold is held out from it. It is known by its content, whatever its
file is called: it nearly coincides with the top of a ranking of these samples.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis.listing import list_runs
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.feature_names import genes_of
from gnnrai.data.fingerprints import fingerprints
from gnnrai.errors import UserError
from gnnrai.names import ALL, SAMPLE_ID

_LEAST_SHARE = 0.7
"""Of a list's measured genes, this share must be near the top."""
_TOP_PER_GENE = 3
_SMALLEST_TOP = 20
"""The top of a ranking is three times as long as the list, and no shorter than what a page shows."""
_CHANCE_PER_GENE = 0.02
_MOST_GENES_COUNTED = 3
"""A random list may match with a chance of 0.02 if it has one gene, 0.02² if two, and 0.02³ if more."""
_LEAST_SHARED_SAMPLES = 0.1
_ORDERS = ("rank", "model_rank", "plain_p")
_MOST_GENE_SETS = 40

Ranking = tuple[list[str], int]
"""Features from the best down, and the number that they were chosen from."""


def chosen_on_these_samples(
    lists: Mapping[str, Collection[str]], cohort: Cohort, samples: pd.DataFrame, design: Design
) -> str:
    """A sentence on the first of the named lists that was chosen on these samples. It is empty if none was.

    Each list is set beside the stored runs that share these samples. A plain ranking by the outcome then stands for
    runs that were deleted, and for other programs.
    """
    measured = {gene for values in cohort.layers.values() for gene in _genes(values.columns)}
    genes = {name: measured.intersection(_genes(members)) for name, members in lists.items()}
    genes = {name: members for name, members in genes.items() if members}
    for run in reversed(list_runs()):
        with suppress(UserError):  # A damaged or unfinished run has no ranking.
            if _shared_samples(run, cohort, samples) >= _LEAST_SHARED_SAMPLES * len(samples):
                name = _first_match(genes, _stored_rankings(run, len(measured)))
                if name is not None:
                    return _sentence(name, f"the top of the run '{run.name}', which was trained on these samples")
    name = _first_match(genes, _plain_rankings(cohort, samples, design))
    return "" if name is None else _sentence(name, "the genes that go most with the outcome in these very samples")


def _sentence(name: str, source: str) -> str:
    return (
        f"The list '{name}' matches {source}. A list that was chosen on them has seen every outcome, so this score is "
        "not held out, and is too high. Only other samples can test it."
    )


def _genes(features: Collection[str]) -> list[str]:
    """Each gene once, in the features' order."""
    return list(dict.fromkeys(gene.upper() for feature in features for gene in genes_of(feature)))


def _shared_samples(run: Run, cohort: Cohort, samples: pd.DataFrame) -> int:
    """Samples that were imported again, perhaps under other ids, are known by their values."""
    if run.manifest.cohort_checksum == cohort.checksum:
        return int(samples.index.isin(run.samples.index).sum())
    hashes = fingerprints(cohort.layers, run.features(ALL))
    same = hashes[hashes["fingerprint"].isin(run.table("fingerprints")["fingerprint"])]
    return int(samples.index.isin(same[SAMPLE_ID]).sum())


def _stored_rankings(run: Run, measured: int) -> Iterator[Ranking]:
    if run.method.is_locked:
        markers = run.table("panel_markers")
        chosen = markers[markers["in_panel"] & ~markers["forced"]]
        yield list(chosen["gene"]), measured
        return
    for gene_set in run.listed_gene_sets()[: 1 + _MOST_GENE_SETS]:
        table = run.biomarkers(gene_set)
        parts = [table]
        if gene_set == ALL:
            parts += [rows for _, rows in table.groupby("layer")]
        for rows in parts:
            for order in rows.columns.intersection(_ORDERS):
                ranked = rows.dropna(subset=order).sort_values(order)
                yield list(ranked["gene"]), len(ranked)


def _plain_rankings(cohort: Cohort, samples: pd.DataFrame, design: Design) -> Iterator[Ranking]:
    """Each layer's features by their correlation with the outcome, where a gap counts as typical."""
    for layer in cohort.layers.values():
        sheet = samples[samples.index.isin(layer.index)]
        if len(sheet) > 2:
            values = layer.loc[sheet.index]
            centred = (values - values.mean()).fillna(0).to_numpy()
            responses = design.task.outcome(sheet).responses()
            covariances = centred.T @ (responses - responses.mean(0))
            strength = np.linalg.norm(covariances, axis=1) / np.linalg.norm(centred, axis=0).clip(1e-12)
            yield list(layer.columns[np.argsort(-strength)]), layer.shape[1]


def _first_match(lists: Mapping[str, set[str]], rankings: Iterator[Ranking]) -> str | None:
    longest = max(map(len, lists.values()), default=0)
    for features, total in rankings:
        ranked = _genes(features[: max(_SMALLEST_TOP, _TOP_PER_GENE * longest)])
        places = {gene: place for place, gene in enumerate(ranked, 1)}
        for name, genes in lists.items():
            found = sorted(places[gene] for gene in genes & places.keys())
            if _is_near_the_top(found, len(genes), total):
                return name
    return None


def _is_near_the_top(places: list[int], size: int, total: int) -> bool:
    """`places` are those of the list's genes that the ranking has, from the best down."""
    needed = int(np.ceil(_LEAST_SHARE * size))
    if len(places) < needed:
        return False
    depth = places[needed - 1]
    if depth > max(_SMALLEST_TOP, _TOP_PER_GENE * size):
        return False
    chance = scipy.stats.hypergeom.sf(needed - 1, max(total, size), depth, size)
    return bool(chance <= _CHANCE_PER_GENE ** min(size, _MOST_GENES_COUNTED))
