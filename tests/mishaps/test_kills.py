"""The server, the command line and a worker are killed, at 12 random moments in all."""

import os
import random
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

import gnnrai
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.store import workspace
from gnnrai.store.status import Job

GNNRAI = [sys.executable, "-m", "gnnrai"]
PERMUTATIONS = 4


def family(home):
    """Every live process that was started with this test's mark, whoever its parent is by now."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("STARTED_FOR") == str(home) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def saved(folder):
    """When each finished file was written. Folders come and go while this looks."""
    stamps = {}
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):  # noqa: PTH118
            if "/." not in path.removeprefix(str(folder)) and path.endswith((".parquet", ".safetensors")):
                with suppress(FileNotFoundError):
                    stamps[path] = os.stat(path).st_mtime_ns  # noqa: PTH116
    return stamps


def assert_same(run, unbroken):
    for table in (gnnrai.Run.predictions, gnnrai.Run.metrics, lambda it: it.biomarkers(None), gnnrai.Run.interactions):
        pd.testing.assert_frame_equal(table(run), table(unbroken), check_exact=True)
    assert list(run.path.rglob(".draft*")) == []


@pytest.mark.parametrize(("victim", "kills"), [("command", 4), ("server", 4), ("worker", 4)])
def test_killing_loses_nothing(victim, kills, tiny, home, wait_for):
    chance, (cohort, choices) = random.Random(victim), tiny
    unbroken = gnnrai.train(cohort, "unbroken", permutations=PERMUTATIONS, **choices)
    earlier, spec, folder = saved(home), build_spec(cohort, **choices), workspace.location("runs", "broken")
    train = "train tiny --name broken --gene-sets {0.gene_sets} --network {0.network} --folds 2 --ensemble 1 --epochs 3"
    train = f"{train.format(spec)} --permutations {PERMUTATIONS}"
    environment = os.environ | {"STARTED_FOR": str(home), "STREAMLIT_SERVER_HEADLESS": "true"}
    run, steps, interrupted = gnnrai.Run(folder), len(saved(unbroken.path)), 0
    for _ in range(kills):
        line = train
        if victim == "worker":
            line += " --workers 1"  # The command would do so small a job itself.
        elif victim == "server":
            queue.submit(spec, "broken", Job(permutations=PERMUTATIONS))
            with socket.create_server(("127.0.0.1", 0)) as probe:
                line = f"--port {probe.getsockname()[1]}"
        before, more = saved(folder).items(), chance.randint(1, steps // 4) * (chance.random() < 0.7)
        with subprocess.Popen([*GNNRAI, *line.split()], env=environment, stderr=subprocess.DEVNULL) as process:
            try:
                wait_for(lambda: folder.exists() and run.status().current.state == "training")
                wait_for(lambda: len(saved(folder).items() - before) >= more or not run.status().active)  # noqa: B023
                time.sleep(chance.uniform(0, 0.05 if more else 1.5))
                if victim == "worker":
                    wait_for(lambda: kill_a_worker(home) or not run.status().active)
                    assert process.wait() == (0 if run.status().current.state == "finished" else 2)
            finally:
                process.kill()
        wait_for(lambda: not family(home))

        assert run.status().current.state in ("interrupted", "finished")
        assert gnnrai.damaged() == []
        assert earlier.items() <= saved(home).items()
        for path in saved(folder):
            pd.read_parquet(path) if path.endswith(".parquet") else workspace.read_arrays(path)
        if run.status().current.state == "finished":
            assert_same(run, unbroken)
            gnnrai.delete_run(run)
        else:
            interrupted += 1
    assert interrupted >= kills / 2

    results = saved(folder / "results")
    assert_same(gnnrai.train(cohort, "broken", permutations=PERMUTATIONS, **choices), unbroken)
    assert results.items() <= saved(folder).items()


def kill_a_worker(home):
    with suppress(psutil.Error):
        for process in family(home):
            if any("LokyProcess" in word for word in process.cmdline()):
                process.kill()
                return True
    return False


def test_a_killed_import_stores_nothing_and_its_draft_is_swept(home, tiny):
    program = (
        "import os, gnnrai; from gnnrai.store import workspace; from gnnrai.sources import library;"
        "workspace.write_manifest = lambda *_: os.kill(os.getpid(), 9); library.store(gnnrai.simulate_genes().cohort)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    assert workspace.names("cohorts") == []
    assert list(home.glob("cohorts/.*/*.safetensors"))
    build_spec(tiny[0], **tiny[1])
    assert [path.name for path in (home / "cohorts").iterdir()] == ["tiny"]
