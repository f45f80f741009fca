"""Figures of held-out predictions beside the truth."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gnnrai.analysis import findings
from gnnrai.analysis.calibration import calibration as calibration_table
from gnnrai.analysis.run import Run
from gnnrai.data.tasks.task import Task
from gnnrai.errors import UserError
from gnnrai.late_imports import IMPORTING
from gnnrai.models.table import CLINICAL, MODEL_TITLES, RIDGE
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.plots import theme
from gnnrai.plots.intervals import BASELINE_COLOURS
from gnnrai.plots.theme import Drawing

_HEIGHT = 440


def _require(run: Run, figure: str, title: str) -> None:
    if figure not in run.task.figures:
        raise UserError(f"Run '{run.name}' {run.task.words.achievement}, so it has no {title}.")


def _add_diagonal(figure: Drawing, low: float, high: float) -> Drawing:
    """The line of perfect agreement, on axes of one range."""
    margin = 0.03 * (high - low) or 1
    figure.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, line=theme.GUIDE)
    axis = {"range": [low - margin, high + margin]}
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def calibration(run: Run, gene_set: str = ALL, layer: str = ALL) -> Drawing:
    """The run's own model beside ridge or, with more than two classes, its own model for each class."""
    rows = calibration_table(run, gene_set, layer)
    if run.marked_classes:
        rows = rows[rows["model"] == run.spec.model]
        curves = {name: rows[rows["class"] == name] for name in run.marked_classes}
    else:
        rows = rows[rows["model"].isin([run.spec.model, RIDGE])]
        curves = {MODEL_TITLES[model]: rows[rows["model"] == model] for model in (run.spec.model, RIDGE)}
    caption = run.task.words.calibration_caption
    return calibration_curves(run.task, rows, curves, "Calibration", caption, run.manifest.about.simulated)


def calibration_curves(
    task: Task, rows: pd.DataFrame, curves: Mapping[str, pd.DataFrame], title: str, caption: str, simulated: bool
) -> Drawing:
    """`curves` are the named parts of the `rows`."""
    x, y = task.words.calibration_axes
    figure = theme.new_figure(title, simulated, rows, caption, x, f"{y}, with 95% interval", _HEIGHT)
    for index, (name, points) in enumerate(curves.items()):
        is_ridge = name == MODEL_TITLES[RIDGE]
        figure.add_scatter(
            x=points["predicted"],
            y=points["observed"],
            error_y=theme.error_bars(points["observed"], points["ci_low"], points["ci_high"], thickness=1),
            name=theme.plain(name),
            line={"color": theme.GREY if is_ridge else theme.colour(index), "dash": "dash" if is_ridge else "solid"},
        )
    shown = rows[["predicted", "ci_low", "ci_high"]].to_numpy(float)
    low, high = task.calibration_range or (np.nanmin(shown), np.nanmax(shown))
    return theme.legend_below(_add_diagonal(figure, low, high))


def _grouped_scores(run: Run, gene_set: str, layer: str, model: str) -> tuple[np.ndarray, np.ndarray]:
    """The true groups, and the scores, of the samples that are in a group. Folds and repeats are pooled."""
    rows = run.predictions(gene_set, layer)
    rows = rows[rows["model"] == model]
    groups = run.task.outcome(run.samples.loc[rows[SAMPLE_ID]]).groups
    return groups[groups >= 0], run.task.scores(rows)[groups >= 0]


def roc(run: Run, gene_set: str = ALL, layer: str = ALL) -> Drawing:
    """With more than two classes, a curve for each against the rest."""
    _require(run, "roc", "ROC curve")
    by_model = {model: _grouped_scores(run, gene_set, layer, model) for model in (run.spec.model, RIDGE, CLINICAL)}
    title = f"ROC curve{run.task.words.when}"
    figure = roc_curves(run.task, run.samples, by_model, title, run.manifest.about.simulated)
    site = run.manifest.design.hold_out
    if site:
        return figure.described(
            f"{figure.caption} These curves pool every {site}, whereas the AUC is taken within each."
        )
    return figure


