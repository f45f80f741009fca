import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import gnnrai
from gnnrai.runs import queue
from gnnrai.runs.choices import build_spec


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_killed_process_leaves_no_worker_and_resumes_to_the_same_result(run):
    second = queue.submit(run.spec, "second")
    program = "import gnnrai; from gnnrai.runs import queue; queue.finish(gnnrai.load_run('second'))"
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        wait_for(second.gene_sets)
        children = psutil.Process(process.pid).children()
        assert len(second.biomarkers(second.gene_sets()[0]))
        process.kill()
    wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert second.status().state == "interrupted"
    kept = {path: path.stat().st_mtime_ns for path in second.path.glob("models/0/*")}
    queue.finish(queue.submit(run.spec, "second"))
    pd.testing.assert_frame_equal(second.predictions(), run.predictions())
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


def test_cancelling_stops_a_run_and_the_next_one_starts(simulation, quick):
    endless, dropped, last = (
        queue.submit(build_spec(simulation.cohort, **quick | {"epochs": epochs, "ensemble": 1}), name)
        for name, epochs in (("endless", 9999), ("dropped", 1), ("last", 1))
    )
    queue.cancel(dropped)
    with queue.serving():
        wait_for(lambda: len(endless.losses()) > 3)
        assert (endless.status().state, last.status().state) == ("training", "queued")
        for forbidden in (lambda: gnnrai.delete_run(endless), lambda: gnnrai.delete_cohort("sim")):
            with pytest.raises(gnnrai.UserError, match="Cancel"):
                forbidden()
        queue.cancel(endless)
        wait_for(lambda: not last.status().active)
    assert [run.status().state for run in (endless, dropped, last)] == ["cancelled", "cancelled", "finished"]


def test_a_dead_worker_fails_the_run_with_a_message(simulation, quick):
    run = queue.submit(build_spec(simulation.cohort, **quick | {"epochs": 9999}), "doomed")
    with queue.serving():
        wait_for(run.live_losses)
        psutil.Process(int(next(run.path.glob("live/[0-9]*.json")).stem)).kill()
        wait_for(lambda: not run.status().active)
    assert run.status().state == "failed"
    assert "memory" in run.status().message


def test_a_name_is_never_reused_for_other_settings(run):
    with pytest.raises(gnnrai.UserError, match="other settings"):
        queue.submit(run.spec.model_copy(update={"seed": 1}), "first")
    assert queue.submit(run.spec, "first").status().state == "finished"
