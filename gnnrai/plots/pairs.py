"""An edge whose coupling changes with the outcome."""

import numpy as np
import pandas as pd

from gnnrai.analysis import gene_tests, pair_findings
from gnnrai.analysis.run import Run
from gnnrai.data.layer_kinds import layer_title
from gnnrai.errors import UserError
from gnnrai.names import SAMPLE_ID
from gnnrai.plots import theme
from gnnrai.plots.theme import Drawing


def changed_pair(run: Run, rank: int = 1) -> Drawing:
    """The two genes of the edge with this `rank` against each other, with a line for each group of the outcome."""
    pairs = run.pairs()
    if not 1 <= rank <= len(pairs):
        raise UserError(f"Run '{run.name}' lists {len(pairs):,} edges, so it has none of rank {rank}.")
    pair = pairs.iloc[rank - 1]
    cohort = run.cohort()
    ends = {
        f"{pair[f'gene_{end}']} ({layer_title(pair[f'layer_{end}'])})": (pair[f"layer_{end}"], pair[f"gene_{end}"])
        for end in "ab"
    }
    columns = {name: gene_tests.values_of_run(run, cohort, layer)[gene] for name, (layer, gene) in ends.items()}
    table = pd.DataFrame(columns).assign(group=run.task.groups(run.samples)).dropna().rename_axis(SAMPLE_ID)
    x, y = ends
    title = f"{pair_findings.title(pair)}: q = {pair['q_value']:.2g}"
    caption = "Each dot is a sample, not adjusted. Lines of different slopes show a changed coupling."
    figure = theme.new_figure(title, run.manifest.about.simulated, table.reset_index(), caption, x, y)
    for index, (group, rows) in enumerate(table.groupby("group", observed=True)):
        colour = theme.colour(index)
        varies = len(rows) > 2 and rows[x].nunique() > 1 and rows[y].nunique() > 1
        name = f"{group} (r = {rows[x].corr(rows[y]):z.2f})" if varies else str(group)
        figure.add_scatter(
            x=rows[x],
            y=rows[y],
            mode="markers",
            marker={"color": colour, "size": 6, "opacity": 0.7},
            name=theme.plain(name),
            text=theme.all_plain(rows.index),
            legendgroup=str(index),
        )
        if varies:
            span = np.array([rows[x].min(), rows[x].max()])
            line = np.polyval(np.polyfit(rows[x], rows[y], 1), span)
            figure.add_scatter(
                x=span, y=line, mode="lines", line_color=colour, showlegend=False, legendgroup=str(index)
            )
    return theme.legend_below(figure)
