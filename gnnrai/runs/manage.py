"""Naming, comparing and deleting runs."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from typing import Any

import pandas as pd

from gnnrai import atomic, workspace
from gnnrai.errors import UserError, some
from gnnrai.results.metrics import RIDGE
from gnnrai.runs.run import Run, list_runs, statuses
from gnnrai.runs.status import planning_lock, status_lock
from gnnrai.spec import ALL


def free_name(wish: str) -> str:
    """The wish, numbered if a run has that name."""
    stem = wish[: workspace.MAX_NAME - 6].strip()
    names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    return next(name for name in names if not workspace.location("runs", name).exists())


def _require_idle(run: Run) -> None:
    if run.status().active:
        raise UserError(f"Run '{run.name}' is queued or training. Cancel it first.")


def rename_run(run: Run, name: str) -> Run:
    """The same run under another name."""
    folder = workspace.location("runs", name)
    with status_lock():
        _require_idle(run)
        if folder.exists() and not folder.samefile(run.path):
            raise UserError(f"There is already a run called '{name}'.")
        return Run(run.path.rename(folder))


def delete_run(run: Run) -> None:
    """Delete a run that is not queued or training. A damaged one can be deleted too."""
    with status_lock():
        if run in list_runs():
            _require_idle(run)
        with suppress(FileNotFoundError):
            atomic.remove_folder(run.path)


def delete_cohort(name: str) -> None:
    """Finished runs keep their results, without the genes' measured values."""
    with planning_lock():
        if name not in workspace.names("cohorts"):
            raise UserError(f"There is no stored cohort called '{name}'.")
        if users := [run.name for run, status in statuses().items() if run.spec.cohort == name and status.active]:
            raise UserError(f"Runs are training on '{name}': {some(users)}. Cancel them first.")
        atomic.remove_folder(workspace.location("cohorts", name))


def overview(runs: Iterable[Run]) -> pd.DataFrame:
    """One row per run, with its held-out AUC over all gene sets once it is finished."""
    rows = []
    for run in runs:
        row: dict[str, Any] = {"run": run.name, "cohort": run.spec.cohort, "state": run.status().state}
        if run.results(ALL).exists():
            auc = run.metrics(ALL).query("metric == 'auc'").set_index("model").reindex([run.spec.model, RIDGE])
            ours = auc.iloc[0]
            row |= {"auc": ours["value"], "ci_low": ours["ci_low"], "ci_high": ours["ci_high"]}
            row["ridge_auc"] = auc.at[RIDGE, "value"]
        rows.append(row | {"created": f"{datetime.fromtimestamp(run.manifest.created):%Y-%m-%d %H:%M}"})
    return pd.DataFrame(rows, columns=["run", "cohort", "state", "auc", "ci_low", "ci_high", "ridge_auc", "created"])


def settings_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Settings by runs, as text."""

    def text(value: Any) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{column} = {text(values)}" for column, values in value.items())
        return ", ".join(value) if isinstance(value, tuple) else str(value)

    columns = {run.name: run.spec.model_dump(exclude={"settings"}) | run.spec.settings.model_dump() for run in runs}
    return pd.DataFrame(columns, dtype=object).map(text, na_action="ignore").fillna("").rename_axis("setting")


def shared_biomarkers(runs: Iterable[Run], top: int = 20) -> pd.DataFrame:
    """Every gene among some run's `top`, with its rank in each run."""
    ranks = pd.DataFrame({run.name: run.biomarkers().set_index(["gene", "layer"])["rank"] for run in runs})
    leading = ranks[ranks.min(axis=1) <= top]
    return leading.loc[leading.mean(axis=1).sort_values().index].astype("Int64").rename(columns="rank in {}".format)
