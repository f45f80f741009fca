"""Figures of one external validation, or of one held-out site."""

from gnnrai.analysis import survival
from gnnrai.analysis.external import Validation
from gnnrai.models.table import MODEL_TITLES
from gnnrai.plots import held_out, theme
from gnnrai.plots.added_value import comparison
from gnnrai.plots.survival import two_curves
from gnnrai.plots.theme import Drawing


def _roc(validation: Validation) -> Drawing | None:
    task = validation.design.task
    by_model = {}
    for model in validation.scores["model"].unique():
        scores = validation.scores_of(model)
        by_model[model] = (task.outcome(validation.samples.loc[scores.index]).groups, task.scores(scores))
    title = f"ROC curve{task.words.when}: {validation.name}"
    figure = held_out.roc_curves(task, validation.samples, by_model, title, validation.simulated)
    if figure.table.empty:
        return None
    if validation.reading.cut_off is not None:
        shares = validation.calls().set_index("measure")["value"]
        if len(shares) == 2:
            figure.add_scatter(
                x=[1 - shares["specificity"]],
                y=[shares["sensitivity"]],
                mode="markers",
                marker={"size": 12, "color": theme.ORANGE},
                name="The locked cut-off",
            )
    return figure


def _kaplan_meier(validation: Validation) -> Drawing | None:
    is_high = validation.patients["score"] > validation.reading.cut_off
    if is_high.nunique() < 2:
        return None
    sheet = validation.samples.loc[is_high.index, validation.design.task.columns].assign(group=is_high.astype(float))
    caption = "Patients above and below the run's locked cut-off. Bands are 95% intervals."
    note = survival.log_rank_note(sheet, None)
    return two_curves(sheet, f"Risk groups: {validation.name}", validation.simulated, caption, note)


def _predicted_observed(validation: Validation) -> Drawing:
    label = validation.design.label
    own = validation.scores_of()
    predicted = validation.reading.from_ranks(own) if validation.ranked else own
    table = validation.samples.loc[own.index, [label]].set_axis(["observed"], axis=1)
    table = table.assign(predicted=predicted["score"]).sort_values(["observed", "predicted"], ignore_index=True)
    return held_out.scatter(table, label, f"Predicted against observed: {validation.name}", validation.simulated)


def _calibration(validation: Validation) -> Drawing | None:
    rows = validation.calibration()
    if rows.empty:
        return None
    own = MODEL_TITLES[validation.scores["model"].iloc[0]]
    curves = dict(list(rows.groupby("class", sort=False))) if "class" in rows else {own: rows}
    caption = "Samples in groups of similar score. Points near the diagonal mean that the predictions hold here."
    if validation.outcome.is_categorical:
        caption += " Probabilities are for the prevalence in these samples."
    title = f"Calibration: {validation.name}"
    return held_out.calibration_curves(validation.design.task, rows, curves, title, caption, validation.simulated)


def _baseline(validation: Validation) -> Drawing | None:
    table = validation.baseline()
    task = validation.design.task
    title = f"Clinical baseline: {validation.name}"
    return comparison(table, task.metrics[task.comparison_metric], title, validation.simulated) if len(table) else None


_OF_TASKS = {"kaplan_meier": _kaplan_meier, "roc": _roc, "predicted_observed": _predicted_observed}


def validation_figures(validation: Validation) -> dict[str, Drawing]:
    """Its ROC or Kaplan-Meier curves, calibration and clinical baseline by name, as far as its samples allow."""
    makers = {name: draw for name, draw in _OF_TASKS.items() if name in validation.design.task.figures}
    makers |= {"calibration": _calibration, "baseline": _baseline}
    figures = {name: draw(validation) for name, draw in makers.items()}
    return {name: figure for name, figure in figures.items() if figure is not None}
