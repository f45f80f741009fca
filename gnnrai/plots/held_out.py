"""Figures of held-out predictions beside the truth."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gnnrai.analysis import findings
from gnnrai.analysis.calibration import calibration as calibration_table
from gnnrai.analysis.run import Run
from gnnrai.data.tasks.task import Task
from gnnrai.errors import UserError
from gnnrai.models.table import CLINICAL, MODEL_TITLES, RIDGE
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.plots import naming, theme
from gnnrai.plots.roc_curves import roc_curves
from gnnrai.plots.theme import Drawing

_HEIGHT = 440


def _require(run: Run, figure: str, title: str) -> None:
    if figure not in run.task.figures:
        raise UserError(f"Run '{run.name}' {run.task.words.achievement}, so it has no {title}.")


def calibration(run: Run, gene_set: str = ALL, layer: str = ALL) -> Drawing:
    """What was predicted against what happened, in groups of held-out samples with similar scores.

    It shows the run's own model beside ridge regression or, with more than two classes, its own model for each class.
    """
    rows = calibration_table(run, gene_set, layer)
    if run.marked_classes:
        rows = rows[rows["model"] == run.spec.model]
        curves = {name: rows[rows["class"] == name] for name in run.marked_classes}
    else:
        rows = rows[rows["model"].isin([run.spec.model, RIDGE])]
        curves = {MODEL_TITLES[model]: rows[rows["model"] == model] for model in (run.spec.model, RIDGE)}
    caption = run.task.words.calibration_caption
    title = naming.title("Calibration", gene_set, layer)
    return calibration_curves(run.task, rows, curves, title, caption, run.manifest.about.simulated)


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
    return theme.legend_below(theme.add_diagonal(figure, low, high))


def roc(run: Run, gene_set: str = ALL, layer: str = ALL) -> Drawing:
    """The ROC curves of the model and its baselines, each with its AUC and 95% interval.

    With more than two classes, there is a curve for each against the rest.
    """
    _require(run, "roc", "ROC curve")
    predictions = run.predictions(gene_set, layer)
    models = [run.spec.model, RIDGE] if run.marked_classes else [run.spec.model, RIDGE, CLINICAL]
    predictions = pd.concat([predictions[predictions["model"] == model] for model in models])
    title = naming.title(f"ROC curve{run.task.words.when}", gene_set, layer)
    measures = run.metrics(gene_set, layer)
    return roc_curves(predictions, measures, run.samples, run.manifest.design, title, run.manifest.about.simulated)


def confusion(run: Run, gene_set: str = ALL, layer: str = ALL) -> Drawing:
    """The numbers of held-out samples by their true and their predicted class. With repeats, it is their mean."""
    _require(run, "confusion", "confusion matrix")
    classes = run.manifest.design.classes
    rows = run.predictions(gene_set, layer)
    rows = rows[rows["model"] == run.spec.model]
    groups = run.task.outcome(run.samples.loc[rows[SAMPLE_ID]]).groups
    called = run.task.scores(rows).argmax(1)
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (groups[groups >= 0], called[groups >= 0]), 1 / run.spec.repeats)
    table = pd.DataFrame(counts, pd.Index(classes, name="true"), [f"predicted {name}" for name in classes])
    caption = "Held-out samples by their true and their predicted class."
    title = naming.title("Confusion matrix", gene_set, layer)
    simulated = run.manifest.about.simulated
    figure = theme.new_figure(title, simulated, table, caption, "Predicted class", "True class", _HEIGHT)
    names = theme.all_plain(classes)
    figure.add_heatmap(z=counts.round(1), x=names, y=names, colorscale=theme.SEQUENTIAL, showscale=False, zmin=0)
    figure.update_traces(texttemplate="%{z}", textfont_size=theme.TITLE_PIXELS, hoverinfo="skip", xgap=2, ygap=2)
    axis = {"type": "category", "showline": False, "ticks": ""}
    return figure.update_xaxes(**axis).update_yaxes(**axis, autorange="reversed")


def predicted_observed(run: Run, gene_set: str = ALL, layer: str = ALL, named: bool = True) -> Drawing:
    """Each held-out sample's predicted number against its real one. Unless `named`, it holds no sample's id."""
    _require(run, "predicted_observed", "predicted numbers")
    predicted = run.own_predictions(gene_set, layer)["score"]
    label = run.manifest.design.label
    table = pd.DataFrame({"observed": run.samples.loc[predicted.index, label], "predicted": predicted})
    if not named:
        table = table.sort_values(["observed", "predicted"], ignore_index=True)
    figures = findings.headline(run, gene_set, layer)
    notes = [
        f"{metric.title} {findings.interval(figures[name])}"
        for name, metric in run.task.metrics.items()
        if name in figures
    ]
    title = naming.title("Predicted against observed", gene_set, layer)
    return theme.add_note(scatter(table, naming.column(run, label), title, run.manifest.about.simulated), *notes)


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
    return theme.add_diagonal(figure, table.to_numpy().min(), table.to_numpy().max())
