"""Whether the catalogue's files can be fetched, found without downloading them."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing import TimeoutError as NoAnswer
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from gnnrai.sources.catalogue import Entry, Source

WAIT_SECONDS = 8
_BY_HAND = "Files can also be fetched on another computer: a failed download says where to put them."


class Fault(NamedTuple):
    """Why a file cannot be fetched, as the end of a sentence, and what to do about it."""

    reason: str
    advice: str


class Answer(NamedTuple):
    """About one file of a catalogue entry. `place` is its server, or the folder that replaces the servers."""

    entry: Entry
    place: str
    fault: Fault | None


_UNREACHABLE = Fault(
    "the server could not be reached",
    f"Check the internet connection. If your institute uses a proxy, have HTTPS_PROXY set to its address. {_BY_HAND}",
)
_SILENT = Fault("the server did not answer in time", f"Try again later, or ask about a firewall. {_BY_HAND}")
_UNTRUSTED = Fault(
    "the server's certificate is not trusted",
    f"If your institute inspects secure connections, have REQUESTS_CA_BUNDLE set to its certificate. {_BY_HAND}",
)
_OTHER_FILE = Fault(
    "the server sent something other than the file",
    "If this connection has a sign-in page, sign in with a browser. Otherwise look for a newer release of gnnrai.",
)


def answers(entries: Iterable[Entry]) -> list[Answer]:
    """An answer for each file. As in a download, `GNNRAI_MIRROR` replaces the servers."""
    files = [(entry, source) for entry in entries for source in entry.files]
    mirror = os.environ.get("GNNRAI_MIRROR")
    if mirror:
        return [Answer(entry, mirror, _fault_in_mirror(Path(mirror), entry, source)) for entry, source in files]
    faults = _faults_online({source for _, source in files})
    return [Answer(entry, urlsplit(source.url).hostname or source.url, faults[source]) for entry, source in files]


def _fault_in_mirror(mirror: Path, entry: Entry, source: Source) -> Fault | None:
    path = mirror.expanduser() / (entry.files_of or entry.name) / source.file_name
    if path.is_file() and source.size in (0, path.stat().st_size):
        return None
    return Fault("a file is missing or incomplete", "Copy it into this folder, which is used in place of the internet.")


def _faults_online(sources: set[Source]) -> dict[Source, Fault | None]:
    """All are asked at once. These threads do not keep the program alive, so a server that stalls costs one wait."""
    faults: dict[Source, Fault | None] = dict.fromkeys(sources, _SILENT)
    with ThreadPool(max(1, len(sources))) as pool:
        asked = {source: pool.apply_async(_fault_online, [source]) for source in sources}
        deadline = time.monotonic() + WAIT_SECONDS
        for source, result in asked.items():
            with suppress(NoAnswer):
                faults[source] = result.get(max(0, deadline - time.monotonic()))
    return faults


def _fault_online(source: Source) -> Fault | None:
    """Asks for the file's first byte, and reads only the headers. Some servers refuse a request for headers alone."""
    import requests

    headers = {"Range": "bytes=0-0", "Accept-Encoding": "identity"}
    try:
        response = requests.get(source.url, headers=headers, stream=True, timeout=WAIT_SECONDS)
    except requests.exceptions.SSLError:
        return _UNTRUSTED
    except requests.Timeout:
        return _SILENT
    except (OSError, ValueError):
        return _UNREACHABLE
    response.close()
    if response.status_code in (404, 410):
        return Fault("a file is no longer there", "Look for a newer release of gnnrai, which may know where it went.")
    if not response.ok:
        return Fault(f"the server answered {response.status_code} {response.reason}", _SILENT.advice)
    size = response.headers.get("Content-Range", response.headers.get("Content-Length", "")).rpartition("/")[2]
    has_other_size = source.size and size.isdecimal() and int(size) != source.size
    is_web_page = response.headers.get("Content-Type", "").startswith("text/html")
    return _OTHER_FILE if has_other_size or is_web_page else None
