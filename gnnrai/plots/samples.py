"""Figures with one point per sample."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gnnrai.analysis.projection import Projected, Projection, project, project_space
from gnnrai.analysis.run import Run
from gnnrai.analysis.sample_space import SampleSpace, sample_space
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title
from gnnrai.data.columns import as_text, find_columns, is_number
from gnnrai.data.layer_kinds import layer_title
from gnnrai.data.tasks.task import Task
from gnnrai.errors import UserError
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.plots import theme
from gnnrai.plots.theme import Drawing

PROJECTION_TITLES: dict[Projection, str] = {"pca": "PCA", "tsne": "t-SNE"}
_METHOD_NOTES = {"pca": "", "tsne": "In t-SNE, the sizes of groups and the distances between them mean nothing."}
_NUMBER_SCALE = ("#5A50B0", "#2C84A0", "#35B779", "#A0CC3A", "#E8C520")
"""Like Viridis, without the ends that vanish on a dark page or a light one."""
_MOST_VECTOR_POINTS = 5000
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
    is_outcome = bool(column.name) and column.name == task.group_column
    return _outcome_levels(samples.loc[column.index], task) if is_outcome else _levels(column)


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
    axis = column_title(column, cohort.name)
    title = f"{axis} by {column_title(task.group_column or cohort.design.label, cohort.name)}"
    caption = "If this column goes with the outcome, a gene may follow it instead."
    if is_number(samples[column]):
        return by_outcome(samples[column], samples, task, cohort.about.simulated, title, axis, caption)
    groups = _outcome_levels(samples, task)
    rows = [
        (group.name, level.name, level.ids.isin(group.ids).sum())
        for group in groups
        for level in _levels(samples[column])
    ]
    counts = pd.DataFrame(rows, columns=["class", "value", "samples"])
    figure = theme.new_figure(title, cohort.about.simulated, counts, caption, axis, "Samples", xaxis_type="category")
    for name, colour, _ in groups:
        bars = counts[counts["class"] == name]
        figure.add_bar(x=theme.all_plain(bars["value"]), y=bars["samples"], name=theme.plain(name), marker_color=colour)
    return figure


def cohort_pca(cohort: Cohort, layer: str, colour: str | None = None) -> Drawing:
    """A layer's samples on their first two principal components, coloured by the sample column `colour`."""
    return cohort_embedding(cohort, [layer], "pca", colour)


def cohort_embedding(
    cohort: Cohort,
    layers: Sequence[str] = (),
    method: Projection = "pca",
    colour: str | None = None,
    adjust_for: Sequence[str] = (),
) -> Drawing:
    """A cohort's samples in two dimensions, before any training, to show batches, groups and outliers.

    `layers` are by default those that most samples have. `method` is "pca" or "tsne", and `colour` is a sample column.
    The sample columns in `adjust_for` are first regressed out of every feature.
    """
    space = sample_space(cohort, layers, adjust_for)
    return space_figure(space, project_space(space, method), colour)


def space_figure(
    space: SampleSpace, projected: Projected, colour: str | pd.Series | None, ungrouped: str = ""
) -> Drawing:
    """`colour` is a sample column or its name. `ungrouped` is what to call the samples that lack a category."""
    cohort = space.cohort
    points = projected.points
    sheet = space.samples
    if isinstance(colour, pd.Series):
        column = colour
    elif colour:
        column = sheet[find_columns(sheet, [colour])[0]]
    else:
        column = pd.Series("samples", points.index, name="")
    title = f"{PROJECTION_TITLES[projected.method]} of {space.title}"
    if space.adjusted_for:
        title += f", adjusted for {space.adjustment}"
    caption = "Samples that lie close have similar values. Groups by batch, or lone points, are technical warnings."
    caption = " ".join(filter(None, [caption, _METHOD_NOTES[projected.method], space.note]))
    table = points.assign(colour=column)
    figure = theme.new_figure(title, cohort.about.simulated, table, caption, *projected.axis_titles, height=480)
    for level in _colour_levels(figure, column, sheet, cohort.design.task, cohort.name):
        name = ungrouped if ungrouped and level.colour == theme.GREY else level.name
        _add_points(figure, points.loc[level.ids], name, _marker(level, column, _point_size(len(points))))
    return theme.legend_below(figure).update_layout(showlegend=column.nunique() > 1)


