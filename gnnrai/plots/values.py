"""A layer's values as a histogram, by which to judge their scale."""

import numpy as np
import pandas as pd

from gnnrai.plots import theme
from gnnrai.plots.theme import Drawing

_BINS = 50


def value_histogram(values: np.ndarray, title: str, axis: str, simulated: bool = False) -> Drawing:
    """Of the finite values."""
    finite = values[np.isfinite(values)].astype(float)
    counts, edges = np.histogram(finite, _BINS)
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "values": counts})
    caption = (
        "Amounts on a log scale form one or two broad humps. One tall bar with a long tail has not been logged, and a "
        "lone bar at zero usually stands for 'not detected'."
    )
    figure = theme.new_figure(title, simulated, table, caption, x=axis, y="Values", height=220, bargap=0)
    figure.add_bar(x=(edges[:-1] + edges[1:]) / 2, y=counts, width=np.diff(edges), marker_color=theme.BLUE)
    # Intensities run into the millions, and written out they would not fit under so narrow a plot.
    return figure.update_xaxes(exponentformat="SI")
