"""Home: what this is, the chosen run's findings, and the next step."""

import streamlit as st

from gnnrai import plots
from gnnrai.errors import some
from gnnrai.results import findings
from gnnrai.runs import manage, queue
from gnnrai.runs.run import list_runs
from gnnrai.ui import choice, navigation, widgets
from gnnrai.ui.widgets import plain

chosen = choice.current()
run, gene_set = chosen.run, chosen.gene_set

st.title("gnnrai")
st.write(
    "Find biomarkers in multi-omics cohorts. A graph neural network learns to tell cases from controls within each "
    "biodomain, a set of genes with one role in disease, and then shows which genes it relied on."
)
widgets.mark_simulated(chosen.simulated)

if run is None or gene_set is None:
    choice.explain_no_results(run)
else:
    st.header(plain(f"Findings of '{run.name}': {findings.set_title(gene_set)}"), anchor=False)
    choice.note_progress(run)
    left, right = st.columns([3, 2], gap="large")
    with left:
        figures = findings.headline(run, gene_set)
        with st.container(horizontal=True):
            for key, label in (("auc", "Held-out AUC"), ("ridge auc", "Ridge baseline AUC"), ("accuracy", "Accuracy")):
                if key in figures:
                    widgets.metric(label, figures[key])
        for sentence in findings.findings(run, gene_set):
            st.write(plain(sentence))
        if warning := findings.confounding_warning(run):
            st.warning(plain(warning), icon=":material/warning:")
            spec = findings.adjusted_spec(run)
            adjusted = next((other for other in list_runs() if other.spec == spec), None)
            if st.button(
                plain(f"{'Open the run' if adjusted else 'Train a run'} adjusted for {some(spec.adjust_for)}")
            ):
                choice.choose_run(adjusted or queue.submit(spec, manage.free_name(f"{run.name} adjusted")))
                st.rerun()
        st.caption(plain(" ".join([findings.description(run), run.manifest.about.caveat, *run.manifest.notes])))
    with right:
        widgets.figure(widgets.cached(plots.top_biomarkers, run, gene_set, 15))

st.header("Next", anchor=False)
with st.container(horizontal=True):
    if gene_set:
        navigation.link("Biomarkers", "Explore the ranked genes")
        navigation.link("Performance", "Check how well it predicts")
    navigation.link("Data", "Get a real cohort" if chosen.simulated else "Choose another cohort")
