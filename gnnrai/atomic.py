"""Files and folders that appear, and disappear, whole or not at all. Until then they are hidden drafts."""

import os
import platform
import shutil
import time
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

import psutil

from gnnrai.errors import UserError

_REPLACE_ATTEMPTS = 50
_DRAFT = f".draft-{zlib.crc32(platform.node().encode()):x}"
"""A draft's name says which machine and process made it, so that `sweep` can tell when it is abandoned."""


def _draft(beside: Path) -> Path:
    return beside.with_name(f"{_DRAFT}-{os.getpid()}-{uuid.uuid4().hex[:12]}")


def sweep(folder: Path, deep: bool = False) -> None:
    """Delete the drafts that killed processes left in a folder."""
    for draft in list(folder.glob(f"{'**/' * deep}{_DRAFT}-*-*")):
        if not psutil.pid_exists(int(draft.name.split("-")[2])):
            with suppress(OSError):
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _flush(path: Path) -> None:
    """Without this, a power cut could leave an empty file under the final name."""
    with path.open("r+b") as file:
        os.fsync(file)


@contextmanager
def new_folder(folder: Path, name: str | None = None) -> Iterator[Path]:
    """Yield a draft to fill, which becomes `folder` only if the block succeeds. `name` is what users call it."""
    sweep(folder.parent)
    draft = _draft(folder)
    draft.mkdir(parents=True)
    try:
        yield draft
        for path in filter(Path.is_file, draft.rglob("*")):
            _flush(path)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():
                raise
            raise UserError(f"The name '{name or folder.name}' is taken. Choose another.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_folder(folder: Path) -> None:
    sweep(folder.parent)
    shutil.rmtree(folder.rename(_draft(folder)))


@contextmanager
def new_file(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` only if the block succeeds."""
    if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
        yield path
        return
    path = path.resolve()
    draft = _draft(path)
    try:
        yield draft
        if durable:
            _flush(draft)
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        for _ in range(_REPLACE_ATTEMPTS):
            with suppress(PermissionError):  # Windows cannot replace a file while another process reads it.
                draft.replace(path)
                return
            time.sleep(0.01)
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def write(path: Path, content: bytes | str, durable: bool = True) -> None:
    with new_file(path, durable) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def new_zip(target: str | Path | IO[bytes], compression: int = zipfile.ZIP_STORED) -> Iterator[zipfile.ZipFile]:
    with (
        new_file(Path(target)) if isinstance(target, str | Path) else nullcontext(target) as draft,
        zipfile.ZipFile(draft, "w", compression, strict_timestamps=False) as archive,
    ):
        yield archive
