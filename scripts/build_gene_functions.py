"""Build data/gene-functions.parquet: for each gene, the few Gene Ontology terms that say most about it.

apt-get download r-bioc-org.hs.eg.db r-bioc-go.db && for package in *.deb; do dpkg -x $package go; done
python scripts/build_gene_functions.py go/usr/lib/R/site-library
"""

import math
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from gnnrai.data import genes

ASPECTS = {"mf": ("activity", 3), "bp": ("process", 5), "cc": ("location", 3)}
"""Each branch of the ontology, with its name here and the most terms that a gene gets from it."""
WEIGHTS = {"IDA": 1, "IMP": 1, "EXP": 1, "IBA": 1.5, "IGI": 0.7, "TAS": 0.7, "ISS": 0.5, "IC": 0.5, "ND": 0}
"""By evidence code. Experiments count most, and curators' choices for a whole gene family (IBA) name its core."""
OTHER_WEIGHT = 0.3
NARROWEST = 10
"""A term with fewer genes than this gains nothing more from being specific."""
BROADEST = {"mf": 2500, "bp": 1500, "cc": 9000}
TARGET = Path(__file__).parents[1] / "data" / "gene-functions.parquet"


def ancestors_of_terms(ontology: sqlite3.Connection, branch: str) -> dict[str, set[str]]:
    query = f"""select child.go_id, parent.go_id from go_{branch}_offspring link
        join go_term parent on parent._id = link._id join go_term child on child._id = link._offspring_id"""
    ancestors = defaultdict(set)
    for child, parent in ontology.execute(query):
        ancestors[child].add(parent)
    return ancestors


def weights_by_gene(annotations: sqlite3.Connection, branch: str) -> dict[str, dict[str, float]]:
    """By Entrez id, the summed weight of the kinds of evidence for each of the gene's terms."""
    weights: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    query = f"select distinct gene_id, go_id, evidence from go_{branch} join genes using (_id)"
    for gene, term, evidence in annotations.execute(query):
        weights[gene][term] += WEIGHTS.get(evidence, OTHER_WEIGHT)
    return weights


def best_terms(
    weights: dict[str, float], information: dict[str, float], ancestors: dict[str, set[str]]
) -> Iterator[str]:
    """A gene's terms by evidence times specificity, without any that lies above or below a better one.

    A term with only weak evidence, as a computer's guess is, serves only where the gene has under two better terms.
    """
    scores = {term: weight * information[term] for term, weight in weights.items() if weight and term in information}
    kept: list[str] = []
    for term in sorted(scores, key=lambda term: (-scores[term], term)):
        if weights[term] <= OTHER_WEIGHT and len(kept) >= 2:
            continue
        if not any(term in ancestors[other] or other in ancestors[term] for other in kept):
            kept.append(term)
            yield term


def build(library: Path) -> pd.DataFrame:
    annotations = sqlite3.connect(library / "org.Hs.eg.db" / "extdata" / "org.Hs.eg.sqlite")
    ontology = sqlite3.connect(library / "GO.db" / "extdata" / "GO.sqlite")
    titles = dict(ontology.execute("select go_id, term from go_term"))
    rows = []
    for branch, (aspect, most) in ASPECTS.items():
        ancestors = ancestors_of_terms(ontology, branch)
        by_gene = weights_by_gene(annotations, branch)
        sizes = annotations.execute(f"select go_id, count(distinct _id) from go_{branch}_all group by go_id")
        information = {
            term: math.log(len(by_gene) / max(size, NARROWEST)) for term, size in sizes if size <= BROADEST[branch]
        }
        for entrez_id, symbol in genes.to_symbols(by_gene, entrez=True).items():
            terms = list(best_terms(by_gene[entrez_id], information, ancestors))[:most]
            rows += [(symbol, aspect, titles[term], term) for term in terms]
    table = pd.DataFrame(rows, columns=["symbol", "aspect", "term", "go_id"])
    return table.sort_values("symbol", kind="stable", ignore_index=True)


if __name__ == "__main__":
    build(Path(sys.argv[1])).to_parquet(TARGET, index=False, compression="zstd", compression_level=19)
