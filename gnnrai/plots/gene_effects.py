"""Figures of measured effects: of all genes, and of one gene's rank and subgroups."""

import numpy as np
import pandas as pd

from gnnrai.analysis import gene_findings, titles
from gnnrai.analysis.gene_list import SHARES
from gnnrai.analysis.number_formats import with_minus_signs
from gnnrai.analysis.run import Run
from gnnrai.analysis.subgroups import subgroup_effects
from gnnrai.errors import UserError
from gnnrai.names import ALL
from gnnrai.plots import forest, naming, theme
from gnnrai.plots.biomarkers import direction_colours
from gnnrai.plots.theme import Drawing
from gnnrai.stats.false_discoveries import SIGNIFICANT

_MOST_FAINT_POINTS = 4000


def volcano(
    run: Run, gene_set: str = ALL, layer: str | None = None, top: int = 10, of_class: str | None = None
) -> Drawing:
    """Each gene's effect against its p-value, with the `top` significant genes named.

    Layers differ in their units, so it shows one: by default, that of the first gene.
    """
    rows = run.biomarkers(gene_set, layer or ALL, of_class).dropna(subset=["effect", "plain_p"])
    if rows.empty:
        raise UserError("No gene here could be tested.")
    layer = rows["layer"].iloc[0]
    rows = rows.loc[rows["layer"] == layer, ["rank", "gene", "layer", "direction", "effect", "plain_p", "q_value"]]
    heights = -np.log10(rows["plain_p"].clip(1e-300))
    is_hit = rows["q_value"] <= SIGNIFICANT
    effect = gene_findings.terms(run)["effect"]
    caption = (
        f"{effect.title}: {str(effect.meaning)[:1].lower()}{str(effect.meaning)[1:]}. Coloured genes have q ≤ 0.05."
    )
    if run.has_gene_list:
        caption += " A q also draws on related genes, so no one height parts the colours."
    figure = theme.new_figure(
        naming.title("Volcano plot", gene_set, layer, of_class),
        run.manifest.about.simulated,
        rows,
        caption,
        effect.title,
        "\N{MINUS SIGN}log10 p",
        height=520,
        legend_itemsizing="constant",
    )

    def add(part: pd.DataFrame, name: str, colour: str) -> None:
        figure.add_scatter(
            x=part["effect"],
            y=heights[part.index],
            mode="markers",
            name=theme.plain(name),
            marker={"color": colour, "size": 5},
            text=theme.all_plain(f"{row.gene}: rank {row.rank}, q = {row.q_value:.2g}" for row in part.itertuples()),
            hovertemplate="%{text}<extra></extra>",
            meta=theme.GENES,
            customdata=list(part["gene"]),
        )

    # The weakest genes lie on top of each other, so a sample of them draws the same picture.
    others = rows[~is_hit].sort_values("plain_p")
    weakest = others.iloc[_MOST_FAINT_POINTS :: 1 + len(others) // _MOST_FAINT_POINTS]
    name = "not significant" if rows["q_value"].notna().any() else "not tested"
    add(pd.concat([others.head(_MOST_FAINT_POINTS), weakest]), name, theme.faint(theme.GREY, 0.45))
    colours = direction_colours(run)
    for direction, part in rows[is_hit].groupby("direction"):
        add(part, str(direction), colours[str(direction)])
    figure.add_vline(0, line=theme.GUIDE)
    reach = 1.15 * rows["effect"].abs().max() or 1
    tallest = heights.max() or 1
    figure.update_xaxes(range=[-reach, reach]).update_yaxes(range=[-0.02 * tallest, 1.1 * tallest])
    named = rows[is_hit].head(top)
    return theme.legend_below(theme.name_points(figure, named["effect"], heights[named.index], named["gene"]))


def gene_sources(run: Run, gene: str, layer: str) -> Drawing:
    """What each source adds to a gene's priority, which decides its rank."""
    if not run.has_gene_list:
        raise UserError(gene_findings.RANKED_BY_MODEL)
    rows = run.biomarkers(ALL, layer).query("gene == @gene").dropna(subset="priority")
    if rows.empty:
        raise UserError(f"{gene} was not tested in the layer {titles.layer(layer)}.")
    row = rows.iloc[0]
    offered = set(run.table("gene_sources")["share"])
    shares = {gene_findings.SHARE_TITLES[share]: row[share] for share in SHARES if share in offered}
    shares = {"Its own test": abs(row["z"]), **shares}
    table = pd.DataFrame({"source": [*shares, "Priority"], "share": [*shares.values(), row["priority"]]})
    figure = theme.new_figure(
        f"What gives {naming.gene_in_layer(gene, layer)} rank {row['rank']:,} of all measured genes",
        run.manifest.about.simulated,
        table,
        "The priority orders the list. It starts from the size of the gene's own z, where 2 is p = 0.05 and 4 is "
        "p = 0.00006. A source takes away if it expects less than that, as it does for most top genes, which had some "
        "luck. A source that does not help in these data counts for nothing.",
        "Part of its priority (z)",
        height=140 + 32 * len(table),
        showlegend=False,
    )
    figure.add_waterfall(
        x=table["share"],
        y=table.index,
        orientation="h",
        measure=["absolute", *["relative"] * (len(table) - 2), "total"],
        text=[with_minus_signs(f"{share:z.2f}") for share in table["share"]],
        textposition="outside",
        cliponaxis=False,
        constraintext="none",
        increasing_marker_color=theme.BLUE,
        decreasing_marker_color=theme.ORANGE,
        totals_marker_color=theme.GREY,
        connector_line=theme.GUIDE,
        hoverinfo="skip",
    )
    ends = [0, *table["share"].iloc[:-1].cumsum()]
    room = 0.3 * (max(ends) - min(ends)) or 1
    figure.update_xaxes(range=[min(ends) - room if min(ends[1:]) < room else 0, max(ends) + room])
    return theme.label_rows(figure, list(table["source"]), guides=False)


def gene_subgroups(run: Run, gene: str, layer: str, column: str, effects: pd.DataFrame | None = None) -> Drawing:
    """A gene's effect within each value of a sample column. `effects` spares computing `subgroup_effects` again."""
    if effects is None:
        effects = subgroup_effects(run, column)
    rows = effects[(effects["gene"] == gene) & (effects["layer"] == layer)]
    if rows.empty:
        raise UserError(f"{gene} can be tested within fewer than two values of '{column}'.")
    p_value, q_value = rows[["p_value", "q_value"]].iloc[0]
    figure = theme.new_figure(
        f"Effect of {naming.gene_in_layer(gene, layer)} by {naming.column(run, column)}",
        run.manifest.about.simulated,
        rows,
        f"Lines are 95% intervals. For a difference between the subgroups, p = {p_value:.2g}, or q = {q_value:.2g} "
        "among all genes. An effect that is significant in only one subgroup does not show a difference.",
        f"{run.task.outcome(run.samples).effect_words.title}, with 95% interval",
    )
    names = [f"{row.subgroup} ({row.samples:.0f} samples)" for row in rows.itertuples()]
    forest.add_rows(figure, names, rows[["effect", "effect_low", "effect_high"]], [theme.BLUE] * len(rows))
    return figure.add_vline(0, line=theme.GUIDE)
