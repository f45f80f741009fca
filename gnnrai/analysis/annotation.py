"""What is known about a run's genes from elsewhere: risk scores, public pages and pathways."""

from urllib.parse import quote

import pandas as pd

from gnnrai.analysis import gene_sets
from gnnrai.analysis.run import Run
from gnnrai.data import genes
from gnnrai.data.priors import GeneSets
from gnnrai.errors import UserError
from gnnrai.names import ALL
from gnnrai.sources import library
from gnnrai.stats.false_discoveries import SIGNIFICANT
from gnnrai.stats.gene_sets import MIN_GENES

BIODOMAINS = "ad-biodomains"
ALZHEIMERS_EFFECTS = "ad-effects"
_PAGES = {
    "NCBI Gene": "https://www.ncbi.nlm.nih.gov/gene/?term={}%5Bsym%5D+AND+human%5Borgn%5D",
    "GeneCards": "https://www.genecards.org/cgi-bin/carddisp.pl?gene={}",
    "UniProt": "https://www.uniprot.org/uniprotkb?query=gene_exact%3A{}+AND+organism_id%3A9606",
}
_ENRICHMENT_COLUMNS = ["pathway", "layer", "direction", "p_value", "q_value", "driving_genes"]
_ENRICHMENT_COLUMNS += ["hits", "measured", "expected", "genes"]


def is_on_alzheimers(run: Run) -> bool:
    """Whether its cohort asks for the Alzheimer's biodomains or, asking for no gene sets, was trained with them."""
    return (run.manifest.about.gene_sets or run.spec.gene_sets) == BIODOMAINS


def risk_scores(run: Run) -> dict[str, float]:
    """Each gene's Target Risk Score. It is empty unless the run is on Alzheimer's, and the biodomains are fetched."""
    if not is_on_alzheimers(run) or library.needs_download(BIODOMAINS):
        return {}
    return library.load(GeneSets, BIODOMAINS).scores


def with_risk_scores(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Rows of the run's genes, with their `risk_scores` if any of them has one."""
    scores = table["gene"].map(risk_scores(run))
    return table.assign(target_risk_score=scores) if scores.notna().any() else table


def public_pages(gene: str) -> dict[str, str]:
    return {site: address.format(quote(gene, safe="")) for site, address in _PAGES.items() if genes.is_gene(gene)}


def enrichment(run: Run, gene_set: str = ALL, layer: str = ALL) -> pd.DataFrame:
    """Reactome pathways by how far their genes stand out from the others, allowing for size and co-expression.

    Args:
        run: A finished run.
        gene_set: A biodomain's name keeps the pathways that share five or more genes with it. "all" keeps every one.
        layer: One layer's name, or "all".

    Returns:
        A row per pathway and layer with five or more `measured` genes: its `direction`, `p_value`, `q_value` and
        `driving_genes`. Its significant `genes` are counted as `hits`, beside the number `expected`.

    Example:
        >>> gnnrai.enrichment(run).head()
    """
    listed = run.biomarkers()
    within = run.features(run.finished(gene_set))
    rows = []
    for name, of_layer in listed.groupby("layer"):
        hits = set(of_layer["gene"][of_layer["q_value"] <= SIGNIFICANT])
        inside = set(of_layer["gene"] if gene_set == ALL else within.get(name, []))
        for pathway, features in gene_sets.reactome_members(pd.Index(of_layer["gene"])).items():
            if layer in (ALL, name) and gene_sets.gene_count(inside.intersection(features)) >= MIN_GENES:
                found = sorted(hits.intersection(features))
                expected = len(features) * len(hits) / len(of_layer)
                rows.append((pathway, name, len(found), len(features), expected, " ".join(found)))
    counts = pd.DataFrame(rows, columns=["pathway", "layer", "hits", "measured", "expected", "genes"])
    table = counts.merge(reactome_tests(run), "left", ["pathway", "layer"])
    return table.sort_values(["p_value", "hits"], ascending=[True, False], ignore_index=True)[_ENRICHMENT_COLUMNS]


def reactome_tests(run: Run) -> pd.DataFrame:
    """A run from before they were stored needs its cohort. Without that, no pathway is tested."""
    stored = run.table_file("enrichment", ALL)
    if stored.exists():
        return run.stored(stored)
    try:
        return gene_sets.reactome_tests(run, gene_sets.tested_layers(run, run.cohort()))
    except UserError:
        return gene_sets.reactome_tests(run, {})
