"""The Train page's panels for runs that exist: managing and comparing them, and adding one from a checkpoint."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import comparison, findings, titles
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.listing import list_runs
from gnnrai.analysis.overview import overview, shared_biomarkers
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_title
from gnnrai.errors import listed, some
from gnnrai.jobs import checkpoint, manage
from gnnrai.names import ALL
from gnnrai.ui import actions, choice, deleting, downloads, informative_panel, renaming, train_form, uploads, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.uploads import Upload
from gnnrai.ui.widgets import plain

TAB_KEY = "train tab"
FORM_TAB = "New run"


def manage_runs(chosen: Run | None) -> None:
    downloads.name_files_after()
    damaged = deleting.show_damaged("run")
    runs = {run.name: run for run in list_runs()}
    if not runs:
        st.info("There are no other runs." if damaged else "There are no runs yet.")
        return
    st.caption("Each run's accuracy in samples that it never trained on, beside that of ridge regression.")
    widgets.table(overview(list(runs.values())), "runs", False)
    widgets.steered_select(
        "Run to manage",
        list(runs),
        chosen.name if chosen and chosen.name in runs else None,
        lambda name: choice.choose_run(runs[name]),
        required=True,
    )
    if chosen is None:
        return
    _buttons(chosen)
    if chosen.path in [item.folder for item in damaged]:
        return
    _checkpoint(chosen)
    st.caption(plain(" ".join([findings.description(chosen), *titles.notes(chosen)])))
    gene_set = choice.current().gene_set
    if gene_set and chosen.method.epochs(chosen.spec):
        widgets.figure(widgets.cached(plots.losses, chosen, gene_set))


def _retrain(run: Run) -> None:
    train_form.start_from(run)
    st.session_state[TAB_KEY] = FORM_TAB


def _buttons(run: Run) -> None:
    key = f"run {actions.identity(run)}"
    is_busy = run.status().active
    with st.container(horizontal=True, vertical_alignment="center"):
        if not run.method.is_locked:
            st.button("Retrain with changes", f"retrain {key}", icon=":material/tune:", on_click=_retrain, args=(run,))
        renaming.popover(key, run.name, partial(manage.rename_run, run), choice.choose_run, disabled=is_busy)
        with st.popover("Delete", icon=":material/delete:", disabled=is_busy, key=f"deleting {key}"):
            st.write(plain(f"Delete the run '{run.name}', with its models and results?"))
            deleting.confirm(key, partial(manage.delete_run, run))
        if is_busy:
            st.caption("To rename or delete this run, cancel it first.")


def _checkpoint(run: Run) -> None:
    if ALL not in run.gene_sets():
        return
    columns = [column_title(column, run.spec.cohort) for column in run.samples if column in run.manifest.design.columns]
    content = downloads.written(checkpoint.save_checkpoint, run)
    downloads.button("Download checkpoint", content, run.name, checkpoint.SUFFIX)
    st.caption(
        plain(
            f"It holds the models, each sample's id and results, and these sample columns: {some(columns, 20)}. "
            "It holds no other column, and no measurements. Share it as patient data."
        )
    )


def compare() -> None:
    damaged = [item.folder for item in deleting.show_damaged("run")]
    finished = {run.name: run for run in list_runs() if ALL in run.gene_sets() and run.path not in damaged}
    if len(finished) < 2:
        st.info("Two finished runs are needed for a comparison.")
        return
    guess = comparison.likely_pair(list(finished.values()), choice.current().run)
    names = Form("compare").several("Runs to compare", finished, [run.name for run in guess], max_selections=6)
    if names:
        _comparison([finished[name] for name in names])


def _comparison(runs: list[Run]) -> None:
    simulated = any(run.manifest.about.simulated for run in runs)
    downloads.name_files_after()
    ranks = shared_biomarkers(runs, comparison.TOP)
    if len(runs) > 1:
        widgets.lead(comparison.agreement(ranks))
    widgets.bullets(map(comparison.accuracy, runs))

    st.subheader("Top genes", anchor=False)
    widgets.table(ranks, "ranks compared", simulated, height=280)
    _informative_genes(runs)
    settings = comparison.differing_settings(runs)
    if len(settings):
        st.subheader("Settings that differ", anchor=False)
        widgets.table(settings, "settings compared", simulated, as_given=True, terms={"setting": Term("Setting")})

    st.subheader("Accuracy", anchor=False)
    groups = plots.comparable(runs)
    if len(groups) > 1:
        st.info("These runs' outcomes are scored by different measures, so each measure has a figure of its own.")
    for group in groups:
        widgets.figure(plots.compare_runs(group))


def _informative_genes(runs: list[Run]) -> None:
    st.subheader("Genes that matter in the most samples", anchor=False)
    untested = [run.name for run in runs if not run.permutations()]
    if untested:
        st.caption(plain(f"Left out for lack of a permutation test: {listed(untested)}. Start one under Biomarkers."))
    if len(untested) < len(runs):
        informative_panel.show([run for run in runs if run.permutations()])


def upload() -> None:
    form = Form("checkpoint")
    file = uploads.one(form, f"A {checkpoint.SUFFIX} file, or a run's zip, downloaded from gnnrai")

    def added(run: Run) -> None:
        form.clear()
        choice.choose_run(run)

    if file:
        actions.button("Add as a run", f"add {file.path}", partial(_add, file), added, type="primary")


def _add(file: Upload) -> Run:
    return checkpoint.load_checkpoint(file.path, manage.free_name(PurePath(file.name).stem))
