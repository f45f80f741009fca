"""Figures of what a score adds to clinical columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gnnrai.analysis.clinical.added_value import BOTH, CHANGE, CLINIC, AddedValue
from gnnrai.analysis.clinical.model import SCORE
from gnnrai.analysis.hazards import ratio_text
from gnnrai.data.tasks.task import Metric
from gnnrai.plots import theme
from gnnrai.plots.forest import add_rows
from gnnrai.plots.survival import MONTHS_AXIS
from gnnrai.plots.theme import Drawing

_COLOURS = {CLINIC: theme.PALETTE[2], SCORE: theme.BLUE, BOTH: theme.ORANGE}
_RATIO_TICKS = (0.001, 0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100, 1000)


def _effects(
    added: AddedValue, title: str, table: pd.DataFrame, labels: Sequence[str], colours: Sequence[str], caption: str
) -> Drawing:
    regression = added.regression
    axis = f"{regression.effect.capitalize()}, with 95% interval"
    figure = theme.new_figure(title, added.simulated, table, caption, axis)
    ends = table[["effect", "ci_low", "ci_high"]]
    add_rows(figure, labels, ends, colours, ratio_text if regression.is_ratio else "{:.3g}".format)
    figure.add_vline(1 if regression.is_ratio else 0, line=theme.GUIDE)
    if regression.is_ratio:
        decades = np.log10(np.append(ends.dropna(), 1).clip(1e-3, 1e3))
        ticks = [tick for tick in _RATIO_TICKS if np.ptp(decades) < 2 or np.log10(tick) % 1 == 0]
        shown = [decades.min() - 0.1, decades.max() + 0.1]
        figure.update_xaxes(type="log", range=shown, tickvals=ticks, ticktext=[f"{tick:g}" for tick in ticks])
    return figure


def forest(added: AddedValue) -> Drawing:
    table = added.coefficients()
    colours = [_COLOURS[SCORE], *[_COLOURS[CLINIC]] * (len(table) - 1)]
    caption = "Each term's effect while the others are held fixed. SD is the standard deviation."
    if added.pooled:
        caption += " These are the usual intervals. The verdict is stricter, since it allows for cross-validation."
    return _effects(added, f"Multivariable {added.regression.title}", table, list(table["term"]), colours, caption)


def subgroups(added: AddedValue, columns: Sequence[str] = ()) -> Drawing:
    table = added.subgroups(columns)
    labels = [f"{row.column}: {row.group} (n = {row.patients})" for row in table.itertuples()]
    colours = [theme.colour(index) for index in pd.factorize(table["column"])[0]]
    caption = (
        "The score's effect per standard deviation within each group, beside the other clinical columns. Groups "
        "differ by chance: only a small interaction p in the table says that they truly do."
    )
    return _effects(added, "The score in subgroups", table, labels, colours, caption)


def comparison(table: pd.DataFrame, metric: Metric, title: str, simulated: bool) -> Drawing:
    """From `AddedValue.performance`, or from several of those with a `class` each."""
    rows = table[table["model"] != CHANGE]
    labels = rows["class"] + ": " + rows["model"] if "class" in rows else rows["model"]
    caption = f"Each model was fitted to some of these samples, and scored in the others. {metric.meaning}"
    figure = theme.new_figure(title, simulated, table, caption, f"{metric.title}, with 95% interval")
    colours = [_COLOURS.get(model, theme.GREY) for model in rows["model"]]
    add_rows(figure, list(labels), rows[["value", "ci_low", "ci_high"]], colours)
    return figure.add_vline(metric.chance, line=theme.GUIDE)


def _auc_over_time(added: AddedValue, table: pd.DataFrame) -> Drawing:
    caption = "The chance that a patient with an event by then scores above one without, with 95% intervals."
    figure = theme.new_figure("AUC over time", added.simulated, table, caption, MONTHS_AXIS, "AUC, with 95% interval")
    months = table["months"].unique()
    nudge = 0.012 * (np.ptp(months) or months[0])
    for index, (model, colour) in enumerate(_COLOURS.items()):
        rows = table[table["model"] == model]
        figure.add_scatter(
            x=rows["months"] + (index - 1) * nudge,
            y=rows["value"],
            error_y=theme.error_bars(rows["value"], rows["ci_low"], rows["ci_high"], thickness=1),
            name=model,
            line_color=colour,
            hovertemplate="%{y:.2f}",
        )
    figure.add_hline(0.5, line=theme.GUIDE)
    return theme.legend_below(figure.update_xaxes(tickvals=months))


def _decision_curve(added: AddedValue, table: pd.DataFrame) -> Drawing:
    caption = (
        "Acting on everyone above a risk: true cases found per person, less the false alarms at the odds of that "
        "risk. The highest curve is the best choice, and acting on nobody gives 0. It holds where cases are as common "
        "as here."
    )
    axis = f"Risk{added.task.words.when} above which one would act"
    figure = theme.new_figure("Decision curve", added.simulated, table, caption, axis, "Net benefit")
    for model, rows in table.groupby("model", sort=False):
        line = {"color": _COLOURS.get(model, theme.GREY), "dash": "solid" if model in _COLOURS else "dash"}
        figure.add_scatter(x=rows["threshold"], y=rows["net_benefit"], mode="lines", name=model, line=line)
    top = max(0.01, table["net_benefit"].max())
    figure.update_xaxes(tickformat=".0%").update_yaxes(range=[-0.15 * top, 1.05 * top])
    figure.add_hline(0, line=theme.GUIDE)
    return theme.legend_below(figure)


def added_value_figures(added: AddedValue, by: Sequence[str] = ()) -> dict[str, Drawing]:
    """What a score adds to clinical columns: a forest plot, and the other figures that its outcome has, by name.

    `added` comes from `gnnrai.added_value`, and `by` names the subgroups' columns.
    """
    metric = added.task.metrics[added.task.comparison_metric]
    figures = {
        "forest": forest(added),
        "performance": comparison(added.performance(), metric, "With and without the score", added.simulated),
    }
    decisions = added.decision_curve()
    if len(decisions):
        figures["decision_curve"] = _decision_curve(added, decisions)
    over_time = added.auc_over_time()
    if len(over_time):
        figures["auc_over_time"] = _auc_over_time(added, over_time)
    return figures | {"subgroups": subgroups(added, by)}
