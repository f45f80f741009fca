"""Making a panel's run, whole, from its plan and the run that it comes from. It takes seconds, and needs no torch."""

import shutil
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrai import atomic
from gnnrai.analysis.metrics import evaluate
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.data.flow import Step
from gnnrai.data.treatment import Treatment
from gnnrai.models.fit import FitInput
from gnnrai.models.normalisation import background
from gnnrai.models.panel.formula import markers_of
from gnnrai.models.panel.learner import PanelSearch
from gnnrai.models.results import Explanation, FitResult, GeneScores
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import PANEL
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.pipeline import panel_tables
from gnnrai.pipeline.combine import combine
from gnnrai.pipeline.gene_list import copy_gene_list
from gnnrai.pipeline.panel_matching import SOURCE_FEATURES, run_fingerprints
from gnnrai.pipeline.panel_plan import PanelPlan
from gnnrai.pipeline.treatments import treatments
from gnnrai.store import workspace
from gnnrai.store.layout import Fit, Manifest

_GENE_SET = "Panel"
_EMPTY_TABLES = ("network", "interactions")


def write_panel(source: Run, cohort: Cohort, plan: PanelPlan, folder: Path) -> None:
    """The run's features are the locked markers. Each fold's own formula may hold others."""
    locked_fold = 0 if source.manifest.design.split else source.manifest.folds
    locked = _search(source, cohort, plan, 0, locked_fold)
    run = _write_plan(source, cohort, plan, locked, folder)
    held_out = []
    for repeat, fold in product(range(len(plan.folds)), range(source.manifest.folds)):
        search = locked if (repeat, fold) == (0, locked_fold) else _search(source, cohort, plan, repeat, fold)
        run.save_fit(Fit(PANEL, ALL, repeat, fold, 0), _result(search, run.features(ALL)))
        held_out.append(panel_tables.held_out_scores(search).assign(repeat=repeat, fold=fold))
    workspace.write_arrays(run.model_file(Fit(PANEL, ALL, 0, locked_fold, 0)), *locked.formula()[0].stored())
    copy_gene_list(source, run)
    combine(run, cohort, ALL)
    _add_baselines(run, source)
    tables = {
        "panel_sizes": panel_tables.sizes(pd.concat(held_out, ignore_index=True), run.samples, run.manifest.design),
        "panel_markers": panel_tables.markers(locked),
        "panel_stand_ins": panel_tables.stand_ins(locked),
    }
    for name, table in tables.items():
        table.to_parquet(run.table_file(name), index=False)


def _search(source: Run, cohort: Cohort, plan: PanelPlan, repeat: int, fold: int) -> PanelSearch:
    fit = FitInput(
        layers=plan.layers,
        networks={},
        pathways=pd.DataFrame(),
        samples=plan.samples,
        training=plan.folds[repeat] != fold,
        design=source.manifest.design,
        spec=plan.spec,
        seed=int(np.random.SeedSequence([plan.spec.seed, repeat, fold]).generate_state(1)[0]),
        kinds=source.manifest.kinds,
        backgrounds={layer: background(cohort.layers[layer]) for layer in plan.layers},
    )
    return PanelSearch(fit)


def _write_plan(source: Run, cohort: Cohort, plan: PanelPlan, locked: PanelSearch, folder: Path) -> Run:
    formula, _ = locked.formula()
    features = pd.DataFrame(markers_of(formula.preprocessor), columns=["layer", "feature"]).assign(gene_set=_GENE_SET)
    sizes = {layer: len(scale.features) for layer, scale in formula.preprocessor.layers.items()}
    workspace.write_manifest(folder, _manifest(source, cohort, plan, sizes).model_dump())
    run = Run(folder)
    plan.samples.to_parquet(run.table_file("samples"))
    pd.DataFrame(plan.folds.T).rename(columns=str).to_parquet(run.table_file("folds"))
    features.to_parquet(run.table_file("features"), index=False)
    shutil.copyfile(source.table_file("confounders"), run.table_file("confounders"))
    for name in _EMPTY_TABLES:
        source.table(name).head(0).to_parquet(run.table_file(name), index=False)
    of_source = source.table("features")[["layer", "feature"]].drop_duplicates()
    of_source.to_parquet(run.table_file(SOURCE_FEATURES), index=False)
    hashes = run_fingerprints(run, cohort.layers)
    hashes[hashes[SAMPLE_ID].isin(plan.samples.index)].to_parquet(run.table_file("fingerprints"), index=False)
    return run


