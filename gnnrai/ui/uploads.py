"""Uploaded files, kept in a folder of this visit's own, and what has been read from them."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gnnrai.csv_text import file_name
from gnnrai.errors import UserError
from gnnrai.readers import annotated
from gnnrai.readers.source import Source
from gnnrai.ui.widgets import plain

T = TypeVar("T")


def save(upload: UploadedFile, folder: Path) -> Path:
    path = folder / ".".join(file_name(part) for part in upload.name[-120:].split(".") if part)
    if not path.exists():
        folder.mkdir(exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(upload, file)
    return path


def saved(upload: UploadedFile) -> Path:
    """The folder goes when the visit ends."""
    if "upload folder" not in st.session_state:
        st.session_state["upload folder"] = tempfile.TemporaryDirectory(prefix="gnnrai-")
    return save(upload, Path(st.session_state["upload folder"].name) / file_name(upload.file_id))


def parts(upload: UploadedFile) -> list[Source]:
    """The file, or each of its worksheets or modalities if it has several."""
    source = Source(saved(upload))
    lister = {"workbook": Source.worksheets, "hdf5": annotated.modalities}.get(source.kind)
    names = remembered(f"parts {upload.file_id}", (), lambda: lister(source)) if lister else []
    return [Source(source.path, name) for name in names] if len(names) > 1 else [source]


def remembered(slot: str, key: object, compute: Callable[[], T]) -> T:
    """The result for this visit, computed again only when the key changes."""
    slots = st.session_state.setdefault("upload results", {})
    if slot not in slots or slots[slot][0] != key:
        slots.pop(slot, None)
        with st.spinner("Reading..."):
            slots[slot] = key, compute()
    return slots[slot][1]


def forget() -> None:
    st.session_state.pop("upload results", None)
    if folder := st.session_state.pop("upload folder", None):
        folder.cleanup()


@contextmanager
def errors_in_place() -> Iterator[None]:
    """Show a user's error here, and go on with the page, so that the widgets below keep their values."""
    try:
        yield
    except UserError as error:
        st.error(plain(str(error)))
