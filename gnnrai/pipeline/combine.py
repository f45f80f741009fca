"""Writing the tables that pages read. Only held-out samples' predictions and explanations are taken from a fit."""

import numpy as np
import pandas as pd

from gnnrai import atomic
from gnnrai.analysis.gene_sets import tested_layers
from gnnrai.analysis.metrics import COLUMNS, evaluate
from gnnrai.arrays import of_kind
from gnnrai.data.cohort import Cohort
from gnnrai.names import ALL, LINEAR, SAMPLE_ID
from gnnrai.pipeline import pathways, pooling, rankings
from gnnrai.pipeline.gene_list import write_gene_list
from gnnrai.store import workspace
from gnnrai.store.layout import RunFolder, packed_scores


def combine(run: RunFolder, cohort: Cohort, gene_set: str) -> None:
    """Write the gene set's results, and delete those of its single fits."""
    if not run.has_gene_list:
        write_gene_list(run, cohort)
    pooled = pooling.over_fits(run, gene_set) if gene_set in run.trained_sets else pooling.over_gene_sets(run)
    own, *baselines = run.models(gene_set)
    logits = {own: {layer: pooled.logits[layer] for layer in pooled.logits if not layer.startswith(f"{LINEAR}/")}}
    if own != LINEAR:
        logits[LINEAR] = of_kind(pooled.logits, LINEAR)
    logits |= {name: pooling.held_out_logits(run, gene_set, name) for name in baselines}
    predictions = pd.concat(
        _predictions(run, values, model, gene_set, layer)
        for model, by_layer in logits.items()
        for layer, values in by_layer.items()
    )
    tables = {
        "predictions": predictions,
        "metrics": _metrics(run, predictions).assign(gene_set=gene_set)[[*COLUMNS, "gene_set", "layer"]],
        "biomarkers": rankings.genes(run, gene_set, pooled.scores),
        "edges": pooled.edges,
        "training": pooled.training,
    }
    arrays = {"logits": pooled.logits, "attributions": packed_scores(pooled.scores), "embeddings": pooled.embeddings}
    if gene_set == ALL:
        arrays["pathways"] = pooled.pathways or pooling.summed_by_gene_set(run, pooled.scores)
        tables |= pathways.tables(run, tested_layers(run, cohort), arrays["pathways"])
    with atomic.new_folder(run.results(gene_set)) as draft:
        for name, table in tables.items():
            table.to_parquet(draft / f"{name}.parquet", index=False)
        for name, content in arrays.items():
            workspace.write_arrays(draft / f"{name}.safetensors", content)
    atomic.remove_folder(run.work(gene_set))


def _metrics(run: RunFolder, predictions: pd.DataFrame) -> pd.DataFrame:
    """For each layer. A lone layer's predictions are those of all layers, and are not scored twice."""
    tables = []
    scored = pd.DataFrame()
    for layer, rows in predictions.groupby("layer"):
        rows = rows.drop(columns="layer")
        if not rows.equals(scored):
            table = evaluate(rows, run.samples, run.manifest.design)
            scored = rows
        tables.append(table.assign(layer=layer))
    return pd.concat(tables)


def combine_peer(run: RunFolder, peer: str) -> None:
    """Write a peer's predictions, its metrics, and the paired gain of the run's own model over it."""
    theirs = _predictions(run, pooling.held_out_logits(run, ALL, peer)[ALL], peer, ALL, ALL)
    ours = _predictions(run, run.arrays("logits", ALL)[ALL], run.spec.model, ALL, ALL)
    metrics = evaluate(pd.concat([ours, theirs]), run.samples, run.manifest.design).assign(gene_set=ALL, layer=ALL)
    is_new = (metrics["model"] == peer) | metrics["metric"].str.endswith(f"_minus_{peer}")
    with atomic.new_folder(run.peer_results(peer)) as draft:
        theirs.to_parquet(draft / "predictions.parquet", index=False)
        metrics[is_new].to_parquet(draft / "metrics.parquet", index=False)
    for fit in run.fits(ALL, peer):
        run.work_file(fit).unlink()


def _predictions(run: RunFolder, logits: np.ndarray, model: str, gene_set: str, layer: str) -> pd.DataFrame:
    repeat, sample = np.nonzero(~np.isnan(logits[:, :, 0]))
    columns = {SAMPLE_ID: run.samples.index[sample], "repeat": repeat, "fold": run.folds[repeat, sample]}
    scores = run.task.score_columns(logits[repeat, sample])
    return pd.DataFrame({**columns, **scores, "model": model, "gene_set": gene_set, "layer": layer})
