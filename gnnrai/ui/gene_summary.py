"""The top of the Gene page: what this run found, and what the gene does."""

import pandas as pd
import streamlit as st

from gnnrai.analysis import annotation, gene_findings, gene_profile, set_nouns, titles
from gnnrai.analysis.gene_profile import GeneProfile
from gnnrai.data import genes
from gnnrai.errors import UserError, listed, some
from gnnrai.names import ALL, NO_GENE_SETS
from gnnrai.stats.false_discoveries import SIGNIFICANT
from gnnrai.ui import choice, gene_table
from gnnrai.ui.widgets import plain

_ASPECTS = {"activity": "Activity", "process": "Takes part in", "location": "Found in"}
_MOST_SETS = 8


def feature_title(gene: str, feature: str, layer: str) -> str:
    """Its layer, and its own name if that is more than the gene's."""
    return titles.layer(layer) if feature.upper() == gene.upper() else f"{titles.layer(layer)} {feature}"


def finding(profile: GeneProfile) -> None:
    run = profile.run
    if run.path != getattr(choice.current().run, "path", None):
        st.caption(plain(f"These results are from '{run.name}', the run that the panel was made from."))
    rows = profile.results()
    if rows.empty:
        st.info(plain(_why_unranked(profile)))
        return
    best = rows.iloc[0]
    where = feature_title(profile.gene, best["gene"], best["layer"])
    headline = f"Rank {best['rank']:,} of {len(gene_profile.ranked(run)):,}, by its {where}."
    detail = gene_findings.effect(run, best) if run.has_gene_list else gene_findings.RANKED_BY_MODEL
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{plain(headline)}** {plain(detail)}")
        for _, row in rows.iloc[1:].iterrows():
            st.markdown(plain(_in_brief(profile, row)))
    if run.has_gene_list and best["q_value"] <= SIGNIFICANT:
        gene_table.warn_of_confounding(run)


def _in_brief(profile: GeneProfile, row: pd.Series) -> str:
    start = f"Its {feature_title(profile.gene, row['gene'], row['layer'])}: rank {row['rank']:,}"
    if not profile.run.has_gene_list:
        return f"{start}."
    if not profile.is_tested(row["gene"], row["layer"]):
        return f"{start}, could not be tested."
    verdict = f"{row['direction']}, significant" if row["q_value"] <= SIGNIFICANT else "not significant"
    return f"{start}, {verdict} (q = {row['q_value']:.2g})."


def _why_unranked(profile: GeneProfile) -> str:
    run = profile.run
    gene = profile.gene
    if ALL not in run.listed_gene_sets():
        return f"Run '{run.name}' has not ranked its genes yet."
    layers = list(dict.fromkeys(layer for _, layer in profile.features))
    if not layers:
        try:
            run.cohort()
        except UserError:
            return f"{gene} is not among the genes of '{run.name}'."
        return f"{gene} was not measured in {run.spec.cohort}, so this run says nothing for or against it."
    if not set(layers) & set(run.manifest.layers):
        return f"{gene} was measured only as {titles.layers(layers)}, which this run left out."
    if run.has_gene_list:
        return f"{gene} was measured, but is left out of this run, because it is the outcome or gives it away."
    return f"{gene} was measured, but this run's model did not use it. {gene_findings.RANKED_BY_MODEL}"


def function(gene: str, profile: GeneProfile | None) -> None:
    terms = genes.functions(gene)
    lines = [
        f"**{title}:** {plain('; '.join(terms['term'][terms['aspect'] == aspect]))}"
        for aspect, title in _ASPECTS.items()
        if (terms["aspect"] == aspect).any()
    ]
    if profile and profile.features and profile.run.spec.gene_sets != NO_GENE_SETS:
        noun = set_nouns.of_run(profile.run)
        sets = some(profile.own_sets(), _MOST_SETS) or f"none of this run's {noun}s lists it"
        lines.append(f"**{noun.capitalize()}s:** {plain(sets)}")
    links = [f"[{site}]({address})" for site, address in annotation.public_pages(gene).items()]
    source = "These are a few of its Gene Ontology terms." if len(terms) else "It has no Gene Ontology term here."
    with st.container(gap="xsmall"):
        if lines:
            st.markdown("  \n".join(lines))
        if links:
            st.caption(f"{source} Read more on {listed(links)}.")
