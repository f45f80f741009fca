"""Home: what this is, the chosen run's findings, and the next step."""

from functools import partial

import streamlit as st

from gnnrai.analysis import findings, glossary
from gnnrai.analysis.listing import list_runs
from gnnrai.analysis.run import Run
from gnnrai.errors import some
from gnnrai.jobs import queue
from gnnrai.models.table import CLINICAL, RIDGE
from gnnrai.ui import actions, choice, navigation, results, widgets
from gnnrai.ui.widgets import plain

BASELINES = {RIDGE: ("Ridge baseline", glossary.RIDGE), CLINICAL: ("Clinical columns", glossary.CLINICAL)}


def headline(run: Run, gene_set: str) -> None:
    """The main metric, the baselines by that same metric, and then the other metrics."""
    figures = findings.headline(run, gene_set)
    task = run.task
    main = task.metrics[task.main_metric]
    main_title = f"{main.title}, not held out" if run.manifest.not_held_out else f"Held-out {main.title}"
    cards = {task.main_metric: (main_title, main.meaning)}
    for model, (title, about) in BASELINES.items():
        cards[f"{model} {task.main_metric}"] = (title, f"{about} {main.meaning}")
    for name, metric in task.metrics.items():
        when = task.words.when if metric.of_groups else ""
        cards.setdefault(name, (f"{metric.title}{when}", metric.meaning))
    with st.container(horizontal=True):
        for key, (title, meaning) in cards.items():
            if key in figures:
                widgets.metric(title, figures[key], meaning)


def offer_adjusted_run(run: Run) -> None:
    spec = findings.adjusted_spec(run)
    columns = plain(some(spec.adjust_for))
    adjusted = next((other for other in list_runs() if other.spec == spec), None)
    if adjusted:
        st.button(f"Open the run adjusted for {columns}", on_click=choice.choose_run, args=(adjusted,))
        return
    submit = partial(queue.submit_new, spec, f"{run.name} adjusted")
    key = f"adjust {actions.identity(run)}"
    actions.button(f"Train a run adjusted for {columns}", key, submit, choice.choose_new_run)


def show_findings(run: Run, gene_set: str) -> None:
    st.header(plain(f"Findings of '{run.name}': {run.title(gene_set)}"), anchor=False)
    results.note_progress(run)
    headline(run, gene_set)
    left, right = st.columns([3, 2], gap="large")
    with left:
        for sentence in findings.findings(run, gene_set):
            st.write(plain(sentence))
        if warning := findings.confounding_warning(run):
            st.warning(plain(warning), icon=":material/warning:")
            if not run.method.is_locked:
                offer_adjusted_run(run)
        st.caption(plain(" ".join([findings.description(run), run.manifest.about.caveat, *run.manifest.notes])))
    with right:
        figure = "panel_sizes" if run.method.is_locked else run.task.home_figure
        widgets.named_figure(run, figure, gene_set=gene_set, top=15)


chosen = choice.current()

st.title("gnnrai")
st.write(
    "Find biomarkers in multi-omics cohorts. A graph neural network learns from biodomains or pathways, sets of genes "
    "with one role, to predict a diagnosis, a score or survival. The genes are tested and ranked for follow-up."
)
widgets.mark_simulated(chosen.simulated)

if chosen.run and chosen.gene_set:
    with widgets.errors_in_place():
        show_findings(chosen.run, chosen.gene_set)
else:
    results.explain_absence(chosen.run)

st.header("Next", anchor=False)
with st.container(horizontal=True):
    if chosen.gene_set:
        navigation.link("Biomarkers", "Explore the ranked genes")
        navigation.link("Performance", "Check how well it predicts")
        navigation.link("Panel", "Make a panel")
        navigation.link("Report", "Get the report")
    navigation.link("Data", "Get a real cohort" if chosen.simulated else "Choose another cohort")
