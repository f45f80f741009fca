"""The Biomarkers page's views of gene sets: the run's own, and Reactome's pathways."""

import pandas as pd
import streamlit as st

from gnnrai.analysis import annotation, glossary, set_findings, set_nouns
from gnnrai.analysis.run import Run
from gnnrai.stats.gene_sets import MIN_GENES
from gnnrai.ui import gene_table, picking, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_HOW = (
    "A set is significant if its genes follow the outcome more than the other measured genes do, by more than its "
    f"size and its genes' co-expression would explain. It needs {MIN_GENES} measured genes to be tested."
)


def pathways(run: Run, form: Form, layer: str) -> None:
    table = run.pathways(layer)
    order = ["rank", "pathway", "layer", "genes", "q_value", "direction", "driving_genes", "score", "model_rank"]
    if "q_value" in table:
        st.write(plain(set_findings.count(table, set_nouns.of_run(run))))
        st.caption(_HOW)
    else:
        st.warning(set_findings.RANKED_BY_SIZE)
    pathway = picking.table(
        form,
        table,
        "pathway",
        "pathways",
        run.manifest.about.simulated,
        score=glossary.PATHWAY_SCORE,
        terms=set_findings.TERMS | {"pathway": glossary.Term(set_nouns.of_run(run).capitalize())},
        column_order=order,
        height=320,
    )
    if pathway is None:
        return
    name = pathway["pathway"]
    st.header(plain(f"Genes of {name} ({widgets.layer_title(pathway['layer'])})"), anchor=False)
    if pd.notna(pathway.get("p_value")):
        st.write(plain(set_findings.drivers(pathway)))
    members = run.pathway_genes(name, pathway["layer"])[["gene", "layer"]]
    gene_table.show(run, gene_table.listed(run).merge(members), f"genes of {name}", height=320)


def enrichment(run: Run, form: Form, gene_set: str, layer: str) -> None:
    table = widgets.cached(annotation.enrichment, run, gene_set, layer)
    if table.empty:
        st.info(f"No Reactome pathway has {MIN_GENES} of these genes.")
        return
    if table["q_value"].notna().any():
        st.write(set_findings.count(table, "Reactome pathway"))
        st.caption(_HOW)
    else:
        st.info("These are counts, not tests. Testing them needs the run's cohort, with genes outside each pathway.")
    order = ["pathway", "layer", "measured", "q_value", "direction", "driving_genes", "hits", "expected"]
    found = picking.matches(table, picking.search_field(form.part("enrichment"), "pathway"), "pathway")
    if not found.empty:
        widgets.table(found, "enrichment", run.manifest.about.simulated, terms=set_findings.TERMS, column_order=order)
