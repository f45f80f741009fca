"""Opening every part of a run that came from elsewhere, before any page relies on it."""

from pathlib import Path

import pandas as pd

from gnnrai.analysis import confounding, findings
from gnnrai.analysis.damage import require_sound
from gnnrai.analysis.kept_validations import validations
from gnnrai.analysis.overview import overview
from gnnrai.analysis.run import Run
from gnnrai.models.table import METHODS
from gnnrai.readers.limits import MAX_SAMPLES
from gnnrai.store import workspace


def open_whole(path: Path) -> None:
    """Raises if any part is damaged. All tables are held at once, so that a watcher sees what they take together."""
    run = Run(path)
    require_sound(run)
    tables = [pd.read_parquet(file) for file in path.rglob("*.parquet")]
    for file in path.rglob("*.safetensors"):
        workspace.read_arrays(file)
    if len(run.samples) > MAX_SAMPLES * len(run.manifest.layers):
        raise ValueError("too many samples")
    if run.folds.shape != (run.spec.repeats, len(run.samples)):
        raise ValueError("the folds are not those of the samples")
    tables += [run.predictions(), run.biomarkers(None), run.interactions(), run.pathways(), run.pairs()]
    if overview([run]).at[0, "state"] != "finished":
        raise ValueError("the run cannot be listed")
    for validation in validations(run):
        validation.summary()
    findings.description(run)
    findings.findings(run)
    confounding.confounding_warning(run)

    for gene_set in run.trained_sets:
        run.embeddings(gene_set)
    outcome = run.task.outcome(run.samples)
    for fit in run.stored_fits():
        METHODS[fit.model].load().restore(run.stored_model(fit), outcome, run.spec)
