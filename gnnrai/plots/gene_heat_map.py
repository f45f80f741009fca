"""The top genes in every sample, clustered, under the sample columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis import gene_tests
from gnnrai.analysis.run import Run
from gnnrai.data.columns import find_columns
from gnnrai.errors import UserError, listed
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.plots import naming, theme
from gnnrai.plots.samples import column_levels, is_continuous
from gnnrai.plots.theme import Drawing

_MOST_SAMPLES = 600
_USUAL_COLUMNS = 4
_MOST_Z = 2.5
_TREE_ROWS = 4
_DIVERGING = ((0, theme.BLUE), (0.5, "#F7F7F7"), (1, theme.ORANGE))
_OF_NUMBERS = ((0, "#EEF0F2"), (1, "#3A4450"))


def usual_columns(run: Run) -> list[str]:
    """The outcome, and the first few declared columns."""
    design = run.manifest.design
    return list(dict.fromkeys([run.task.group_column or design.label, *design.possible_confounders]))[:_USUAL_COLUMNS]


def shown_genes(run: Run, gene_set: str, top: int, layer: str, of_class: str | None) -> pd.DataFrame:
    """The rows of the biomarkers that the heat map shows."""
    return run.biomarkers(gene_set, layer, of_class).dropna(subset="plain_p").head(top)


def heat_map(
    run: Run,
    gene_set: str = ALL,
    top: int = 30,
    layer: str = ALL,
    of_class: str | None = None,
    columns: Sequence[str] | None = None,
) -> Drawing:
    """The `top` genes' standardised values. Genes and samples are clustered, and sample `columns` stand above."""
    rows = shown_genes(run, gene_set, top, layer, of_class)
    if rows.empty:
        raise UserError("No gene here could be tested.")
    columns = usual_columns(run) if columns is None else find_columns(run.samples, columns)
    values = _standardised(run, rows)
    stored_names = rows["gene"] + " (" + rows["layer"] + ")" if len(run.spec.layers) > 1 else rows["gene"]
    label_of = dict(zip(stored_names, naming.gene_labels(run, rows), strict=True))
    caption = "Genes and samples that are alike stand together. The genes were chosen on these samples, so they would "
    caption += "part the groups somewhat even by chance."
    fixed = gene_tests.held_fixed(run.manifest.design)
    if fixed:
        caption += f" What goes with {listed(fixed)} is taken out."
    if len(values) > _MOST_SAMPLES:
        caption += f" It shows {_MOST_SAMPLES} of the {len(values):,} samples, drawn at random."
        values = values.sample(_MOST_SAMPLES, random_state=0)
    samples = _clustered(values.to_numpy())
    values = values.iloc[samples["leaves"], _clustered(values.to_numpy().T)["leaves"]]
    labels = [label_of[name] for name in values]
    sheet = run.samples.loc[values.index]
    table = sheet[columns].join(values, lsuffix=" (sheet)").rename_axis(SAMPLE_ID)

    title = f"Top markers of {of_class}" if of_class else "Top genes"
    figure = theme.new_figure(
        naming.title(f"{title} in each sample", gene_set, layer),
        run.manifest.about.simulated,
        table,
        caption,
        height=140 + 16 * (len(rows) + len(columns) + _TREE_ROWS),
    )
    figure.add_heatmap(
        z=values.T.to_numpy().round(2),
        zmin=-_MOST_Z,
        zmax=_MOST_Z,
        colorscale=_DIVERGING,
        colorbar={"title": "z-score", "len": 130, "lenmode": "pixels"},
        text=[theme.all_plain(f"{gene} in {sample}" for sample in values.index) for gene in labels],
        hovertemplate="%{text}: %{z}<extra></extra>",
    )
    # Row 0 is the first gene, and the columns and the tree stand above it, at negative rows.
    places = -0.5 - len(columns) + np.arange(len(columns))
    colours_used = 0
    for column, place in zip(columns, places, strict=True):
        colours_used += _add_column(figure, run, sheet[column], place, colours_used)
    _add_tree(figure, samples, -1.2 - len(columns))
    figure.update_xaxes(visible=False, range=[-0.5, len(values) - 0.5])
    figure.update_yaxes(
        tickvals=[*places, *range(len(rows))],
        ticktext=theme.all_plain([*(naming.column(run, column) for column in columns), *labels]),
        range=[len(rows) - 0.5, -1.5 - len(columns) - _TREE_ROWS],
        showline=False,
        ticks="",
    )
    return theme.legend_below(figure)


