"""Several runs side by side."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

import pandas as pd

from gnnrai.analysis.damage import run_problem
from gnnrai.analysis.run import Run
from gnnrai.errors import UserError
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import RIDGE
from gnnrai.names import ALL

_COLUMNS = ["run", "cohort", "state", "outcome", "metric", "value", "ci_low", "ci_high", "ridge", "created"]


def overview(runs: Iterable[Run]) -> pd.DataFrame:
    """One row per run, with its held-out performance over all gene sets once it is finished. A damaged run says so."""
    return pd.DataFrame([_row(run) for run in runs], columns=_COLUMNS)


def _row(run: Run) -> dict[str, Any]:
    row: dict[str, Any] = {"run": run.name, "state": "damaged"}
    with suppress(UserError):
        row["cohort"] = run.spec.cohort
        row["outcome"] = run.task.words.outcome
        row["created"] = f"{datetime.fromtimestamp(run.manifest.created):%Y-%m-%d %H:%M}"
        if not run_problem(run):
            row |= _performance(run)
            row["state"] = run.status().label()
    return row


def _performance(run: Run) -> dict[str, Any]:
    if not run.results(ALL).exists():
        return {}
    metric = run.task.summary_metric
    rows = run.metrics(ALL)
    by_model = rows[rows["metric"] == metric].set_index("model").reindex([run.spec.model, RIDGE])
    own = by_model.iloc[0][["value", "ci_low", "ci_high"]]
    return {"metric": run.task.metrics[metric].title, **own, "ridge": by_model.at[RIDGE, "value"]}


def settings_as_text(spec: RunSpec) -> dict[str, str]:
    """Every choice in a spec, with the model's settings among the others."""
    values = spec.model_dump(exclude={"settings"}) | spec.settings.model_dump()
    values["outcome"] = spec.outcome and spec.outcome.as_options()
    values["corrections"] = tuple(f"{option} {value}" for option, value in spec.corrections.as_options())
    return {name: _as_text(value) for name, value in values.items()}


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, dict):
        return "; ".join(f"{column} = {_as_text(values)}" for column, values in value.items())
    if isinstance(value, tuple):
        return ", ".join(value)
    return str(value)


def shared_biomarkers(runs: Iterable[Run], top: int = 20) -> pd.DataFrame:
    """Every gene among some run's `top`, with its rank in each run. Those that every run measured come first."""
    ranks = pd.DataFrame({run.name: run.biomarkers().set_index(["gene", "layer"])["rank"] for run in runs})
    leading = ranks[ranks.min(axis=1) <= top]
    order = pd.DataFrame({"runs without it": leading.isna().sum(axis=1), "mean rank": leading.mean(axis=1)})
    best_first = order.sort_values(list(order)).index
    return leading.loc[best_first].astype("Int64").rename(columns="rank in {}".format)
