"""Making a panel, from Python, the command line and the pages."""

from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from gnnrai import atomic
from gnnrai.analysis.damage import require_sound
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.errors import UserError
from gnnrai.jobs.manage import free_name
from gnnrai.jobs.repeating import require_same_spec
from gnnrai.models.panel.method import USUAL_SIZE
from gnnrai.names import ALL
from gnnrai.pipeline.panel import write_panel
from gnnrai.pipeline.panel_plan import Wishes, plan_panel
from gnnrai.readers.gene_sets import read_gene_sets
from gnnrai.store import workspace
from gnnrai.store.status import Record, write_status

Markers = str | Path | Sequence[str | Path]


def panel(
    run: Run,
    name: str | None = None,
    *,
    size: int = USUAL_SIZE,
    layers: Sequence[str] = (),
    candidates: Markers = (),
    force: Markers = (),
    without: Markers = (),
    prespecified: bool = False,
) -> PanelRun:
    """Choose a few markers, score that choice on a run's own folds, and lock one formula for new samples.

    Markers are genes, "LAYER:GENE" where a gene is in several layers, or files that list them.

    Args:
        run: A finished run, whose cohort is in the workspace. It gives the samples, the outcome, the folds, and the
            covariates and adjusted columns.
        name: The panel's name. By default it is named after the run.
        size: How many markers, from 1 to 30.
        layers: The layers to choose from. By default, all of the run's.
        candidates: The markers to choose from. By default, those that the run's model had.
        force: Markers that the panel must hold.
        without: Markers that it must not hold, such as one that cannot be assayed.
        prespecified: Whether the candidates and forced markers were chosen without these samples, even if they match
            their top genes.

    Returns:
        The panel, which is a finished run: `predict`, `export` and `save_report` take it.

    Example:
        >>> panel = gnnrai.panel(run, size=5)
        >>> panel.markers()
    """
    if run.method.is_locked:
        raise UserError(f"'{run.name}' is a panel. Make another from the run that it came from.")
    require_sound(run)
    if ALL not in run.gene_sets():
        raise UserError(f"Run '{run.name}' is not finished, so no panel can be made from it yet.")
    name = name or free_name(f"{run.name} panel")
    folder = workspace.location("runs", name)
    cohort = run.cohort()
    layers = [layers] if isinstance(layers, str) else layers
    plan = plan_panel(
        run, cohort, Wishes(size, layers, _names(candidates), _names(force), _names(without), prespecified)
    )
    if folder.exists():
        require_same_spec(Run(folder), plan.spec)
        return PanelRun(folder)
    # The matrices are so small that more threads only wait for each other.
    with threadpool_limits(1), atomic.new_folder(folder, name) as draft:
        write_panel(run, cohort, plan, draft)
        write_status(draft, Record(state="finished", progress=1))
    return PanelRun(folder)


def _names(markers: Markers) -> list[str]:
    names = []
    for marker in [markers] if isinstance(markers, str | Path) else markers:
        if isinstance(marker, Path):
            names += read_gene_sets(marker).table()["gene"].tolist()
        else:
            names.append(marker)
    return names
