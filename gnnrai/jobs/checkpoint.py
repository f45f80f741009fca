"""A finished run as one file: a zip of its JSON, Parquet and safetensors files, which can run no code."""

import errno
import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePosixPath
from typing import IO

import psutil

from gnnrai import atomic
from gnnrai.analysis.damage import require_sound
from gnnrai.analysis.run import Run
from gnnrai.errors import DamagedError, UserError
from gnnrai.jobs.pool import confined
from gnnrai.models.folds import MAX_FOLDS
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.pipeline.features import MAX_GENE_SETS
from gnnrai.store import migrations, workspace
from gnnrai.store.layout import Manifest, RunFolder
from gnnrai.store.status import Record, write_status

SUFFIX = ".gnnrai"
MAX_BYTES = 8 * 2**30
_MAX_MANIFEST_BYTES = 2**24
_MOST_EXPANSION = 20
"""Checkpoints are not compressed, and would shrink far less than this."""
_TRIAL_BYTES = 3 * 2**29
_TRIAL_SECONDS = 60
"""What opening even the smallest checkpoint may take, with torch's import."""
_SAFE_COMPRESSION = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
"""The other methods inflate a whole block at once, whatever size the archive claims."""
_WITHHELD = "(withheld)"


def save_checkpoint(run: Run, target: str | Path | IO[bytes]) -> None:
    """Write a finished run as one file, with which others can browse it and predict.

    It holds the models, each sample's id and results, and the declared sample columns: the outcome, donor, batch and
    split, and those that are held out, covariates, adjusted for or checked. It holds no other column, and no
    measurements. Kept validations come along, without their ids.

    Args:
        run: A finished run.
        target: The file to write, or an open binary file.

    Example:
        >>> gnnrai.save_checkpoint(run, "synapse.gnnrai")
    """
    require_sound(run)
    if ALL not in run.gene_sets():
        raise UserError(f"Run '{run.name}' is not finished, so it has no checkpoint yet.")
    design = run.manifest.design
    declared = [column for column in run.samples if column in (*design.columns, design.hold_out)]
    reduced = {
        "samples.parquet": run.samples[declared].to_parquet(),
        workspace.MANIFEST: _manifest_to_share(run, declared),
    }
    with atomic.new_zip(target) as archive:
        for path in _files(run, run.permutations(), Path.exists):
            member = path.relative_to(run.root).as_posix()
            if member in reduced:
                archive.writestr(member, reduced[member])
            else:
                archive.write(path, member)


def _manifest_to_share(run: Run, declared: list[str]) -> str:
    """The import's notes can quote any cell of the sheet, and a rule that chose samples tells its column's values."""
    manifest = workspace.stored_manifest(run.root)
    manifest["about"]["notes"] = []
    for rules in (manifest["spec"]["keep"], manifest["spec"]["drop"]):
        for column in rules.keys() - {SAMPLE_ID, *declared}:
            rules[column] = [_WITHHELD]
    return json.dumps(manifest, indent=1)


def load_checkpoint(source: str | Path | IO[bytes], name: str) -> Run:
    """Add a checkpoint to the workspace as a run, once all of it has opened in a worker with little memory and time.

    Args:
        source: A checkpoint, or a run's zip that holds one, as a path or an open binary file.
        name: The new run's name.

    Returns:
        The finished run.

    Example:
        >>> run = gnnrai.load_checkpoint("synapse.gnnrai", "from a colleague")
    """
    folder = workspace.location("runs", name)
    if folder.exists():
        raise UserError(f"There is already a run called '{name}'.")
    with (
        Path(source).open("rb") if isinstance(source, str | Path) else nullcontext(source) as file,
        atomic.new_folder(folder, name) as draft,
    ):
        title = Path(str(getattr(file, "name", name))).name
        with _refusing_damage(title):
            size = _unpack(file, draft, title)
            write_status(draft, Record(state="finished", progress=1))
            memory = min(_TRIAL_BYTES + _MOST_EXPANSION * size, psutil.virtual_memory().available)
            confined(memory, _TRIAL_SECONDS + size / 2**20, "trial", "open_whole", draft)
    return Run(folder)


