from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai import UserError
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.store import workspace


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"domains": ["Nope"]}, "no gene set called Nope"),
        ({"layers": ["lipid"]}, "no layer called lipid"),
        ({"keep": {"site": "east"}}, "No sample has site = east"),
        ({"keep": {"height": 1}}, "no column height"),
        ({"drop": {"diagnosis": "AD"}}, "two classes"),
        ({"covariates": ["diagnosis"]}, "is the outcome"),
        ({"folds": 1}, "Folds must be at least 2"),
        ({"settings": {"epoch": 3}}, "epoch"),
        ({"network": "missing.csv"}, "neither a file"),
        ({"gene_sets": gnnrai.GeneSets("plants", {"a": ["AT1G01010"]}), "domains": []}, "AT1G01010"),
    ],
)
def test_a_bad_choice_is_explained_and_leaves_no_run(simulation, quick, home, choices, words):
    with pytest.raises(UserError, match=words):
        queue.submit(build_spec(simulation.cohort, **quick | choices), "bad")
    assert list((home / "runs").glob("*")) == []


def test_samples_are_chosen_by_values_ranges_and_layers(simulation, quick):
    rules = {"keep": {"site": ["north", "WEST"], "age": "80.."}, "drop": {"sample_id": "SIM-person-0002"}}
    run = queue.submit(build_spec(simulation.cohort, layers=["protein"], **quick | rules), "some")
    sheet = simulation.cohort.samples.loc[simulation.cohort.layers["protein"].index]
    assert list(run.samples.index) == list(
        sheet.query("site != 'south' and age >= 80 and sample_id != 'SIM-person-0002'").index
    )


def test_a_layer_that_the_network_hardly_knows_gets_correlations(simulation):
    source, target = simulation.cohort.layers["mrna"].columns[:2]
    lone = gnnrai.Network("lone", pd.DataFrame({"source": [source], "target": [target], "weight": [1.0]}))
    run = queue.submit(build_spec(simulation.cohort, gene_sets="none", network=lone), "plain")
    assert run.manifest.networks == {"mrna": "correlation", "protein": "correlation"}


@pytest.mark.parametrize("name", ["../up", "a/b\\c", ".hidden", "50% <b>é</b>: *", "x.y."])
def test_any_name_stays_inside_the_workspace(simulation, quick, home, name):
    run = queue.submit(build_spec(simulation.cohort, **quick), name)
    assert (run.path.parent, workspace.names("runs")) == (home / "runs", [name])


def test_a_gene_set_with_nothing_to_learn_from_is_left_out(simulation):
    cohort, mrna = simulation.cohort, simulation.cohort.layers["mrna"]
    spoiled = mrna.assign(constant=1.0, once=np.eye(len(mrna))[0], rare=mrna.iloc[:2, 0])
    sets = gnnrai.GeneSets("own", {"good": list(mrna.columns[:3]), "bad": ["constant", "once", "rare"]})
    run = queue.submit(
        build_spec(replace(cohort, layers={"mrna": spoiled}), gene_sets=sets, network="correlation"), "r"
    )
    assert list(run.manifest.gene_sets) == ["good"]
    assert "bad" in run.manifest.notes[-1]
