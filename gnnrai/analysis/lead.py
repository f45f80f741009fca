"""What a reader sees first of a run: a few genes, how many there are, and what casts doubt on them."""

from dataclasses import dataclass, field

import pandas as pd

from gnnrai.analysis import findings, gene_findings, panel_findings, titles
from gnnrai.analysis.gene_list import biomarker_rows
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_titles
from gnnrai.errors import listed
from gnnrai.stats.false_discoveries import significant

_GENES = 6


@dataclass(frozen=True)
class Lead:
    """`genes` holds a few words on each of the first genes, in their order. `about_genes` introduces them."""

    about_genes: str = ""
    genes: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def lead(run: Run, gene_set: str) -> Lead:
    """A run that has its gene list needs no trained model for this."""
    if run.method.is_locked:
        return _of_panel(PanelRun.of(run))
    if run.has_gene_list:
        return _of_gene_list(run, gene_set)
    if not findings.has_signal(run, gene_set):
        return Lead(warnings=(findings.NO_SIGNAL,))
    genes = _first_genes(run, run.biomarkers(gene_set))
    return Lead("The genes that the model leans on most. This is a ranking, not a test.", genes)


def _of_panel(panel: PanelRun) -> Lead:
    if not panel.is_found:
        return Lead(warnings=(panel_findings.NO_PANEL,))
    markers = panel.markers()
    layers = markers.groupby("gene", sort=False)["layer"].agg(titles.layers)
    return Lead("The panel's markers:", layers.to_dict())


def _of_gene_list(run: Run, gene_set: str) -> Lead:
    table = biomarker_rows(run, gene_set)
    hits = significant(table)
    warnings = tuple(gene_findings.warnings(run))
    if hits.empty:
        return Lead(warnings=(gene_findings.NOTHING_FOUND, *warnings))
    count = gene_findings.significant_count(table)
    return Lead(f"{count}. Follow these up first:", _first_genes(run, hits), warnings)


def _first_genes(run: Run, ranked: pd.DataFrame) -> dict[str, str]:
    """Where several classes have markers, the classes take turns."""
    rows = ranked.drop_duplicates("gene")
    if run.marked_classes:
        turns = rows.groupby("class").cumcount()
        rows = rows.loc[turns.sort_values(kind="stable").index]
    rows = rows.head(_GENES)
    return dict(zip(rows["gene"], gene_findings.directions(run, rows), strict=True))


def samples(run: Run) -> str:
    """Who was studied, and what the genes' tests allow for."""
    sentence = f"{len(run.samples):,} samples of {run.spec.cohort} ({run.task.counts(run.samples)})"
    if run.has_gene_list and not run.method.is_locked:
        return f"{sentence}{gene_findings.holding_fixed(run)}."
    if run.spec.adjust_for:
        return f"{sentence}, adjusted for {listed(column_titles(run.spec.adjust_for, run.spec.cohort))}."
    return f"{sentence}."