def roc_curves(
    task: Task,
    samples: pd.DataFrame,
    by_model: Mapping[str, tuple[np.ndarray, np.ndarray]],
    heading: str,
    simulated: bool,
) -> Drawing:
    """`by_model` holds each model's true groups and its `Task.scores`."""
    with IMPORTING:
        from sklearn.metrics import roc_curve

    names = list(task.groups(samples).cat.categories)
    targets = task.words.targets
    curves = []
    styles = []
    for (model, (groups, scores)), dash in zip(by_model.items(), ("solid", "dash", "dot"), strict=False):
        title = MODEL_TITLES[model]
        for target, of_target in zip(targets, scores[groups >= 0, -len(targets) :].T, strict=True):
            is_case = groups[groups >= 0] == names.index(target)
            if is_case.all() or not is_case.any():
                continue
            false_positives, true_positives, _ = roc_curve(is_case, of_target)
            rates = {"false_positive_rate": false_positives, "true_positive_rate": true_positives}
            curves.append(pd.DataFrame({"model": model, "class": target, **rates}))
            if len(targets) > 1:
                styles.append((f"{title}: {theme.plain(target)}", theme.colour(names.index(target)), dash))
            else:
                styles.append((title, BASELINE_COLOURS.get(title, theme.BLUE), dash))
    columns = ["model", "class", "false_positive_rate", "true_positive_rate"]
    figure = theme.new_figure(
        heading,
        simulated,
        pd.concat(curves, ignore_index=True) if curves else pd.DataFrame(columns=columns),
        "Cases found against false alarms, at every cut-off. The nearer the top left, the better.",
        "False positive rate",
        "True positive rate",
        _HEIGHT,
    )
    for curve, (name, colour, dash) in zip(curves, styles, strict=True):
        line = {"color": colour, "dash": dash}
        figure.add_scatter(
            x=curve["false_positive_rate"], y=curve["true_positive_rate"], mode="lines", name=name, line=line
        )
    return theme.legend_below(_add_diagonal(figure, 0, 1))


def confusion(run: Run, gene_set: str = ALL, layer: str = ALL) -> Drawing:
    """Samples by true and predicted class. With repeats, the mean over repeats."""
    _require(run, "confusion", "confusion matrix")
    classes = run.manifest.design.classes
    groups, scores = _grouped_scores(run, gene_set, layer, run.spec.model)
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (groups, scores.argmax(1)), 1 / run.spec.repeats)
    table = pd.DataFrame(counts, pd.Index(classes, name="true"), [f"predicted {name}" for name in classes])
    caption = "Held-out samples by their true and their predicted class."
    figure = theme.new_figure(
        "Confusion matrix", run.manifest.about.simulated, table, caption, "Predicted", "True", _HEIGHT
    )
    names = theme.all_plain(classes)
    figure.add_heatmap(z=counts.round(1), x=names, y=names, colorscale=theme.SEQUENTIAL, showscale=False, zmin=0)
    figure.update_traces(texttemplate="%{z}", textfont_size=18, hoverinfo="skip", xgap=2, ygap=2)
    return figure.update_xaxes(type="category").update_yaxes(type="category", autorange="reversed")


def predicted_observed(run: Run, gene_set: str = ALL, layer: str = ALL, named: bool = True) -> Drawing:
    """Each held-out sample's predicted number against its real one. Unless `named`, it holds no sample's id."""
    _require(run, "predicted_observed", "predicted numbers")
    predicted = run.own_predictions(gene_set, layer)["score"]
    label = run.manifest.design.label
    table = pd.DataFrame({"observed": run.samples.loc[predicted.index, label], "predicted": predicted})
    if not named:
        table = table.sort_values(["observed", "predicted"], ignore_index=True)
    figures = findings.headline(run, gene_set, layer)
    summary = ", ".join(
        f"{metric.title} {findings.number(figures[name]['value'])}"
        for name, metric in run.task.metrics.items()
        if name in figures
    )
    figure = scatter(table, label, "Predicted against observed", run.manifest.about.simulated)
    return figure.add_annotation(text=summary, showarrow=False, xref="paper", yref="paper", x=0.01, y=1, xanchor="left")


def scatter(table: pd.DataFrame, label: str, title: str, simulated: bool) -> Drawing:
    """Of `predicted` against `observed`. The points are named if the table's index has a name."""
    figure = theme.new_figure(
        title,
        simulated,
        table,
        "Each point is a sample that the model never trained on. A perfect model would put all on the diagonal.",
        f"Observed {label}",
        f"Predicted {label}",
        _HEIGHT,
    )
    figure.add_scatter(
        x=table["observed"],
        y=table["predicted"],
        mode="markers",
        marker={"color": theme.BLUE, "size": 7, "opacity": 0.7},
        text=theme.all_plain(table.index) if table.index.name else None,
        name="",
    )
    return _add_diagonal(figure, table.to_numpy().min(), table.to_numpy().max())