def _colour_levels(figure: Drawing, column: pd.Series, sheet: pd.DataFrame, task: Task, cohort: str) -> list[_Level]:
    """Also names the column in the figure's key. A number's known values are one level, with no colour of its own."""
    title = theme.plain(column_title(str(column.name), cohort))
    if not is_continuous(column):
        figure.update_layout(legend_title_text=title)
        return column_levels(column, sheet, task)
    figure.update_coloraxes(colorscale=_NUMBER_SCALE, colorbar=colour_bar(title))
    levels = [_Level("", "", column.dropna().index), _Level("missing", theme.GREY, column.index[column.isna()])]
    return [level for level in levels if len(level.ids)]


def colour_bar(title: str) -> dict[str, Any]:
    return {"title": {"text": title, "side": "right"}}


def _marker(level: _Level, column: pd.Series, size: float) -> dict[str, Any]:
    colour = {"color": level.colour} if level.colour else {"color": column[level.ids], "coloraxis": "coloraxis"}
    return colour | {"size": size, "opacity": 0.85}


def _point_size(count: int) -> float:
    return float(np.clip(30 / count**0.25, 2.5, 9))


def _add_points(figure: Drawing, points: pd.DataFrame, name: str, marker: dict[str, Any]) -> None:
    """Each point carries its row in the figure's table, which is how a selection finds its samples."""
    add = figure.add_scattergl if len(figure.table) > _MOST_VECTOR_POINTS else figure.add_scatter
    add(
        x=points["x"],
        y=points["y"],
        mode="markers",
        marker=marker,
        name=theme.plain(name),
        showlegend="coloraxis" not in marker,
        text=theme.all_plain(points.index),
        ids=figure.table.index.get_indexer(points.index).astype(str),
        hovertemplate="%{text}",
    )


def samples_at(figure: Drawing, places: Iterable[tuple[int, int]]) -> pd.Index:
    """The samples of an embedding's points, each of which is given as its trace's number and its place in that."""
    rows_by_trace = [trace.ids for trace in figure.data]
    return figure.table.index[sorted({int(rows_by_trace[trace][place]) for trace, place in places})]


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
    """The samples as one fold's model sees them, with the held-out ones filled and the training ones hollow.

    `method` is "pca" or "tsne", `colour` is a sample column, and `fold` counts from 0.
    """
    return model_figure(run, project(run, gene_set, layer, method, fold), gene_set, layer, colour, fold)


def model_figure(
    run: Run, projected: Projected, gene_set: str, layer: str | None, colour: str | None, fold: int
) -> Drawing:
    points = projected.points
    sheet = run.samples.assign(**{run.task.words.prediction: run.task.prediction(run.own_predictions(gene_set))})
    (colour,) = find_columns(sheet, [colour or colourings(run)[0]])
    column = sheet.loc[points.index, colour]
    subject = run.method.words.embedding or run.title(gene_set)
    if layer:
        subject += ", integrated" if layer == ALL else f", {layer_title(layer)}"
    caption = "Judge by the filled points. The model trained on the hollow ones, which separate even in noise."
    figure = theme.new_figure(
        f"{subject}: {PROJECTION_TITLES[projected.method]} of fold {fold + 1}",
        run.manifest.about.simulated,
        points.join(column.to_frame(), rsuffix=" (sheet)"),
        f"{caption} {_METHOD_NOTES[projected.method]}".strip(),
        *projected.axis_titles,
        height=520,
    )
    size = _point_size(len(points))
    for level in _colour_levels(figure, column, sheet, run.task, run.spec.cohort):
        is_held_out = points.loc[level.ids, "held_out"].to_numpy()
        for ids, role, symbol in (
            (level.ids[~is_held_out], "training", "circle-open"),
            (level.ids[is_held_out], "held out", "circle"),
        ):
            marker = _marker(level._replace(ids=ids), column, size) | {"symbol": symbol}
            _add_points(figure, points.loc[ids], f"{level.name}, {role}" if level.name else role, marker)
    return theme.legend_below(figure)
