"""Writing a run's or a cohort's tables and figures to a folder."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gnnrai.csv_text import file_name, to_csv
from gnnrai.data.annotated_export import write_annotated
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import EVENT, TIME
from gnnrai.errors import UserError
from gnnrai.results import annotation, networks
from gnnrai.results.findings import SIMULATED
from gnnrai.runs import experiments
from gnnrai.runs.run import Run
from gnnrai.spec import ALL

if TYPE_CHECKING:
    import plotly.graph_objects as go


def export(source: Run | Cohort, folder: str | Path, figures: bool = True, anndata: bool = False) -> list[str]:
    """Write CSV files and, for a finished run, figures; with `anndata`, a cohort's HDF5 files. Returns notes."""
    folder, notes = Path(folder), []
    if isinstance(source, Cohort):
        tables, simulated = _cohort_tables(source), source.about.simulated
    else:
        tables, simulated = _run_tables(source), source.manifest.about.simulated
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        # A layer's file holds features and nothing else; its invented ids mark it.
        marked = simulated and (isinstance(source, Run) or name == "samples")
        (folder / f"{name}.csv").write_text(to_csv(table, marked), "utf-8")
    if anndata and isinstance(source, Cohort):
        write_annotated(source, folder)
    if simulated:
        (folder / "SIMULATED.txt").write_text(SIMULATED + "\n", "utf-8")
    if isinstance(source, Run) and ALL not in source.gene_sets():
        notes.append("The run is not finished: the tables hold only its finished gene sets.")
    elif isinstance(source, Run):
        if source.has_interactions:
            graph = networks.graphml(networks.interaction_graph(source), simulated)
            (folder / "interactions.graphml").write_text(graph, "utf-8")
        notes += _write_figures(_run_figures(source), folder) if figures else []
    return notes


def _cohort_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    design, sheet = cohort.design, cohort.samples
    if design.survival:
        outcome = sheet[[TIME, EVENT]].astype({EVENT: "Int64"})
    else:
        outcome = (
            sheet[design.outcome_columns][design.has_outcome(sheet)]
            .set_axis(["label"] * bool(design.label), axis=1)
            .reindex(sheet.index)
        )
    others = sheet.drop(columns=design.outcome_columns).rename(columns={"label": "label (sheet)"})
    tables = {file_name(name): values for name, values in cohort.layers.items()}
    if len(tables) < len(cohort.layers) or "samples" in tables:
        raise UserError("Two layers would share a file name. Import the cohort with plainer layer names.")
    return tables | {"samples": pd.concat([outcome, others], axis=1)}


def _run_tables(run: Run) -> dict[str, pd.DataFrame]:
    tables = {"biomarkers": annotation.with_risk_scores(run.biomarkers(None)), "confounders": run.confounders()}
    for name, rows in (("predictions", run.predictions(layer=None)), ("metrics", run.metrics(layer=None))):
        tables[name] = rows[rows["layer"] == ALL].drop(columns="layer")
        tables[f"{name}_by_layer"] = rows[rows["layer"] != ALL]
    if ALL in run.gene_sets():
        tables |= {"pathways": run.pathways(), "interactions": run.interactions()}
        if len(compared := experiments.comparison(run)):
            tables["experiments"] = compared
    if run.permutations():
        tables["enrichment"] = annotation.enrichment(run)
    return tables


def _run_figures(run: Run) -> dict[str, "go.Figure"]:
    from gnnrai import plots

    drawings: list[Callable[[Run], go.Figure]] = [
        plots.metric_by_set,
        plots.roc,
        plots.calibration,
        plots.gains,
        plots.embedding,
        plots.top_biomarkers,
    ]
    drawings.append(plots.kaplan_meier if run.manifest.design.survival else plots.confusion)
    drawings += [plots.interactions, plots.interaction_heat_map] if run.has_interactions else []
    return {draw.__name__: draw(run) for draw in drawings}


def _write_figures(figures: dict[str, "go.Figure"], folder: Path) -> list[str]:
    import kaleido

    images = [
        {"fig": figure.to_dict(), "path": folder / f"{name}.png", "opts": {"format": "png", "width": 800, "scale": 2}}
        for name, figure in figures.items()
    ]
    try:
        kaleido.write_fig_from_object_sync(images, kopts={"mathjax": False}, cancel_on_error=True)
    except Exception as error:  # Kaleido and its browser driver share no base class for "Chrome did not work".
        for name, figure in figures.items():
            figure.write_html(folder / f"{name}.html", include_plotlyjs="directory", config={"showSendToCloud": False})
        return [f"Figures were written as HTML, because images need a working Chrome ({type(error).__name__})."]
    return []
