"""Testing a run's genes in other samples. No model is applied: each gene has the test that it had in the run."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis import titles
from gnnrai.analysis.gene_tests import effects_table, feature_tests, tested_values, values_of_run
from gnnrai.analysis.replication import LEAST_LISTED, Replication
from gnnrai.analysis.run import Run
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.feature_names import genes_of
from gnnrai.data.priors import locate
from gnnrai.errors import UserError, counted, some
from gnnrai.pipeline.new_samples import new_samples, paired_layers
from gnnrai.stats.associations import benjamini_hochberg
from gnnrai.stats.false_discoveries import SIGNIFICANT
from gnnrai.stats.feature_tests import FeatureTests
from gnnrai.stats.replication import agreement, pooled

_FEWEST_SAMPLES = 4
_COLUMNS = [
    *("gene", "layer", "effect", "new_effect", "new_p", "replicated", "rank", "q_value", "class", "listed", "new_q"),
    *("effect_low", "effect_high", "new_low", "new_high"),
    *("pooled_effect", "pooled_low", "pooled_high", "difference_p", "new_layer", "new_feature"),
]


class _NewLayer(NamedTuple):
    name: str
    features: pd.Index
    tests: FeatureTests
    samples: int


def replicate(
    run: Run, cohort: Cohort, keep: selection.Rules, layers: Mapping[str, str] | None, top: int | None
) -> Replication:
    if top is not None and top < 1:
        raise UserError("List at least one gene.")
    notes: list[str] = []
    sheet, design = new_samples(run, cohort, keep, notes)
    new_layers = {}
    for ours, theirs in paired_layers(run, cohort, layers, notes).items():
        if sheet.index.isin(cohort.layers[theirs].index).sum() < _FEWEST_SAMPLES:
            notes.append(f"Too few of these samples have the {titles.layer(theirs)} layer.")
            continue
        values = tested_values(cohort, theirs, sheet, run.spec)
        new_layers[ours] = _NewLayer(theirs, values.columns, feature_tests(values, sheet, design), len(values))
    if not new_layers:
        raise UserError(f"Fewer than {_FEWEST_SAMPLES} new samples of '{cohort.name}' have a layer to compare.")

    own = _own_effects(run).loc[lambda rows: rows["layer"].isin(new_layers)]
    matched = pd.concat(_with_new_effects(run, own[own["layer"] == name], layer) for name, layer in new_layers.items())
    if matched.empty:
        theirs = next(iter(new_layers.values())).features
        raise UserError(
            f"'{cohort.name}' measures none of the run's genes, such as {some(own['gene'], 3)}. "
            f"It has {some(theirs, 3)}."
        )
    genes = matched.dropna(subset="new_effect").sort_values("rank", ignore_index=True)
    if genes.empty:
        raise UserError(
            f"No gene can be tested in these samples ({design.task.counts(sheet)}). They need the whole range of the "
            "run's outcome, apart from any batch or column that is held fixed."
        )
    genes = _judged(genes, top)
    notes += _coverage_notes(own, genes, top)
    summary = pd.DataFrame(_summary(genes, new_layers))
    simulated = run.manifest.about.simulated or cohort.about.simulated
    return Replication(cohort.name, genes.filter(_COLUMNS), summary, simulated, tuple(notes))


def _own_effects(run: Run) -> pd.DataFrame:
    """The run's list. One from an earlier release has no standard errors, so its effects are worked out again."""
    listed = run.biomarkers()
    if listed.reindex(columns=["standard_error"])["standard_error"].isna().all():
        cohort = run.cohort()
        parts = []
        for layer in run.manifest.layers:
            values = values_of_run(run, cohort, layer)
            tests = feature_tests(values, run.samples, run.manifest.design)
            parts.append(effects_table(tests, values.columns, run.task).assign(layer=layer))
        listed = listed[["gene", "layer", "rank", "q_value"]].merge(pd.concat(parts))
    columns = ["gene", "layer", "rank", "q_value", "class", "effect", "effect_low", "effect_high", "standard_error"]
    return listed.filter(columns).dropna(subset="effect")


