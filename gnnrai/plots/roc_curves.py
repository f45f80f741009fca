"""ROC curves, each with its AUC and 95% interval."""

import numpy as np
import pandas as pd

from gnnrai.analysis import metrics
from gnnrai.analysis.clinical.of_run import against_the_rest
from gnnrai.analysis.findings import number
from gnnrai.data.design import Design
from gnnrai.late_imports import IMPORTING
from gnnrai.models.table import MODEL_TITLES
from gnnrai.names import SAMPLE_ID
from gnnrai.plots import theme
from gnnrai.plots.intervals import BASELINE_COLOURS
from gnnrai.plots.theme import Drawing

_RATES = ["false_positive_rate", "true_positive_rate"]
_DASHES = ("solid", "dash", "dot")
_CAPTION = (
    "Cases found against false alarms, at every cut-off. The nearer the top left, the better. The AUC is the area "
    "under a curve, with its 95% interval in brackets."
)


def roc_curves(
    predictions: pd.DataFrame,
    measures: pd.DataFrame,
    samples: pd.DataFrame,
    design: Design,
    title: str,
    simulated: bool,
) -> Drawing:
    """A curve for each model of the `predictions`, whose `measures` give the AUCs, or for each model and class."""
    targets = design.task.words.targets
    classes = list(design.task.groups(samples).cat.categories)
    curves = []
    looks = []
    for (model, rows), dash in zip(predictions.groupby("model", sort=False), _DASHES, strict=False):
        for target in targets:
            curve = _curve(rows, samples, design, target)
            if curve is None:
                continue
            curves.append(curve.assign(**{"model": model, "class": target}))
            name = MODEL_TITLES[str(model)]
            if len(targets) == 1:
                looks.append((name, measures[measures["model"] == model], BASELINE_COLOURS.get(name, theme.BLUE), dash))
            else:
                scored = rows.assign(score=rows[f"score_{target}"])
                of_class = metrics.evaluate(scored, *against_the_rest(samples, design, target))
                looks.append((f"{target}, {name}", of_class, theme.colour(classes.index(target)), dash))

    columns = ["model", "class", *_RATES]
    table = pd.concat(curves, ignore_index=True)[columns] if curves else pd.DataFrame(columns=columns)
    caption = _CAPTION
    if design.hold_out in samples and samples[design.hold_out].nunique() > 1:
        caption += f" Curves and AUCs are means over each held-out {design.hold_out}."
    figure = theme.new_figure(title, simulated, table, caption, "1 \N{MINUS SIGN} specificity", "Sensitivity", 440)
    for curve, (name, of_curve, colour, dash) in zip(curves, looks, strict=True):
        figure.add_scatter(
            x=curve["false_positive_rate"],
            y=curve["true_positive_rate"],
            mode="lines",
            name=theme.plain(_with_auc(name, of_curve)),
            line={"color": colour, "dash": dash, "width": 2.2 if dash == "solid" else 1.5},
            hovertemplate="%{y:.0%} found, with %{x:.0%} false alarms<extra></extra>",
        )
    figure.update_xaxes(dtick=0.2, tickformat=".1f").update_yaxes(dtick=0.2, tickformat=".1f")
    return theme.legend_below(theme.add_diagonal(figure, 0, 1))


def _with_auc(name: str, measures: pd.DataFrame) -> str:
    aucs = measures[measures["metric"] == "auc"]
    if aucs.empty:
        return name
    value, low, high = map(number, aucs[["value", "ci_low", "ci_high"]].iloc[0])
    return f"{name}: AUC {value} ({low} to {high})"


def _curve(rows: pd.DataFrame, samples: pd.DataFrame, design: Design, target: str) -> pd.DataFrame | None:
    """One model's curve for one class. As its AUC is, it is the mean over the repeats and the held-out sites."""
    with IMPORTING:
        from sklearn.metrics import roc_curve

    task = design.task
    targets = task.words.targets
    groups = task.groups(samples).astype(object).reindex(rows[SAMPLE_ID]).to_numpy()
    scores = task.scores(rows)[:, targets.index(target) - len(targets)]
    sites = rows[SAMPLE_ID].map(samples[design.hold_out]).to_numpy() if design.hold_out in samples else 0
    scored = pd.DataFrame({"group": groups, "score": scores, "repeat": rows["repeat"].to_numpy(), "site": sites})
    parts = []
    for _, part in scored.dropna().groupby(["repeat", "site"]):
        is_case = part["group"] == target
        if is_case.nunique() == 2:
            parts.append(roc_curve(is_case, part["score"])[:2])
    return _mean_curve(parts) if parts else None


def _mean_curve(curves: list[tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
    """The mean height at each false positive rate, at the foot and the top of any step. Its area is the mean area."""
    rates = np.unique(np.concatenate([x for x, _ in curves]))
    # Where a rate repeats, np.interp takes its last height. Read backwards, that is the first.
    feet = np.mean([np.interp(-rates, -x[::-1], y[::-1]) for x, y in curves], axis=0)
    tops = np.mean([np.interp(rates, x, y) for x, y in curves], axis=0)
    points = np.column_stack([rates.repeat(2), np.column_stack([feet, tops]).ravel()])
    return pd.DataFrame(points, columns=_RATES).drop_duplicates()