def _manifest(source: Run, cohort: Cohort, plan: PanelPlan, sizes: dict[str, int]) -> Manifest:
    flow = source.manifest.flow
    if flow:
        steps = (*flow.samples, Step(what="Measured in a layer of the candidates", count=len(plan.samples)))
        layers = {layer: flow.layers[layer] for layer in plan.layers}
        flow = flow.model_copy(update={"samples": steps, "layers": layers})
    changes = {
        "spec": plan.spec,
        "gene_sets": {_GENE_SET: sizes},
        "layers": tuple(sizes),
        "networks": {},
        "stored_models": (PANEL,),
        "not_held_out": plan.not_held_out,
        "flow": flow,
        "treatments": _treatments(cohort, plan),
        "notes": (*inherited_notes(source.manifest.notes, source.spec, plan.spec.layers), *plan.notes),
        "created": time.time(),
    }
    return source.manifest.model_copy(update=changes)


def _treatments(cohort: Cohort, plan: PanelPlan) -> dict[str, Treatment]:
    """Of the candidates alone, from which no loading is removed."""
    parts = [pd.DataFrame({"layer": layer, "feature": values.columns}) for layer, values in plan.layers.items()]
    by_layer = treatments(plan.spec.model_copy(update={"loading": "keep"}), cohort, plan.samples, pd.concat(parts))
    return {layer: counts.model_copy(update={"measured": counts.chosen}) for layer, counts in by_layer.items()}


def inherited_notes(notes: Sequence[str], source: RunSpec, layers: Sequence[str]) -> Iterator[str]:
    """The source's notes, but for those on its priors and on other layers. A formula removes no loading."""
    priors = ("gene set", "set of their own", source.network.casefold())
    other_layers = tuple(f"{layer}: " for layer in source.layers if layer not in layers)
    for note in notes:
        if not (note.startswith(other_layers) or any(prior in note.casefold() for prior in priors)):
            finding, is_removed, _ = note.partition(" It is removed from each sample.")
            yield f"{finding} A panel can cancel that only through a reference marker." if is_removed else note


def _result(search: PanelSearch, locked: dict[str, list[str]]) -> FitResult:
    """A fold's formula, with its attributions to those of the locked markers that it holds."""
    formula, inputs = search.formula()
    fit = search.fit
    attributions = formula.attributions(inputs.take(fit.held_out)).transpose(0, 2, 1)
    weights = (formula.linear.weights @ formula.contrasts)[inputs.covariates.shape[1] :].T
    places = {marker: place for place, marker in enumerate(markers_of(formula.preprocessor))}
    genes = {}
    for layer, features in locked.items():
        place = np.array([places.get((layer, feature), -1) for feature in features])
        by_sample = np.where(place[:, None] >= 0, attributions[:, place], 0).astype("float32")
        by_sample[:, :, ~fit.samples.index[fit.held_out].isin(fit.layers[layer].index)] = np.nan
        genes[layer] = GeneScores(by_sample, np.where(place >= 0, weights[:, place], 0))
    explanation = Explanation(genes, {ALL: np.hstack(inputs.values)}, attribution_error=0)
    return FitResult({ALL: formula.logits(inputs)}, formula.stored(), explanation).in_units(fit.units)


def _add_baselines(run: Run, source: Run) -> None:
    """The source's model and its baselines have scored the same folds, so the panel's lead over each is paired."""
    theirs = source.table("predictions", ALL)
    is_wanted = (theirs["layer"] == ALL) & theirs[SAMPLE_ID].isin(run.samples.index)
    is_wanted &= theirs["model"].isin(source.models(ALL))  # A network's linear part is not the whole model.
    if source.manifest.not_held_out:
        is_wanted &= ~theirs["model"].isin(source.manifest.stored_models)
    predictions = pd.concat([run.table("predictions", ALL), theirs[is_wanted]])
    metrics = evaluate(predictions, run.samples, run.manifest.design).assign(gene_set=ALL, layer=ALL)
    atomic.write(run.table_file("predictions", ALL), predictions.to_parquet(index=False))
    atomic.write(run.table_file("metrics", ALL), metrics.to_parquet(index=False))
