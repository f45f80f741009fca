"""A finished run as one file: a zip of its JSON, Parquet and safetensors files, which can run no code."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

import pyarrow.parquet
from safetensors import SafetensorError, safe_open

from gnnrai import workspace
from gnnrai.errors import UserError
from gnnrai.runs.layout import RunFolder
from gnnrai.runs.plan import MAX_GENE_SETS
from gnnrai.runs.run import Run
from gnnrai.runs.status import Status, write_status
from gnnrai.spec import ALL

SUFFIX = ".gnnrai"
MAX_BYTES = 8 * 2**30
_MAX_MANIFEST_BYTES = 2**24


def save_checkpoint(run: Run, target: str | Path | IO[bytes]) -> None:
    """It holds the models, the sample sheet and each sample's results, but not the cohort's measurements."""
    if ALL not in run.gene_sets():
        raise UserError(f"Run '{run.name}' is not finished, so it has no checkpoint yet.")
    with zipfile.ZipFile(target, "w") as archive:
        for path in _files(run, run.permutations(), Path.exists):
            archive.write(path, path.relative_to(run.path).as_posix())


def load_checkpoint(source: str | Path | IO[bytes], name: str) -> Run:
    """Add a checkpoint to the workspace as a run. Only the files that its manifest implies are unpacked."""
    folder = workspace.location("runs", name)
    try:
        with zipfile.ZipFile(source) as archive, workspace.new_folder(folder) as draft:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_BYTES or archive.getinfo("manifest.json").file_size > _MAX_MANIFEST_BYTES:
                raise UserError(f"The checkpoint unpacks to more than the limit of {MAX_BYTES // 2**30} GiB.")
            archive.extract("manifest.json", draft)
            run = RunFolder(draft)
            if len(run.manifest.gene_sets) > MAX_GENE_SETS or not 0 < run.manifest.folds <= run.manifest.spec.folds:
                raise ValueError("impossible sizes")
            tested = (re.match(r"significance/(\d{1,4})/", member) for member in archive.namelist())
            members = {draft / member for member in archive.namelist()}
            for path in _files(run, max((int(match[1]) for match in tested if match), default=0), members.__contains__):
                path.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(path.relative_to(draft).as_posix()) as packed, path.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                if path.suffix == ".parquet":
                    pyarrow.parquet.read_metadata(path)
                elif path.suffix == ".safetensors":
                    safe_open(path, "numpy").metadata()
            write_status(draft, Status(state="finished", progress=1))
    except (zipfile.BadZipFile, zlib.error, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"'{name}' is not a gnnrai checkpoint, or it is damaged. Download it again.") from error
    return Run(folder)


def _files(run: RunFolder, permutations: int, exists: Callable[[Path], bool]) -> list[Path]:
    optional = [path for group in run.optional_files() if all(map(exists, group)) for path in group]
    return [*run.files(permutations), *optional]
