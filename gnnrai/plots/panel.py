"""A panel's figures."""

import math

import pandas as pd

from gnnrai.analysis.panel import COVARIATES_ALONE, SINGLE_MARKER, PanelRun
from gnnrai.analysis.panel_findings import NO_PANEL
from gnnrai.analysis.run import Run
from gnnrai.errors import UserError, some
from gnnrai.models.table import CLINICAL, MAIN_METHODS, MODEL_TITLES, PANEL
from gnnrai.names import ALL
from gnnrai.plots import naming, theme
from gnnrai.plots.intervals import metric_of
from gnnrai.plots.theme import Drawing

_OTHERS_SHOWN = 10
_DASHES = ("dash", "dashdot", "longdash", "longdashdot")


def panel_sizes(run: Run, metric: str | None = None) -> Drawing:
    """A panel's held-out accuracy against its size, beside the whole model, one marker and the clinical columns."""
    panel = PanelRun.of(run)
    name, measure = metric_of(panel, metric)
    rows = panel.sizes()
    curve = rows[(rows["metric"] == name) & (rows["model"] == PANEL)]
    rivals = _rivals(panel, name)
    table = pd.concat([curve, rivals])[["model", "size", "metric", "value", "ci_low", "ci_high"]]
    caption = panel.manifest.not_held_out or (
        "Each panel was chosen anew in each training fold, and scored on the samples that were held out. The band is "
        "the 95% interval. The highest point owes something to luck, so take the smallest size near the plateau."
    )
    title = f"{measure.title} by panel size"
    figure = theme.new_figure(
        title, panel.manifest.about.simulated, table, caption, "Number of markers", measure.title, 440
    )
    figure.add_scatter(
        x=[*curve["size"], *curve["size"][::-1]],
        y=[*curve["ci_high"], *curve["ci_low"][::-1]],
        fill="toself",
        fillcolor=theme.faint(theme.BLUE),
        mode="none",
        hoverinfo="skip",
        showlegend=False,
    )
    figure.add_scatter(
        x=curve["size"],
        y=curve["value"],
        mode="lines+markers",
        marker={"size": [13 if size == panel.settings.size else 5 for size in curve["size"]], "opacity": 1},
        line={"color": theme.BLUE},
        name=f"Panels, with this one of {panel.settings.size} marked",
        hovertemplate="%{x} markers: %{y:.3f}<extra></extra>",
    )
    for index, rival in enumerate(rivals.itertuples()):
        figure.add_scatter(
            x=[0.5, curve["size"].max() + 0.5],
            y=[rival.value, rival.value],
            mode="lines",
            line={"color": theme.colour(index + 1), "dash": _DASHES[index], "width": 1.5},
            name=theme.plain(f"{rival.model}: {rival.value:z.2f}"),
        )
    if measure.chance is not None:
        figure.add_hline(measure.chance, line=theme.GUIDE)
    step = 1 if curve["size"].max() <= 10 else 5 * math.ceil(curve["size"].max() / 40)
    return theme.legend_below(figure.update_xaxes(tick0=0, dtick=step))


def _rivals(panel: PanelRun, metric: str) -> pd.DataFrame:
    """A row for each, with its title as the `model`."""
    covariates = some(panel.spec.covariates)
    titles = {name: f"Whole model ({method.title})" for name, method in MAIN_METHODS.items()}
    titles[CLINICAL] = MODEL_TITLES[CLINICAL]
    titles[SINGLE_MARKER] = f"Best single marker, with {covariates}" if covariates else "Best single marker"
    if set(panel.spec.covariates) != set(panel.manifest.design.clinical):
        titles[COVARIATES_ALONE] = f"{covariates} alone"
    rows = pd.concat([panel.metrics(ALL), panel.sizes()])
    rows = rows[(rows["metric"] == metric) & rows["model"].isin(titles)]
    return rows.assign(model=rows["model"].map(titles))


def panel_selections(run: Run) -> Drawing:
    """How often each of a panel's markers is chosen, and the markers outside it that are chosen most."""
    panel = PanelRun.of(run)
    if not panel.is_found:
        raise UserError(NO_PANEL)
    rows = panel.selections().head(panel.settings.size + _OTHERS_SHOWN)
    rows = rows.sort_values("selected_share", ascending=False, kind="stable", ignore_index=True)
    caption = (
        "The choice was repeated in random halves of the samples. Markers that carry the same information share their "
        "turns, so a seldom chosen marker can be replaced more easily."
    )
    axis = "Share of halves that chose it"
    simulated = panel.manifest.about.simulated
    figure = theme.new_figure(
        "How often each marker is chosen", simulated, rows, caption, axis, height=140 + 20 * len(rows)
    )
    for in_panel, name, colour in ((True, "In the panel", theme.BLUE), (False, "Not in it", theme.GREY)):
        part = rows[rows["in_panel"] == in_panel]
        figure.add_bar(
            x=part["selected_share"],
            y=part.index,
            orientation="h",
            marker_color=colour,
            name=name,
            hovertemplate="%{x:.0%}",
            meta=theme.GENES,
            customdata=list(part["gene"]),
        )
    theme.label_rows(figure, naming.gene_labels(panel, rows), guides=False)
    return theme.legend_below(figure.update_xaxes(range=[0, 1], tickformat=".0%").update_layout(barmode="overlay"))
