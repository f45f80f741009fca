"""The workspace's cohorts and priors, by name: built in, fetched from the catalogue, or imported."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from gnnrai import workspace
from gnnrai.data import catalogue, simulate
from gnnrai.data.cohort import Cohort
from gnnrai.data.priors import GeneSets, Network
from gnnrai.errors import UserError, some
from gnnrai.spec import CORRELATION, NO_GENE_SETS

Item = TypeVar("Item", Cohort, GeneSets, Network)
_SHELVES: dict[type, workspace.Shelf] = {Cohort: "cohorts", GeneSets: "gene-sets", Network: "networks"}
_KINDS: dict[str, type] = {"cohort": Cohort, "gene sets": GeneSets, "network": Network}
_BUILT_IN: dict[str, type] = {simulate.COHORT: Cohort, simulate.GENE_SETS: GeneSets, simulate.NETWORK: Network}


def _provided() -> dict[str, type]:
    return _BUILT_IN | {name: _KINDS[entry.kind] for name, entry in catalogue.entries().items()}


def available(kind: type) -> list[str]:
    """The names that load without a download."""
    built_in = [name for name, its_kind in _BUILT_IN.items() if its_kind is kind]
    return list(dict.fromkeys([*built_in, *workspace.names(_SHELVES[kind])]))


def offered(kind: type) -> list[str]:
    """The names that load, after a download if need be."""
    return list(dict.fromkeys([*available(kind), *(name for name, its in _provided().items() if its is kind)]))


def needs_download(name: str) -> bool:
    return name in catalogue.entries() and name not in available(_provided()[name])


def fetch(name: str, on_progress: catalogue.OnProgress = lambda *_: None) -> None:
    """Put a catalogue entry or a built-in one into the workspace, downloading and converting it once."""
    if name not in _provided():
        raise UserError(f"The catalogue has no '{name}'. It has: {some(catalogue.entries(), 20)}.")
    folder = workspace.location(_SHELVES[_provided()[name]], name)
    if folder.exists():
        return
    with FileLock(workspace.home() / "locks" / name):
        if folder.exists():
            return
        item: Cohort | GeneSets | Network
        if name in _BUILT_IN:
            demo = simulate.simulate_alzheimers(name=simulate.COHORT)
            item = next(part for part in (demo.cohort, demo.gene_sets, demo.network) if part.name == name)
        else:
            from gnnrai.data.converters import CONVERTERS

            files = catalogue.download(catalogue.entries()[name], on_progress)
            on_progress(1.0, f"Converting {name}")
            item = CONVERTERS[name](name, files)
        with workspace.new_folder(folder) as draft:
            item.write(draft)


def load(kind: type[Item], name: str) -> Item:
    """A stored item, shared between callers: do not change it. A catalogue entry is fetched first if need be."""
    if name not in offered(kind):
        noun = next(noun for noun, its_kind in _KINDS.items() if its_kind is kind)
        raise UserError(f"There is no {noun} called '{name}'. Choose from: {some(offered(kind), 20)}.")
    if _provided().get(name) is kind:
        fetch(name)
    folder = workspace.location(_SHELVES[kind], name)
    return _read(kind.read, folder, (folder / "manifest.json").stat().st_mtime_ns)


@lru_cache(maxsize=6)
def _read(read: Callable[[Path], Any], folder: Path, _stamp: int) -> Any:
    return read(folder)


def load_cohort(name: str) -> Cohort:
    """A built-in, catalogue or imported cohort."""
    return load(Cohort, name)


def _holds(item: Item) -> bool:
    """Whether the workspace has the same content under this item's name."""
    if item.name not in available(type(item)):
        return False
    stored = load(type(item), item.name)
    return stored.checksum == item.checksum if isinstance(item, Cohort) else stored == item


def _has_room(item: Item) -> bool:
    return item.name not in (*offered(type(item)), NO_GENE_SETS, CORRELATION) or _holds(item)


def require_room(item: Item) -> Path:
    """The item's folder, unless other data has its name."""
    if not _has_room(item):
        raise UserError(f"The name '{item.name}' is taken by other data. Choose another name, or delete that first.")
    return workspace.location(_SHELVES[type(item)], item.name)


def store(item: Item) -> str:
    """Keep an item under its name, which is returned. Nothing is ever overwritten."""
    folder = require_room(item)
    if not _holds(item):
        with workspace.new_folder(folder) as draft:
            item.write(draft)
    return item.name


def store_beside(item: Item) -> str:
    """Keep an item under its name or, if other content has that, under a numbered one."""
    versions = (replace(item, name=item.name if n == 1 else f"{item.name} ({n})") for n in count(1))
    return store(next(filter(_has_room, versions)))
