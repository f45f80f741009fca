"""Figures of a search for subtypes."""

import numpy as np
import pandas as pd

from gnnrai.analysis import subtype_survival, survival
from gnnrai.analysis.projection import Projection, project_space
from gnnrai.analysis.sample_space import some_rows
from gnnrai.analysis.subtyping import Subtypes
from gnnrai.errors import UserError
from gnnrai.plots import theme
from gnnrai.plots.samples import colour_bar, space_figure
from gnnrai.plots.survival import group_curves
from gnnrai.plots.theme import Drawing

_MOST_DRAWN = 150


def subtype_map(found: Subtypes, method: Projection = "pca") -> Drawing:
    """The samples in two dimensions, coloured by subtype. `found` is from `subtypes`; `method` is "pca" or "tsne"."""
    colour = found.samples["subtype"].rename("") if found.count else None
    figure = space_figure(found.space, project_space(found.space, method), colour, ungrouped="Outlier")
    caption = "Subtypes are sought in up to ten dimensions, so distinct ones can overlap in these two."
    return figure.described(caption) if found.count else figure


def subtype_consensus(found: Subtypes) -> Drawing:
    """How often resampling put each two samples in one subtype. `found` is from `subtypes`."""
    found.require_some()
    clustered = found.samples[found.samples["clustered"]]
    drawn = some_rows(clustered, _MOST_DRAWN).sort_values(["subtype", "stability"], ascending=[True, False])
    table = found.together.loc[drawn.index, drawn.index]
    caption = "Each row and column is a sample. Blue blocks are stable, but so are cuts through a single cloud."
    if len(drawn) < len(clustered):
        caption += f" A random {len(drawn)} of the {len(clustered):,} samples are drawn."
    simulated = found.cohort.about.simulated
    figure = theme.new_figure("Consensus of the resamples", simulated, table, caption, "Subtype", "Subtype", 480)
    figure.add_heatmap(
        z=table.to_numpy(),
        zmin=0,
        zmax=1,
        colorscale=theme.SEQUENTIAL,
        colorbar=colour_bar("Share of resamples together"),
        hovertemplate="%{z:.2f}<extra></extra>",
    )
    middles = pd.Series(np.arange(len(drawn))).groupby(drawn["subtype"].cat.codes.to_numpy()).mean()
    ticks = {"tickvals": middles, "ticktext": [str(code + 1) for code in middles.index], "showgrid": False}
    figure.update_xaxes(range=[-0.5, len(drawn) - 0.5], zeroline=False, **ticks)
    return figure.update_yaxes(range=[len(drawn) - 0.5, -0.5], zeroline=False, **ticks)


def subtype_curves(found: Subtypes) -> Drawing:
    """Kaplan-Meier curves of the subtypes, with a log-rank test of all. `found` is from `subtypes`."""
    found.require_some()
    cohort = found.cohort
    patients = subtype_survival.patients(cohort, found.groups)
    if patients.empty:
        raise UserError(f"'{cohort.name}' has no survival times with which to compare its subtypes.")
    caption = "The subtypes were found without these outcomes. Bands are 95% intervals. Nothing else is allowed for."
    note = f"Log-rank test: {survival.p_text(subtype_survival.log_rank_p(patients))}"
    return group_curves(patients, cohort.design, "Survival by subtype", cohort.about.simulated, caption, [note])
