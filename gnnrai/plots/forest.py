"""Forest plots: an estimate and its interval in each row."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from gnnrai.analysis.findings import number
from gnnrai.analysis.number_formats import with_minus_signs
from gnnrai.plots import theme
from gnnrai.plots.theme import Drawing

_ROW_PIXELS = 28


def add_rows(
    figure: Drawing,
    labels: Sequence[str],
    ends: pd.DataFrame,
    colours: Sequence[str],
    write: Callable[[float], str] = number,
) -> Drawing:
    """A square and a line in each row, with their numbers at the right. `ends` holds the value, then the two ends."""
    values, low, high = (ends.iloc[:, place].astype(float) for place in range(3))
    texts = [
        "not estimable" if np.isnan(row[0]) else "{} ({} to {})".format(*map(write, row))
        for row in zip(values, low, high, strict=True)
    ]
    texts = [with_minus_signs(text) for text in texts]
    for colour in dict.fromkeys(colours):
        places = np.flatnonzero([shade == colour for shade in colours])
        figure.add_scatter(
            x=values.iloc[places],
            y=places,
            error_x=theme.error_bars(values.iloc[places], low.iloc[places], high.iloc[places], thickness=1.5),
            mode="markers",
            marker={"size": 9, "color": colour, "symbol": "square"},
            hoverinfo="skip",
        )
    figure.add_scatter(x=[None], y=[None], yaxis="y2")  # An axis is drawn only if a trace uses it.
    theme.label_rows(figure, labels)
    right = {"ticktext": texts, "overlaying": "y", "side": "right", "showgrid": False, "title": None}
    return figure.update_layout(
        height=140 + _ROW_PIXELS * len(labels),
        showlegend=False,
        margin_r=10,
        yaxis2=figure.layout.yaxis.to_plotly_json() | right,
    )
