"""The Performance page's comparisons: with other methods, and with variants of the run."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import experiments, findings, glossary
from gnnrai.analysis.run import Run
from gnnrai.errors import counted
from gnnrai.jobs import queue
from gnnrai.jobs.variants import submit_variants
from gnnrai.models.table import MODEL_TITLES, PEERS
from gnnrai.names import ALL
from gnnrai.store.status import Job
from gnnrai.ui import actions, results, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_UNFINISHED = "Comparisons use the model over all gene sets, which is not finished yet."


def peers(run: Run, choose_metric: Callable[[], str]) -> None:
    if ALL not in run.gene_sets():
        st.info(_UNFINISHED)
        return
    st.write(plain(findings.peer_verdict(run)))
    metric = choose_metric()
    left, right = st.columns(2)
    with left:
        widgets.figure(widgets.cached(plots.metric_by_model, run, metric))
    with right:
        widgets.figure(widgets.cached(plots.gains, run, metric))
    if run.method.is_locked:
        st.caption("The other models are those of the run that the panel was made from, on the same folds.")
    else:
        st.caption("All methods get the same folds and inputs.")
        _more_peers(run)


def _more_peers(run: Run) -> None:
    missing = [peer for peer in PEERS if peer not in run.peers()]
    if not missing:
        return
    status = run.status()
    is_under_way = bool(status.undone(run).peers)
    if status.active:
        busy = f"Other methods: {status.current.summary()}."
        st.info(busy if is_under_way else "More methods can be trained once this run's permutation test is done.")
        return
    if is_under_way and status.current.stopped:
        results.offer_to_resume(run, status)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        form = Form("other methods", actions.identity(run))
        chosen = form.several("More methods", missing, missing, format_func=MODEL_TITLES.get)
        job = status.job(workers=None, permutations=0, peers=chosen)
        actions.button(
            "Train these methods",
            f"compare {actions.identity(run)}",
            partial(queue.resume, run, job),
            icon=":material/play_arrow:",
            disabled=not chosen,
        )


def variants(run: Run) -> None:
    if ALL not in run.gene_sets():
        st.info(_UNFINISHED)
        return
    st.write("Each experiment retrains this run with one thing changed. Its variants are runs of their own.")
    trained = experiments.trained_variants(run)
    finished = [actions.identity(other) for other in trained.values() if other.status().state == "finished"]
    table = widgets.remember(experiments.comparison, (run.path, run.manifest.created, finished), run)
    for experiment, specs in experiments.variants(run).items():
        started = [trained[experiment, name] for name in specs if (experiment, name) in trained]
        _experiment(run, experiment, len(specs), started, table[table["experiment"] == experiment])
    if table["change"].notna().any():
        widgets.figure(plots.experiment_changes(run, table))
    if len(table):
        terms = glossary.run_terms(run) | experiments.TERMS
        widgets.table(table, "experiments", run.manifest.about.simulated, terms=terms)


def _experiment(run: Run, experiment: str, size: int, started: list[Run], outcomes: pd.DataFrame) -> None:
    """`size` counts the experiment's variants, and `started` are those of them that exist as runs."""
    statuses = {variant.name: variant.status() for variant in started}
    stopped = {name: status for name, status in statuses.items() if status.stopped}
    unfinished = size - sum(status.state == "finished" for status in statuses.values())
    sentences = [experiments.conclusion(row) for _, row in outcomes.iterrows()]
    sentences += [f"Run '{name}' stopped: {status.state}. {status.message}" for name, status in stopped.items()]
    lines = [f"**{plain(experiments.QUESTIONS[experiment])}**", *map(plain, sentences)]
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown("  \n".join(lines), width="stretch")
        states = {status.state for status in statuses.values()}
        if states & {"training", "queued"}:
            st.badge("Training" if "training" in states else "Queued", icon=":material/hourglass:")
        elif unfinished:
            label = f"{'Resume' if stopped else 'Train'} {counted(unfinished, 'run')}"
            key = f"experiment {experiment} {actions.identity(run)}"
            actions.button(label, key, partial(submit_variants, run, experiment, Job()))
