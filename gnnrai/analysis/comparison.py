"""How several runs differ, in words and by the titles that their forms use."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gnnrai.analysis import findings, titles
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_titles
from gnnrai.errors import some
from gnnrai.names import ALL

TOP = 20
_LABELS = {
    "connect_genes": "Connect the genes",
    "complete_only": "Only samples with every layer",
    "domains": "Chosen sets",
    "ensemble": "Seeds per fold",
    "gaps": "Missing values",
    "loading": "Sample loading",
    "prespecified": "Chosen beforehand",
    "search": "Search settings",
    "seed": "Random seed",
}
"""For the settings whose names do not speak for themselves."""


def likely_pair(runs: Sequence[Run], chosen: Run | None) -> list[Run]:
    """The chosen run, or else the first, and the other run that is most like it. They keep their order."""
    first = next((run for run in runs if run == chosen), runs[0])

    def likeness(run: Run) -> tuple[bool, ...]:
        return (
            run.manifest.about.simulated == first.manifest.about.simulated,
            run.task.words.outcome == first.task.words.outcome,
            run.method.is_locked == first.method.is_locked,
            run.spec.cohort == first.spec.cohort,
        )

    second = max((run for run in runs if run != first), key=likeness)
    return [run for run in runs if run in (first, second)]


def agreement(ranks: pd.DataFrame) -> str:
    """From `overview.shared_biomarkers`, the genes that lead in every run."""
    is_shared = (ranks.fillna(TOP + 1) <= TOP).all(axis=1)
    genes = ranks.index[is_shared].get_level_values("gene").unique()
    runs = "both runs" if ranks.shape[1] == 2 else "every run"
    if genes.empty:
        return f"No gene is among the top {TOP} of {runs}."
    subject = "One gene is" if len(genes) == 1 else f"{len(genes)} genes are"
    return f"{subject} among the top {TOP} of {runs}: {some(genes, 10)}."


def accuracy(run: Run) -> str:
    metric = run.task.summary_metric
    row = findings.headline(run, ALL).get(metric)
    if row is None:
        return f"'{run.name}' has too few held-out samples for a score."
    score = f"{run.task.metrics[metric].phrase} of {findings.interval(row)}"
    caution = f" {run.manifest.not_held_out}" if run.manifest.not_held_out else ""
    return f"'{run.name}' has {score} in {run.spec.cohort}.{caution}"


def differing_settings(runs: Sequence[Run]) -> pd.DataFrame:
    """Settings by runs, as text. One that only a single run's model has is no difference."""
    table = pd.DataFrame({run.name: _settings(run) for run in runs}, dtype=object)
    return table[table.nunique(axis=1) > 1].fillna("").rename_axis("setting")


def _settings(run: Run) -> dict[str, str]:
    spec = run.spec
    values = spec.model_dump(exclude={"settings"}) | spec.settings.model_dump(exclude={"source_created"})
    values |= {
        "outcome": run.task.words.aim,
        "model": titles.model(spec.model),
        "gene_sets": titles.prior(spec.gene_sets),
        "network": titles.prior(spec.network),
        "evidence": [titles.prior(name) for name in spec.evidence],
        "layers": titles.layers(run.manifest.layers),
        "adjust_for": column_titles(spec.adjust_for, spec.cohort),
        "covariates": column_titles(spec.covariates, spec.cohort),
        "corrections": [value for _, value in spec.corrections.as_options()],
        "domains": spec.domains or "the usual ones",
    }
    return {_LABELS.get(name, name.replace("_", " ").capitalize()): _as_text(value) for name, value in values.items()}


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{column} is {' or '.join(values)}" for column, values in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(value) or "none"
    return "none" if value is None else str(value)
