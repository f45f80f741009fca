"""Writing a run's or a cohort's tables and figures to a folder."""

from pathlib import Path

import pandas as pd

from gnnrai import atomic
from gnnrai.analysis import annotation, credit, experiments, informative
from gnnrai.analysis.findings import SIMULATED
from gnnrai.analysis.run import Run
from gnnrai.csv_text import to_csv
from gnnrai.data.cohort import Cohort
from gnnrai.exports.annotated import write_annotated
from gnnrai.exports.clinical import clinical_tables
from gnnrai.exports.cohort_tables import cohort_tables
from gnnrai.exports.images import Width, write_figures
from gnnrai.exports.panel import panel_files
from gnnrai.exports.report import report_page
from gnnrai.names import ALL


def export(
    source: Run | Cohort, folder: str | Path, figures: bool = True, anndata: bool = False, width: Width = "double"
) -> list[str]:
    """Write a run's or a cohort's tables as CSV files.

    Args:
        source: A run, or a cohort.
        folder: Where to write. It is created if need be.
        figures: For a finished run, whether to write its main figures and its report too.
        anndata: For a cohort, whether to write .h5ad and .h5mu files too.
        width: The figures' width in a journal: "single", "medium" or "double".

    Returns:
        Notes on anything that could not be written as asked.

    Example:
        >>> gnnrai.export(run, "results", figures=False)
    """
    folder = Path(folder)
    write_tables(source, folder)
    if isinstance(source, Cohort):
        if anndata:
            write_annotated(source, folder)
        return []
    if ALL not in source.gene_sets():
        return ["The run is not finished: the tables hold only its finished gene sets."]
    return write_illustrated(source, folder, folder, width) if figures else []


def write_illustrated(run: Run, folder: Path, figure_folder: Path, width: Width) -> list[str]:
    """The report and the main figures."""
    from gnnrai.plots.by_name import usual

    drawings = usual(run)
    atomic.write(folder / "report.html", report_page(run, drawings))
    return write_figures(drawings, figure_folder, width)


def write_tables(source: Run | Cohort, folder: Path) -> None:
    simulated = source.about.simulated if isinstance(source, Cohort) else source.manifest.about.simulated
    files: dict[str, str | bytes] = {}
    if isinstance(source, Cohort):
        files |= {f"{name}.csv": text() for name, text in cohort_tables(source).items()}
    else:
        files |= _run_files(source) | panel_files(source)
    if simulated:
        files["SIMULATED.txt"] = SIMULATED + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        atomic.write(folder / name, content)


def _run_files(run: Run) -> dict[str, str]:
    simulated = run.manifest.about.simulated
    files = {f"{name}.csv": to_csv(table, simulated) for name, table in _run_tables(run).items()}
    if run.has_interactions and ALL in run.gene_sets():
        from gnnrai.analysis import networks

        files["interactions.graphml"] = networks.graphml(networks.interaction_graph(run), simulated)
    return files


def _run_tables(run: Run) -> dict[str, pd.DataFrame]:
    tables = {"biomarkers": annotation.with_risk_scores(run.biomarkers(None), run), "confounders": run.confounders()}
    for name, rows in (("predictions", run.predictions(layer=None)), ("metrics", run.metrics(layer=None))):
        tables[name] = rows[rows["layer"] == ALL].drop(columns="layer")
        tables[f"{name}_by_layer"] = rows[rows["layer"] != ALL]
    if ALL in run.gene_sets():
        tables |= {"pathways": run.pathways(), "interactions": run.interactions(), "pairs": run.pairs()}
        tables |= clinical_tables(run)
        optional = {"experiments": experiments.comparison(run), "pairwise_auc": run.pairwise_aucs()}
        optional["model_steps"] = credit.steps(run)
        tables |= {name: table for name, table in optional.items() if len(table)}
        if run.permutations():
            tables["informative_genes"] = informative.rank_across([run]).reset_index()
        tables["enrichment"] = annotation.enrichment(run)
    return tables
