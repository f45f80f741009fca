"""The workspace's cohorts and priors, by name: built in, fetched from the catalogue, or imported."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from gnnrai import atomic
from gnnrai.data.cohort import Cohort
from gnnrai.data.priors import GeneSets, Network
from gnnrai.errors import UserError, some
from gnnrai.names import LEARNED_NETWORKS, NO_GENE_SETS
from gnnrai.sources import built_in, catalogue, evidence, studies
from gnnrai.store import items, references, workspace
from gnnrai.store.items import Item

_KINDS: dict[str, type] = {"cohort": Cohort, "cancer": Cohort, "gene sets": GeneSets, "network": Network}


def _provided() -> dict[str, type]:
    entries = catalogue.entries().values()
    return built_in.KINDS | {entry.name: _KINDS[entry.kind] for entry in entries if entry.kind in _KINDS}


def _shelf(kind: type) -> workspace.Shelf:
    return workspace.SHELVES[items.KINDS[kind]]


def folder_of(kind: type, name: str) -> Path:
    return workspace.location(_shelf(kind), name)


def available(kind: type) -> list[str]:
    """The names that load without a download."""
    shipped = [name for name, its_kind in built_in.KINDS.items() if its_kind is kind]
    return list(dict.fromkeys([*shipped, *workspace.names(_shelf(kind))]))


def offered(kind: type) -> list[str]:
    """The names that load, after a download if need be."""
    provided = [name for name, its_kind in _provided().items() if its_kind is kind]
    return list(dict.fromkeys([*available(kind), *provided]))


def imported(kind: type) -> list[str]:
    """The names of what users brought: neither built in, nor in the catalogue."""
    provided = _provided()
    return [name for name in workspace.names(_shelf(kind)) if provided.get(name) is not kind]


def is_provided(name: str) -> bool:
    """Whether any workspace can get it by its name alone. A cBioPortal study can change, so it does not count."""
    return name in _provided() and not studies.STUDY_ID.fullmatch(name)


def needs_download(name: str) -> bool:
    if name in evidence.listed():
        return name not in evidence.kept()
    return name in catalogue.entries() and name not in available(_provided()[name])


def fetch(name: str, on_progress: catalogue.OnProgress = lambda *_: None) -> None:
    """Put a catalogue entry, a cBioPortal study or a built-in item into the workspace, converting it once.

    Args:
        name: A name from the catalogue, or the id of any cBioPortal study.
        on_progress: Called with the share that is done, and a few words on the current step.

    Example:
        >>> gnnrai.fetch("pathway-commons-9")
    """
    if name in evidence.listed():
        evidence.fetch(name, on_progress)
        return
    if name not in _provided() and not studies.STUDY_ID.fullmatch(name):
        raise UserError(
            f"The catalogue has no '{name}'. It has: {some(catalogue.entries(), 20)}. "
            "Any cBioPortal study id works too, such as brca_tcga."
        )
    folder = folder_of(_provided().get(name, Cohort), name)
    if folder.exists():
        return
    with workspace.lock(name):
        if not folder.exists():
            item = built_in.make(name) if name in built_in.KINDS else _download(name, on_progress)
            with atomic.new_folder(folder) as draft:
                items.write(item, draft)


def _download(name: str, on_progress: catalogue.OnProgress) -> Cohort | GeneSets | Network:
    from gnnrai.sources.converters import CONVERTERS, cbioportal_study

    entry = catalogue.entries().get(name) or catalogue.study(name)
    files = catalogue.download(entry, on_progress)
    on_progress(1.0, f"Reading {entry.title}")
    return CONVERTERS.get(name, cbioportal_study)(name, files)


def require_offered(kind: type, name: str) -> None:
    if name in offered(kind):
        return
    noun = workspace.NOUNS[items.KINDS[kind]]
    choices = some(offered(kind), 20)
    if references.is_retired(items.KINDS[kind], name):
        raise UserError(f"The {noun} '{name}' was deleted. Restore it from the bin, or choose from: {choices}.")
    raise UserError(f"There is no {noun} called '{name}'. Choose from: {choices}.")


def load(kind: type[Item], name: str) -> Item:
    """A stored item, shared between callers: do not change it. A catalogue entry is fetched first if need be."""
    require_offered(kind, name)
    if _provided().get(name) is kind:
        fetch(name)
    folder = folder_of(kind, name)
    manifest = folder / workspace.MANIFEST
    with workspace.reading(manifest):
        status = manifest.stat()
    stamp = (status.st_ino, status.st_mtime_ns)
    item: Item = _read(kind, folder, stamp)  # type: ignore[arg-type]
    return item


@lru_cache(maxsize=6)
def _read(kind: type, folder: Path, _stamp: tuple[int, int]) -> Any:
    return items.read(kind, folder)


def load_cohort(name: str) -> Cohort:
    """A built-in, catalogue or imported cohort.

    Args:
        name: As `gnnrai list` shows it, or a name from the catalogue, which is then downloaded.

    Returns:
        The cohort. It is shared with other callers, so copy a table before you change it.

    Example:
        >>> gnnrai.load_cohort("tcga-acc").layers["mrna"]
    """
    return load(Cohort, name)


def load_prior(kind: type[GeneSets] | type[Network], name: str) -> GeneSets | Network:
    """Built-in, catalogue or imported gene sets, or such a network.

    Args:
        kind: `GeneSets` or `Network`.
        name: As `gnnrai list` shows it, or a name from the catalogue, which is then downloaded.

    Returns:
        The prior. It is shared with other callers, so copy a part before you change it.

    Example:
        >>> gnnrai.load_prior(gnnrai.GeneSets, "reactome").table()
    """
    return load(GeneSets, name) if kind is GeneSets else load(Network, name)


def _holds(item: Item) -> bool:
    """Whether the workspace has the same content under this item's name."""
    if item.name not in available(type(item)):
        return False
    stored: Any = load(type(item), item.name)
    return stored.checksum == item.checksum if isinstance(item, Cohort) else stored == item


def _has_room(item: Item) -> bool:
    kind: type = type(item)
    reserved: list[str] = [name for name in offered(kind) if not studies.STUDY_ID.fullmatch(name)]
    if item.name in (*reserved, *available(kind), NO_GENE_SETS, *LEARNED_NETWORKS):
        return _holds(item)
    return not references.would_mislead(item)


def require_room(item: Item) -> Path:
    """The item's folder, unless other data has its name."""
    if _has_room(item):
        return folder_of(type(item), item.name)
    if references.would_mislead(item):
        raise UserError(
            f"Runs or cohorts still refer to a deleted prior called '{item.name}', whose content was different. "
            "Choose another name."
        )
    raise UserError(f"The name '{item.name}' is taken by other data. Choose another name, or delete that first.")


def store(item: Item) -> str:
    """Keep an item under its name, which is returned. Nothing is ever overwritten."""
    with workspace.library_lock():
        folder = require_room(item)
        if not _holds(item):
            with atomic.new_folder(folder, item.name) as draft:
                items.write(item, draft)
    return item.name


def store_beside(item: Item) -> str:
    """Keep an item under its name or, if other content has that, under a numbered one."""
    versions = (replace(item, name=name) for name in workspace.numbered(item.name))
    with workspace.library_lock():
        return store(next(filter(_has_room, versions)))
