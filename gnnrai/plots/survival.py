"""Kaplan-Meier curves."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gnnrai.analysis import survival
from gnnrai.analysis.run import Run
from gnnrai.data.tasks.survival_columns import TIME
from gnnrai.names import ALL
from gnnrai.plots import theme
from gnnrai.plots.theme import Drawing

if TYPE_CHECKING:
    from lifelines import KaplanMeierFitter

_STEPS_IN_MONTHS = (1, 3, 6, 12, 24, 36, 60, 120, 240)
_MOST_TICKS = 8
_QUIET = {"showlegend": False, "hoverinfo": "skip"}
_CAPTION = (
    "Patients in two halves, placed by models that never trained on them. Bands are 95% intervals, and ticks mark an "
    "end of follow-up. p is the chance of such a gap if the halves fared alike."
)


def kaplan_meier(run: Run, split: survival.Split | None = None, gene_set: str = ALL) -> Drawing:
    """Held-out patients in two halves, with 95% bands, censor marks, medians and numbers at risk."""
    sheet = survival.groups(run, split, gene_set)
    title = f"{split.name} ({split.layer}), by {split.basis}" if split else "Predicted risk groups"
    inflation = survival.inflation_of(run, split.basis if split else None)
    return two_curves(
        sheet, title, run.manifest.about.simulated, _CAPTION, survival.log_rank_note(sheet, split, inflation)
    )


def two_curves(sheet: pd.DataFrame, title: str, simulated: bool, caption: str, note: str) -> Drawing:
    """For a sheet with times, events and a `group` that is 0 for low and 1 for high."""
    curves = survival.curves(sheet)
    figure = theme.new_figure(
        title, simulated, survival.steps(curves), caption, "Months", "Share without an event", 540
    )
    last = sheet[TIME].max()
    step = next((step for step in _STEPS_IN_MONTHS if last / step <= _MOST_TICKS), last / _MOST_TICKS)
    ticks = np.arange(0, last + 1e-9, step)
    for index, (group, curve) in enumerate(curves.items()):
        _add_curve(figure, group, curve, theme.colour(index))
        figure.add_scatter(
            x=ticks,
            y=[group] * len(ticks),
            mode="text",
            text=[str((curve.durations >= tick).sum()) for tick in ticks],
            textfont_color=theme.colour(index),
            yaxis="y2",
            cliponaxis=False,
            **_QUIET,
        )
    figure.add_annotation(text=note, showarrow=False, xref="paper", x=1, y=1)
    figure.update_layout(
        xaxis={"tickvals": ticks, "range": [-0.04 * last, 1.02 * last], "anchor": "y2", "zeroline": False},
        yaxis={"domain": [0.2, 1], "range": [0, 1.04]},
        yaxis2={"domain": [0, 0.14], "title": "At risk", "type": "category", "showgrid": False, "range": [-0.5, 1.5]},
    )
    return theme.legend_below(figure)


def _add_curve(figure: Drawing, group: str, curve: "KaplanMeierFitter", colour: str) -> None:
    share = curve.survival_function_.iloc[:, 0]
    steps = {"x": share.index, "mode": "lines", "line_shape": "hv", "legendgroup": group}
    low, high = curve.confidence_interval_.to_numpy().T
    figure.add_scatter(y=low, line_width=0, **steps, **_QUIET)
    figure.add_scatter(y=high, line_width=0, fill="tonexty", fillcolor=theme.faint(colour), **steps, **_QUIET)
    median = curve.median_survival_time_
    reached = f"{median:.0f} months" if np.isfinite(median) else "not reached"
    name = f"{group}: {len(curve.durations)} patients, median {reached}"
    figure.add_scatter(y=share, name=name, line_color=colour, hovertemplate="%{x:.1f} months: %{y:.2f}", **steps)
    censored = curve.durations[curve.event_observed == 0]
    mark = {"symbol": "line-ns-open", "size": 7, "color": colour}
    figure.add_scatter(x=censored, y=share.loc[censored], mode="markers", marker=mark, legendgroup=group, **_QUIET)
