"""A run's locked cut-off, and the rest of what turns its scores into statements about a person."""

from gnnrai.analysis.run import Run
from gnnrai.data.tasks.readings import Reading
from gnnrai.names import ALL


def reading_of(run: Run, gene_set: str = ALL) -> Reading:
    """It depends on the run's own held-out scores and outcomes, and never on a new sample."""
    return run.task.reading(run.manifest.design, run.own_predictions(gene_set), run.samples)
