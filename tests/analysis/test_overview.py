from types import SimpleNamespace

import pandas as pd

from gnnrai.analysis.overview import shared_biomarkers


def ranking(name, genes):
    table = pd.DataFrame({"gene": list(genes), "layer": "mrna", "rank": range(1, len(genes) + 1)})
    return SimpleNamespace(name=name, biomarkers=lambda: table)


def test_a_gene_that_one_run_lacks_does_not_lead_those_that_both_found():
    ranks = shared_biomarkers([ranking("brain", "ABC"), ranking("blood", "DBC")])
    assert list(ranks.index.get_level_values("gene")) == ["B", "C", "A", "D"]