def _places(features: pd.Series, new_features: pd.Index) -> np.ndarray:
    """Each feature's position by its whole name, or else that of its genes' only feature, or -1.

    Two labelled features, such as two sites of one protein, never stand in for each other.
    """
    places = locate(features, new_features)
    new_genes = pd.Series([" ".join(genes_of(name)) for name in new_features])
    sole = new_genes.drop_duplicates(keep=False)
    own_genes = pd.Series([" ".join(genes_of(name)) for name in features])
    among_sole = locate(own_genes, list(sole))
    for row in np.flatnonzero((places < 0) & (among_sole >= 0)):
        place = sole.index[among_sole[row]]
        if features.iloc[row] == own_genes[row] or new_features[place] == new_genes[place]:
            places[row] = place
    return places


def _with_new_effects(run: Run, own: pd.DataFrame, layer: _NewLayer) -> pd.DataFrame:
    """The rows whose gene the layer measures. With more than two classes, each is tested for its own class."""
    places = _places(own["gene"], layer.features)
    rows = own[places >= 0]
    contrasts = np.zeros(len(rows), int)
    if run.marked_classes:
        contrasts = pd.Index(run.marked_classes).get_indexer(rows["class"])
    cells = (contrasts, places[places >= 0])
    effects = layer.tests.effects[cells]
    margins = layer.tests.margins()[cells]
    return rows.assign(
        place=cells[1],
        new_layer=layer.name,
        new_feature=layer.features[cells[1]],
        new_effect=effects,
        new_low=effects - margins,
        new_high=effects + margins,
        new_error=layer.tests.errors[cells],
        new_z=layer.tests.z[cells],
    )


def _judged(genes: pd.DataFrame, top: int | None) -> pd.DataFrame:
    is_listed = genes["q_value"] <= SIGNIFICANT
    if top or is_listed.sum() < LEAST_LISTED:
        is_listed = pd.Series(genes.index < (top or LEAST_LISTED))
    new_p = pd.Series(2 * scipy.stats.norm.sf(genes["new_z"].abs()))
    agrees = genes["effect"] * genes["new_effect"] > 0
    both = pooled(genes[["effect", "new_effect"]].to_numpy().T, genes[["standard_error", "new_error"]].to_numpy().T)
    margins = scipy.stats.norm.ppf(0.975) * both.errors
    return genes.assign(
        listed=is_listed,
        new_p=new_p,
        new_q=benjamini_hochberg(new_p.where(is_listed)),
        replicated=agrees & (new_p < SIGNIFICANT),
        reversed=~agrees & (new_p < SIGNIFICANT),
        pooled_effect=both.effects,
        pooled_low=both.effects - margins,
        pooled_high=both.effects + margins,
        difference_p=both.difference_p,
    )


def _coverage_notes(own: pd.DataFrame, genes: pd.DataFrame, top: int | None) -> list[str]:
    listed = genes[genes["listed"]]
    are_significant = not top and (listed["q_value"] <= SIGNIFICANT).all()
    kind = "significant" if are_significant else "top"
    notes = [
        f"{len(genes):,} of the run's {len(own):,} features can be tested here. The list is the "
        f"{counted(len(listed), f'{kind} one')} among them."
    ]
    is_leading = own["q_value"] <= SIGNIFICANT if are_significant else own["rank"] <= listed["rank"].max()
    missing = own["gene"][is_leading & ~own["rank"].isin(genes["rank"])]
    if len(missing):
        notes.append(f"The run's {kind} genes that cannot be tested here: {some(missing.unique())}.")
    renamed = genes["gene"].str.upper() != genes["new_feature"].str.upper()
    if renamed.any():
        notes.append(f"Matched by their gene alone, though the features differ: {some(genes['gene'][renamed], 3)}.")
    return notes


def _summary(genes: pd.DataFrame, layers: Mapping[str, _NewLayer]) -> Iterator[dict[str, object]]:
    keys = [name for name in ("layer", "class") if name in genes]
    for _, rows in genes[genes["listed"]].groupby(keys, sort=False):
        layer = layers[rows["layer"].iloc[0]]
        signs = np.sign(rows["effect"].to_numpy())
        residuals = layer.tests.residuals[:, rows["place"]]
        together = agreement(signs, rows["new_z"].to_numpy(), residuals, layer.tests.residual_freedom)
        counts = {"samples": layer.samples, "genes": len(rows), **rows[["replicated", "reversed"]].sum()}
        yield rows[keys].iloc[0].to_dict() | counts | together._asdict()
