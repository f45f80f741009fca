"""The faults of Windows, macOS, old GPUs and shared servers, injected."""

import errno
import os
import re
import stat
import tempfile
import threading
from concurrent.futures import Future
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import gnnrai
from gnnrai import GeneSets, UserError, atomic
from gnnrai.jobs import devices, job, queue
from gnnrai.jobs.choices import build_spec
from gnnrai.jobs.pool import GPU_TRAINERS, Workers
from gnnrai.sources import library
from gnnrai.store import workspace
from gnnrai.store.status import Job

TORCH = """
import os, warnings

class cuda:
    def is_available():
        {available}

    def get_device_name():
        return "Tesla V100"

    def mem_get_info():
        return 7 * 2**30, 16 * 2**30

class ones:
    def __init__(self, *size, device):
        {kernel}

    def itself(self, *others):
        return self

    __matmul__ = sum = item = itself
"""
NO_KERNEL = "raise RuntimeError('CUDA error: no kernel image is available for execution on the device\\nMore.')"
OLD_DRIVER = "warnings.warn('CUDA initialization: The NVIDIA driver on your system is too old. Update it.')"


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    """Puts a stand-in for a CUDA build of torch before the probe."""

    def install(available="return True", kernel="pass"):
        (tmp_path / "torch.py").write_text(TORCH.format(available=available, kernel=kernel))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.setattr(devices, "version", lambda _: "2.13.0")
        devices._probe.cache_clear()

    yield install
    devices._probe.cache_clear()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"kernel": NO_KERNEL}, "no kernels for the Tesla V100"),
        ({"kernel": "os._exit(1)"}, "Tesla V100 .the test crashed"),
        ({"available": OLD_DRIVER}, "driver on your system is too old"),
    ],
)
def test_a_gpu_that_cannot_compute_is_passed_over_with_the_reason(gpu, fault, words):
    gpu(**fault)
    assert devices.resolve("auto") == "cpu"
    assert re.search(words, devices.gpu_problem())
    assert re.match(f"CPU .*{words}", devices.describe("auto"))
    with pytest.raises(UserError, match=words):
        devices.resolve("cuda")


@pytest.mark.parametrize(("available", "described"), [(True, "GPU (Tesla V100) and 2 cores"), (False, "CPU (2 cores)")])
def test_a_working_gpu_and_a_missing_one_are_no_problem(gpu, available, described):
    gpu(available=f"return {available}")
    assert devices.describe("auto", 2) == described
    assert devices.gpu_problem() is None


def test_beside_a_gpu_every_core_works_and_only_neural_models_reach_the_gpu(gpu, tiny, monkeypatch):
    gpu()
    cohort, choices = tiny
    spec = build_spec(cohort, **choices | {"folds": 4, "convolution": "gcn"})
    run = queue.submit(spec, "on the GPU", Job(device="cuda", workers=5, peers=("svm",)))
    running = {}
    moments = []

    def submit(pool, size, module, function, path, *arguments):
        future = Future()
        model = arguments[0][0].model if function == "train_fits" else None
        running[future] = (pool is GPU_TRAINERS, model, arguments[-1:])
        return future

    def finish_the_oldest(futures, *_):
        moments.append(list(running.values()))
        oldest = next(iter(running))
        del running[oldest]
        oldest.set_result(None)
        return SimpleNamespace(done=[oldest])

    monkeypatch.setattr(Workers, "submit", submit)
    monkeypatch.setattr(job, "wait", finish_the_oldest)
    assert job.carry_out(run, threading.Event())
    for on_gpu, model, device in chain(*moments):
        assert on_gpu == (model == "gnnrai") == (device == ("cuda",))
    assert len(moments[0]) == 5
    assert max(sum(on_gpu for on_gpu, _, _ in moment) for moment in moments) == 2  # 7 GiB are free.


@pytest.fixture
def busy_files(monkeypatch):
    """Two of every three reads and renames are denied, as on Windows while another process has the file."""

    def deny_at_first(action):
        calls = []

        def attempt(path, *arguments):
            calls.append(path)
            if len(calls) % 3:
                raise PermissionError(errno.EACCES, "Access is denied", str(path))
            return action(path, *arguments)

        return attempt

    monkeypatch.setattr(atomic, "_RETRY_SECONDS", 0)
    for name in ("read_bytes", "rename", "replace"):
        monkeypatch.setattr(Path, name, deny_at_first(getattr(Path, name)))


def test_a_file_that_another_process_has_open_is_tried_again(released, busy_files):
    assert released("classes").status().state == "finished"
    gnnrai.delete_run(gnnrai.rename_run(released("classes"), "renamed"))
    assert gnnrai.bin.restore(gnnrai.bin.entries()[0].id) == "renamed"
    assert library.store(GeneSets("mine", {"One": ["APP"]})) in library.imported(GeneSets)
    assert [run.name for run in gnnrai.list_runs()] == ["survival", "renamed"]


def test_a_refused_study_gives_its_reason_where_open_files_cannot_be_deleted(tmp_path, monkeypatch):
    study = tmp_path / "study"
    study.mkdir()
    rows = [f"P{number}\tS{number}" for number in range(200)]
    rows[100] += "\tone cell too many"
    # Enough follows the faulty row that the reader is still in the file when it meets it.
    rows += [f"P\t{'S' * 5000}"] * 1000
    for name in ("clinical_sample", "clinical_patient", "cna"):
        (study / f"data_{name}.txt").write_text("\n".join(["PATIENT_ID\tSAMPLE_ID", *rows]))
    unlink = os.unlink

    def unlink_unless_open(path, **options):
        if Path(path).name in {Path(file.path).name for file in psutil.Process().open_files()}:
            raise OSError(errno.EBUSY, "The file is being used by another process", str(path))
        unlink(path, **options)

    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.setattr(os, "unlink", unlink_unless_open)
    with pytest.raises(UserError, match="line 102: 3 cells"):
        gnnrai.import_study("study", study)
    assert list((tmp_path / "scratch").iterdir()) == []


def test_names_get_folders_that_every_system_tells_apart(home):
    names = ["mine", "Mine", "MINE", "mINE", "é", "É", "con", "NUL", "Com1", "aux.txt", "end.", "a:b?"]
    for name in names:
        library.store(GeneSets(name, {name: ["APP"]}))
    assert [list(library.load(GeneSets, name).sets) for name in names] == [[name] for name in names]
    folders = [folder.name.lower() for folder in (home / "gene-sets").iterdir()]
    assert len(set(folders)) == len(names)
    refused_by_windows = r'^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[. ]$|[<>:"/\\|?*]'
    assert [folder for folder in folders if re.search(refused_by_windows, folder)] == []


@pytest.mark.parametrize("shelf", ["runs", "cohorts"])
def test_a_name_in_another_case_is_another_item(released, shelf):
    assert workspace.location(shelf, "Classes").name.lower() != "classes"
    assert workspace.name_of(workspace.location(shelf, "Classes")) == "Classes"


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions.")
def test_the_workspace_is_its_owners_alone_unless_they_made_it_themselves(tmp_path, monkeypatch):
    def permissions():
        return stat.S_IMODE(workspace.home().stat().st_mode)

    assert permissions() == 0o700
    workspace.home().chmod(0o770)
    assert permissions() == 0o770
    monkeypatch.delenv("GNNRAI_HOME")
    monkeypatch.setattr(workspace, "INSTALLED", False)
    monkeypatch.setattr(workspace, "APP_ROOT", tmp_path)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache").chmod(0o755)
    assert permissions() == 0o700
