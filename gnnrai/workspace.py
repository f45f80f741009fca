"""Where things are stored, and how they get there whole or not at all."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, unquote

import numpy as np
import platformdirs
from safetensors import safe_open
from safetensors.numpy import save

from gnnrai.errors import UserError

FORMAT = 2
"""The version of stored cohorts, priors and runs. Format 2 adds settings and files, so format 1 reads as it is."""
MAX_NAME = 80
_REPLACE_ATTEMPTS = 50

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "_app").is_dir()
APP_ROOT = _PACKAGE / "_app" if _INSTALLED else _PACKAGE.parent
"""The folder of app.py, pages/ and data/."""

Arrays = dict[str, np.ndarray]
Shelf = Literal["cohorts", "gene-sets", "networks", "runs"]


def home() -> Path:
    """`GNNRAI_HOME`, else cache/ in a checkout, else the user's data folder."""
    default = platformdirs.user_data_path("gnnrai", appauthor=False) if _INSTALLED else APP_ROOT / "cache"
    return Path(os.environ.get("GNNRAI_HOME") or default).expanduser().resolve()


def location(shelf: Shelf, name: str) -> Path:
    """The folder of a named thing. The name is the folder's, escaped, so it can be any text."""
    escaped = quote(name, safe=" ()+,").replace(".", "%2E")
    if not name or name != name.strip() or not name.isprintable() or len(name) > MAX_NAME or len(escaped) > 240:
        raise UserError(f"A name must be one line of 1 to {MAX_NAME} characters, without spaces at its ends.")
    return home() / shelf / escaped


def name_of(folder: Path) -> str:
    return unquote(folder.name)


def names(shelf: Shelf) -> list[str]:
    return sorted(name_of(folder) for folder in (home() / shelf).glob("[!.]*") if folder.is_dir())


def _scratch(beside: Path) -> Path:
    return beside.with_name(f".{uuid.uuid4().hex}")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill, which becomes `folder` only if the block succeeds."""
    draft = _scratch(folder)
    draft.mkdir(parents=True)
    try:
        yield draft
        if folder.exists():
            raise UserError(f"The name '{name_of(folder)}' is taken. Choose another, or delete the older one first.")
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_folder(folder: Path) -> None:
    """Readers see all of the folder or none of it."""
    shutil.rmtree(folder.rename(_scratch(folder)))


def write_bytes(path: Path, content: bytes) -> None:
    draft = _scratch(path)
    try:
        draft.write_bytes(content)
        for _ in range(_REPLACE_ATTEMPTS):
            with suppress(PermissionError):  # Windows cannot replace a file while another process reads it.
                draft.replace(path)
                return
            time.sleep(0.01)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    write_bytes(path, json.dumps(content, indent=1).encode())


def write_manifest(folder: Path, content: Mapping[str, Any]) -> None:
    write_json(folder / "manifest.json", {"format": FORMAT, **content})


def read_manifest(folder: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads((folder / "manifest.json").read_bytes())
    if (version := content.pop("format")) > FORMAT:
        raise UserError(f"A newer gnnrai wrote this (format {version}; this one reads {FORMAT}). Upgrade gnnrai.")
    return content


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], labels: Any = None) -> None:
    """Store arrays as safetensors, with any JSON value that describes them."""
    contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    write_bytes(path, save(contiguous, {"labels": json.dumps(labels)}))


def read_arrays(path: Path) -> tuple[Arrays, Any]:
    with safe_open(path, "numpy") as file:
        return {name: file.get_tensor(name) for name in file.keys()}, json.loads(file.metadata()["labels"])  # noqa: SIM118


def of_kind(arrays: Arrays, kind: str) -> Arrays:
    """The arrays named "kind/name", by name."""
    return {key.removeprefix(f"{kind}/"): array for key, array in arrays.items() if key.startswith(f"{kind}/")}
