"""An attached document: its name, the room that it takes in a context, and its passages."""

import math
from collections.abc import Callable, Sequence

import streamlit as st

from assistants.room import DocumentFit
from common.i18n import tr
from files.documents import MAX_BYTES, Attachment
from runs.passages import Passage
from ui.state import inputs
from ui.text import plain
from ui.widgets import show_warning, side_by_side

SHOWN = 20_000  # Characters.


def upload_limit_mb(max_bytes: int) -> int:
    """Returns the limit to give Streamlit, whose page counts in millions except on Windows."""
    return math.ceil(max_bytes / 1_000_000)


UPLOAD_MB = upload_limit_mb(MAX_BYTES)


def draw_document(
    document: Attachment, key: str, remove: Callable[[], None], is_one_of_several: bool = False
) -> None:
    """Draws its name, which opens its text, a button that removes it, and what was not read."""
    with side_by_side(gap="xsmall", key=f"document-{key}", width="content"):
        icon, label = ":material/description:", plain(document.name)
        view = st.popover(label, icon=icon, type="tertiary", key=f"read-{key}", on_change="rerun")
        if view.open:
            view.caption(
                tr("The text that the models get: {count:,} characters.", count=len(document.text))
            )
            is_cut = len(document.text) > SHOWN
            view.text(f"{document.text[:SHOWN]}…" if is_cut else document.text)
        inputs.button(
            "" if is_one_of_several else tr("Remove the document"),
            remove,
            key=f"remove-document-{key}",
            type="tertiary",
            icon=":material/close:",
            help=plain(tr("Remove {name}", name=document.name)) if is_one_of_several else None,
        )
    left_out = document.left_out()
    if left_out and is_one_of_several:
        show_warning(tr("{name}: {note}", name=document.name, note=left_out))
    elif left_out:
        show_warning(left_out)


def draw_file_name(name: str, remove: Callable[[], object], key: str | None = None) -> None:
    """Names a file that was uploaded, beside a button that takes it away."""
    with side_by_side(gap="xsmall"):
        st.markdown(f":material/description: {plain(name)}", width="content")
        icon = ":material/close:"
        inputs.button(tr("Remove the file"), remove, type="tertiary", icon=icon, key=key)


def draw_room(
    room: DocumentFit, key: str, raise_to: Callable[[int], None], model: str = ""
) -> None:
    note = room.what_is_sent() if room.fits else room.describe()
    said = tr("{model}: {note}", model=model, note=note) if model else note
    if room.fits:
        st.caption(plain(said), help=plain(room.describe()), width="content")
    else:
        show_warning(said)
    if room.larger_context:
        label = tr("Make room for the whole text")
        hint = tr(
            "That takes more memory and time. It raises the context to {size:,} tokens.",
            size=room.larger_context,
        )
        inputs.button(label, raise_to, room.larger_context, key=f"raise-{key}", help=hint)


def draw_passages_button(passages: Sequence[Passage], key: str) -> None:
    label, icon = tr("Passages ({count})", count=len(passages)), ":material/format_quote:"
    view = st.popover(label, icon=icon, type="tertiary", key=key, on_change="rerun")
    if view.open:
        with view:
            draw_passages(passages)


def draw_passages(passages: Sequence[Passage]) -> None:
    """Draws each passage under its file and page."""
    for passage in passages:
        with st.container(gap=None):
            st.caption(f":material/description: {plain(passage.place)}")
            st.text(passage.text)