@contextmanager
def _refusing_damage(title: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise UserError(f"'{title}' takes far more memory or time to open than a checkpoint of its size.") from None
    except Exception as error:  # Every reader fails in its own way on bytes that were never its format.
        is_explained = isinstance(error, UserError) and not isinstance(error, DamagedError)
        is_full_disk = isinstance(error, OSError) and error.errno == errno.ENOSPC
        if is_explained or is_full_disk:
            raise
        raise UserError(f"'{title}' is not a gnnrai checkpoint, or it is damaged. Download it again.") from error


def _unpack(file: IO[bytes], draft: Path, title: str) -> int:
    """Unpack a checkpoint, or the one in a run's zip, and return its size. The given file's size sets the limit."""
    limit = min(MAX_BYTES, 2**20 + _MOST_EXPANSION * file.seek(0, io.SEEK_END))
    with zipfile.ZipFile(file) as archive:
        if workspace.MANIFEST in archive.namelist():
            return _unpack_run(archive, draft, title, limit)
        (inner,) = filter(_is_checkpoint, archive.infolist())
        _require_within_limit([inner], title, limit)
        with archive.open(inner) as packed, tempfile.TemporaryFile(dir=draft) as copy:
            shutil.copyfileobj(packed, copy)
            with zipfile.ZipFile(copy) as checkpoint:
                return _unpack_run(checkpoint, draft, title, limit)


def _is_checkpoint(member: zipfile.ZipInfo) -> bool:
    """When macOS packs a folder again, it adds a twin of each file under __MACOSX."""
    return member.filename.endswith(SUFFIX) and "__MACOSX" not in PurePosixPath(member.filename).parts


def _require_within_limit(members: list[zipfile.ZipInfo], title: str, limit: int) -> int:
    size = sum(member.file_size for member in members)
    manifest_size = sum(member.file_size for member in members if member.filename == workspace.MANIFEST)
    if size > limit or manifest_size > _MAX_MANIFEST_BYTES:
        most = f"{MAX_BYTES // 2**30} GiB, and {_MOST_EXPANSION} times its size"
        raise UserError(f"'{title}' unpacks to more than the limit: {most}.")
    if any(member.compress_type not in _SAFE_COMPRESSION for member in members):
        raise ValueError("unusual compression")
    return size


class _Arriving(RunFolder):
    """A run that is being unpacked. The trial converts an old one, and notices any missing file."""

    @property
    def root(self) -> Path:
        return self.path


def _unpack_run(archive: zipfile.ZipFile, draft: Path, title: str, limit: int) -> int:
    """Only the files that the manifest implies are written, and never by a member's own name."""
    size = _require_within_limit(archive.infolist(), title, limit)
    members = set(archive.namelist())

    def member_of(path: Path) -> str:
        return path.relative_to(draft).as_posix()

    def extract(path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member_of(path)) as packed, path.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)

    extract(draft / workspace.MANIFEST)
    manifest = Manifest(**migrations.run_manifest(draft, title))
    run = _Arriving(draft)
    if manifest.folds > MAX_FOLDS or len(manifest.gene_sets) > MAX_GENE_SETS:
        raise ValueError("impossible sizes")
    fits_per_set = len(run.fits(run.trained_sets[0], manifest.spec.model))
    if not 0 < fits_per_set * len(run.trained_sets) <= len(members):
        raise ValueError("more fits than files")
    tested = (re.match(r"significance/(\d{1,4})/", member) for member in members)
    permutations = max((int(match[1]) for match in tested if match), default=0)
    for path in _files(run, permutations, lambda path: member_of(path) in members):
        if member_of(path) in members:
            extract(path)
    return size


def _files(run: RunFolder, permutations: int, exists: Callable[[Path], bool]) -> list[Path]:
    optional = [path for group in run.optional_files(permutations) if all(map(exists, group)) for path in group]
    return [*run.files(permutations), *optional]
