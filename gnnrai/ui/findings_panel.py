"""Home's findings: the genes, one verdict, any warning and the next step. The other numbers are folded away."""

from functools import partial

import streamlit as st

from gnnrai.analysis import confounding, findings, glossary, lead, left_out, titles
from gnnrai.analysis.listing import list_runs
from gnnrai.analysis.run import Run
from gnnrai.data import genes
from gnnrai.data.column_titles import column_titles
from gnnrai.errors import listed
from gnnrai.jobs import queue
from gnnrai.models.table import CLINICAL, RIDGE
from gnnrai.names import ALL
from gnnrai.ui import actions, choice, downloads, gene_links, navigation, progress_panels, results, widgets
from gnnrai.ui.widgets import plain

_BASELINES = {RIDGE: ("Ridge baseline", glossary.RIDGE), CLINICAL: ("Clinical columns", glossary.CLINICAL)}
_GENE_STYLE = """<style>
/* A link would cut a long name off. */
.st-key-first-genes a * {white-space: normal !important}
.st-key-first-genes a p {font-size: 1rem; line-height: 1.4}
</style>"""
_FALSE_DISCOVERIES = (
    "A false-discovery rate of 5% means that about one in twenty of the significant genes is expected to be a fluke."
)


def show() -> None:
    chosen = choice.current()
    run = chosen.run
    assert run is not None
    gene_set = chosen.wished_set if run.has_gene_list else chosen.gene_set
    if gene_set is None:
        results.explain_absence(run)
        progress_panels.bar(run)
        return
    is_trained = gene_set in run.gene_sets()
    downloads.name_files_after(run.name, "" if gene_set == ALL else gene_set)

    st.header(plain(f"Findings of '{run.name}': {run.title(gene_set)}"), anchor=False)
    first = widgets.cached(lead.lead, run, gene_set)
    _genes(run, first)
    with st.container():
        if is_trained:
            meanings = f"{run.task.metrics[run.task.main_metric].meaning} {glossary.RIDGE}"
            st.markdown(plain(widgets.cached(findings.short_verdict, run, gene_set)), help=plain(meanings))
        _note_progress(run, is_trained)
    with st.container():
        for warning in first.warnings:
            st.warning(plain(warning), icon=":material/warning:")
        _confounding(run)
    _next_steps(run, is_trained)
    about_samples = [lead.samples(run), left_out.samples(run), run.manifest.about.caveat]
    st.caption(plain(" ".join(filter(None, about_samples))))
    if is_trained:
        _figure(run, gene_set)
        _numbers(run, gene_set)


def _genes(run: Run, first: lead.Lead) -> None:
    with st.container(gap="xsmall"):
        if not first.genes:
            return
        is_tested = run.has_gene_list and not run.method.is_locked
        st.markdown(plain(first.about_genes), help=_FALSE_DISCOVERIES if is_tested else None)
        st.html(_GENE_STYLE)
        with st.container(key="first-genes", gap="small"):
            for gene, note in first.genes.items():
                gene_links.link(gene, _gene_label(gene, note))


def _gene_label(gene: str, note: str) -> str:
    label = f":primary[**{plain(gene)}**] {plain(note)}"
    full_name = genes.full_name(gene)
    return f"{label} :gray[· {plain(full_name)}]" if full_name else label


def _note_progress(run: Run, is_trained: bool) -> None:
    if not is_trained and run.status().state in ("queued", "training"):
        st.info("The genes are tested, and their ranks are final. The verdict follows once the models are trained.")
        progress_panels.bar(run)
    elif run.gene_sets():
        results.note_progress(run)
    else:
        results.explain_absence(run)


def _confounding(run: Run) -> None:
    warning = confounding.confounding_warning(run)
    if not warning:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(plain(warning), icon=":material/warning:")
        if not run.method.is_locked and len(confounding.unadjusted_confounders(run)):
            _offer_adjusted_run(run)


def _offer_adjusted_run(run: Run) -> None:
    spec = confounding.adjusted_spec(run)
    columns = plain(listed(column_titles(spec.adjust_for, spec.cohort)))
    adjusted = next((other for other in list_runs() if other.spec == spec), None)
    if adjusted:
        st.button(f"Open the run adjusted for {columns}", on_click=choice.choose_run, args=(adjusted,), type="primary")
        return
    submit = partial(queue.submit_new, spec, f"{run.name} adjusted")
    key = f"adjust {actions.identity(run)}"
    actions.button(f"Train a run adjusted for {columns}", key, submit, choice.choose_new_run, type="primary")


def _next_steps(run: Run, is_trained: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("**Next:**", width="content")
        if run.method.is_locked:
            navigation.link("Panel", "See the formula")
            navigation.link("Predict", "Validate it in other samples")
        else:
            navigation.link("Biomarkers", "Explore the ranked genes")
        if not is_trained:
            navigation.link("Train", "Follow the training")
            return
        navigation.link("Performance", "Check how well it predicts")
        if not run.method.is_locked:
            navigation.link("Panel", "Make a panel")
        navigation.link("Report", "Get the report")


def _figure(run: Run, gene_set: str) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left, widgets.errors_in_place():
        name = "panel_sizes" if run.method.is_locked else run.task.home_figure
        widgets.named_figure(run, name, gene_set=gene_set, top=15)
    with right:
        for sentence in widgets.cached(findings.beyond_genes, run, gene_set):
            st.write(plain(sentence))


def _numbers(run: Run, gene_set: str) -> None:
    with st.expander("All the numbers, and how this run was made"):
        _cards(run, gene_set)
        widgets.bullets(widgets.cached(findings.verdict_sentences, run, gene_set))
        st.caption(plain(" ".join([findings.description(run), *titles.notes(run), *left_out.sentences(run)])))


def _cards(run: Run, gene_set: str) -> None:
    """The main metric, the baselines by that same metric, and then the other metrics."""
    figures = findings.headline(run, gene_set)
    task = run.task
    main = task.metrics[task.main_metric]
    main_title = f"{main.title}, not held out" if run.manifest.not_held_out else f"Held-out {main.title}"
    cards = {task.main_metric: (main_title, main.meaning)}
    for model, (title, about) in _BASELINES.items():
        cards[f"{model} {task.main_metric}"] = (title, f"{about} {main.meaning}")
    for name, metric in task.metrics.items():
        when = task.words.when if metric.of_groups else ""
        cards.setdefault(name, (f"{metric.title}{when}", metric.meaning))
    with st.container(horizontal=True):
        for key, (title, meaning) in cards.items():
            if key in figures:
                widgets.metric(title, figures[key], meaning)
