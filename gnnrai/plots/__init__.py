"""Every figure, defined once in Plotly for the pages, the command line and Python.

Each function returns a Plotly figure that also has the `table` that it shows, and a `caption`. `save_figure` writes
it to a file. These parameters mean the same wherever they occur.

Args:
    run, cohort: The run or the cohort to draw.
    gene_set: A gene set's name, or "all" for the model over all of them.
    layer: A layer's name, or "all" for the result from all layers.
    gene: A feature's name, as in `Run.biomarkers`.
    column: A column of the sample sheet.
    metric: A measure's name, as in `Run.metrics`.
    of_class: With more than two classes, the one whose markers are drawn.
    top: How many of the first genes or pairs are drawn, or named.

Example:
    >>> figure = gnnrai.plots.top_biomarkers(gnnrai.load_run("demo"), top=10)
    >>> figure.show()
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
