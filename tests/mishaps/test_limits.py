"""A full disk, a read-only workspace, a full memory and a loss that diverges."""

import os
import shlex
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import psutil
import pytest

import gnnrai
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.jobs.pool import TRAINERS

TRAIN = (
    "train classes --name new --folds 2 --ensemble 1 --epochs 3 --peer svm --permutations 3 --set coupling_path=false"
)


@pytest.fixture
def disk(released, home, tmp_path):
    """Runs shell lines on a real 4 MiB file system that holds the workspace. It exists only for this test."""
    if sys.platform != "linux" or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("This needs Linux's mount namespaces.")
    (tmp_path / "disk").mkdir()
    environment = os.environ | {"GNNRAI_HOME": str(tmp_path / "disk")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["unshare", "-rm", "sh"], cwd=tmp_path, env=environment, **pipes) as shell:

        def call(line, status=0):
            line = line.replace("gnnrai ", f"{shlex.quote(sys.executable)} -m gnnrai ")
            print(f"{line} </dev/null; echo status $?", file=shell.stdin, flush=True)
            output = ""
            while not (last := shell.stdout.readline()).startswith("status "):
                output += last
            assert last == f"status {status}\n", output
            assert "Traceback" not in output
            return output

        call(f"mount -t tmpfs -o size=4m none disk && cp -r {shlex.quote(str(home))}/. disk")
        yield call


def test_a_full_disk_stops_the_run_which_resumes_to_the_same_result(disk, released, tmp_path):
    disk("echo kept > disk/mine.gnnrai; cat /dev/zero > disk/filler; true")
    for line in (TRAIN, "fetch demo-cancer", "save-checkpoint classes disk/mine.gnnrai"):
        assert "The disk is full" in disk(f"gnnrai {line}", 2)
    assert disk("cat disk/mine.gnnrai") == "kept\n"
    disk("truncate -s -160K disk/filler")
    assert "The disk is full" in disk(f"gnnrai {TRAIN}", 2)
    assert "failed" in disk("gnnrai list")
    disk(f"rm disk/filler; gnnrai {TRAIN}")
    released("classes").biomarkers()  # Converts this copy too, on a disk that was never full.
    disk("diff -r home/runs/classes disk/runs/classes && cp -r disk/runs/new home/runs")
    new, old = (released(name).biomarkers().set_index("gene").sort_index() for name in ("new", "classes"))
    columns = ["score", "model_rank", "stability"]
    pd.testing.assert_frame_equal(new[columns], old[columns], atol=1e-3, check_dtype=False)


def test_a_read_only_workspace_can_be_read_and_says_why_it_cannot_train(disk, tmp_path):
    disk("mount -o remount,ro,bind disk")
    for line in (TRAIN, "delete run classes --yes", "fetch demo-cancer"):
        assert "read-only" in disk(f"gnnrai {line}", 2)
    disk("gnnrai figure classes top_biomarkers top.csv")
    assert pd.read_csv(tmp_path / "top.csv")["gene"][0] == "SIM-68013"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process's memory.")
def test_a_worker_out_of_memory_says_so_and_the_next_run_trains(tiny):
    TRAINERS.stop()
    first = gnnrai.train(tiny[0], "first", workers=1, **tiny[1])
    for worker in psutil.Process().children():
        if any("LokyProcess" in word for word in worker.cmdline()):
            worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + 2**28,) * 2)
    wide = gnnrai.simulate_genes(200, 6000, sets=1, name="wide")
    choices = {"gene_sets": wide.gene_sets, "network": wide.network, "width": 128, "batch_size": 128}
    with pytest.raises(gnnrai.UserError, match="not enough memory"):
        gnnrai.train(wide.cohort, "wide", workers=1, ensemble=1, linear_path=False, **choices)
    assert gnnrai.load_run("wide").status().state == "failed"
    pd.testing.assert_frame_equal(gnnrai.train(tiny[0], "again", **tiny[1]).metrics(), first.metrics())


def test_values_that_overflow_name_their_gene_set_and_store_no_result(tiny):
    cohort, choices = tiny
    huge = replace(cohort, name="huge", layers={"mrna": cohort.layers["mrna"] * 1e30})
    run = queue.submit(build_spec(huge, preset="paper", **choices), "diverging")
    with pytest.raises(gnnrai.UserError, match=r"Set \d: .* Check the data for extreme values"):
        queue.finish(run)
    assert (run.status().state, run.gene_sets()) == ("failed", [])


def test_a_queue_that_cannot_be_locked_ends_the_wait(released, home):
    run = queue.submit(released("classes").spec, "waiting")
    (home / "locks" / "queue").mkdir()
    with pytest.raises(gnnrai.UserError, match="queue"):
        queue.finish(run)
