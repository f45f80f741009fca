"""Survival of two groups of held-out patients, always split at a median. No cut-point is searched for."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from gnnrai.analysis import titles
from gnnrai.analysis.gene_sets import gene_count, own_members
from gnnrai.analysis.gene_tests import values_of_run
from gnnrai.analysis.run import Run
from gnnrai.data.columns import set_aside
from gnnrai.data.design import Design
from gnnrai.data.tasks.endpoints import endpoint
from gnnrai.data.tasks.survival_columns import EVENT, TIME
from gnnrai.errors import UserError
from gnnrai.late_imports import IMPORTING
from gnnrai.names import ALL
from gnnrai.stats.associations import benjamini_hochberg
from gnnrai.stats.gene_sets import MIN_GENES
from gnnrai.stats.log_rank import cross_validation_inflation, log_rank, martingale_residuals

if TYPE_CHECKING:
    from lifelines import CoxPHFitter, KaplanMeierFitter

Kind = Literal["gene", "pathway"]
Basis = Literal["value", "importance"]
MIN_GROUP = 5
MIN_GROUP_SHARE = 0.1
_SMALLEST_P_SHOWN = 0.0001


@dataclass(frozen=True)
class Split:
    """A gene or pathway in one layer, and whether patients are split by its value or by its importance to the model."""

    kind: Kind
    name: str
    layer: str
    basis: Basis = "value"


def has_curves(run: Run) -> bool:
    return "kaplan_meier" in run.task.figures


def endpoint_title(design: Design) -> str:
    """Such as "Overall survival", if the columns that it was read from say so."""
    return endpoint(design.read_from) or "Time to the event"


def measure_title(split: Split | None, gene_set: str = ALL) -> str:
    """What the patients are split by, as it stands in a sentence."""
    if split is None:
        return "predicted risk" if gene_set == ALL else f"predicted risk ({titles.gene_set(gene_set)})"
    subject = f"{split.name} ({titles.layer(split.layer)})"
    return f"the importance of {subject}" if split.basis == "importance" else subject


def patients(run: Run, gene_set: str = ALL) -> pd.DataFrame:
    """The sheet of the held-out samples, one per donor. Their predicted `risk` is missing while the run trains."""
    if not has_curves(run):
        raise UserError(f"Run '{run.name}' {run.task.words.achievement}. Survival curves need a run on survival times.")
    is_finished = gene_set in run.gene_sets()
    risk = run.risk(gene_set) if is_finished else pd.Series(np.nan, run.samples.index[run.folds[0] >= 0])
    sheet = run.samples.loc[risk.index]
    first_of_donor = ~pd.Index(run.manifest.design.donors(sheet)).duplicated()
    return set_aside(sheet, ["risk", "group", "value", "cut_off"]).assign(risk=risk)[first_of_donor]


def times_and_events(sheet: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return sheet[TIME].to_numpy(), (sheet[EVENT] == 1).to_numpy()


def median_split(values: pd.DataFrame) -> pd.DataFrame:
    """1 above each column's median and 0 below. Ties go to the side that leaves the groups more even.

    A column that leaves under a tenth of the patients, or under five, on one side is all NaN.
    """
    count = values.count()
    above = values > values.median()
    at_least = values >= values.median()
    ties_go_low = (above.sum() - count / 2).abs() <= (at_least.sum() - count / 2).abs()
    is_high = above.where(np.broadcast_to(ties_go_low, above.shape), at_least)
    smaller_side = np.minimum(is_high.sum(), count - is_high.sum())
    is_usable = smaller_side >= np.maximum(MIN_GROUP, MIN_GROUP_SHARE * count)
    return is_high.astype(float).where(values.notna() & is_usable)


def _measures(run: Run, kind: Kind, basis: Basis, layer: str) -> pd.DataFrame:
    """Samples by genes, or by the pathways that have enough measured genes."""
    measures = _importances(run, kind, layer) if basis == "importance" else _values(run, kind, layer)
    if kind == "gene":
        return measures
    return measures.loc[:, measures.columns.isin(list(_large_pathways(run, layer)))]


def _large_pathways(run: Run, layer: str) -> dict[str, list[str]]:
    """With fewer genes, a pathway's curve would be that of one gene under a grander name."""
    return {name: features for name, features in own_members(run, layer).items() if gene_count(features) >= MIN_GENES}


