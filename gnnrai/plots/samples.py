"""Figures with one point per sample."""

from typing import Any, NamedTuple

import pandas as pd

from gnnrai.analysis.projection import Projection, project
from gnnrai.analysis.run import Run
from gnnrai.data.checks import principal_components
from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import as_text, find_columns, is_number
from gnnrai.data.tasks.task import Task
from gnnrai.errors import UserError
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.plots import theme
from gnnrai.plots.theme import Drawing

PROJECTION_TITLES: dict[Projection, str] = {"pca": "PCA", "tsne": "t-SNE"}
_BOX = {"boxpoints": "all", "pointpos": 0, "jitter": 0.6, "marker_size": 5, "line_width": 1, "fillcolor": theme.CLEAR}


class _Level(NamedTuple):
    name: str
    colour: str
    ids: pd.Index


def _levels(column: pd.Series, rest: str = "other or missing") -> list[_Level]:
    """A categorical column keeps its order. Of any other, the values past the palette's length share one grey."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = list(column.cat.categories)
        text = column
    else:
        text = as_text(column)
        names = sorted(text.value_counts().index[: len(theme.PALETTE)])
    levels = [_Level(name, theme.colour(index), text.index[text == name]) for index, name in enumerate(names)]
    others = text.index[~text.isin(names)]
    return [*levels, _Level(rest, theme.GREY, others)] if len(others) else levels


def _outcome_levels(samples: pd.DataFrame, task: Task) -> list[_Level]:
    return _levels(task.groups(samples), task.words.ungrouped)


def column_levels(column: pd.Series, samples: pd.DataFrame, task: Task) -> list[_Level]:
    """The outcome's groups have the same colours in every figure."""
    return _outcome_levels(samples.loc[column.index], task) if column.name == task.group_column else _levels(column)


def is_continuous(column: pd.Series) -> bool:
    return is_number(column) and column.nunique() > len(theme.PALETTE)


def by_outcome(
    values: pd.Series, samples: pd.DataFrame, task: Task, simulated: bool, title: str, axis: str, caption: str
) -> Drawing:
    """In boxes by the outcome's groups or, where those only cut a range, against the outcome itself."""
    values = values.reindex(samples.index).dropna().rename_axis(SAMPLE_ID)
    samples = samples.loc[values.index]
    if task.group_column is None:
        label = task.design.label
        table = pd.DataFrame({"outcome": samples[label], "value": values}).dropna()
        figure = theme.new_figure(title, simulated, table, caption, label, axis, showlegend=False)
        marker = {"color": theme.BLUE, "size": 6, "opacity": 0.7}
        text = theme.all_plain(table.index)
        return figure.add_scatter(
            x=table["outcome"], y=table["value"], mode="markers", marker=marker, text=text, name=""
        )
    table = pd.DataFrame({"class": task.groups(samples).astype(object), "value": values})
    caption = f"{caption} Boxes span the middle half."
    figure = theme.new_figure(title, simulated, table, caption, y=axis, showlegend=False, xaxis_type="category")
    for name, colour, ids in _outcome_levels(samples, task):
        figure.add_box(y=values[ids], name=theme.plain(name), text=theme.all_plain(ids), marker_color=colour, **_BOX)
    return figure


def column_by_outcome(cohort: Cohort, column: str) -> Drawing:
    """How a sample column differs with the outcome."""
    if not cohort.design.label:
        raise UserError(f"'{cohort.name}' has no outcome.")
    samples = cohort.samples
    task = cohort.design.task
    (column,) = find_columns(samples, [column])
    title = f"{column} by {task.group_column or cohort.design.label}"
    caption = "If this column goes with the outcome, a gene may follow it instead."
    if is_number(samples[column]):
        return by_outcome(samples[column], samples, task, cohort.about.simulated, title, column, caption)
    groups = _outcome_levels(samples, task)
    rows = [
        (group.name, level.name, level.ids.isin(group.ids).sum())
        for group in groups
        for level in _levels(samples[column])
    ]
    counts = pd.DataFrame(rows, columns=["class", "value", "samples"])
    figure = theme.new_figure(title, cohort.about.simulated, counts, caption, column, "Samples", xaxis_type="category")
    for name, colour, _ in groups:
        bars = counts[counts["class"] == name]
        figure.add_bar(x=theme.all_plain(bars["value"]), y=bars["samples"], name=theme.plain(name), marker_color=colour)
    return figure


