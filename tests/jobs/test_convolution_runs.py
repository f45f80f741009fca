"""A whole run with one of PyTorch Geometric's layers."""

import io

import numpy as np
import pytest

import gnnrai
from gnnrai.store import workspace


@pytest.mark.parametrize(
    ("model", "choices", "parameter"),
    [
        ("gnnrai", {"convolution": "gat", "kept_nodes": 8, "ensemble": 2}, "convolution.layer.att_src"),
        ("multilevel", {"convolution": "chebyshev", "mask_steps": 5}, "first.layer.lins.2.weight"),
    ],
)
def test_it_trains_explains_permutes_and_predicts_from_its_checkpoint(model, choices, parameter):
    made = gnnrai.simulate_genes(80, 24, planted=6, effect=1.5, sets=1)
    quick = {"folds": 2, "ensemble": 1, "epochs": 3, "attribution_steps": 4, "permutations": 1}
    trained = gnnrai.train(made.cohort, model=model, gene_sets=made.gene_sets, network=made.network, **quick | choices)
    packed = io.BytesIO()
    gnnrai.save_checkpoint(trained, packed)
    run = gnnrai.load_checkpoint(packed, "copy")

    fit = run.fits(run.trained_sets[0], model)[0]
    arrays, _ = workspace.read_arrays(run.model_file(fit))
    assert any(name.endswith(parameter) for name in arrays)
    biomarkers = run.biomarkers()
    assert set(biomarkers.nsmallest(3, "model_rank")["gene"]) <= set(made.planted["gene"])
    assert biomarkers["permutation_q"].notna().all()
    np.testing.assert_allclose(gnnrai.predict(run, made.cohort)["score"], run.risk(), atol=1e-5)
    assert len(gnnrai.explain(run, made.cohort, list(run.samples.index[:1]))) > 1