def inflation_of(run: Run, basis: Basis | None) -> float:
    """How much noisier a comparison is if cross-validated models chose its groups. None stands for predicted risk."""
    return 1 if basis == "value" else cross_validation_inflation(run.manifest.folds)


def _importances(run: Run, kind: Kind, layer: str) -> pd.DataFrame:
    if kind == "gene":
        scores = run.held_out_scores(ALL)[layer].values[0]
        return pd.DataFrame(scores.T, run.samples.index, run.features(ALL)[layer])
    by_layer = run.arrays("pathways", ALL)
    if layer not in by_layer:
        return pd.DataFrame(index=run.samples.index)
    return pd.DataFrame(by_layer[layer].T, run.samples.index, list(run.manifest.gene_sets)[: len(by_layer[layer])])


def _values(run: Run, kind: Kind, layer: str) -> pd.DataFrame:
    """A pathway's value is the mean z-score of its genes."""
    measured = values_of_run(run, run.cohort(), layer).reindex(run.samples.index)
    if kind == "gene":
        return measured
    z_scores = (measured - measured.mean()) / measured.std()
    means = {name: z_scores[features].mean(axis=1) for name, features in _large_pathways(run, layer).items()}
    return pd.DataFrame(means, run.samples.index)


def risk_terms(risk: pd.Series) -> pd.DataFrame:
    """Predicted risk, with room for a curve and a step, so that a split which merely follows it gains nothing."""
    scaled = (risk - risk.mean()) / (risk.std() or 1)
    return pd.DataFrame({"risk": scaled, "risk squared": scaled**2, "high risk": (risk > risk.median()).astype(float)})


def cox_model(sheet: pd.DataFrame, terms: pd.DataFrame) -> "CoxPHFitter | None":
    """With several terms, a slight penalty keeps the fit finite when they repeat each other or a level has no event."""
    with IMPORTING:
        from lifelines import CoxPHFitter
        from lifelines.exceptions import ConvergenceError, ConvergenceWarning

    table = terms.loc[:, terms.nunique() > 1].join(sheet[[TIME, EVENT]])
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), np.errstate(all="ignore"):
            return CoxPHFitter(penalizer=1e-4 if terms.shape[1] > 1 else 0).fit(table, TIME, EVENT)
    except (ConvergenceError, ZeroDivisionError):
        return None


def split_tests(run: Run, kind: Kind, basis: Basis) -> pd.DataFrame:
    """Every gene's or pathway's p, and its Benjamini-Hochberg q over all of them in all layers.

    A split by value gets the log-rank test. A split by importance is tested with predicted risk adjusted for. A
    pathway also has its number of `genes` and, from its own test against the other genes, `set_q` and `driving_genes`.
    """
    everyone = patients(run)
    parts = []
    for layer in run.manifest.layers:
        halves = median_split(_measures(run, kind, basis, layer).reindex(everyone.index))
        halves = halves.dropna(axis=1, how="all").dropna(how="all")
        sheet = everyone.loc[halves.index]
        if halves.empty or not sheet[EVENT].any():
            continue
        adjustment = {}
        if basis == "importance":
            terms = risk_terms(sheet["risk"])
            model = cox_model(sheet, terms)
            if model is None:
                continue
            log_hazard = model.predict_log_partial_hazard(terms)
            adjustment = {"covariates": terms.to_numpy(), "log_hazard": log_hazard.to_numpy()}
        inflation = inflation_of(run, basis)
        p_values = log_rank(halves.to_numpy(), *times_and_events(sheet), inflation=inflation, **adjustment)
        parts.append(pd.DataFrame({kind: halves.columns, "layer": layer, "p_value": p_values}).dropna())
    table = pd.concat(parts) if parts else pd.DataFrame({kind: [], "layer": [], "p_value": []})
    table = table.sort_values("p_value", ignore_index=True, kind="stable")
    table = table.assign(q_value=benjamini_hochberg(table["p_value"]))
    if kind == "gene" or table.empty:
        return table
    of_sets = run.pathways().rename(columns={"q_value": "set_q"})
    return table.merge(of_sets.filter(["pathway", "layer", "genes", "set_q", "driving_genes"]), "left")


