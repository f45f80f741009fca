"""Figures of a run's predictions for other cohorts."""

from collections.abc import Iterable

import pandas as pd

from gnnrai.analysis import titles
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import Prediction
from gnnrai.data.tasks.endpoints import curve_axis
from gnnrai.errors import UserError, some
from gnnrai.models.table import MODEL_TITLES, RIDGE
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.plots import naming, theme
from gnnrai.plots.intervals import interval_figure, metric_of
from gnnrai.plots.survival import MONTHS_AXIS
from gnnrai.plots.theme import Drawing

_MOST_ROWS = 24
"""With more, each gene set has one row for all its cohorts, and no numbers."""


def validation_grid(run: Run, validation: pd.DataFrame, metric: str | None = None, simulated: bool = False) -> Drawing:
    """A forest plot of each gene set's performance in other cohorts, or in groups of their samples.

    `validation` holds rows of `Prediction.validation`. `simulated` says that those cohorts are.
    """
    chosen = metric_of(run, metric)
    table = validation[validation["metric"] == chosen[0]]
    is_ridge = table["model"] == RIDGE
    rows = table.assign(
        label=table["gene_set"].map(run.title).map(titles.gene_set).where(~is_ridge, MODEL_TITLES[RIDGE]),
        where=(table["cohort"] + " " + table["group"]).str.strip(),
        colour=[theme.GREY if ridge else theme.BLUE for ridge in is_ridge],
        overall=table["gene_set"] == ALL,
    )
    rows = rows[rows["overall"] | ~is_ridge]
    places = list(rows["where"].unique())
    rows = rows.sort_values(["overall", "colour", "value"], ascending=[False, True, False])
    by_place = {place: rows[rows["where"] == place] for place in places}
    if len(places) == 1:
        series = {"": rows}
    elif 0 < len(rows) <= _MOST_ROWS:
        rows = pd.concat(by_place.values())
        where = rows["where"] if rows["cohort"].nunique() > 1 else rows["group"]
        series = {"": rows.assign(label=where + ": " + rows["label"])}
    else:
        series = by_place
    cohorts = places if len(places) == 1 else list(table["cohort"].unique())
    title = f"Validation: {chosen[1].title} in {some(cohorts)}"
    return interval_figure(series, title, chosen, simulated or run.manifest.about.simulated).showing(table)


def marked_if_internal(figure: Drawing, predictions: Iterable[Prediction]) -> Drawing:
    """A `validation_grid` that says so, wherever it goes, if it counts samples of the run itself."""
    if any(len(prediction.in_run) for prediction in predictions):
        theme.add_note(figure, "This counts the run's own samples too, so it is no external validation.")
    return figure


def survival_curve(prediction: Prediction, sample: str, gene_set: str = ALL) -> Drawing:
    """One sample's predicted survival, beside that of a patient with the run's median score."""
    own = prediction.survival_curves(gene_set, [sample])
    if own.empty:
        raise UserError(f"The sample '{sample}' has no score, and so no survival curve.")
    reading = prediction.readings[gene_set]
    typical = reading.curves(pd.DataFrame({"score": [reading.cut_off]})).iloc[0]
    caption = "The chance of no event, from how the run's held-out patients with such a score fared."
    title = naming.title(f"Predicted survival of {sample}", gene_set)
    axis = curve_axis(reading.design.read_from)
    figure = theme.new_figure(title, prediction.simulated, own, caption, MONTHS_AXIS, axis, 380)
    steps = {"x": own["months"], "mode": "lines", "line_shape": "hv", "hovertemplate": "%{x:.0f} months: %{y:.2f}"}
    figure.add_scatter(y=own["survival"], name=theme.plain(sample), line_color=theme.ORANGE, **steps)
    figure.add_scatter(y=typical, name="The run's median patient", line_color=theme.GREY, line_dash="dash", **steps)
    return theme.legend_below(figure.update_yaxes(range=[0, 1.03], tickformat=".0%"))


def explanation(run: Run, attributions: pd.DataFrame, top: int = 15, simulated: bool = False) -> Drawing:
    """The genes that move one sample's score most, from its `attributions` as `gnnrai.explain` gives them.

    With several classes, it shows the class that they push towards most. `simulated` says that the sample is.
    """
    towards = attributions.groupby("towards")["attribution"].sum().idxmax()
    rows = attributions[attributions["towards"] == towards].head(top)
    caption = "Each gene's part in this sample's score, against a typical training sample."
    if run.spec.covariates:
        caption += f" The score also counts {some(run.spec.covariates)}."
    figure = theme.new_figure(
        f"What moves {rows[SAMPLE_ID].iloc[0]}'s score",
        simulated or run.manifest.about.simulated,
        rows,
        caption,
        f"Push towards {towards} ({run.task.words.unit})",
        height=150 + 20 * len(rows),
    )
    colours = [theme.ORANGE if value > 0 else theme.BLUE for value in rows["attribution"]]
    figure.add_bar(
        x=rows["attribution"],
        y=list(range(len(rows))),
        orientation="h",
        marker_color=colours,
        meta=theme.GENES,
        customdata=list(rows["gene"]),
        hovertemplate="%{x:.3g}<extra></extra>",
    )
    return theme.label_rows(figure.add_vline(0, line=theme.GUIDE), naming.gene_labels(run, rows))
