"""The chosen cohort, run and biodomain, which persist across pages and in the URL."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from gnnrai.analysis import set_nouns
from gnnrai.analysis.listing import statuses
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.names import ALL, NO_GENE_SETS
from gnnrai.sources import built_in, library
from gnnrai.store import workspace
from gnnrai.store.status import Status
from gnnrai.ui import navigation
from gnnrai.ui.widgets import plain, steered_select

_REFRESH_SECONDS = 1.5


@dataclass(frozen=True)
class Choice:
    """`gene_set` has a trained model. `wished_set` is the one that was asked for, whose model may still be to come."""

    cohort: str
    run: Run | None
    gene_set: str | None
    wished_set: str = ALL

    @property
    def simulated(self) -> bool:
        if self.run:
            return self.run.manifest.about.simulated
        try:
            return self.cohort in library.available(Cohort) and library.load_cohort(self.cohort).about.simulated
        except UserError:  # The cohort is damaged, which is said wherever its data are needed.
            return False


def current() -> Choice:
    return st.session_state["choice"]


def _wishes() -> dict[str, str]:
    in_url = {key: st.query_params.get(key, "") for key in navigation.SIDEBAR_KEYS}
    return st.session_state.setdefault("wishes", in_url)


def choose(**wishes: str) -> None:
    """Takes effect from the next rerun. A wish that cannot be met yet, such as an unfinished biodomain, is kept."""
    _wishes().update(wishes)


def choose_run(run: Run) -> None:
    choose(cohort=run.spec.cohort, run=run.name, biodomain="")


def choose_new_run(run: Run) -> None:
    choose_run(run)
    st.toast(plain(f"Started the run '{run.name}'."))


def cohort() -> Cohort | None:
    """The chosen cohort's data, or a note if only a checkpoint names it."""
    name = current().cohort
    if name in library.available(Cohort):
        return library.load_cohort(name)
    st.info(plain(f"The data of '{name}' are not in this workspace. Download or import that cohort to use them."))
    navigation.link("Data", "Go to Data")
    return None


def sidebar() -> None:
    states = statuses()
    runs = {run.name: run for run in states}
    _follow_wished_run(runs)

    cohorts = [run.spec.cohort for run in runs.values()] + library.available(Cohort)
    cohort = _select("Cohort", "cohort", list(dict.fromkeys(cohorts))) or built_in.TCGA_ACC
    name = _select("Run", "run", [run.name for run in runs.values() if run.spec.cohort == cohort])
    run = runs[name] if name else None
    view = _View(run, states, _progress(states, run))
    gene_set = _select_gene_set(run) if run else None

    # They are pinned, so that a run which someone else starts does not change the page.
    choose(cohort=cohort, run=name or "")
    wish = _wishes()["biodomain"]
    wished_set = wish if run and wish in run.separate_sets else ALL
    st.session_state["choice"] = Choice(cohort, run, gene_set, wished_set)
    # A set that only stands in for an unfinished one stays out of the URL, where a reload would make it the wish.
    is_wished = gene_set is not None or wished_set != ALL
    navigation.set_in_url(cohort=cohort, run=name, biodomain=wished_set if is_wished else None)
    _watch(view)


def _follow_wished_run(runs: dict[str, Run]) -> None:
    """A link may name a run without its cohort, or a run that is no longer there."""
    wishes = _wishes()
    name = wishes["run"]
    if name in runs:
        wishes["cohort"] = wishes["cohort"] or runs[name].spec.cohort
    elif name in workspace.names("runs"):
        st.toast(plain(f"Run '{name}' cannot be opened. The Train page's Runs tab says why."), duration="long")
    elif name:
        st.toast(plain(f"Run '{name}' is gone: it was renamed or deleted."), duration="long")


def _select(label: str, key: str, options: Sequence[str], title: Callable[[str], str] = str) -> str | None:
    """The wish if it is among the options, else the first of them."""
    if not options:
        return None
    wish = _wishes()[key]
    value = wish if wish in options else options[0]
    steered_select(label, options, value, lambda picked: choose(**{key: picked}), format_func=title)
    return value


def _select_gene_set(run: Run) -> str | None:
    finished = run.gene_sets()
    if run.separate_sets and run.spec.gene_sets != NO_GENE_SETS:
        return _select(set_nouns.of_run(run).capitalize(), "biodomain", finished, run.title)
    return ALL if finished else None


Progress = list[tuple[str, str, int]]


def _progress(states: dict[Run, Status], chosen: Run | None) -> Progress:
    """Each run's name and state, and how many results the chosen one has."""
    results = 0
    if chosen:
        results = len(chosen.gene_sets()) + chosen.has_gene_list + chosen.table_file("confounders").exists()
    return [(run.name, status.label(), results if run == chosen else 0) for run, status in states.items()]


@dataclass
class _View:
    """What the page was drawn from."""

    run: Run | None
    states: dict[Run, Status]
    progress: Progress
    is_drawn: bool = False


@st.fragment(run_every=_REFRESH_SECONDS)
def _watch(view: _View) -> None:
    """Shows what is training, and refreshes the page when there is something new on it.

    The page's own call never refreshes: that would drop the click which the page has yet to act on.
    """
    states = view.states
    if view.is_drawn:
        states = statuses()
        if _progress(states, view.run) != view.progress:
            st.rerun()
    view.is_drawn = True
    for run, status in states.items():
        if status.active:
            st.progress(status.current.progress, plain(f"{run.name}: {status.summary()}"))
