"""Bringing stored cohorts and runs to the current format, one step per old format. No other code knows an old one.

A manifest is converted whenever it is read. A run's other files are converted once, in place, when they are first
needed, and its manifest is written last. A step that was cut off is simply done again.
"""

import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gnnrai import atomic
from gnnrai.names import SAMPLE_ID
from gnnrai.store import workspace

Content = dict[str, Any]


def _cohort_from_1(manifest: Content) -> None:
    """Format 2 changed nothing in a cohort."""


def _run_from_1(manifest: Content) -> None:
    """Format 2 added settings, which these values switch off, and began to store ridge's models."""
    spec = manifest["spec"]
    added: dict[str, Content] = {
        "gnnrai": {"residual_nodes": 100_000, "joint_model": False},
        "multilevel": {"aggregation": "learned"},
    }
    spec["settings"] |= {"linear_path": False} | added[spec["model"]]
    manifest["stored_models"] = [spec["model"]]


def _files_from_1(folder: Path, manifest: Content) -> None:
    """Format 2 added the samples' fingerprints, and the list of a Multilevel-GNN's nodes."""
    fingerprints = pd.DataFrame(columns=[SAMPLE_ID, "layer", "fingerprint"], dtype=object)
    atomic.write(folder / "fingerprints.parquet", fingerprints.to_parquet(index=False))
    if manifest["spec"]["model"] == "multilevel":
        for path in folder.glob("models/all/*.safetensors"):
            arrays, labels = workspace.read_arrays(path)
            nodes = sum(len(names) for names in labels["features"].values())
            workspace.write_arrays(path, arrays | {"structure/encoded": np.arange(nodes)}, labels)


def _cohort_from_2(manifest: Content) -> None:
    """Format 3 records the kinds of layers and of outcome. Survival was stored as two classes with a horizon."""
    manifest["kinds"] = {}
    design = manifest["design"]
    if design["horizon"] is not None:
        design |= {"kind": "survival", "label": "time_months", "classes": []}


def _run_from_2(manifest: Content) -> None:
    """Format 3 also records the convolution, and the methods whose models are stored."""
    _cohort_from_2(manifest)
    manifest["spec"]["settings"] |= {"convolution": "tuned", "coupling_path": False, "epoch_samples": 1_000_000}
    manifest["spec"] |= {"loading": "keep", "gaps": "random"}
    manifest.setdefault("stored_models", [manifest["spec"]["model"], "ridge"])


def _files_from_2(folder: Path, manifest: Content) -> None:
    """Format 3 stores a fit's results otherwise, so those that were not yet combined are trained again.

    With more than two classes, it also explains each class against the others, where format 2 explained each against
    the first. The stored ranking and q-values stay as they were. The permutations behind them cannot be compared
    with new ones, so a larger test starts afresh.
    """
    if (folder / "work").exists():
        atomic.remove_folder(folder / "work")
    classes = manifest["design"]["classes"]
    if len(classes) <= 2:
        return
    if (folder / "permutations").exists():
        atomic.remove_folder(folder / "permutations")
    for results in folder.glob("results/[!.]*"):
        path = results / "attributions.safetensors"
        arrays, labels = workspace.read_arrays(path)
        for name, array in arrays.items():
            if name.startswith(("values/", "trend/")) and len(array) < len(classes):
                is_mask = name.startswith("values/") and manifest["spec"]["model"] == "multilevel"
                arrays[name] = np.concatenate([array[:1], array]) if is_mask else _against_the_others(array)
        workspace.write_arrays(path, arrays, labels)
        table = workspace.read_table(results / "biomarkers.parquet")
        table["class"] = table["direction"].astype(str).str.replace("^(up|down) in ", "", regex=True)
        atomic.write(results / "biomarkers.parquet", table.to_parquet(index=False))


def _against_the_others(against_the_first: np.ndarray) -> np.ndarray:
    """Attributions are linear in what they explain, and the first class's against itself are zero."""
    each = np.concatenate([np.zeros_like(against_the_first[:1]), against_the_first])
    return each - (each.sum(0) - each) / (len(each) - 1)


class _Step(NamedTuple):
    cohort_manifest: Callable[[Content], None]
    run_manifest: Callable[[Content], None]
    run_files: Callable[[Path, Content], None]


_STEPS = {
    1: _Step(_cohort_from_1, _run_from_1, _files_from_1),
    2: _Step(_cohort_from_2, _run_from_2, _files_from_2),
}
"""From each format to the next. Priors have never changed."""


def _steps(manifest: Content) -> list[_Step]:
    return [_STEPS[version] for version in range(manifest.pop("format"), workspace.FORMAT)]


def cohort_manifest(folder: Path) -> Content:
    manifest = workspace.stored_manifest(folder)
    for step in _steps(manifest):
        step.cohort_manifest(manifest)
    return manifest


def run_manifest(folder: Path, name: str | None = None) -> Content:
    manifest = workspace.stored_manifest(folder, name)
    for step in _steps(manifest):
        step.run_manifest(manifest)
    return manifest


def run_files(folder: Path) -> Path:
    """Where a run's files are in the current format: in its folder or, if that cannot be written, in a passing copy."""
    if workspace.stored_manifest(folder)["format"] == workspace.FORMAT:
        return folder
    try:
        with workspace.lock("migration"):
            _convert(folder)
    except OSError:
        return Path(_converted_copy(folder, (folder / workspace.MANIFEST).stat().st_mtime_ns).name)
    return folder


def _convert(folder: Path) -> None:
    manifest = workspace.stored_manifest(folder)
    with workspace.reading(folder / workspace.MANIFEST):
        for step in _steps(manifest):
            step.run_files(folder, manifest)
            step.run_manifest(manifest)
    workspace.write_manifest(folder, manifest)


@cache
def _converted_copy(folder: Path, _stamp: int) -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as this process."""
    copy = tempfile.TemporaryDirectory(prefix="gnnrai-")
    for source in folder.rglob("*"):
        if source.is_file():
            target = Path(copy.name) / source.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    _convert(Path(copy.name))
    return copy
