"""Combining a gene set's fits, or all gene sets, into the tables that pages read."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from gnnrai import workspace
from gnnrai.data.cohort import SAMPLE_ID, Cohort
from gnnrai.results.metrics import RIDGE, evaluate, score_columns
from gnnrai.runs.layout import RunFolder
from gnnrai.spec import ALL

Arrays = dict[str, np.ndarray]


def mean_present(arrays: Iterable[np.ndarray]) -> np.ndarray:
    """The mean over the arrays that are not NaN at each place."""
    total, count = np.zeros(()), np.zeros(())
    for array in arrays:
        total, count = total + np.nan_to_num(array), count + ~np.isnan(array)
    return total / np.where(count, count, np.nan)


def combine(run: RunFolder, cohort: Cohort, gene_set: str) -> None:
    """Write the gene set's results. Only held-out samples' predictions and attributions are taken from a fit."""
    model = run.manifest.spec.model
    arrays, tables = _over_gene_sets(run) if gene_set == ALL else _over_fits(run, gene_set)
    by_model = {model: arrays["logits"], RIDGE: _held_out_logits(run, gene_set, RIDGE)}
    predictions = pd.concat(
        _predictions(run, logits).assign(model=name, gene_set=gene_set, layer=layer)
        for name, by_layer in by_model.items()
        for layer, logits in by_layer.items()
    )
    tables["predictions"] = predictions
    tables["metrics"] = pd.concat(
        evaluate(rows, run.samples, run.manifest.design).assign(gene_set=gene_set, layer=layer)
        for layer, rows in predictions.groupby("layer")
    )
    tables["biomarkers"] = _biomarkers(run, cohort, gene_set, arrays["attributions"])
    with workspace.new_folder(run.results(gene_set)) as draft:
        for name, table in tables.items():
            table.to_parquet(draft / f"{name}.parquet", index=False)
        for name, content in arrays.items():
            workspace.write_arrays(draft / f"{name}.safetensors", content)
    workspace.remove_folder(run.work(gene_set))


def _held_out_logits(run: RunFolder, gene_set: str, model: str) -> Arrays:
    """[repeat, sample, class] by layer, averaged over each fold's members."""
    spread = defaultdict(list)
    for fit in run.fits(gene_set, model):
        held = (np.arange(len(run.folds))[:, None] == fit.repeat) & (run.folds == fit.fold)
        for layer, logits in _of_kind(workspace.read_arrays(run.work_file(fit))[0], "logits").items():
            spread[layer].append(np.where(held[:, :, None], logits, np.nan))
    return {layer: mean_present(parts) for layer, parts in spread.items()}


def _of_kind(arrays: Arrays, kind: str) -> Arrays:
    return {key.removeprefix(f"{kind}/"): array for key, array in arrays.items() if key.startswith(f"{kind}/")}


def _empty_attributions(run: RunFolder, features: dict[str, list[str]]) -> Arrays:
    """`values/layer` [class, feature, sample] and `trend/layer` [class, feature], without the reference class."""
    targets, arrays = len(run.manifest.design.classes) - 1, {}
    for layer, names in features.items():
        arrays[f"values/{layer}"] = np.zeros((targets, len(names), len(run.samples)), "float32")
        arrays[f"trend/{layer}"] = np.zeros((targets, len(names)))
    return arrays


def _over_fits(run: RunFolder, gene_set: str) -> tuple[dict[str, Arrays], dict[str, pd.DataFrame]]:
    model, features = run.manifest.spec.model, run.features(gene_set)
    fits, attributions = run.fits(gene_set, model), _empty_attributions(run, features)
    counts = {layer: np.zeros(len(run.samples)) for layer in features}
    embeddings: Arrays = {}
    training = []
    for fit in fits:
        results, held = workspace.read_arrays(run.work_file(fit))[0], run.folds[fit.repeat] == fit.fold
        for layer, values in _of_kind(results, "attributions").items():
            attributions[f"values/{layer}"][:, :, held] += np.nan_to_num(values)
            attributions[f"trend/{layer}"] += results[f"trend/{layer}"]
            counts[layer][held] += ~np.isnan(values[0, 0])
        if fit.repeat == fit.member == 0:
            embeddings |= {f"{fit.fold}/{layer}": z for layer, z in _of_kind(results, "embeddings").items()}
        error, change = results["completeness"]
        training.append(fit._asdict() | {"losses": results["losses"], "attribution_error": error / (change or 1)})
    for layer, count in counts.items():
        attributions[f"values/{layer}"] /= np.where(count, count, np.nan)

    stored, labels = workspace.read_arrays(run.model_file(fits[0]))
    edges = pd.concat(
        pd.DataFrame(np.array(names, object)[stored[f"pairs/{layer}"].T], columns=["source", "target"]).assign(
            weight=stored[f"weights/{layer}"], layer=layer
        )
        for layer, names in labels["features"].items()
    )
    arrays = {"logits": _held_out_logits(run, gene_set, model), "attributions": attributions, "embeddings": embeddings}
    return arrays, {"edges": edges, "training": pd.DataFrame(training)}


