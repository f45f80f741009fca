"""What a reader of this run's results must know, in plain text."""

from collections.abc import Iterator

from gnnrai.analysis import confounding, findings, gene_findings, left_out, panel_findings, titles
from gnnrai.analysis.controls import on_page
from gnnrai.analysis.kept_validations import validations
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_titles
from gnnrai.errors import listed
from gnnrai.models.table import RIDGE

_FEW = 30
_PERMUTATIONS_FOR_ONE_GENE = 20


def caveats(run: Run) -> list[str]:
    """Only those that apply, the gravest first."""
    return [on_page(sentence) for sentence in _possible(run) if sentence]


def _possible(run: Run) -> Iterator[str | None]:
    manifest = run.manifest
    if manifest.about.simulated:
        yield findings.SIMULATED
    yield manifest.not_held_out
    if run.method.is_locked:
        yield from panel_findings.caveats(PanelRun.of(run))
    elif run.has_gene_list:
        yield from gene_findings.warnings(run)
        if gene_findings.hits(run).empty:
            yield gene_findings.NOTHING_FOUND
    elif not findings.has_signal(run):
        yield findings.NO_SIGNAL
    yield confounding.confounding_warning(run)
    yield manifest.about.caveat
    if run.spec.graph != "given":
        yield "This run is a control: its graph was shuffled or left out."
    gain = findings.headline(run).get(f"{run.task.comparison_metric}_minus_{RIDGE}")
    if gain is not None and gain["ci_low"] <= 0:
        model = run.method.words.noun
        yield f"The {model} does {findings.standing(gain)} than ridge regression, so claim no gain in accuracy from it."
    permutations = run.permutations()
    if not (permutations or run.method.is_locked or run.has_gene_list):
        yield "Significance was not tested. Some genes rank first even in pure noise."
    elif 0 < permutations < _PERMUTATIONS_FOR_ONE_GENE:
        yield f"With only {permutations} permutations, a lone real gene cannot reach a permutation q of 0.05."
    count, what = run.task.evidence(run.samples)
    if count < _FEW:
        yield f"With only {count} {what}, intervals are wide, and the ranking may change with more."
    if run.spec.adjust_for:
        adjusted = listed(column_titles(run.spec.adjust_for, run.spec.cohort))
        yield f"Adjusting for {adjusted} also removes any real signal that follows it."
    if not manifest.design.possible_confounders:
        yield "No sample column, such as age or batch, was checked for confounding."
    yield from titles.notes(run)
    yield left_out.samples(run)
    yield from left_out.sentences(run)
    kept = validations(run)
    for validation in kept:
        if validation.failures():
            yield f"In the validation on {validation.name}: {' '.join(validation.failures())}"
    if not kept:
        yield "All samples are from one cohort, and no other has validated the model."
    yield "The genes are associations, not causes."
