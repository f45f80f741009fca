"""Figures of ranked genes, and of one gene."""

from gnnrai.analysis import gene_findings, gene_tests, titles
from gnnrai.analysis.run import Run
from gnnrai.errors import UserError, listed
from gnnrai.names import ALL
from gnnrai.plots import naming, theme
from gnnrai.plots.samples import by_outcome
from gnnrai.plots.theme import Drawing
from gnnrai.stats.false_discoveries import SIGNIFICANT


def direction_colours(run: Run) -> dict[str, str]:
    """With more than two classes, each class has one colour: in full where a gene is up in it, and pale where down."""
    directions = run.task.words.directions
    if len(directions) == 1:
        return dict(zip(directions[0], (theme.BLUE, theme.ORANGE), strict=True))
    colours = {}
    for index, (down, up) in enumerate(directions):
        colours[up] = theme.colour(index)
        colours[down] = theme.faint(theme.colour(index), 0.45)
    return colours


def direction_legend(run: Run) -> dict[str, str]:
    """Each direction's colour, in words."""
    pale = {theme.faint(shade, 0.45): f"Pale {name.lower()}" for shade, name in theme.COLOUR_NAMES.items()}
    names = theme.COLOUR_NAMES | pale
    return {direction: names[shade] for direction, shade in direction_colours(run).items()}


def top_biomarkers(
    run: Run, gene_set: str = ALL, top: int = 20, layer: str = ALL, of_class: str | None = None
) -> Drawing:
    """The top genes as bars, coloured by the way in which they change."""
    rows = run.biomarkers(gene_set, layer, of_class).dropna(subset="direction").head(top).reset_index(drop=True)
    length = "priority" if run.has_gene_list else "score"
    title = f"Top markers of {of_class}" if of_class else "Top genes"
    figure = theme.new_figure(
        naming.title(title, gene_set, layer),
        run.manifest.about.simulated,
        rows[["rank", "gene", "layer", length, "direction", "q_value"]],
        f"{gene_findings.RANK} Hollow bars are not significant." if run.has_gene_list else run.method.words.gene_score,
        "Priority (z)" if run.has_gene_list else run.method.words.score_axis,
        height=140 + 19 * len(rows),
        barmode="overlay",
    )
    colours = direction_colours(run)
    for direction, part in rows.groupby("direction"):
        is_hollow = run.has_gene_list & (part["q_value"] > SIGNIFICANT)
        fills = [theme.CLEAR if hollow else colours[direction] for hollow in is_hollow]
        marker = {"color": fills, "line": {"color": colours[direction], "width": 1}}
        figure.add_bar(
            x=part[length],
            y=part.index,
            orientation="h",
            name=theme.plain(direction),
            marker=marker,
            width=0.75,
            meta=theme.GENES,
            customdata=list(part["gene"]),
            hovertemplate="%{x:.3g}",
        )
    theme.label_rows(figure, naming.gene_labels(run, rows), guides=False)
    return theme.legend_below(figure)


def gene_values(run: Run, gene: str, layer: str, as_tested: bool = False) -> Drawing:
    """A gene's values against the outcome: as the cohort stores them or, `as_tested`, adjusted as the run is."""
    cohort = run.cohort()
    if layer not in cohort.layers or gene not in cohort.layers[layer]:
        raise UserError(f"{gene} is not among the {titles.layer(layer)} features of '{cohort.name}'.")
    values = cohort.layers[layer][gene]
    caption = "Each point is a sample."
    if as_tested:
        undetected = values.index[values.isna()]
        values = gene_tests.adjusted_values(run, cohort, layer, [gene])[gene]
        filled = values[values.index.isin(undetected)].count()
        fixed = gene_tests.held_fixed(run.manifest.design)
        if fixed:
            caption += f" What goes with {listed(fixed)} is taken out."
        if filled:
            caption += f" In {filled} of them it was not detected, which counts as a low value."
    title = f"{naming.gene_in_layer(gene, layer)} by {run.task.words.grouping}"
    axis = f"{gene} {titles.layer(layer)}, {'as tested' if as_tested else 'unadjusted'}"
    return by_outcome(values, run.samples, run.task, run.manifest.about.simulated, title, axis, caption)


def gene_attributions(run: Run, gene: str, layer: str, gene_set: str = ALL) -> Drawing:
    """How far a gene moves each held-out sample's score.

    With more than two classes, for the class that the gene moves most.
    """
    attributions = run.attributions(gene, layer, gene_set)
    contrast = attributions.abs().mean().argmax()
    method = run.method.words
    task = run.task.words
    title = naming.title(f"{gene}'s {method.sample_score} in each held-out sample", gene_set, layer)
    axis = method.sample_axis or f"Push towards {task.pushes[contrast]} ({task.unit})"
    values = attributions.iloc[:, contrast]
    return by_outcome(values, run.samples, run.task, run.manifest.about.simulated, title, axis, method.sample_caption)