def groups(run: Run, split: Split | None = None, gene_set: str = ALL) -> pd.DataFrame:
    """The patients of a curve, with the `value` that splits them, its median `cut_off`, and `group` 1 if high.

    Without a split, the value is their predicted risk.
    """
    if not split or split.basis == "importance":
        run.finished(ALL if split else gene_set)
    sheet = patients(run, ALL if split else gene_set)
    measure = sheet["risk"]
    if split:
        measures = _measures(run, split.kind, split.basis, split.layer) if split.layer in run.manifest.layers else {}
        if split.name not in measures:
            enough = f" with {MIN_GENES} or more measured genes" if split.kind == "pathway" else ""
            layer = titles.layer(split.layer)
            raise UserError(f"This run has no {split.kind} called {split.name}{enough} in the layer {layer}.")
        measure = measures[split.name].reindex(sheet.index)
    halves = median_split(measure.to_frame()).iloc[:, 0]
    chosen = sheet.assign(group=halves, value=measure, cut_off=measure.median()).dropna(subset="group")
    if chosen.empty:
        raise UserError(
            f"The {measure.count()} held-out patients cannot be split in two groups of five or more: they are too few, "
            "or nearly all share one value."
        )
    return chosen


def patient_table(run: Run, split: Split | None = None, gene_set: str = ALL) -> pd.DataFrame:
    """What it takes to draw the curves again: each patient's time, event and group, and the value that split them."""
    sheet = groups(run, split, gene_set).astype({EVENT: int, "group": int})
    columns = [TIME, EVENT, "risk", "group", "split_by", "value", "cut_off"]
    return sheet.assign(split_by=measure_title(split, gene_set))[columns]


def curves(sheet: pd.DataFrame) -> dict[str, "KaplanMeierFitter"]:
    return curves_by(sheet, pd.Categorical.from_codes(sheet["group"].astype(int), ["low", "high"]))


def curves_by(sheet: pd.DataFrame, names: pd.Series | pd.Categorical) -> dict[str, "KaplanMeierFitter"]:
    """A curve for each of these categories that has patients, in their order."""
    with IMPORTING:
        from lifelines import KaplanMeierFitter

    parts = sheet.groupby(names, observed=True)
    return {str(name): KaplanMeierFitter().fit(part[TIME], part[EVENT]) for name, part in parts}


def steps(fitted: dict[str, "KaplanMeierFitter"]) -> pd.DataFrame:
    """Each group's curve as a life table."""
    parts = []
    for name, curve in fitted.items():
        shares = curve.survival_function_.join(curve.confidence_interval_)
        shares.columns = ["survival", "ci_low", "ci_high"]
        counts = curve.event_table[["at_risk", "observed", "censored"]].rename(columns={"observed": "events"})
        table = shares.join(counts).rename_axis("months").reset_index()
        table.insert(0, "group", name)
        parts.append(table)
    return pd.concat(parts, ignore_index=True)


def group_table(run: Run, split: Split | None = None, gene_set: str = ALL) -> pd.DataFrame:
    return curve_table(curves(groups(run, split, gene_set)))


def curve_table(fitted: dict[str, "KaplanMeierFitter"]) -> pd.DataFrame:
    """Each group's size, events, and median survival in months, which is missing if it is never reached."""
    rows = [
        (name, len(curve.durations), int(curve.event_observed.sum()), curve.median_survival_time_)
        for name, curve in fitted.items()
    ]
    return pd.DataFrame(rows, columns=["group", "patients", "events", "median_months"]).replace(np.inf, np.nan)


def log_rank_note(sheet: pd.DataFrame, split: Split | None, inflation: float = 1) -> str:
    """The log-rank test of `groups`, in words.

    Cross-validation on noise tends to put the risk groups in the wrong order, so that order is never a finding.
    """
    times, events = times_and_events(sheet)
    if split is None and martingale_residuals(times, events) @ sheet["group"] <= 0:
        return "The high-risk group did no worse"
    (p_value,) = log_rank(sheet[["group"]].to_numpy(), times, events, inflation=inflation)
    if split and split.basis == "importance":
        return f"Log-rank test, not adjusted for risk: {p_text(p_value)}"
    test = "Log-rank test, allowing for cross-validation" if inflation > 1 else "Log-rank test"
    return f"{test}: {p_text(p_value)}"


def p_text(p_value: float) -> str:
    if np.isnan(p_value):
        return "not possible"
    return f"p < {_SMALLEST_P_SHOWN}" if p_value < _SMALLEST_P_SHOWN else f"p = {p_value:.2g}"
