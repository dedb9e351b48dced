"""Buttons that give the user a file."""

import mimetypes
import threading
from collections.abc import Callable, Iterable
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from access.downloads import note_download
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.tab import held

LONGEST_WAIT_S = 10  # For a click whose run was ended before it could act.


@dataclass
class _DownloadClicks:
    """Counts the clicks whose edits have reached their drafts, and whose files are not yet made."""

    handled: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0))


def download_button(label: str, make: Callable[[], bytes], file_name: str, **options: Any) -> None:
    """Draws a button whose file is made on a click, from the drafts as that click left them.

    Streamlit makes the file in a thread of its own, beside the run that takes the click's edits.
    """
    handled, context = held(_DownloadClicks).handled, copy_context()
    owner, mime = user(), mimetypes.guess_type(file_name)[0] or "application/octet-stream"

    def content() -> bytes:
        handled.acquire(timeout=LONGEST_WAIT_S)
        made = context.copy().run(make)
        note_download(_id_in_address(made, mime, file_name), owner)
        return made

    options = {"icon": ":material/download:", **options}
    st.download_button(
        label, content, file_name, mime, **inputs.on_click(handled.release), **options
    )


def _id_in_address(content: bytes, mime: str, file_name: str) -> str:
    """Returns the id under which Streamlit will serve the file, by storing it in a spare place."""
    spare = MemoryMediaFileStorage("")
    return spare.load_and_get_id(content, mime, MediaFileKind.DOWNLOADABLE, file_name)


def download_buttons(stem: str, files: Iterable[tuple[str, str, Callable[[], bytes]]]) -> None:
    """Draws a row of them. Each file is a label, a suffix, and what makes it."""
    with st.container(horizontal=True):
        for label, suffix, make in files:
            download_button(label, make, f"{stem}.{suffix}")
