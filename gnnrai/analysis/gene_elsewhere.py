"""What the workspace knows of a gene beside one run: the other runs' results, and outside evidence."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gnnrai.analysis import annotation, titles
from gnnrai.analysis.listing import list_runs
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.data.evidence import Evidence
from gnnrai.data.feature_names import of_genes
from gnnrai.errors import UserError
from gnnrai.names import ALL
from gnnrai.sources import evidence as shelf

NOT_MEASURED = "Not measured"
_RUN_COLUMNS = [
    *("run", "cohort", "same_cohort", "outcome", "gene", "layer", "rank", "ranked", "direction"),
    *("effect", "effect_low", "effect_high", "effect_kind", "q_value", "note"),
]
_EVIDENCE_COLUMNS = ["source", "part", "value", "percentile", "in_ranking"]


def rows_of_gene(table: pd.DataFrame, gene: str) -> pd.DataFrame:
    """The rows whose `gene` is this one, or is one of its forms or sites."""
    candidates = table[table["gene"].str.contains(gene, case=False, regex=False)]
    return candidates[of_genes(candidates["gene"], [gene])]


def in_runs(gene: str, apart_from: Run | None = None) -> pd.DataFrame:
    """A row for each run and each of its features of the gene. A run without any has one row, whose `note` says why."""
    rows = []
    for run in list_runs():
        if apart_from and run.path == apart_from.path:
            continue
        is_same_cohort = apart_from is not None and run.manifest.cohort_checksum == apart_from.manifest.cohort_checksum
        about = {"run": run.name, "cohort": run.spec.cohort, "same_cohort": is_same_cohort}
        try:
            rows += [about | {"outcome": run.task.words.outcome} | row for row in _in_run(run, gene)]
        except (UserError, OSError):
            rows.append(about | {"note": "Cannot be read"})
    table = pd.DataFrame(rows, columns=_RUN_COLUMNS).astype({"rank": "Int64", "ranked": "Int64", "q_value": float})
    return table.sort_values(["same_cohort", "cohort", "run", "rank"], ignore_index=True)


def _in_run(run: Run, gene: str) -> list[dict[str, object]]:
    """A panel has its source's gene list, so all that it adds is whether the gene is one of its markers."""
    if ALL not in run.listed_gene_sets():
        return [{"note": "No gene list yet"}]
    if run.method.is_locked:
        is_marker = len(rows_of_gene(PanelRun.of(run).markers(), gene)) > 0
        return [{"note": "A marker of this panel" if is_marker else "Not in this panel"}]
    listed = run.table("gene_list") if run.has_gene_list else run.biomarkers()
    rows = rows_of_gene(listed, gene)
    if rows.empty:
        return [{"note": NOT_MEASURED if run.has_gene_list else "Not used by its model"}]
    kind = run.task.outcome(run.samples).effect_words.title if run.has_gene_list else "Unadjusted effect"
    return list(rows.assign(ranked=len(listed), effect_kind=kind).to_dict("records"))


def outside_evidence(run: Run, gene: str) -> pd.DataFrame:
    """The gene's `value` in each `source`, its `percentile` there by size, and whether the ranking was given it."""
    rows = []
    for evidence, in_ranking in _evidence_for(run):
        is_gene = evidence.values.index.str.upper() == gene.upper()
        for part, values in evidence.values.items():
            for value in values[is_gene].dropna():
                percentile = 100 * np.mean(values.dropna().abs() <= abs(value))
                rows.append((titles.prior(evidence.title), part, value, percentile, in_ranking))
    return pd.DataFrame(rows, columns=_EVIDENCE_COLUMNS)


def _evidence_for(run: Run) -> Iterator[tuple[Evidence, bool]]:
    for file in run.evidence_files():
        yield shelf.read(file), True
    effects = annotation.ALZHEIMERS_EFFECTS
    if annotation.is_on_alzheimers(run) and effects in shelf.kept() and effects not in run.spec.evidence:
        yield shelf.load(effects), False
    scores = annotation.risk_scores(run)
    if scores:
        yield Evidence("Alzheimer's Target Risk Score", pd.DataFrame({"Overall, from 0 to 5": scores})), False
