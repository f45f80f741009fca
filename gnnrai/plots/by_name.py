"""Any figure of a run or cohort by its name, for the command line, and the ones that every export holds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gnnrai import plots
from gnnrai.analysis import experiments, networks
from gnnrai.analysis.projection import Projection
from gnnrai.analysis.run import Run
from gnnrai.analysis.survival import Basis, Split
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.names import ALL
from gnnrai.plots.gene_heat_map import usual_columns
from gnnrai.plots.theme import Drawing
from gnnrai.spelling import spelled


@dataclass(frozen=True)
class View:
    """What the pages' widgets choose. Without a layer, a figure shows all layers or, if it cannot, the first."""

    gene_set: str = ALL
    layer: str = ""
    gene: str = ""
    pathway: str = ""
    basis: Basis = "value"
    column: str = ""
    metric: str = ""
    method: Projection = "pca"
    fold: int = 0
    top: int | None = None
    others: Sequence[Run] = ()
    of_class: str | None = None


def _gene(run: Run, view: View, order: str = "rank") -> tuple[str, str]:
    """The chosen gene, or else the top one, and the layer in which it ranks best."""
    rows = run.biomarkers(view.gene_set, view.layer or ALL).sort_values(order, kind="stable")
    if view.gene:
        rows = rows[rows["gene"] == spelled([view.gene], list(rows["gene"].unique()), "gene")[0]]
    return rows["gene"].iloc[0], rows["layer"].iloc[0]


def _split(run: Run, view: View) -> Split | None:
    if view.pathway:
        return Split("pathway", view.pathway, view.layer or run.manifest.layers[0], view.basis)
    return Split("gene", *_gene(run, view), view.basis) if view.gene else None


def _gene_network(run: Run, view: View) -> Drawing:
    gene_set = view.pathway or view.gene_set
    layers = list(run.features(gene_set))
    layer = spelled([view.layer or layers[0]], layers, "layer")[0]
    return plots.graph_figure(run, networks.biomarker_graph(run, gene_set, layer, view.top or 15))


def _experiments(run: Run, _: View) -> Drawing:
    table = experiments.comparison(run)
    if table["change"].isna().all():
        raise UserError(f"Run '{run.name}' has no finished experiment to draw.")
    return plots.experiment_changes(run, table)


def _column(view: View) -> str:
    if not view.column:
        raise UserError("This figure needs a sample column. Name one with --column.")
    return view.column


OF_RUNS: dict[str, Callable[[Run, View], Drawing]] = {
    "metric_by_model": lambda run, view: plots.metric_by_model(run, view.metric),
    "gains": lambda run, view: plots.gains(run, view.metric),
    "metric_by_set": lambda run, view: plots.metric_by_set(run, view.metric, view.layer or ALL),
    "metric_by_layer": lambda run, view: plots.metric_by_layer(run, view.metric, view.gene_set),
    "roc": lambda run, view: plots.roc(run, view.gene_set, view.layer or ALL),
    "calibration": lambda run, view: plots.calibration(run, view.gene_set, view.layer or ALL),
    "confusion": lambda run, view: plots.confusion(run, view.gene_set, view.layer or ALL),
    "pairwise_auc": lambda run, view: plots.pairwise_auc(run, view.gene_set, view.layer or ALL),
    "predicted_observed": lambda run, view: plots.predicted_observed(run, view.gene_set, view.layer or ALL),
    "kaplan_meier": lambda run, view: plots.kaplan_meier(run, _split(run, view), view.gene_set),
    "top_biomarkers": lambda run, view: plots.top_biomarkers(
        run, view.gene_set, view.top or 20, view.layer or ALL, view.of_class
    ),
    "volcano": lambda run, view: plots.volcano(run, view.gene_set, view.layer, view.top or 10, view.of_class),
    "heat_map": lambda run, view: plots.heat_map(
        run,
        view.gene_set,
        view.top or 30,
        view.layer or ALL,
        view.of_class,
        [*usual_columns(run)[:1], view.column] if view.column else None,
    ),
    "gene_sources": lambda run, view: plots.gene_sources(run, *_gene(run, view)),
    "gene_subgroups": lambda run, view: plots.gene_subgroups(run, *_gene(run, view), _column(view)),
    "gene_network": _gene_network,
    "interactions": lambda run, view: plots.interactions(run, view.top),
    "interaction_heat_map": lambda run, view: plots.interaction_heat_map(run, view.top),
    "changed_pair": lambda run, view: plots.changed_pair(run, view.top or 1),
    "embedding": lambda run, view: plots.embedding(run, view.gene_set, view.layer, view.method, view.column, view.fold),
    "experiments": _experiments,
    "metric_by_group": lambda run, view: plots.metric_by_group(
        run, _column(view), view.metric, view.gene_set, view.layer or ALL
    ),
    "gene_values": lambda run, view: plots.gene_values(run, *_gene(run, view), run.has_gene_list),
    "gene_attributions": lambda run, view: plots.gene_attributions(run, *_gene(run, view, "model_rank"), view.gene_set),
    "gene_neighbours": lambda run, view: plots.gene_neighbours(run, *_gene(run, view, "model_rank"), view.gene_set),
    "panel_sizes": lambda run, view: plots.panel_sizes(run, view.metric),
    "panel_selections": lambda run, _: plots.panel_selections(run),
    "losses": lambda run, view: plots.losses(run, view.gene_set),
    "compare_runs": lambda run, view: plots.compare_runs([run, *view.others]),
}
OF_COHORTS: dict[str, Callable[[Cohort, View], Drawing]] = {
    "cohort_pca": lambda cohort, view: plots.cohort_pca(
        cohort,
        view.layer or next(iter(cohort.layers)),
        view.column or cohort.design.task.group_column or cohort.design.label,
    ),
    "column_by_outcome": lambda cohort, view: plots.column_by_outcome(cohort, _column(view)),
}


def draw(source: Run | Cohort, name: str, view: View) -> Drawing:
    layers = list(source.layers if isinstance(source, Cohort) else source.spec.layers)
    view = replace(view, layer=view.layer and spelled([view.layer], layers, "layer")[0])
    if isinstance(source, Cohort):
        return OF_COHORTS[name](source, view)
    if name.startswith("interaction") and not source.has_interactions:
        raise UserError(f"Run '{source.name}' has no interactions between biodomains.")
    metric = view.metric and spelled([view.metric], list(source.task.metrics), "measure")[0]
    gene_set = source.finished(spelled([view.gene_set], [ALL, *source.separate_sets], "biodomain")[0])
    pathway = view.pathway and spelled([view.pathway], list(source.manifest.gene_sets), "pathway")[0]
    return OF_RUNS[name](source, replace(view, metric=metric, gene_set=gene_set, pathway=pathway))


def usual(run: Run) -> dict[str, Drawing]:
    """A finished run's main figures, without those that it has too few samples or variants for."""
    names = ["metric_by_model", "gains", "metric_by_set"]
    if run.separate_sets and len(run.manifest.layers) > 1:
        names.append("metric_by_layer")
    names += [*run.task.figures, "calibration", "experiments", "top_biomarkers", "volcano", "gene_network"]
    names += ["interactions", "interaction_heat_map", "embedding"]
    if run.method.is_locked:
        names = ["panel_sizes", "panel_selections", "metric_by_model", "gains", *run.task.figures, "calibration"]
    figures = {}
    for name in names:
        with suppress(UserError):
            figures[name] = draw(run, name, View())
    return figures