def _over_gene_sets(run: RunFolder) -> tuple[dict[str, Arrays], dict[str, pd.DataFrame]]:
    """The mean logit of the gene sets' models, and each gene's attribution to that mean."""
    names, features = list(run.manifest.gene_sets), run.features(ALL)
    logits = [run.arrays("logits", name) for name in names]
    attributions = _empty_attributions(run, features)
    explained = {layer: np.zeros(len(run.samples), bool) for layer in features}
    for name in names:
        own = run.arrays("attributions", name)
        for layer, genes in run.features(name).items():
            place, values = pd.Index(features[layer]).get_indexer(genes), own[f"values/{layer}"]
            attributions[f"values/{layer}"][:, place] += np.nan_to_num(values)
            attributions[f"trend/{layer}"][:, place] += own[f"trend/{layer}"]
            explained[layer] |= ~np.isnan(values[0, 0])
    voters = np.sum([~np.isnan(own[ALL][:, :, 0]).all(0) for own in logits], axis=0)
    for layer, rows in explained.items():
        attributions[f"values/{layer}"] /= np.where(rows, voters, np.nan)

    embeddings = [run.arrays("embeddings", name) for name in names]
    keys = {f"{fold}/{layer}" for fold, layer in product(range(run.manifest.folds), [*features, ALL])}
    arrays = {
        "logits": {
            layer: mean_present(parts)
            for layer in (*features, ALL)
            if (parts := [own[layer] for own in logits if layer in own])
        },
        "attributions": attributions,
        "embeddings": {key: np.hstack(parts) for key in keys if (parts := [z[key] for z in embeddings if key in z])},
    }
    edges = pd.concat(run.table("edges", name) for name in names).drop_duplicates(["layer", "source", "target"])
    return arrays, {"edges": edges, "training": pd.concat(run.table("training", name) for name in names)}


def _predictions(run: RunFolder, logits: np.ndarray) -> pd.DataFrame:
    repeat, sample = np.nonzero(~np.isnan(logits[:, :, 0]))
    scores = score_columns(softmax(logits[repeat, sample], axis=1), run.manifest.design.classes)
    place = {SAMPLE_ID: run.samples.index[sample], "repeat": repeat, "fold": run.folds[repeat, sample]}
    return pd.DataFrame(place | scores)


def _biomarkers(run: RunFolder, cohort: Cohort, gene_set: str, attributions: Arrays) -> pd.DataFrame:
    """Genes by their mean absolute attribution. A gene that no model used is left out."""
    design, parts = run.manifest.design, []
    others = np.array(design.classes[1:], object)
    for layer, genes in run.features(gene_set).items():
        values, trend = attributions[f"values/{layer}"], attributions[f"trend/{layer}"]
        explained, each = ~np.isnan(values[0, 0]), np.arange(len(genes))
        if not explained.any():
            continue
        target = np.abs(trend).argmax(0)
        means = cohort.layers[layer][genes].groupby(run.samples[design.label]).mean().reindex(design.classes).to_numpy()
        columns = {
            "score": np.abs(values[:, :, explained]).mean((0, 2), dtype=float),
            "direction": np.where(trend[target, each] > 0, "up in ", "down in ").astype(object) + others[target],
            "difference": means[target + 1, each] - means[0],
        }
        parts.append(pd.DataFrame({"gene": genes, "layer": layer, "gene_set": gene_set, **columns}))
    header = ["gene", "layer", "gene_set", "score", "rank", "q_value", "direction", "difference"]
    table = (pd.concat(parts) if parts else pd.DataFrame()).reindex(columns=header)
    table = table[table["score"] > 0].sort_values(["score", "gene"], ascending=[False, True])
    return table.assign(rank=np.arange(1, len(table) + 1))
