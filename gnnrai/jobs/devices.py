"""Which device trains, found without importing torch into this process."""

import shutil
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from typing import Literal, NamedTuple

import loky
import psutil

from gnnrai.errors import UserError
from gnnrai.models.spec import Device

_BYTES_PER_WORKER = 2**30
_GPU_BYTES_PER_WORKER = 3 * 2**30
_MOST_GPU_WORKERS = 8
_PROBE_SECONDS = 120
_PROBE = """
import warnings

import torch

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    available = torch.cuda.is_available()
if available:
    print("name:", torch.cuda.get_device_name(), flush=True)
    try:
        ones = torch.ones(8, 8, device="cuda")
        (ones @ ones).sum().item()
        print("bytes:", torch.cuda.mem_get_info()[0])
    except Exception as error:
        print("error:", error)
elif caught:
    print("error:", caught[0].message)
"""
"""Torch calls a GPU available even when it was built without kernels for it, so the probe computes something."""


class _Gpu(NamedTuple):
    name: str | None = None
    """Of a GPU that works."""
    problem: str | None = None
    free_bytes: int = 0


@cache
def _probe() -> _Gpu:
    if version("torch").endswith("+cpu"):
        if shutil.which("nvidia-smi"):
            return _Gpu(problem="This PyTorch was built for the CPU alone. Install a CUDA build to use the GPU.")
        return _Gpu()
    try:
        probe = subprocess.run(
            [sys.executable, "-c", _PROBE], capture_output=True, text=True, errors="replace", timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return _Gpu(problem=f"The GPU did not answer within {_PROBE_SECONDS} seconds.")
    answers = dict(line.split(": ", 1) for line in probe.stdout.splitlines() if ": " in line)
    return _verdict(answers)


def _verdict(answers: dict[str, str]) -> _Gpu:
    if "bytes" in answers:
        return _Gpu(name=answers["name"], free_bytes=int(answers["bytes"]))
    if "name" not in answers and "error" not in answers:
        return _Gpu()
    gpu = answers.get("name", "GPU")
    error = answers.get("error", "the test crashed")
    if "no kernel image" in error:
        return _Gpu(problem=f"This PyTorch has no kernels for the {gpu}. Install a build that supports it.")
    first_sentence = error.split(". ")[0].rstrip(".")
    return _Gpu(problem=f"PyTorch cannot compute on the {gpu} ({first_sentence}).")


def gpu_name() -> str | None:
    """The GPU that training can use, if there is one."""
    return _probe().name


def gpu_problem() -> str | None:
    """Why a GPU that is present is not used, in full sentences."""
    return _probe().problem


def resolve(device: Device, remote: bool = False) -> Literal["cpu", "cuda"]:
    """A cluster's workers use their GPUs only when told to."""
    if remote:
        return "cuda" if device == "cuda" else "cpu"
    if device == "cuda" and not gpu_name():
        problem = gpu_problem() or "No CUDA device was found. It takes a GPU and a CUDA build of PyTorch."
        raise UserError(f"{problem} Until then, train on the CPU.")
    return "cuda" if device != "cpu" and gpu_name() else "cpu"


def gpu_workers() -> int:
    """How many processes may share the GPU."""
    return max(1, min(_probe().free_bytes // _GPU_BYTES_PER_WORKER, _MOST_GPU_WORKERS))


def default_workers(bytes_each: int = _BYTES_PER_WORKER) -> int:
    """One per core, as far as memory allows."""
    cores = loky.cpu_count(only_physical_cores=False)
    fit_in_memory = psutil.virtual_memory().available // bytes_each
    return max(1, min(cores, fit_in_memory))


def describe(device: Device, workers: int | None = None, scheduler: str | None = None) -> str:
    if scheduler:
        return f"the cluster at {scheduler}"
    count = workers or default_workers()
    cores = "1 core" if count == 1 else f"{count} cores"
    if resolve(device) == "cuda":
        return f"GPU ({gpu_name()}) and {cores}"
    if device == "auto" and gpu_problem():
        return f"CPU ({cores}. {gpu_problem()})"
    return f"CPU ({cores})"
