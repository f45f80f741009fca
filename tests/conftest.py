import os
import shlex
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import gnnrai
from gnnrai import cli

SHARED = Path(__file__).parents[2] / "shared"

torch.set_num_threads(1)
if "PYTEST_XDIST_WORKER" in os.environ:
    # The cores are shared out already.
    os.environ.update(LOKY_MAX_CPU_COUNT="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    threadpool_limits(1)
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
        "epochs": 10,
    }


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory, simulation, quick):
    """Trained by the first test process to ask for it. The others find it finished."""
    folder = tmp_path_factory.getbasetemp()
    folder = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "trained"
    with FileLock(folder.with_suffix(".lock")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("GNNRAI_HOME", str(folder))
        gnnrai.train(simulation.cohort, "first", **quick)
    return folder


@pytest.fixture
def run(trained_home, home):
    """A finished run, copied into this test's workspace."""
    shutil.copytree(trained_home, home, dirs_exist_ok=True)
    return gnnrai.load_run("first")


@pytest.fixture(scope="session")
def cancer():
    return gnnrai.simulate_cancer(name="cancer")


@pytest.fixture(scope="session")
def tiny():
    """The smallest cohort worth training on, and the choices of such a run."""
    made = gnnrai.simulate_genes(48, 24, planted=6, effect=1.0, sets=2, name="tiny")
    return made.cohort, {"gene_sets": made.gene_sets, "network": made.network, "folds": 2, "ensemble": 1, "epochs": 3}


@pytest.fixture
def released(home):
    """The workspace that release 0.2.0 wrote, with the runs "classes" and "survival"."""
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "format-2.tar.gz", home)
    return gnnrai.load_run


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs a line of the command line in this test's folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        monkeypatch.setattr(sys, "argv", ["gnnrai", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        output = "".join(capsys.readouterr())
        assert stop.value.code == status, output
        return output

    return call
