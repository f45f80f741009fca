"""Figures of a run's predictions for other cohorts."""

import pandas as pd

from gnnrai.analysis.findings import number
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import Prediction
from gnnrai.errors import UserError, some
from gnnrai.models.table import MODEL_TITLES, RIDGE
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.plots import theme
from gnnrai.plots.intervals import metric_of
from gnnrai.plots.theme import Drawing


def validation_grid(run: Run, validation: pd.DataFrame, metric: str | None = None, simulated: bool = False) -> Drawing:
    """Gene sets by cohorts, or by groups of their samples, from the rows of `Prediction.validation`."""
    metric, measure = metric_of(run, metric)
    table = validation[validation["metric"] == metric]
    cells = table.assign(
        row=table["gene_set"].map(run.title).where(table["model"] != RIDGE, MODEL_TITLES[RIDGE]),
        column=(table["cohort"] + " " + table["group"]).str.strip(),
        text=[f"{number(row.value)} ({number(row.ci_low)} to {number(row.ci_high)})" for row in table.itertuples()],
    )
    order = dict.fromkeys([run.title(ALL), MODEL_TITLES[RIDGE], *sorted(cells["row"])])
    rows = [name for name in order if name in set(cells["row"])]
    by_cell = cells.groupby(["row", "column"])
    values = by_cell["value"].first().unstack().reindex(rows)
    figure = theme.new_figure(
        f"Validation: {measure.title}, with 95% interval",
        simulated or run.manifest.about.simulated,
        table,
        measure.meaning,
        height=150 + 30 * len(rows),
    )
    figure.add_heatmap(
        z=values,
        x=theme.all_plain(values.columns),
        y=theme.all_plain(rows),
        text=by_cell["text"].first().unstack().reindex(rows).fillna(""),
        texttemplate="%{text}",
        colorscale=theme.SEQUENTIAL,
        zmin=measure.chance,
        zmax=None if measure.chance is None else 1,
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    figure.update_xaxes(type="category", showgrid=False)
    return figure.update_yaxes(type="category", autorange="reversed", showgrid=False)


def survival_curve(prediction: Prediction, sample: str, gene_set: str = ALL) -> Drawing:
    """One sample's predicted survival, beside that of a patient with the run's median score."""
    own = prediction.survival_curves(gene_set, [sample])
    if own.empty:
        raise UserError(f"The sample '{sample}' has no score, and so no survival curve.")
    reading = prediction.readings[gene_set]
    typical = reading.curves(pd.DataFrame({"score": [reading.cut_off]})).iloc[0]
    caption = "The chance of no event, from how the run's held-out patients with such a score fared."
    figure = theme.new_figure(
        f"Predicted survival of {sample}", prediction.simulated, own, caption, "Months", "Chance of no event", 340
    )
    steps = {"x": own["months"], "mode": "lines", "line_shape": "hv", "hovertemplate": "%{x:.0f} months: %{y:.2f}"}
    figure.add_scatter(y=own["survival"], name=theme.plain(sample), line_color=theme.ORANGE, **steps)
    figure.add_scatter(y=typical, name="The run's median patient", line_color=theme.GREY, line_dash="dash", **steps)
    return theme.legend_below(figure.update_yaxes(range=[0, 1.04]))


def explanation(run: Run, attributions: pd.DataFrame, top: int = 15, simulated: bool = False) -> Drawing:
    """One sample's rows of `explain`. With several classes, the class that its genes push towards most."""
    towards = attributions.groupby("towards")["attribution"].sum().idxmax()
    rows = attributions[attributions["towards"] == towards].head(top)
    names = rows["gene"] + " (" + rows["layer"] + ")" if len(run.manifest.layers) > 1 else rows["gene"]
    caption = "Each gene's part in this sample's score, against a typical training sample."
    if run.spec.covariates:
        caption += f" The score also counts {some(run.spec.covariates)}."
    figure = theme.new_figure(
        f"What moves {rows[SAMPLE_ID].iloc[0]}",
        simulated or run.manifest.about.simulated,
        rows,
        caption,
        f"Push towards {towards} ({run.task.words.unit})",
        height=150 + 20 * len(rows),
    )
    colours = [theme.ORANGE if value > 0 else theme.BLUE for value in rows["attribution"]]
    figure.add_bar(x=rows["attribution"], y=theme.all_plain(names), orientation="h", marker_color=colours)
    return figure.update_yaxes(type="category", autorange="reversed", dtick=1)
