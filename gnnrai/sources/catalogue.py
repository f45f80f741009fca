"""The catalogue of public cohorts and priors, and their verified download."""

import math
import os
import shutil
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal

from gnnrai.errors import UserError
from gnnrai.frozen import Frozen
from gnnrai.paths import APP_ROOT
from gnnrai.sources import tcga
from gnnrai.store import workspace

OnProgress = Callable[[float, str], object]
"""Receives the share done, from 0 to 1, and what is happening."""
_CHUNK_BYTES = 2**16
_TIMEOUT_SECONDS = (10, 30)
"""How long to wait for a connection, and then for its next bytes."""


class DownloadFailed(UserError):
    """A file could not be had. `summary` says so briefly, and `by_hand` says how to supply it."""

    def __init__(self, summary: str, by_hand: str) -> None:
        super().__init__(f"{summary} {by_hand}")
        self.summary = summary
        self.by_hand = by_hand


class Source(Frozen):
    """One file to download."""

    url: str
    sha256: str | None = None
    size: int = 0
    """A file whose content is not pinned, such as a cBioPortal study, has neither."""

    @property
    def file_name(self) -> str:
        return self.url.rsplit("/", 1)[1]


class Entry(Frozen):
    """One cohort or prior of the catalogue."""

    name: str
    kind: Literal["cohort", "cancer", "gene sets", "network", "evidence"]
    title: str
    description: str
    source: str
    terms: str
    citation: str
    reference: str = ""
    """The citation in full, for a report."""
    files: tuple[Source, ...]
    files_of: str = ""
    """The entry whose files it is made from, if not its own."""
    adjust_for: tuple[str, ...] = ()
    """The columns that a run on this cohort regresses out, unless it is told otherwise."""
    short_title: str = ""
    """For a narrow list of cohorts."""
    fills_biodomains: bool = False
    """Whether a cohort has enough genes for a run on one Alzheimer's biodomain."""
    horizon: float | None = None
    paper_settings: dict[str, float] = {}

    @property
    def size(self) -> int:
        return sum(source.size for source in self.files)


@cache
def _listed() -> dict[str, dict[str, Any]]:
    return tomllib.loads((APP_ROOT / "data" / "catalogue.toml").read_text("utf-8"))


def entries() -> dict[str, Entry]:
    """Every entry by name. One that lists no files is a cBioPortal study."""
    found = {}
    for name, fields in _listed().items():
        if "files_of" in fields:
            fields = fields | {"files": _listed()[fields["files_of"]]["files"]}
        found[name] = Entry(name=name, **fields) if "files" in fields else study(name)
    return found


def study(study_id: str) -> Entry:
    """Any cBioPortal study. `GNNRAI_CBIOPORTAL_URL` names another server of study archives."""
    server = os.environ.get("GNNRAI_CBIOPORTAL_URL", "https://datahub.assets.cbioportal.org")
    fields = {
        "title": f"{tcga.CANCERS[study_id]} (TCGA)" if study_id in tcga.CANCERS else study_id,
        "description": "A cBioPortal study: its primary tumours, one per patient, with overall survival.",
        "source": f"https://www.cbioportal.org/study/summary?id={study_id}",
        "terms": "Open Database License unless the study says otherwise; TCGA data have their own terms.",
        "citation": "cBioPortal, and the study's authors",
        "reference": "Cerami E, et al. The cBio cancer genomics portal: an open platform for exploring "
        "multidimensional cancer genomics data. Cancer Discovery, 2012; 2(5): 401-404. Cite the study's authors too",
        "files": [{"url": f"{server.rstrip('/')}/{study_id}.tar.gz"}],
    }
    fields |= _listed().get(study_id, {})
    return Entry.checked(name=study_id, kind="cancer", **fields)


def download(entry: Entry, on_progress: OnProgress) -> dict[str, Path]:
    """The entry's files by name, checksums verified. `GNNRAI_MIRROR` replaces the network."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    folder_name = entry.files_of or entry.name
    folder = workspace.home() / "downloads" / folder_name
    mirror = os.environ.get("GNNRAI_MIRROR")
    meter = _Meter(entry, on_progress)

    def copy_from_mirror(origin: str, target: str, _pooch: object) -> None:
        shutil.copyfile(origin, target)
        meter.update(Path(target).stat().st_size)

    over_http = pooch.HTTPDownloader(progressbar=meter, chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)
    downloader = copy_from_mirror if mirror else over_http
    paths = {}
    for source in entry.files:
        origin = str(Path(mirror).expanduser() / folder_name / source.file_name) if mirror else source.url
        try:
            path = pooch.retrieve(origin, source.sha256, source.file_name, folder, downloader=downloader)
        except (OSError, ValueError) as error:
            place = f" from {origin}" if mirror else ""
            raise DownloadFailed(
                f"'{entry.title}' could not be downloaded: {_reason(error)}.",
                f"The file {source.file_name} did not arrive{place}. To supply it by hand, download {source.url} on "
                f"any computer, save it as {folder / source.file_name} and try again.",
            ) from error
        paths[source.file_name] = Path(path)
    return paths


def _reason(error: Exception) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code} {response.reason}"
    if isinstance(error, FileNotFoundError):
        return "the mirror has no copy of it"
    if isinstance(error, ValueError):
        return "its checksum is wrong, so it is damaged or another file"
    return getattr(error, "strerror", None) or "the connection failed"


class _Meter:
    """The part of tqdm's interface that pooch drives, counting bytes over all of an entry's files."""

    total = 0

    def __init__(self, entry: Entry, on_progress: OnProgress) -> None:
        self.entry = entry
        self.on_progress = on_progress
        self.done = 0
        self.finishing = False

    def update(self, size: int) -> None:
        if self.finishing:
            return
        self.done += size
        # Where the catalogue gives no size, pooch sets `total` from the server's answer.
        expected = self.entry.size or self.total or math.inf
        self.on_progress(min(1.0, self.done / expected), f"Downloading {self.entry.title}")

    def reset(self) -> None:
        """Pooch resets the bar at a file's end, then reports the whole file again."""
        self.finishing = True

    def close(self) -> None:
        self.finishing = False