def _standardised(run: Run, rows: pd.DataFrame) -> pd.DataFrame:
    """[sample, gene], for the samples that have any of the genes."""
    parts = []
    for layer, of_layer in rows.groupby("layer", sort=False):
        values = gene_tests.adjusted_values(run, run.cohort(), str(layer), list(of_layer["gene"]))
        parts.append(values.add_suffix(f" ({layer})") if len(run.spec.layers) > 1 else values)
    values = pd.concat(parts, axis=1).dropna(how="all")
    return (values - values.mean()) / values.std()


def _clustered(values: np.ndarray) -> dict[str, list]:
    """SciPy's dendrogram of the rows, by Ward's method. A gap counts as typical."""
    if len(values) < 2:
        return {"leaves": [0], "icoord": [], "dcoord": []}
    tree = scipy.cluster.hierarchy.linkage(np.nan_to_num(values).clip(-_MOST_Z, _MOST_Z), "ward")
    dendrogram: dict[str, list] = scipy.cluster.hierarchy.dendrogram(tree, no_plot=True)
    return dendrogram


def _add_column(figure: Drawing, run: Run, column: pd.Series, place: float, colours_used: int) -> int:
    """A strip of colours, and their entries in the legend. Returns how many of the palette's colours it takes."""
    levels = []
    if is_continuous(column):
        codes = column
        look: dict[str, object] = {"colorscale": _OF_NUMBERS}
        entries = {f"{column.min():.4g}": _OF_NUMBERS[0][1], f"{column.max():.4g}": _OF_NUMBERS[1][1]}
    else:
        levels = column_levels(column, run.samples, run.task)
        if column.name != run.task.group_column:
            levels = [
                level if level.colour == theme.GREY else level._replace(colour=theme.colour(colours_used + code))
                for code, level in enumerate(levels)
            ]
        codes = pd.Series(np.nan, column.index)
        steps = []
        for code, level in enumerate(levels):
            codes[level.ids] = code
            steps += [(code / len(levels), level.colour), ((code + 1) / len(levels), level.colour)]
        look = {"colorscale": steps, "zmin": -0.5, "zmax": len(levels) - 0.5}
        entries = {level.name: level.colour for level in levels}
    title = naming.column(run, str(column.name))
    text = [theme.all_plain(f"{title}: {value}" for value in column)]
    hover = "%{text}<extra></extra>"
    figure.add_heatmap(
        z=[codes.to_numpy()], y0=place, dy=1, ygap=2, showscale=False, text=text, hovertemplate=hover, **look
    )
    for name, colour in entries.items():
        marker = {"color": colour, "symbol": "square", "size": 10}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=theme.plain(f"{title}: {name}"))
    return len(levels)


def _add_tree(figure: Drawing, dendrogram: dict[str, list], foot: float) -> None:
    """SciPy puts the leaves at 5, 15, 25 and so on, and gives four corners for each join."""
    if not dendrogram["icoord"]:
        return
    breaks = np.full((len(dendrogram["icoord"]), 1), np.nan)
    x = (np.hstack([dendrogram["icoord"], breaks]) - 5) / 10
    heights = np.hstack([dendrogram["dcoord"], breaks])
    y = foot - _TREE_ROWS * heights / (np.nanmax(heights) or 1)
    line = {"color": theme.GREY, "width": 1}
    figure.add_scatter(x=x.ravel(), y=y.ravel(), mode="lines", line=line, showlegend=False, hoverinfo="skip")
