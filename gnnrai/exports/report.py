"""A finished run as one HTML file that opens offline. It names no sample."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gnnrai import atomic
from gnnrai.analysis import (
    annotation,
    credit,
    findings,
    gene_findings,
    glossary,
    pair_findings,
    participants,
    set_findings,
)
from gnnrai.analysis.caveats import caveats
from gnnrai.analysis.controls import on_page
from gnnrai.analysis.damage import require_sound
from gnnrai.analysis.run import Run
from gnnrai.csv_text import is_sample_level
from gnnrai.exports import clinical, panel, references, tripod
from gnnrai.exports.command import command
from gnnrai.exports.images import PLOTLY_CONFIG
from gnnrai.exports.methods import methods
from gnnrai.exports.sections import Section, Table, table, table_as_given
from gnnrai.names import ALL
from gnnrai.stats.false_discoveries import significant

if TYPE_CHECKING:
    import jinja2

    from gnnrai.plots.theme import Drawing

_ROWS = 25
_PAIRS = 10
_GENE_FIGURES = ("top_biomarkers", "volcano", "gene_network")
_PAIR_FIGURES = ("interactions", "interaction_heat_map")
_WIDE = ("gene_network", "interactions", "interaction_heat_map", "kaplan_meier")


def save_report(run: Run, path: str | Path) -> None:
    """Write the findings, caveats, figures, baselines and methods as one self-contained HTML file.

    Args:
        run: A finished run.
        path: The file to write.

    Example:
        >>> gnnrai.save_report(run, "report.html")
    """
    require_sound(run)
    atomic.write(Path(path), report_page(run))


def report_page(run: Run, figures: Mapping[str, "Drawing"] | None = None) -> str:
    from plotly.offline import get_plotlyjs

    run.finished(ALL)
    sections = [section for section in _sections(run, _anonymous_figures(run, figures)) if section]
    titles = [tripod.FINDINGS, tripod.CAVEATS, *(section.title for section in sections), tripod.METHODS]
    sentences = findings.findings(run)
    if run.peers():
        sentences.append(findings.peer_verdict(run))
    names_samples = run.identifying & {*run.spec.keep, *run.spec.drop}
    return _template().render(
        run=run,
        trained=date.fromtimestamp(run.manifest.created),
        description=findings.description(run),
        contents=titles,
        on_page=on_page,
        findings=[on_page(sentence) for sentence in sentences],
        caveats=caveats(run),
        sections=sections,
        wide=_WIDE,
        drawn=_as_html,
        methods=methods(run),
        command=None if names_samples else command(run),
        checklist=table_as_given("", tripod.checklist(titles), [references.PAPERS["tripod"]]),
        plotly=get_plotlyjs(),
    )


def _as_html(name: str, figure: "Drawing") -> str:
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config=PLOTLY_CONFIG, div_id=name))


def _anonymous_figures(run: Run, figures: Mapping[str, "Drawing"] | None) -> dict[str, "Drawing"]:
    from gnnrai import plots
    from gnnrai.plots.by_name import usual

    figures = dict(figures or usual(run))
    if "predicted_observed" in figures:
        figures["predicted_observed"] = plots.predicted_observed(run, named=False)
    if len(run.separate_sets) < 2:
        figures.pop("metric_by_set", None)
    return {name: figure for name, figure in figures.items() if not is_sample_level(figure.table)}


def _sections(run: Run, figures: dict[str, "Drawing"]) -> Iterator[Section]:
    """The figures that no other section takes are of performance."""

    def taken(names: Sequence[str]) -> dict[str, "Drawing"]:
        return {name: figures.pop(name) for name in names if name in figures}

    of_panel = taken(panel.FIGURES)
    of_genes = taken(_GENE_FIGURES)
    of_pairs = taken(_PAIR_FIGURES)
    yield panel.panel_section(run, of_panel)
    if not run.method.is_locked:
        yield Section("Biomarkers", tables=_gene_tables(run), figures=of_genes)
    yield Section(tripod.PERFORMANCE, tables=_performance_tables(run), figures=figures)
    yield clinical.held_out_section(run)
    yield from clinical.added_value_sections(run)
    yield from clinical.validation_sections(run)
    if not run.method.is_locked:
        yield Section("Interactions", tables=_pair_tables(run), figures=of_pairs)
    yield Section(tripod.DATA, tables=_data_tables(run))


def _data_tables(run: Run) -> list[Table]:
    return [
        table_as_given("The samples", participants.cohort_table(run)),
        table_as_given("From the cohort to the analysis", participants.sample_flow(run)),
        table_as_given("From the measurements to the model", participants.feature_flow(run)),
        table_as_given("Missing data", participants.missing_values(run)),
        table_as_given("Changes on the way in", participants.import_changes(run)),
    ]


def _performance_tables(run: Run) -> list[Table]:
    terms = glossary.run_terms(run)
    notes = [*(metric.meaning for metric in run.task.metrics.values()), glossary.INTERVAL, glossary.RIDGE]
    return [
        table("Beside the baselines, in held-out samples", _baselines(run), terms, notes),
        table("What each part of the model adds", credit.steps(run), terms, [credit.MEANING]),
        table("Sample columns on their own", run.confounders(), terms),
    ]


def _gene_tables(run: Run) -> list[Table]:
    genes = run.biomarkers()
    if run.marked_classes:
        genes = genes.groupby("class").head(max(1, _ROWS // len(run.marked_classes))).sort_values(["class", "rank"])
    columns = [
        "rank",
        "gene",
        "layer",
        "direction",
        "effect",
        "effect_low",
        "effect_high",
        "q_value",
        "plain_q",
        "score",
    ]
    shown = genes[columns].head(_ROWS).dropna(axis=1, how="all")
    notes = [gene_findings.RANK if run.has_gene_list else gene_findings.RANKED_BY_MODEL, run.method.words.gene_score]
    tables = [table("Top genes", shown, gene_findings.terms(run), notes)]
    if len(run.manifest.gene_sets) > 1:
        pathways = run.pathways().filter(["rank", "pathway", "layer", "genes", "q_value", "direction", "driving_genes"])
        notes = [] if "q_value" in pathways else [set_findings.RANKED_BY_SIZE]
        tables.append(table("Top gene sets", pathways.head(_ROWS), set_findings.TERMS, notes))
    enriched = significant(annotation.enrichment(run)).drop(columns="genes")
    tables.append(table("Reactome pathways that stand out", enriched.head(_ROWS), set_findings.TERMS))
    return tables


def _pair_tables(run: Run) -> list[Table]:
    tested = ["q_value"] if run.permutations() else []
    pairs = run.interactions()[["rank", "set_a", "set_b", "score", "times_in_top_tenth", "direction", *tested]]
    edges = pair_findings.changed(run).drop(columns=["layer_a", "layer_b", "edges_tested", "p_value"])
    terms = glossary.run_terms(run)
    return [
        table("Top pairs of gene sets", pairs.head(_PAIRS), terms, [set_findings.pair_score(run)]),
        table("Edges whose coupling changes", edges.head(_ROWS), terms),
    ]


@cache
def _template() -> "jinja2.Template":
    import jinja2

    source = (files(__package__) / "report.html").read_text("utf-8")
    return jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(source)


def _baselines(run: Run) -> pd.DataFrame:
    """Models by metrics, each with its interval."""
    titles = {name: metric.title for name, metric in run.task.metrics.items()}
    rows = run.metrics(ALL)
    rows = rows[rows["metric"].isin(titles)]
    numbers = rows[["value", "ci_low", "ci_high"]].map(findings.number)
    cells = rows.assign(text=numbers["value"] + " (" + numbers["ci_low"] + " to " + numbers["ci_high"] + ")")
    wide = cells.pivot(index="model", columns="metric", values="text").reindex(rows["model"].unique(), columns=titles)
    return wide.rename(columns=titles).reset_index()
