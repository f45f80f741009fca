"""The outside evidence that a workspace keeps. A name always stands for the same content, so a spec can hold it."""

import hashlib
import re
from pathlib import Path

import pandas as pd

from gnnrai.data.evidence import Evidence, Origin
from gnnrai.errors import UserError
from gnnrai.sources import catalogue
from gnnrai.store import workspace

_SUFFIX = ".safetensors"
_LONGEST_TITLE = 40
_HEX_DIGITS = 8


def listed() -> list[str]:
    """The catalogue's evidence."""
    return [name for name, entry in catalogue.entries().items() if entry.kind == "evidence"]


def kept() -> list[str]:
    return sorted(file.name.removesuffix(_SUFFIX) for file in (workspace.home() / "evidence").glob(f"[!.]*{_SUFFIX}"))


def file_of(name: str) -> Path:
    return workspace.home() / "evidence" / f"{name}{_SUFFIX}"


def fetch(name: str, on_progress: catalogue.OnProgress = lambda *_: None) -> None:
    from gnnrai.sources.converters import EVIDENCE_CONVERTERS

    if name not in kept():
        files = catalogue.download(catalogue.entries()[name], on_progress)
        write(EVIDENCE_CONVERTERS[name](name, files), file_of(name))


def keep(evidence: Evidence) -> str:
    """Store it under a name that is made of its title and its checksum, and return that name."""
    digest = hashlib.sha256(f"{evidence.values.to_csv(lineterminator=' ')} {evidence.origin}".encode()).hexdigest()
    title = re.sub(r"[^a-z0-9]+", "-", evidence.title.lower())[:_LONGEST_TITLE].strip("-")
    name = f"{title or 'evidence'}-{digest[:_HEX_DIGITS]}"
    if name not in kept():
        write(evidence, file_of(name))
    return name


def load(name: str) -> Evidence:
    """A catalogue entry is fetched first if need be."""
    if name in listed():
        fetch(name)
    if name not in kept():
        raise UserError(f"The evidence '{name}' is not in this workspace. Give its file or its run again.")
    return read(file_of(name))


def write(evidence: Evidence, file: Path) -> None:
    labels = {
        "title": evidence.title,
        "genes": list(evidence.values.index),
        "parts": list(evidence.values.columns),
        "origin": evidence.origin and evidence.origin.model_dump(),
    }
    file.parent.mkdir(exist_ok=True)
    workspace.write_arrays(file, {"values": evidence.values.to_numpy("float32")}, labels)


def read(file: Path) -> Evidence:
    arrays, labels = workspace.read_arrays(file)
    values = pd.DataFrame(arrays["values"], labels["genes"], labels["parts"])
    return Evidence(labels["title"], values, Origin(**labels["origin"]) if labels["origin"] else None)
