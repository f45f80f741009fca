"""Figures of a run's genes in other samples."""

import numpy as np
import pandas as pd

from gnnrai.analysis.replication import POOLING, Replication
from gnnrai.names import ALL
from gnnrai.plots import naming, theme
from gnnrai.plots.theme import Drawing
from gnnrai.spelling import spelled
from gnnrai.stats.false_discoveries import SIGNIFICANT

_LABELLED = 10
_MOST_UNLISTED = 2000


def _of_layer(replication: Replication, layer: str | None) -> pd.DataFrame:
    """Layers differ in their units, so a figure shows one: by default, that of the top gene."""
    layers = list(replication.summary["layer"].unique())
    (layer,) = spelled([layer or layers[0]], layers, "layer")
    return replication.genes[replication.genes["layer"] == layer]


def _title(what: str, genes: pd.DataFrame) -> str:
    return naming.title(what, ALL, *genes["layer"].unique())


def replicated_effects(replication: Replication, layer: str | None = None) -> Drawing:
    """Each gene's effect in the new samples against its effect in the run's."""
    genes = _of_layer(replication, layer)
    listed = genes[genes["listed"]]
    unlisted = genes[~genes["listed"]]
    is_reversed = ~listed["replicated"] & (listed["new_p"] < SIGNIFICANT)
    groups = {
        "Not listed": (unlisted.iloc[:: 1 + len(unlisted) // _MOST_UNLISTED], theme.faint(theme.GREY, 0.25), 4),
        "Not confirmed": (listed[~listed["replicated"] & ~is_reversed], theme.GREY, 7),
        "Reversed": (listed[is_reversed], theme.ORANGE, 7),
        "Replicated": (listed[listed["replicated"]], theme.BLUE, 7),
    }
    caption = (
        "Genes that hold lie in the upper right and the lower left. The dotted line marks equal effects: genes that "
        "were chosen for large ones usually fall short of it."
    )
    x = "Effect in the run's samples"
    y = f"Effect in {replication.cohort}"
    title = _title(f"Replication in {replication.cohort}", genes)
    figure = theme.new_figure(title, replication.simulated, genes, caption, x, y, 520)
    effects = genes[["effect", "new_effect"]].to_numpy(float)
    theme.add_diagonal(figure, *theme.padded(effects))
    figure.update_xaxes(zeroline=True).update_yaxes(zeroline=True)
    for name, (rows, colour, size) in groups.items():
        figure.add_scatter(
            x=rows["effect"],
            y=rows["new_effect"],
            mode="markers",
            name=name,
            hovertext=theme.all_plain(rows["gene"]),
            marker={"color": colour, "size": size},
            meta=theme.GENES,
            customdata=list(rows["gene"]),
        )
    named = listed.head(_LABELLED)
    return theme.legend_below(theme.name_points(figure, named["effect"], named["new_effect"], named["gene"]))


def pooled_effects(replication: Replication, layer: str | None = None, top: int = 15) -> Drawing:
    """The top genes' effects in each study and pooled, with 95% intervals."""
    genes = _of_layer(replication, layer).head(top)
    studies = {
        "The run's samples": (["effect", "effect_low", "effect_high"], theme.GREY, "circle"),
        replication.cohort: (["new_effect", "new_low", "new_high"], theme.BLUE, "circle"),
        "Pooled": (["pooled_effect", "pooled_low", "pooled_high"], theme.ORANGE, "diamond"),
    }
    caption = f"Lines are 95% intervals. {POOLING}"
    height = max(300, 160 + 30 * len(genes))
    title = _title(f"Effects pooled with {replication.cohort}", genes)
    figure = theme.new_figure(title, replication.simulated, genes, caption, "Effect, with 95% interval", height=height)
    places = np.arange(len(genes))
    for offset, (name, (columns, colour, symbol)) in zip((-0.24, 0, 0.24), studies.items(), strict=True):
        effects, low, high = (genes[column] for column in columns)
        figure.add_scatter(
            x=effects,
            y=places + offset,
            mode="markers",
            name=theme.plain(name),
            hovertext=theme.all_plain(genes["gene"]),
            hoverinfo="x+text",
            marker={"color": colour, "symbol": symbol},
            error_x=theme.error_bars(effects, low, high, 1.2),
        )
    figure.add_vline(0, line=theme.GUIDE)
    return theme.legend_below(theme.label_rows(figure, list(genes["gene"]), guides=False))
