import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

import gnnrai

SHARED = Path(__file__).parents[2] / "shared"

torch.set_num_threads(1)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own workspace, and an empty mirror in place of the network."""
    monkeypatch.setenv("GNNRAI_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GNNRAI_MIRROR", str(tmp_path / "mirror"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def public_data():
    """A folder with mirror/, cohorts/ and priors/: public data that may not be redistributed."""
    folder = Path(os.environ.get("GNNRAI_TEST_DATA", SHARED))
    if not (folder / "mirror").is_dir():
        pytest.skip("Set GNNRAI_TEST_DATA to a folder with copies of the public data.")
    return folder


@pytest.fixture(scope="session")
def simulation():
    """90 people, with an age that is confounded with the diagnosis."""
    made = gnnrai.simulate_alzheimers(90, effect=1.5, name="sim")
    samples = made.cohort.samples
    confounded = samples.assign(age=samples["age"] + 10 * (samples["diagnosis"] == "AD"))
    return replace(made, cohort=replace(made.cohort, samples=confounded))


@pytest.fixture(scope="session")
def quick(simulation):
    """The choices of a run that takes seconds: two biodomains with planted genes, and one without."""
    domains = ["APP Metabolism", "Synapse", "Myelination"]
    return {
        "gene_sets": simulation.gene_sets,
        "network": simulation.network,
        "domains": domains,
        "ensemble": 2,
        "epochs": 25,
    }


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory, simulation, quick):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GNNRAI_HOME", str(folder))
        gnnrai.train(simulation.cohort, "first", **quick)
    return folder


@pytest.fixture
def run(trained_home, home):
    """A finished run, copied into this test's workspace."""
    shutil.copytree(trained_home, home)
    return gnnrai.load_run("first")


@pytest.fixture(scope="session")
def cancer():
    return gnnrai.simulate_cancer(name="cancer")
