"""The gene list: every measured feature's test, rank and q-value. It needs no model, so a run begins with it."""

import shutil

import numpy as np
import pandas as pd

from gnnrai import atomic
from gnnrai.analysis import gene_tests
from gnnrai.analysis.gene_list import EVIDENCE, NORMALISATION, PATTERN, SHARES
from gnnrai.data.cohort import Cohort
from gnnrai.pipeline.gene_sources import Source, coexpression_links, evidence_sources, layer_sources, network_sources
from gnnrai.pipeline.gene_study import Study, TestedLayer, joint_noise, tested_layers
from gnnrai.stats.associations import benjamini_hochberg
from gnnrai.stats.feature_tests import FeatureTests
from gnnrai.stats.follow_up import limited, priorities, with_pattern
from gnnrai.stats.side_information import Links, Noise, Outside
from gnnrai.stats.weighted_q import direction_weights, weighted_q_values
from gnnrai.store.layout import GENE_LIST_TABLES, RunFolder


def write_gene_list(run: RunFolder, cohort: Cohort) -> None:
    """The list is written last, since it marks the step as done."""
    genes, trusts = gene_list(Study.of(run, cohort))
    atomic.write(run.table_file("gene_sources"), trusts.to_parquet(index=False))
    atomic.write(run.table_file("gene_list"), genes.to_parquet(index=False))


def copy_gene_list(source: RunFolder, run: RunFolder) -> None:
    """For a run that is made from another, with its samples, outcome and evidence."""
    if source.has_gene_list:
        for name in GENE_LIST_TABLES:
            shutil.copyfile(source.table_file(name), run.table_file(name))
        for theirs, ours in zip(source.evidence_files(), run.evidence_files(), strict=False):
            shutil.copyfile(theirs, ours)


def gene_list(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ranked features, and how far each source was trusted in each layer."""
    layers = list(tested_layers(study))
    z = np.nan_to_num(np.hstack([layer.tests.z for layer in layers]))
    noise = joint_noise(layers).condensed()
    sources = [*network_sources(study, layers, noise), *layer_sources(layers, noise)]
    shares, trusts = _shares(layers, z, noise, sources)
    if study.evidence:
        sources += evidence_sources(study, layers, z, np.abs(z) + sum(shares.values()), noise)
        shares, trusts = _shares(layers, z, noise, sources)
    by_contrast = np.abs(z) + sum(shares.values())
    chosen = (by_contrast.argmax(0), np.arange(z.shape[1]))

    table = pd.concat([_rows(study, layer, chosen[0]) for layer in layers], ignore_index=True)
    is_tested = table["plain_p"].notna()
    table["plain_q"] = benjamini_hochberg(table["plain_p"])
    table["priority"] = np.where(is_tested, by_contrast[chosen], np.nan)
    for column in SHARES:
        table[column] = np.where(is_tested, shares[column][chosen], np.nan)
    informants = [source.information for source in sources if source.information is not None]
    weights = _weights(layers, z, [*informants, *coexpression_links(study, layers, noise)])
    table["q_weight"] = np.where(is_tested, weights, np.nan)
    table["q_value"] = np.nan_to_num(weighted_q_values(table["plain_p"].to_numpy(), weights), nan=1)
    table = table.sort_values(["priority", "gene", "layer"], ascending=[False, True, True], ignore_index=True)
    return table.assign(rank=np.arange(1, len(table) + 1)), trusts


def _shares(
    layers: list[TestedLayer], z: np.ndarray, noise: Noise, sources: list[Source]
) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """By column, what its sources add to each priority [contrast, feature]. Then a row for each layer and source."""
    used = [source for source in sources if source.information is not None]
    informants = [source.information for source in sources if source.information is not None]
    used.insert(0, Source(PATTERN, "The pattern of the strongest genes", None))
    shares = {column: np.zeros(z.shape) for column in SHARES}
    rows = []
    for layer in layers:
        found = [priorities(of_contrast, noise, layer.tested, informants) for of_contrast in z]
        for index, source in enumerate(used):
            added = np.array([of_contrast.shares[index] for of_contrast in found])
            shares[source.share][:, layer.tested] += added
            trust = max((of_contrast.trusts[index] for of_contrast in found), key=abs)
            rows.append((layer.name, source.share, source.title, trust, _typical(added), False))
        if layer.as_imported:
            doubts = _normalisation_doubts(layer.tests, layer.as_imported, np.flatnonzero(layer.is_tested))
            shares[NORMALISATION][:, layer.tested] = doubts
            rows.append(
                (
                    layer.name,
                    NORMALISATION,
                    "The same test without normalisation",
                    1,
                    _typical(doubts),
                    False,
                )
            )
        rows += [(layer.name, EVIDENCE, source.title, 0, 0, True) for source in sources if source.information is None]
    trusts = pd.DataFrame(rows, columns=["layer", "share", "source", "trust", "typical_share", "is_own_result"])
    return dict(zip(shares, limited(np.array(list(shares.values())), z), strict=True)), trusts


def _typical(shares: np.ndarray) -> float:
    return float(np.sqrt((shares**2).sum() / max(1, shares.size)))


def _normalisation_doubts(tests: FeatureTests, as_imported: FeatureTests, tested: np.ndarray) -> np.ndarray:
    """[contrast, tested feature]: what each feature would lose without normalisation. None gains by that.

    The data cannot prove that loading and gaps were read rightly, so the features that stand either way come first.
    """
    changes = np.sign(tests.z[:, tested]) * (with_pattern(as_imported, tested) - with_pattern(tests, tested))
    return np.where(np.isnan(as_imported.z[:, tested]), 0, changes.clip(max=0))


def _weights(layers: list[TestedLayer], z: np.ndarray, informants: list[Links | Outside]) -> np.ndarray:
    """Each p-value's weight. A test of several contrasts has no direction, so it gets their weights' mean."""
    positions = [layer.tested for layer in layers]
    weights = np.array([direction_weights(of_contrast, positions, informants) for of_contrast in z])
    if len(z) > 1:
        return weights.mean((0, 1))
    return np.where(z[0] > 0, weights[0, 1], weights[0, 0])


def _rows(study: Study, layer: TestedLayer, all_contrasts: np.ndarray) -> pd.DataFrame:
    contrasts = all_contrasts[layer.start : layer.start + len(layer.features)]
    table = gene_tests.effects_table(layer.tests, layer.features, study.design.task, contrasts)
    return table.assign(layer=layer.name, difference=layer.differences[contrasts, np.arange(len(table))])
