"""The papers' experiments. Each variant is a run that differs from the chosen one in a single choice."""

from itertools import combinations
from typing import Any

import pandas as pd

from gnnrai.analysis.findings import standing
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.listing import list_runs
from gnnrai.analysis.metrics import evaluate
from gnnrai.analysis.run import Run
from gnnrai.data.layer_kinds import layer_title
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import RIDGE
from gnnrai.names import ALL, SAMPLE_ID

QUESTIONS = {
    "shuffled-graph": "Did the prior knowledge help? Each gene keeps its number of links, but to random genes.",
    "no-graph": "Does the network help? Each gene stands on its own, with no links.",
    "single-layers": "Does integration help? Each layer is trained alone.",
    "layer-combinations": "Which layers are needed? Each is left out in turn.",
    "complete-samples": "Do incomplete samples help? Only those with every layer are trained on.",
    "horizons": "Does it hold at other survival horizons?",
    "aggregation": "Does learned pathway aggregation beat max pooling, mean pooling and PCA?",
    "ablations": "Which parts are needed? A linear layer stands in for the graph, then nothing, then no pathways.",
    "search": "Do tuned settings help? Each training fold searches its own, which takes about 12 times as long.",
}
COLUMNS = ["experiment", "variant", "run", "metric", "value", "ci_low", "ci_high", "ridge"]
COLUMNS += ["change", "change_low", "change_high", "samples"]
_THIS_RUN = "run"


def variant_title(name: str) -> str:
    """A variant may be named after its layers: "mrna alone", or "mrna + cnv"."""
    return " ".join(map(layer_title, name.split(" ")))


TERMS = {
    "experiment": Term("Experiment", cells=lambda name: name.replace("-", " ").capitalize()),
    "variant": Term("Variant", cells=variant_title),
}


def _changes(run: Run) -> dict[str, dict[str, dict[str, Any]]]:
    layers = run.manifest.layers
    changes: dict[str, dict[str, dict[str, Any]]] = {
        "shuffled-graph": {"shuffled graph": {"graph": "shuffled"}},
        "no-graph": {"no graph": {"graph": "none"}},
    }
    if len(layers) > 1:
        changes["single-layers"] = {f"{layer} alone": {"layers": (layer,)} for layer in layers}
        changes["complete-samples"] = {"complete samples": {"complete_only": True}}
    if len(layers) > 2:
        subsets = combinations(layers, len(layers) - 1)
        changes["layer-combinations"] = {" + ".join(subset): {"layers": subset} for subset in subsets}
    changes["horizons"] = {f"{months} months": {"horizon": float(months)} for months in run.task.horizons(run.samples)}
    return changes | run.method.experiments(run.spec)


def variants(run: Run) -> dict[str, dict[str, RunSpec]]:
    """The experiments that suit a run, each with its variants by name."""
    found: dict[str, dict[str, RunSpec]] = {}
    for experiment, changes in _changes(run).items():
        for name, change in changes.items():
            variant = run.spec.model_copy(update=change)
            if variant != run.spec:
                found.setdefault(experiment, {})[name] = variant
    return found


def trained_variants(run: Run) -> dict[tuple[str, str], Run]:
    """By experiment and variant, the workspace's runs of them, finished or not."""
    same_cohort = [other for other in list_runs() if other.manifest.cohort_checksum == run.manifest.cohort_checksum]
    found = {}
    for experiment, specs in variants(run).items():
        for name, spec in specs.items():
            for other in same_cohort:
                if other.spec == spec:
                    found[experiment, name] = other
    return found


def comparison(run: Run) -> pd.DataFrame:
    """Each finished variant's held-out performance, and its paired `change` from the run on the samples of both.

    Another horizon is another question, so it has its AUC and no change.
    """
    rows = []
    for (experiment, name), variant in trained_variants(run).items():
        if ALL not in variant.gene_sets():
            continue
        if variant.spec.horizon == run.spec.horizon:
            metric = run.task.comparison_metric
            table = _paired(run, variant)
        else:
            metric = run.task.summary_metric
            table = variant.metrics(ALL)
        wanted = [(run.spec.model, metric), (RIDGE, metric), (run.spec.model, f"{metric}_minus_{_THIS_RUN}")]
        figures = table.set_index(["model", "metric"])[["value", "ci_low", "ci_high", "samples"]].reindex(wanted)
        own, ridge, change = figures.to_numpy()
        rows.append((experiment, name, variant.name, metric, *own[:3], ridge[0], *change[:3], own[3]))
    return pd.DataFrame(rows, columns=COLUMNS)


def _paired(run: Run, variant: Run) -> pd.DataFrame:
    ours = run.predictions(ALL)
    ours = ours[ours["model"] == run.spec.model].assign(model=_THIS_RUN)
    theirs = variant.predictions(ALL)
    theirs = theirs[theirs["model"].isin([run.spec.model, RIDGE])]
    both = pd.concat([theirs, ours])
    is_shared = both[SAMPLE_ID].isin(ours[SAMPLE_ID]) & both[SAMPLE_ID].isin(theirs[SAMPLE_ID])
    return evaluate(both[is_shared], run.samples, run.manifest.design)


def conclusion(row: pd.Series) -> str:
    """One row of `comparison` in words."""
    if pd.isna(row["change"]):
        return f"At {row['variant']} the AUC is {row['value']:.2f}; ridge's is {row['ridge']:.2f}."
    place = standing(pd.Series({"ci_low": row["change_low"], "ci_high": row["change_high"]}))
    verdict = "not clearly different" if place == "no better" else place
    interval = f"95% interval {row['change_low']:+.3f} to {row['change_high']:+.3f}"
    return (
        f"With {variant_title(row['variant'])} the model is {verdict}: a change of {row['change']:+.3f} ({interval})."
    )
