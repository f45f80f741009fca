"""Figures of one external validation, or of one held-out site."""

from gnnrai.analysis import hazards, survival
from gnnrai.analysis.external import Validation
from gnnrai.models.table import MODEL_TITLES
from gnnrai.plots import held_out, theme
from gnnrai.plots.added_value import comparison
from gnnrai.plots.roc_curves import roc_curves
from gnnrai.plots.survival import HOW_TO_READ, two_curves
from gnnrai.plots.theme import Drawing


def _roc(validation: Validation) -> Drawing | None:
    title = f"ROC curve{validation.design.task.words.when}: {validation.name}"
    predictions = validation.scores.assign(repeat=0)
    figure = roc_curves(
        predictions, validation.metrics(), validation.samples, validation.design, title, validation.simulated
    )
    if figure.table.empty:
        return None
    if validation.reading.cut_off is not None:
        shares = validation.calls().set_index("measure")["value"]
        if len(shares) == 2:
            figure.add_scatter(
                x=[1 - shares["specificity"]],
                y=[shares["sensitivity"]],
                mode="markers",
                marker={"size": 10, "color": theme.ORANGE},
                name="The locked cut-off",
            )
    return figure


def _kaplan_meier(validation: Validation) -> Drawing | None:
    is_high = validation.patients["score"] > validation.reading.cut_off
    if is_high.nunique() < 2:
        return None
    design = validation.design
    sheet = validation.samples.loc[is_high.index, design.task.columns]
    sheet = sheet.assign(group=is_high.astype(float), cut_off=validation.reading.cut_off)
    caption = f"Patients above and below the run's locked cut-off. {HOW_TO_READ}"
    notes = [hazards.ratio_note(sheet, None), survival.log_rank_note(sheet, None)]
    measure = f"predicted risk in {validation.name}"
    return two_curves(sheet, design, measure, ("Low risk", "High risk"), validation.simulated, caption, notes)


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
    """A validation's ROC or Kaplan-Meier curves, calibration and clinical baseline by name, as its samples allow."""
    makers = {name: draw for name, draw in _OF_TASKS.items() if name in validation.design.task.figures}
    makers |= {"calibration": _calibration, "baseline": _baseline}
    figures = {name: draw(validation) for name, draw in makers.items()}
    return {name: figure for name, figure in figures.items() if figure is not None}
