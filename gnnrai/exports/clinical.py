"""Added value and validations, as sections of the report and as tables to export."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gnnrai.analysis import external
from gnnrai.analysis.clinical.of_run import usual
from gnnrai.analysis.clinical.terms import TABLE_TITLES, clinical_terms
from gnnrai.analysis.external import Validation
from gnnrai.analysis.kept_validations import validations
from gnnrai.analysis.run import Run
from gnnrai.csv_text import file_name
from gnnrai.data.design import Design
from gnnrai.errors import listed
from gnnrai.exports import sections, tripod
from gnnrai.exports.sections import Section, Table

_IN_FIGURES = ("performance", "auc_over_time", "decision_curve", "calibration", "baseline")
"""The tables whose numbers the report shows in a figure."""


def _report_tables(tables: Mapping[str, pd.DataFrame], design: Design, cohort: str = "") -> list[Table]:
    terms = clinical_terms(design, cohort)
    return [sections.table(TABLE_TITLES[name], rows, terms) for name, rows in tables.items() if name not in _IN_FIGURES]


def added_value_sections(run: Run) -> list[Section]:
    """One, or one for each of many classes. None for a run without clinical columns."""
    from gnnrai.plots.added_value import added_value_figures

    found = []
    for added in usual(run).values():
        target = added.task.words.targets[0]
        title = f"{tripod.ADDED_VALUE}: {target}" if run.marked_classes else tripod.ADDED_VALUE
        prefix = f"added_value_{file_name(target)}" if run.marked_classes else "added_value"
        drawn = added_value_figures(added)
        tables = added.tables()
        if drawn["subgroups"].table["effect"].isna().all():
            del drawn["subgroups"]
            tables.pop("subgroups", None)
        figures = {f"{prefix}_{name}": figure for name, figure in drawn.items()}
        found.append(Section(title, added.summary(), _report_tables(tables, added.design, added.cohort), figures))
    return found


def validation_sections(run: Run) -> list[Section]:
    """One for each external validation that the run keeps."""
    from gnnrai.plots.external import validation_figures

    found = []
    for number, validation in enumerate(validations(run), 1):
        figures = {f"validation_{number}_{name}": figure for name, figure in validation_figures(validation).items()}
        tables = _report_tables(validation.tables(), validation.design)
        found.append(Section(f"{tripod.VALIDATION}: {validation.name}", validation.summary(), tables, figures))
    return found


def held_out_section(run: Run) -> Section:
    """Empty unless the run held out each site, batch or study."""
    sites = external.held_out_sites(run)
    title = f"Each held-out {run.manifest.design.hold_out}"
    if not sites:
        return Section(title)
    sentences = [f"{site.name}: {' '.join(site.failures())}" for site in sites if site.failures()]
    note = "Each one's cut-off was locked on the others' held-out scores."
    table = sections.table(title, external.side_by_side(sites), clinical_terms(run.manifest.design), [note])
    return Section(title, sentences, [table])


def methods_sentences(run: Run) -> list[str]:
    """For the methods paragraph."""
    sentences = []
    added = next(iter(usual(run).values()), None)
    if added:
        columns = listed(added.titles(added.columns))
        allowance = ""
        if added.pooled:
            allowance = f", with the statistic divided by {added.inflation:.2g} to allow for cross-validation"
        repeats = "five repeats of " if added.repeats > 1 else ""
        sentences.append(
            f"The held-out score was added to {columns} in a {added.regression.title} of the complete "
            f"cases, one for each donor, and tested against the model without it{allowance}. Both models were compared "
            f"in {repeats}five-fold cross-validation, with paired bootstrap intervals."
        )
    kept = validations(run)
    if kept:
        reading = kept[0].reading
        sentences.append("External samples were scored by the stored models, with nothing refitted to their outcomes.")
        if reading.cut_off is not None:
            sentences.append(f"The cut-off was locked on the run's held-out scores, at {reading.cut_off_rule}.")
    return sentences


def _stacked(parts: Sequence[Validation], prefix: str) -> dict[str, pd.DataFrame]:
    by_name: dict[str, dict[str, pd.DataFrame]] = {}
    for validation in parts:
        for name, rows in validation.tables().items():
            by_name.setdefault(f"{prefix}_{name}", {})[validation.name] = rows
    return {name: _labelled(tables, "validation") for name, tables in by_name.items()}


def _labelled(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    return pd.concat(tables, names=[column]).reset_index(level=0).reset_index(drop=True)


def clinical_tables(run: Run) -> dict[str, pd.DataFrame]:
    """By file name, for a finished run: its added value, its validations and its held-out sites."""
    by_name: dict[str, dict[str, pd.DataFrame]] = {}
    for added in usual(run).values():
        for name, rows in added.tables().items():
            by_name.setdefault(f"added_value_{name}", {})[added.task.words.targets[0]] = rows
    tables = {name: _labelled(parts, "towards") for name, parts in by_name.items()}
    return tables | _stacked(validations(run), "validation") | _stacked(external.held_out_sites(run), "held_out")
