"""Figures of metrics with their intervals."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gnnrai.analysis import titles
from gnnrai.analysis.experiments import variant_title
from gnnrai.analysis.findings import number
from gnnrai.analysis.run import Run
from gnnrai.data.tasks.task import Metric
from gnnrai.errors import UserError, some
from gnnrai.models.table import CLINICAL, MODEL_TITLES, PEERS, RIDGE
from gnnrai.names import ALL
from gnnrai.plots import forest, naming, theme
from gnnrai.plots.theme import Drawing

BASELINE_COLOURS = {MODEL_TITLES[RIDGE]: theme.GREY, MODEL_TITLES[CLINICAL]: theme.PALETTE[2]}
_COLUMNS = ["label", "value", "ci_low", "ci_high"]
_SYMBOLS = ("circle", "diamond", "square")


def metric_of(run: Run, name: str | None) -> tuple[str, Metric]:
    """The named metric of the run's task, or else its main one."""
    metrics = run.task.metrics
    name = name or run.task.main_metric
    if name not in metrics:
        raise UserError(f"Run '{run.name}' has no measure '{name}'. It has: {some(metrics)}.")
    return name, metrics[name]


def interval_figure(
    series: Mapping[str, pd.DataFrame], title: str, metric: tuple[str, Metric], simulated: bool, change: str = ""
) -> Drawing:
    """Dots with intervals, one line per `label`, from the top down in order of first appearance.

    A lone series without a name also gets its numbers, and its rows may have a `colour`. `change` says that they are
    differences, and of what.
    """
    name, measure = metric
    labels = list(dict.fromkeys(label for rows in series.values() for label in rows["label"]))
    row_height = max(28, 11 * len(series), 90 // max(1, len(labels)))
    parts = [rows[_COLUMNS].assign(series=key, metric=f"{change}{name}".lower()) for key, rows in series.items()]
    table = pd.concat(parts) if parts else pd.DataFrame(columns=_COLUMNS)
    caption = "An interval that spans 0 leaves open which is better." if change else measure.meaning
    axis = f"{change}{titles.in_sentence(measure.title) if change else measure.title}, with 95% interval"
    figure = theme.new_figure(title, simulated, table, caption, axis, height=140 + len(labels) * row_height)
    if list(series) == [""]:
        rows = series[""]
        colours = list(rows["colour"]) if "colour" in rows else [theme.BLUE] * len(rows)
        forest.add_rows(
            figure, list(rows["label"]), rows[_COLUMNS[1:]], colours, "{:z.3f}".format if change else number
        )
    else:
        _add_series(figure, series, labels)
    if measure.chance is not None:
        figure.add_vline(0 if change else measure.chance, line=theme.GUIDE)
    return figure


def _add_series(figure: Drawing, series: Mapping[str, pd.DataFrame], labels: list[str]) -> None:
    for index, (key, rows) in enumerate(series.items()):
        offset = (index - (len(series) - 1) / 2) * 0.6 / len(series)
        figure.add_scatter(
            x=rows["value"],
            y=[labels.index(label) + offset for label in rows["label"]],
            error_x=theme.error_bars(rows["value"], rows["ci_low"], rows["ci_high"], thickness=1.5),
            mode="markers",
            marker={"size": 8, "color": BASELINE_COLOURS.get(key, theme.colour(index))},
            marker_symbol=_SYMBOLS[index % len(_SYMBOLS)],
            name=theme.plain(key),
            text=theme.all_plain(rows["label"]),
            hovertemplate="%{text}: %{x:.3f}",
        )
    theme.legend_below(theme.label_rows(figure, labels))


def _by_model(run: Run, rows: pd.DataFrame, title: str, metric: str | None) -> Drawing:
    """The run's own model and its baselines. The peers have figures of their own."""
    chosen = metric_of(run, metric)
    rows = rows[(rows["metric"] == chosen[0]) & ~rows["model"].isin(PEERS)]
    series = {name: rows[rows["model"] == model] for model, name in MODEL_TITLES.items() if model in set(rows["model"])}
    return interval_figure(series, title, chosen, run.manifest.about.simulated)


def _overall_first(run: Run, rows: pd.DataFrame) -> pd.DataFrame:
    ordered = rows.assign(overall=rows["gene_set"] == ALL).sort_values(["overall", "value"], ascending=False)
    return ordered.assign(label=ordered["gene_set"].map(run.title))


def _with_sizes(rows: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    return rows.assign(label=names + " (" + rows["samples"].astype(str) + " samples)")


def _held_out(run: Run, metric: str | None) -> str:
    return f"Held-out {titles.in_sentence(metric_of(run, metric)[1].title)}"


def metric_by_set(run: Run, metric: str | None = None, layer: str = ALL) -> Drawing:
    """Held-out performance of the model and its baselines in each gene set, with 95% intervals."""
    title = naming.title(f"{_held_out(run, metric)} by {run.method.words.gene_set}", ALL, layer)
    return _by_model(run, _overall_first(run, run.metrics(layer=layer)), title, metric)


def metric_by_layer(run: Run, metric: str | None = None, gene_set: str = ALL) -> Drawing:
    """Held-out performance from each layer alone, and from all together, with 95% intervals."""
    rows = run.metrics(gene_set, layer=None)
    labelled = _with_sizes(rows, rows["layer"].map(titles.layer))
    return _by_model(run, labelled, naming.title(f"{_held_out(run, metric)} by layer", gene_set), metric)


def metric_by_group(run: Run, column: str, metric: str | None = None, gene_set: str = ALL, layer: str = ALL) -> Drawing:
    """Held-out performance within each value of a sample column, with 95% intervals."""
    rows = run.metrics_by(column, gene_set, layer)
    title = naming.title(f"{_held_out(run, metric)} by {naming.column(run, column)}", gene_set, layer)
    return _by_model(run, _with_sizes(rows, rows["group"]), title, metric)


def pairwise_auc(run: Run, gene_set: str = ALL, layer: str = ALL) -> Drawing:
    """How well each two classes are told apart, among the samples of just those two."""
    rows = run.pairwise_aucs(gene_set, layer)
    if rows.empty:
        raise UserError(f"Run '{run.name}' has no more than two classes, so it has no pairs of them to compare.")
    labelled = rows.assign(label=rows["class_a"] + " and " + rows["class_b"])
    figure = _by_model(run, labelled, naming.title("AUC for each pair of classes", gene_set, layer), "auc")
    return figure.described("The AUC among the samples of just two classes. 0.5 is a coin toss.")


def metric_by_model(run: Run, metric: str | None = None) -> Drawing:
    """Held-out performance of the run's model and of each method that it is compared with, with 95% intervals."""
    chosen = metric_of(run, metric)
    rows = run.metrics(ALL)
    rows = rows[rows["metric"] == chosen[0]]
    colours = [theme.BLUE if model == run.spec.model else theme.GREY for model in rows["model"]]
    series = {"": rows.assign(label=rows["model"].map(MODEL_TITLES), colour=colours)}
    return interval_figure(series, f"{_held_out(run, metric)} by method", chosen, run.manifest.about.simulated)


def gains(run: Run, metric: str | None = None) -> Drawing:
    """The lead of the run's own model over each other method, with paired intervals."""
    chosen = metric_of(run, metric or run.task.comparison_metric)
    if chosen[1].chance is None:
        chosen = metric_of(run, run.task.comparison_metric)
    rows = run.metrics(ALL)
    labels = rows["metric"].map({f"{chosen[0]}_minus_{model}": title for model, title in MODEL_TITLES.items()})
    series = {"": rows.assign(label=labels).dropna(subset="label")}
    title = f"{run.method.title}'s lead in {titles.in_sentence(chosen[1].title)} over each method"
    return interval_figure(series, title, chosen, run.manifest.about.simulated, "Lead in ")


def experiment_changes(run: Run, comparison: pd.DataFrame) -> Drawing:
    """How far each variant in a `comparison` of experiments changes the run's performance, with paired intervals."""
    rows = comparison.dropna(subset="change")
    shown = rows.assign(
        label=rows["variant"].map(variant_title),
        value=rows["change"],
        ci_low=rows["change_low"],
        ci_high=rows["change_high"],
    )
    metric = metric_of(run, rows["metric"].iloc[0])
    return interval_figure({"": shown}, "Variants against this run", metric, run.manifest.about.simulated, "Change in ")


def comparable(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs in groups that share a measure. An AUC of two classes is not one of three, nor one at a horizon."""
    groups: dict[tuple[Metric, str], list[Run]] = {}
    for run in runs:
        task = run.task
        groups.setdefault((task.metrics[task.summary_metric], task.words.when), []).append(run)
    return list(groups.values())


def compare_runs(runs: Sequence[Run]) -> Drawing:
    """Held-out performance of several `runs` in each gene set. Their measure must be the same."""
    first = runs[0]
    name, measure = metric_of(first, first.task.summary_metric)
    heading = f"{measure.title}{first.task.words.when}"
    others = [run.name for run in runs if run not in comparable(runs)[0]]
    if others:
        raise UserError(f"'{first.name}' is measured by {heading}, and {some(others)} cannot be set beside that.")
    aims = list(dict.fromkeys(run.task.words.aim for run in runs))
    series = {}
    for run in runs:
        rows = run.metrics()
        own = rows[(rows["metric"] == name) & (rows["model"] == run.spec.model)]
        key = run.name if len(aims) == 1 else f"{run.name} ({run.task.words.achievement})"
        series[key] = _overall_first(run, own)
    title = f"Held-out {heading} by run"
    if first.marked_classes:
        title += ", averaged over the classes"
    simulated = any(run.manifest.about.simulated for run in runs)
    return interval_figure(series, title, (name, measure), simulated)
