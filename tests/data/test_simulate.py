import numpy as np

import gnnrai
from gnnrai.data import genes
from gnnrai.data.priors import PAPER_BIODOMAINS


def test_full_size_is_the_papers_and_uses_no_real_gene():
    made = gnnrai.simulate_alzheimers(full_size=True)
    assert made.cohort.has_layers().value_counts().to_dict() == {
        (True, True): 228,
        (True, False): 336,
        (False, True): 59,
    }
    for name, members in made.gene_sets.sets.items():
        edges, proteins = (
            made.network.edges["source"].isin(members),
            made.cohort.layers["protein"].columns.isin(members),
        )
        assert (len(members), edges.sum(), proteins.sum()) == PAPER_BIODOMAINS[name]
    assert genes.to_symbols(made.cohort.layers["mrna"].columns) == {}


def test_the_stated_truth_is_in_the_data():
    made = gnnrai.simulate_alzheimers(3000)
    values = made.cohort.layers["mrna"]
    case = made.cohort.samples.loc[values.index, "diagnosis"] == "AD"
    shift = (values[case].mean() - values[~case].mean()) / values.std()
    assert set(shift.index[shift.abs() > 0.25]) == set(made.planted["gene"])
    assert (np.sign(shift[made.planted["gene"]]).to_numpy() == np.sign(made.planted["effect"])).all()
    for row in made.interactions.itertuples():
        product = np.prod(
            [(total := values[part].sum(axis=1)) - total.mean() for part in (row.genes_a, row.genes_b)], axis=0
        )
        assert product[case].mean() > 0 > product[~case].mean()
