"""Keeping a download until the browser has fetched it, and saying why one failed.

On a click, Streamlit makes the file, stores it under no session, and sends the browser its address. Whenever a script
or a timed fragment ends, in any tab, it sweeps: such a file is deleted by the second sweep, and the function behind a
redrawn button by the first. With a few tabs open, that is often sooner than the browser asks for them.

Streamlit has no setting for this, so two of its classes are replaced here.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from weakref import WeakKeyDictionary

from streamlit.proto.BackMsg_pb2 import BackendOperationRequest
from streamlit.proto.ForwardMsg_pb2 import BackendOperationResponse, DeferredFileResponsePayload
from streamlit.runtime import app_session, get_instance, runtime
from streamlit.runtime.backend_operation_handler import DeferredFileHandler
from streamlit.runtime.media_file_manager import MediaFileManager, MediaFileMetadata
from streamlit.runtime.media_file_storage import MediaFileStorage, MediaFileStorageError

from gnnrai.errors import UserError, in_plain_words

GRACE_SECONDS = 30
_REDRAW_SECONDS = 5


class LingeringFiles(MediaFileManager):
    """Sweeps a file, or a button's function, only after no page has used it for `GRACE_SECONDS`."""

    def __init__(self, storage: MediaFileStorage) -> None:
        super().__init__(storage)
        # A file that is made again keeps its id but gets new metadata, which restarts its time.
        self._file_unused_since: WeakKeyDictionary[MediaFileMetadata, float] = WeakKeyDictionary()
        self._function_unused_since: dict[str, float] = {}

    def _get_inactive_file_ids(self) -> set[str]:
        now = monotonic()
        expired = set()
        for file_id in super()._get_inactive_file_ids():
            since = self._file_unused_since.setdefault(self._file_metadata[file_id], now)
            if now - since > GRACE_SECONDS:
                expired.add(file_id)
        return expired

    def _remove_orphaned_deferred_callables(self) -> None:
        now = monotonic()
        unused = set(self._deferred_callables)
        for shown in self._files_by_session_and_coord.values():
            unused.difference_update(shown.values())
        self._function_unused_since = {file_id: self._function_unused_since.get(file_id, now) for file_id in unused}
        for file_id, since in self._function_unused_since.items():
            if now - since > GRACE_SECONDS:
                self._drop_deferred_id(file_id)


class ExplainingHandler(DeferredFileHandler):
    """Answers a click with the file's address, or with the reason, which the page shows under the button."""

    async def handle(self, request: BackendOperationRequest, session_id: str) -> BackendOperationResponse:
        await _redrawn(session_id)
        make_file = self._get_media_file_mgr().execute_deferred
        try:
            address = await asyncio.to_thread(make_file, request.deferred_file.file_id)
        except MediaFileStorageError as error:
            return BackendOperationResponse(request_id=request.request_id, error_msg=_reason(error))
        file = DeferredFileResponsePayload(url=address)
        return BackendOperationResponse(request_id=request.request_id, deferred_file=file)


async def _redrawn(session_id: str) -> None:
    """Wait a little for the page's script. The click on a download may have left a box whose new text belongs in it."""
    visit = get_instance()._session_mgr.get_active_session_info(session_id)
    deadline = monotonic() + _REDRAW_SECONDS
    while True:
        await asyncio.sleep(0.1)
        if visit is None or visit.session._scriptrunner is None or monotonic() > deadline:
            return


def _reason(error: MediaFileStorageError) -> str:
    cause = error.__cause__
    if cause is None:
        return "This button is out of date. Reload the page."
    if isinstance(cause, FileNotFoundError):
        return "This has just been renamed or deleted. Reload the page."
    if isinstance(cause, UserError | OSError | MemoryError):
        return in_plain_words(cause)
    logging.getLogger(__name__).error("A download could not be made.", exc_info=cause)
    return "The file could not be made. The terminal that started gnnrai has details."


def install() -> None:
    """Put the two classes in place. This must come before Streamlit starts its runtime."""
    vars(runtime)["MediaFileManager"] = LingeringFiles
    vars(app_session)["DeferredFileHandler"] = ExplainingHandler


@contextmanager
def swept_regularly() -> Iterator[None]:
    """Sweep from the server's event loop too, so that memory is freed after the last tab has closed."""

    async def keep_sweeping() -> None:
        while True:
            await asyncio.sleep(GRACE_SECONDS)
            get_instance().media_file_mgr.remove_orphaned_files()

    sweeper = asyncio.create_task(keep_sweeping())
    try:
        yield
    finally:
        sweeper.cancel()
