"""Interactions: which gene sets act together, the network around the top genes, and the edges that change."""

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings, networks, pair_findings, set_findings, set_nouns
from gnnrai.models.table import MAIN_METHODS
from gnnrai.names import ALL
from gnnrai.store.layout import MAX_INTERACTING_SETS
from gnnrai.ui import actions, graph_view, pair_panel, results, significance_panel, widgets
from gnnrai.ui.fields import Form

_USUAL_GENES = 10

run, chosen_set = results.begin("Interactions", for_panels=False)
form = Form("interactions")
noun = set_nouns.of_run(run)


def genes() -> None:
    finding = st.container()
    with st.container(horizontal=True, gap="medium"):
        gene_set = chosen_set
        if not run.separate_sets:
            names = [ALL, *run.pathways()["pathway"].unique()]
            gene_set = form.select(noun.capitalize(), names, format_func=run.title)
        layers = list(run.features(gene_set))
        layer = form.select("Layer", layers, format_func=widgets.layer_title) if len(layers) > 1 else layers[0]
        explanation = "Each comes with its two best-ranked neighbours in the gene network."
        top = form.slider("Top genes", 3, 40, _USUAL_GENES, help=explanation, width=300)
    graph = widgets.cached(networks.biomarker_graph, run, gene_set, layer, top)
    finding.write(widgets.plain(pair_findings.linked_leaders(graph)))
    graph_view.show(run, graph)


def gene_sets() -> None:
    table = run.interactions()
    untested = widgets.plain(pair_findings.leading_pair(run))
    significance_panel.show(run, lambda: findings.significant_interactions(run), untested)
    if "shared_genes" not in table:
        st.warning("An earlier release ranked these pairs, without allowing for size or shared genes. Train again.")
    meaning, choice = st.columns([3, 2], gap="medium")
    meaning.caption(
        f"Two {noun}s interact when their joint effect is more than the sum of their own effects (synergy), or less "
        "(redundancy: either one is enough)."
    )
    top = 1
    if len(table) > 1:
        usual = max(1, int(table["recurrent"].sum()))
        explanation = (
            "The pairs are ranked ten times, from different random starts. Shown at first are those that reached the "
            "top tenth at least three times. Significant pairs are always shown."
        )
        with choice:
            top = form.part(actions.identity(run)).slider("Top pairs", 1, len(table), usual, help=explanation)
    heat_map, ranking = graph_view.show(run, widgets.cached(networks.interaction_graph, run, top), "Heat map", "Table")
    if heat_map.open:
        with heat_map:
            widgets.figure(widgets.cached(plots.interaction_heat_map, run, top))
    elif ranking.open:
        order = ["rank", "set_a", "set_b", "score", "times_in_top_tenth", "direction", "kind"]
        if run.permutations():
            order.append("q_value")
        order += ["shared_genes", "correlation"]
        simulated = run.manifest.about.simulated
        with ranking:
            widgets.table(
                table, "interactions", simulated, set_findings.pair_score(run), column_order=order, height=420
            )


of_sets = f"{noun.capitalize()}s"
view = form.segments("Show", [of_sets, "Genes", "Changed edges"], of_sets if run.has_interactions else "Genes")
if view == "Genes":
    genes()
elif view == "Changed edges":
    pair_panel.show(form, run)
elif not run.has_interactions:
    models = " or ".join(method.title for method in MAIN_METHODS.values() if method.finds_interactions)
    st.info(f"Interactions between {noun}s come from a {models} run with 2 to {MAX_INTERACTING_SETS} of them.")
elif ALL not in run.gene_sets():
    st.info(f"Interactions are worked out once all {noun}s are finished.")
else:
    gene_sets()
