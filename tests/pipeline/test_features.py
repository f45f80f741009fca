"""Which features a run with gene sets uses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.models.graphs import network_graph

PROTEINS = ["SRC", "SRC|pY416", "MAPK1 MAPK3|pT202", "EGFR", "APP", "MDK", "LOC1"]
METABOLITES = ["lactate", "citrate", "GCA", "urea"]
SETS = gnnrai.GeneSets("own", {"Kinases": ["SRC", "MAPK3", "EGFR", "GCA"], "Amyloid": ["APP"]})


def network(source, target):
    return gnnrai.Network("own", pd.DataFrame({"source": [source], "target": [target], "weight": [1.0]}))


@pytest.fixture
def cohort(tiny):
    """Only lactate follows the outcome."""
    cohort, _ = tiny
    ids = cohort.samples.index
    rng = np.random.default_rng(0)
    layers = {
        name: pd.DataFrame(rng.normal(size=(len(ids), len(features))), ids, features)
        for name, features in {"protein": PROTEINS, "metabolite": METABOLITES}.items()
    }
    layers["metabolite"]["lactate"] += 2.5 * pd.factorize(cohort.samples[cohort.design.label])[0]
    return replace(cohort, name="mixed", layers=layers)


@pytest.mark.parametrize(
    "choices", [{"model": "linear"}, {"model": "gnnrai", "epochs": 1}, {"model": "multilevel", "epochs": 1}]
)
def test_metabolites_and_sites_join_a_run_with_gene_sets(cohort, choices):
    run = gnnrai.train(cohort, gene_sets=SETS, network=network("SRC", "MAPK1"), folds=2, ensemble=1, **choices)
    assert run.features("Kinases") == {"protein": PROTEINS[:4]}
    assert run.features("Other metabolite features") == {"metabolite": METABOLITES}
    assert "protein: 2 of 7 features are in none of the run's gene sets." in run.manifest.notes
    assert run.biomarkers()["gene"].iloc[0] == "lactate"
    scores = gnnrai.predict(run, cohort).set_index("sample_id")["score"]
    assert abs(scores.corr(cohort.layers["metabolite"]["lactate"])) > 0.6


def test_a_genes_edges_reach_each_of_its_features():
    assert network_graph(network("SRC", "MAPK1").edges, PROTEINS).pairs.T.tolist() == [[0, 2], [1, 2]]


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"gene_sets": gnnrai.GeneSets("plants", {"a": ["AT1G01010"]}), "network": "correlation"}, "AT1G01010"),
        ({"gene_sets": SETS, "network": network("APP", "AT1G01010")}, "No edge of the network 'own'.*AT1G01010"),
    ],
)
def test_a_prior_that_matches_nothing_is_refused(cohort, choices, words):
    with pytest.raises(gnnrai.UserError, match=words):
        queue.submit(build_spec(cohort, **choices), "bad")


def test_a_network_without_an_edge_among_the_chosen_genes_is_not_credited(cohort):
    run = queue.submit(build_spec(cohort, gene_sets=SETS, network=network("APP", "MDK")), "plain")
    assert run.manifest.networks == {"protein": "correlation", "metabolite": "correlation"}
