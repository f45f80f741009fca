"""Kaplan-Meier curves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gnnrai.analysis import hazards, survival
from gnnrai.analysis.run import Run
from gnnrai.data.design import Design
from gnnrai.data.tasks.endpoints import curve_axis
from gnnrai.names import ALL
from gnnrai.plots import theme
from gnnrai.plots.theme import Drawing

if TYPE_CHECKING:
    from lifelines import KaplanMeierFitter

MONTHS_AXIS = "Time (months)"
HOW_TO_READ = "Bands are 95% intervals, and a tick marks where a patient's follow-up ended."
_STEPS_IN_MONTHS = (0.1, 0.25, 0.5, 1, 2, 3, 6, 12, 24, 36, 60, 120, 240)
_MOST_STEPS = 7
_CURVE_PIXELS = 260
_AXIS_PIXELS = 76
"""Between the curves and the numbers at risk: the time axis, and the table's heading."""
_ROW_PIXELS = 20
_QUIET = {"showlegend": False, "hoverinfo": "skip"}


def kaplan_meier(run: Run, split: survival.Split | None = None, gene_set: str = ALL) -> Drawing:
    """Kaplan-Meier curves of the held-out patients in two halves, with their hazard ratio and numbers at risk.

    They are split at the median of their predicted risk or, with a `split`, of a gene or a pathway.
    """
    sheet = survival.groups(run, split, gene_set)
    measure = survival.measure_title(split, gene_set)
    inflation = survival.inflation_of(run, split.basis if split else None)
    notes = [hazards.ratio_note(sheet, split, inflation), survival.log_rank_note(sheet, split, inflation)]
    caption = f"The patients are split at the median of {measure}, {sheet['cut_off'].iloc[0]:.3g}."
    if not split or split.basis == "importance":
        caption += " Each was scored by a model that never trained on them."
    caption += f" {HOW_TO_READ} p is the chance of such a gap if the groups fared alike."
    if split:
        caption += " It does not allow for trying many splits."
    names = ("Low", "High") if split else ("Low risk", "High risk")
    return two_curves(sheet, run.manifest.design, measure, names, run.manifest.about.simulated, caption, notes)


def two_curves(
    sheet: pd.DataFrame,
    design: Design,
    measure: str,
    names: tuple[str, str],
    simulated: bool,
    caption: str,
    notes: Sequence[str],
) -> Drawing:
    """For a sheet with times, events, the `cut_off` of this `measure`, and a `group` of 0 for low or 1 for high."""
    curves = survival.curves(sheet)
    table = survival.steps(curves).assign(split_by=measure, cut_off=sheet["cut_off"].iloc[0])
    title = f"{survival.endpoint_title(design)} by {measure}"
    return _draw(dict(zip(names, curves.values(), strict=True)), table, design, title, simulated, caption, notes)


def group_curves(
    sheet: pd.DataFrame, design: Design, title: str, simulated: bool, caption: str, notes: Sequence[str]
) -> Drawing:
    """For a sheet with times, events and a categorical `group`. The `notes` stand above the curves."""
    curves = survival.curves_by(sheet, sheet["group"])
    return _draw(curves, survival.steps(curves), design, title, simulated, caption, notes)


def _draw(
    curves: dict[str, "KaplanMeierFitter"],
    table: pd.DataFrame,
    design: Design,
    title: str,
    simulated: bool,
    caption: str,
    notes: Sequence[str],
) -> Drawing:
    table_pixels = _ROW_PIXELS * len(curves)
    pixels = _CURVE_PIXELS + _AXIS_PIXELS + table_pixels
    height = pixels + theme.SURROUND_PIXELS
    figure = theme.new_figure(title, simulated, table, caption, MONTHS_AXIS, curve_axis(design.read_from), height)
    last = max(curve.durations.max() for curve in curves.values()) or 1
    step = next((step for step in _STEPS_IN_MONTHS if last / step < _MOST_STEPS), last / _MOST_STEPS)
    ticks = np.arange(0, last + 1e-9, step).round(2)
    for index, (group, curve) in enumerate(curves.items()):
        _add_curve(figure, group, curve, theme.colour(index), band_opacity=0.3 / len(curves))
        figure.add_scatter(
            x=ticks,
            y=[index] * len(ticks),
            mode="text",
            text=[str((curve.durations >= tick).sum()) for tick in ticks],
            yaxis="y2",
            cliponaxis=False,
            **_QUIET,
        )
    figure.update_layout(
        xaxis={"tickvals": ticks, "range": [-0.02 * last, 1.02 * last], "automargin": False},
        yaxis={"domain": [1 - _CURVE_PIXELS / pixels, 1], "range": [0, 1.03], "tickformat": ".0%", "dtick": 0.25},
        yaxis2={
            "domain": [0, table_pixels / pixels],
            "range": [len(curves) - 0.5, -0.5],
            "tickvals": list(range(len(curves))),
            "ticktext": theme.all_plain(curves),
            "ticklabelstandoff": 18,
            "ticks": "",
            "showline": False,
        },
    )
    corner = {"x": 0, "y": table_pixels / pixels, "xanchor": "left", "yanchor": "bottom", "xshift": -8}
    figure.add_annotation(text="Number at risk", showarrow=False, xref="paper", yref="paper", **corner)
    return theme.legend_below(theme.add_note(figure, *notes))


def _add_curve(figure: Drawing, group: str, curve: "KaplanMeierFitter", colour: str, band_opacity: float) -> None:
    share = curve.survival_function_.iloc[:, 0]
    steps = {"x": share.index, "mode": "lines", "line_shape": "hv", "legendgroup": group}
    low, high = curve.confidence_interval_.to_numpy().T
    band = theme.faint(colour, band_opacity)
    figure.add_scatter(y=low, line_width=0, **steps, **_QUIET)
    figure.add_scatter(y=high, line_width=0, fill="tonexty", fillcolor=band, **steps, **_QUIET)
    median = curve.median_survival_time_
    reached = f"{median:.1f} months" if np.isfinite(median) else "not reached"
    name = theme.plain(f"{group}: n = {len(curve.durations)}, median {reached}")
    hover = "%{x:.1f} months: %{y:.0%}<extra></extra>"
    figure.add_scatter(y=share, name=name, line_color=colour, hovertemplate=hover, **steps)
    censored = curve.durations[curve.event_observed == 0]
    mark = {"symbol": "line-ns-open", "size": 6, "color": colour}
    figure.add_scatter(x=censored, y=share.loc[censored], mode="markers", marker=mark, legendgroup=group, **_QUIET)
