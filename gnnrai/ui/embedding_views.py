"""The two views of the Embeddings page: the measurements themselves, and what a model makes of them."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from gnnrai.analysis.projection import Projected, Projection, project, project_space
from gnnrai.analysis.run import Run
from gnnrai.analysis.sample_space import SampleSpace, sample_space
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title
from gnnrai.names import ALL
from gnnrai.plots.samples import PROJECTION_TITLES, colourings, model_figure, space_figure
from gnnrai.ui import actions, background, selected_samples, space_fields, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.selected_samples import Selection

_PLOT_PIXELS = 480


def _method() -> Projection:
    explanation = "PCA keeps large distances. t-SNE keeps only who is near whom."
    return Form("embeddings").select("Method", PROJECTION_TITLES, format_func=PROJECTION_TITLES.get, help=explanation)


def _colour(cohort: str, columns: Iterable[str]) -> str | None:
    offered = [name for name in dict.fromkeys(columns) if name]
    if not offered:
        return None
    return Form("embeddings").select("Colour by", offered, format_func=partial(column_title, cohort=cohort))


def _waiting(method: Projection) -> str:
    return f"Placing the samples by {PROJECTION_TITLES[method]}..."


def of_measurements(cohort: Cohort, run: Run | None) -> None:
    design = cohort.design
    form = Form("embeddings", cohort.name)
    with st.container(horizontal=True):
        layers = space_fields.layers(form, cohort)
        adjust_for = space_fields.adjustment(form, cohort, run.spec.adjust_for if run else ())
        method = _method()
        colour = _colour(cohort.name, [design.task.group_column or design.label, *cohort.samples])

    selection = Selection.of(cohort.name)
    adjustments = [(), adjust_for] if adjust_for else [()]
    drawn = None
    for place, columns in zip(st.columns(len(adjustments)), adjustments, strict=True):
        key = ("space", cohort.name, cohort.checksum, layers, columns, method)
        with place, widgets.errors_in_place():
            placed = background.result(
                key, partial(_placed, cohort, layers, columns, method), _waiting(method), _PLOT_PIXELS
            )
            if placed:
                drawn, projected = placed
                drawing = space_figure(drawn, projected, colour)
                if columns != adjust_for:
                    drawing = drawing.retitled(f"{drawing.title}, before adjustment")
                selected_samples.figure(drawing, selection, is_adjusted=columns == adjust_for)
    if drawn:
        selected_samples.panel(selection, cohort, run, drawn.scores.index, adjust_for)


def _placed(
    cohort: Cohort, layers: tuple[str, ...], adjust_for: tuple[str, ...], method: Projection
) -> tuple[SampleSpace, Projected]:
    space = sample_space(cohort, layers, adjust_for)
    return space, project_space(space, method)


def of_model(run: Run, gene_set: str) -> None:
    form = Form("embeddings")
    first, second, third, fourth = st.columns(4)
    with second:
        explanation = "Each fold has its own model, whose embeddings cannot be drawn together with another's."
        fold = form.select("Fold", range(run.manifest.folds), format_func=lambda fold: str(fold + 1), help=explanation)
    with first:
        layer = form.select("Layer", run.embeddings(gene_set, fold), format_func=widgets.layer_title)
    with third:
        method = _method()
    with fourth:
        colour = _colour(run.spec.cohort, colourings(run))

    key = ("embedding", run.path, actions.identity(run), gene_set, layer, method, fold)
    compute = partial(project, run, gene_set, layer, method, fold)
    projected = background.result(key, compute, _waiting(method), _PLOT_PIXELS)
    if projected is None:
        return
    selection = Selection.of(run.spec.cohort)
    selected_samples.figure(model_figure(run, projected, gene_set, layer, colour, fold), selection)
    if run.separate_sets and layer == ALL:
        st.caption("Only samples with several layers have an integrated embedding.")
    # A checkpoint can be drawn without its cohort, but its samples cannot be compared.
    with widgets.errors_in_place():
        adjust_for = run.spec.adjust_for
        selected_samples.panel(selection, run.cohort(), run, projected.points.index, adjust_for)
