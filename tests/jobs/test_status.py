"""What a run says of itself, and how it is resumed."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import gnnrai
from gnnrai import UserError, atomic
from gnnrai.analysis import networks
from gnnrai.data.cohort import About
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.sources import library
from gnnrai.store import items, presence
from gnnrai.store.status import Job, update_status


def test_a_cancelled_extra_job_leaves_its_run_finished_and_can_be_resumed(released, command):
    run = released("classes")
    queue.resume(run, Job(permutations=4))
    status = run.status()
    assert (status.state, status.active) == ("finished", True)
    assert (status.extra.title, status.extra.state) == ("permutation test", "queued")
    command("cancel classes")
    status = run.status()
    assert (status.state, status.progress, status.active) == ("finished", 1, False)
    assert "finished; permutation test cancelled" in command("list")
    with pytest.raises(UserError, match="is finished, but its permutation test stopped"):
        queue.finish(run)
    command("resume classes")
    assert (run.permutations(), run.status().extra) == (4, None)


@pytest.mark.parametrize(
    ("written", "label"),
    [
        ({"state": "cancelled", "permutations": 20}, "finished; permutation test cancelled"),
        ({"state": "training", "permutations": 20}, "finished; permutation test interrupted"),
        ({"state": "failed", "peers": ["svm", "mlp"]}, "finished; comparison with other methods failed"),
        ({"state": "interrupted", "permutations": 3, "peers": ["svm"]}, "finished"),
    ],
)
def test_a_status_that_a_release_wrote_reads_truthfully(released, written, label):
    run = released("classes")
    (run.path / "status.json").write_text(json.dumps({"progress": 0, **written}))
    assert run.status().label() == label
    assert run.status().progress == 1


def test_a_run_is_finished_once_it_is_trained_whatever_becomes_of_its_test(tiny, wait_for):
    run = queue.submit(build_spec(tiny[0], **tiny[1]), "tested", Job(permutations=2000))
    with queue.serving():
        wait_for(lambda: run.status().state == "finished")
        queue.cancel(run)
        wait_for(lambda: not run.status().active)
    assert run.status().label() == "finished; permutation test cancelled"
    assert gnnrai.train(tiny[0], "tested", **tiny[1]).status().label() == "finished"


def test_a_run_whose_command_died_in_the_queue_waits_only_if_someone_will_train_it(released):
    run = queue.submit(released("classes").spec, "orphan")
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    update_status(run.path, ("queued",), queued_by=presence.Process.this().model_copy(update={"pid": ended.pid}))
    assert run.status().state == "interrupted"
    with presence.announced(released("classes").path):
        assert run.status().state == "interrupted"
    with presence.announced(None):
        assert run.status().state == "queued"


@pytest.mark.parametrize("from_python", [False, True])
def test_repeating_resumes_after_a_download_changed_a_default(tiny, command, from_python):
    cohort = replace(tiny[0], about=About())
    stopped = queue.submit(build_spec(cohort, folds=2, ensemble=1, epochs=3), "stopped")
    queue.cancel(stopped)
    with atomic.new_folder(library.folder_of(gnnrai.Network, "pathway-commons-9")) as draft:
        items.write(tiny[1]["network"], draft)
    line = "train tiny --name stopped --folds 2 --ensemble 1"
    refusal = command(f"{line} --epochs 4 --network pathway-commons-9", 2)
    assert "network is 'correlation' there and 'pathway-commons-9' here" in refusal
    assert "epochs is '3' there and '4' here" in refusal
    if from_python:
        gnnrai.train("tiny", "stopped", folds=2, ensemble=1, epochs=3)
    else:
        command(f"{line} --epochs 3")
    assert (stopped.status().state, stopped.spec.network) == ("finished", "correlation")


def test_a_pair_that_was_never_tested_is_not_called_insignificant(released):
    run = released("classes")
    tested = networks.edge_table(networks.interaction_graph(run, 1))
    assert list(tested["significant"]) == list(run.interactions()["q_value"] <= 0.05)
    shutil.rmtree(run.path / "significance")
    graph = networks.interaction_graph(run, 1)
    assert len(networks.edge_table(graph)) == 1
    for text in (networks.edge_table(graph).to_csv(), networks.drawn_table(graph).to_csv()):
        assert "False" not in text
    assert "significant" not in networks.graphml(graph, simulated=True)
    assert "No pair has been tested" in gnnrai.plots.interaction_heat_map(run, 1).caption
