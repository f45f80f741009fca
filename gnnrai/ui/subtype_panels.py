"""The parts of the Subtypes page."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from gnnrai.analysis.glossary import Term
from gnnrai.analysis.sample_space import sample_space
from gnnrai.analysis.subtyping import Search, Subtypes
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title
from gnnrai.data.columns import as_text
from gnnrai.plots.subtypes import subtype_consensus, subtype_curves, subtype_map
from gnnrai.stats.consensus import LEAST_DEPTH, LEAST_STABILITY, MOST_CLUSTERS, NULL_CLOUDS
from gnnrai.ui import background, group_tables, space_fields, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_MOST_VALUES = 8
_WAITING = "Looking for subtypes. This takes a few seconds..."
_TERMS = {
    "subtype": Term("Subtype"),
    "subtypes": Term("Number of groups"),
    "separation": Term("Separation", f"Evidence for a gap between the two closest. {LEAST_DEPTH:g} is needed.", "%.1f"),
    "stability": Term("Stability", f"How often resampling keeps a group whole. {LEAST_STABILITY} is needed.", "%.2f"),
    "distinct": Term("Distinct", "Whether the separation, its p and the stability all suffice"),
    "clustered": Term("In the search", "The others take the subtype of the samples that are most like them"),
    "outlier": Term("Outlier", "It is far from all others, and so in no subtype"),
}
_P_OF_SEPARATION = Term("p", f"How often {NULL_CLOUDS} cohorts like this one, but without subtypes, show such gaps")
_OF_SURVIVAL = {
    "hazard_ratio": Term("Hazard ratio", "Its rate of events over that of the first subtype", "%.2f"),
    "ci_low": Term("95% from", "The range of hazard ratios that fit these patients", "%.2f"),
    "ci_high": Term("95% to", "The range of hazard ratios that fit these patients", "%.2f"),
}


class _Result(NamedTuple):
    found: Subtypes
    verdict: str
    warnings: list[str]


def show(cohort: Cohort) -> None:
    form = Form("subtypes", cohort.name)
    with st.container(horizontal=True):
        layers = space_fields.layers(form, cohort)
        adjust_for = space_fields.adjustment(form, cohort)
        within = _within(form, cohort)
        count = _count(form)

    def search() -> Search:
        keep = {within[0]: [within[1]]} if within else {}
        return Search.of(sample_space(cohort, layers, adjust_for, selection.choose(cohort.samples, keep, {}).index))

    key = ("subtypes", cohort.name, cohort.checksum, layers, adjust_for, within)
    searched = background.result(key, search, _WAITING)
    result = searched and background.result((*key, count), partial(_read, searched, count), _WAITING)
    if result:
        _findings(form, result)


def _read(search: Search, count: int | None) -> _Result:
    found = search.subtypes(count)
    found.tables()  # They are kept, so that the page's own thread never waits for one.
    return _Result(found, found.verdict(), found.warnings())


def _within(form: Form, cohort: Cohort) -> tuple[str, str] | None:
    """One value of a sample column."""
    sheet = cohort.samples
    counts = widgets.remember(type(sheet).nunique, cohort.checksum, sheet)
    names = dict.fromkeys([*counts.index.intersection([cohort.design.task.group_column]), *counts.index])
    titles: dict[tuple[str, str] | None, str] = {None: "All"}
    for name in names:
        if 1 < counts[name] <= _MOST_VALUES:
            for value in sorted(as_text(sheet[name].drop_duplicates().dropna())):
                titles[name, value] = f"{column_title(name, cohort.name)}: {value}"
    explanation = "To find subtypes of a disease, choose its cases. Otherwise cases and controls may be the groups."
    place = form.select("Samples", range(len(titles)), format_func=list(titles.values()).__getitem__, help=explanation)
    return list(titles)[place]


def _count(form: Form) -> int | None:
    titles = {0: "Automatic"} | {number: str(number) for number in range(2, MOST_CLUSTERS + 1)}
    explanation = "A cohort can be cut into any number of groups. The verdict says whether they are distinct."
    return form.select("Number of groups", titles, format_func=titles.get, help=explanation) or None


def _findings(form: Form, result: _Result) -> None:
    found = result.found
    if found.is_distinct and not result.warnings:
        st.success(plain(result.verdict))
    else:
        st.info(plain(result.verdict))
    for warning in result.warnings:
        st.warning(plain(warning))
    st.caption(plain(" ".join(found.notes())))

    panels = {"Overview": partial(_overview, found)}
    if found.count:
        panels["Markers"] = partial(_markers, form, found)
        if not found.survival.empty:
            panels["Survival"] = partial(_survival, found)
        panels["Sample columns"] = partial(group_tables.columns, found.columns, "subtypes' columns", found.cohort)
        panels["Samples"] = partial(_samples, found)
    widgets.tabs(f"subtype tabs {len(panels)}", panels)


def _overview(found: Subtypes) -> None:
    figures = [subtype_map, subtype_consensus] if found.count else [subtype_map]
    for place, draw in zip(st.columns(len(figures)), figures, strict=True):
        with place:
            widgets.figure(draw(found))
    st.markdown("**How many groups?**")
    st.caption(
        "Clustering finds stable groups even in one smooth cloud. So groups count as distinct only if there is a gap "
        "between each two, clearer than in simulated cohorts whose genes go together as these do."
    )
    terms = _TERMS | {"p_value": _P_OF_SEPARATION}
    widgets.table(found.candidates, "numbers of subtypes", found.cohort.about.simulated, terms=terms)


def _markers(form: Form, found: Subtypes) -> None:
    names = list(found.groups.cat.categories)
    name = form.segments("Markers of", names, names[0])
    group_tables.genes(found.markers[found.markers["subtype"] == name], f"markers of {name}", found.cohort)


def _survival(found: Subtypes) -> None:
    widgets.figure(subtype_curves(found))
    widgets.table(found.survival, "survival by subtype", found.cohort.about.simulated, terms=_TERMS | _OF_SURVIVAL)


def _samples(found: Subtypes) -> None:
    terms = _TERMS | {"stability": Term("Stability", "How often resampling put it with its subtype", "%.2f")}
    widgets.table(found.samples, "samples by subtype", found.cohort.about.simulated, terms=terms, height=400)