def cohort_pca(cohort: Cohort, layer: str, colour: str | None = None) -> Drawing:
    """A layer's samples before any training, to show batches and outliers."""
    points, shares = principal_components(cohort, layer)
    x_title, y_title = (f"{name} ({share:.0%} of the variance)" for name, share in zip(points, shares, strict=True))
    column = pd.Series("samples", points.index, name="")
    if colour:
        column = cohort.samples.loc[points.index, find_columns(cohort.samples, [colour])[0]]
    table = points.assign(colour=column).rename_axis(SAMPLE_ID)
    caption = "Samples that lie close have similar values. Groups by batch, or lone points, are technical warnings."
    figure = theme.new_figure(f"PCA of {layer}", cohort.about.simulated, table, caption, x_title, y_title)

    def add(ids: pd.Index, name: str, marker: dict[str, Any]) -> None:
        x, y = points.loc[ids].to_numpy().T
        figure.add_scatter(x=x, y=y, mode="markers", marker=marker, name=theme.plain(name), text=theme.all_plain(ids))

    if is_continuous(column):
        add(points.index, str(colour), {"color": column, "colorscale": "Viridis", "showscale": True})
    else:
        for name, shade, ids in column_levels(column, cohort.samples, cohort.design.task):
            add(ids, name, {"color": shade})
    return theme.legend_below(figure.update_traces(hovertemplate="%{text}", marker_size=8))


def colourings(run: Run) -> list[str]:
    """What an embedding can be coloured by. The prediction is each sample's own held-out one."""
    outcome = run.task.group_column or run.manifest.design.label
    return list(dict.fromkeys([outcome, run.task.words.prediction, *run.samples.columns]))


def embedding(
    run: Run,
    gene_set: str = ALL,
    layer: str | None = None,
    method: Projection = "pca",
    colour: str | None = None,
    fold: int = 0,
) -> Drawing:
    """One fit's embeddings, coloured by a sample column. Held-out samples are filled; training samples are hollow."""
    points = project(run, gene_set, layer, method, fold)
    sheet = run.samples.assign(**{run.task.words.prediction: run.task.prediction(run.own_predictions(gene_set))})
    (colour,) = find_columns(sheet, [colour or colourings(run)[0]])
    column = sheet.loc[points.index, colour]
    subject = run.method.words.embedding or run.title(gene_set)
    if layer:
        subject += ", integrated" if layer == ALL else f", {layer}"
    axis = "PC" if method == "pca" else "t-SNE "
    figure = theme.new_figure(
        f"{subject}: {PROJECTION_TITLES[method]} of fold {fold + 1}",
        run.manifest.about.simulated,
        points.join(column.to_frame(), rsuffix=" (sheet)"),
        f"Judge by the filled points, which this {run.method.words.noun} never trained on: training samples separate "
        "even in noise.",
        f"{axis}1",
        f"{axis}2",
        height=560,
    )

    def add(ids: pd.Index, prefix: str, marker: dict[str, Any]) -> None:
        members = points.loc[ids]
        for held_out, role, symbol, size in ((False, "training", "circle-open", 7), (True, "held out", "circle", 10)):
            shown = members[members["held_out"] == held_out]
            figure.add_scatter(
                x=shown["x"],
                y=shown["y"],
                mode="markers",
                name=theme.plain(f"{prefix}{role}"),
                text=theme.all_plain(shown.index),
                marker={"symbol": symbol, "size": size, "color": column[shown.index]} | marker,
            )

    if is_continuous(column):
        add(column.dropna().index, "", {"coloraxis": "coloraxis"})
        add(column.index[column.isna()], "missing, ", {"color": theme.GREY})
        figure.update_coloraxes(colorscale="Viridis", colorbar_title=theme.plain(colour))
    else:
        for name, shade, ids in column_levels(column, sheet, run.task):
            add(ids, f"{name}, ", {"color": shade})
    return theme.legend_below(figure.update_traces(hovertemplate="%{text}"))
