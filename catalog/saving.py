"""Writing `models.yaml`: atomically, and never over an edit that was made elsewhere."""

import errno
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalog.document import KeyPath, Unreadable, encoding_of, parse, value_at
from catalog.editing import edited
from catalog.fields import FIELDS, label_of
from common.errors import UserError
from common.folders import write_atomically
from common.i18n import Message, msg


class Conflict(UserError):
    pass


@dataclass(frozen=True)
class Edit:
    path: KeyPath
    value: Any  # None removes it.
    seen: Any = None  # What stood there, in `Catalog.written`, when the user decided.


def changed_elsewhere(path: KeyPath) -> Conflict:
    return Conflict(
        "{key} has just been changed elsewhere, so nothing was saved. Look at it, and try again.",
        key=_name_of(path),
    )


def _name_of(path: KeyPath) -> Message:
    """As the pages call it."""
    model = path[1] if path[0] == "models" and path[1:] else None
    if model and not path[2:]:
        return msg("The model “{model}”", model=model)
    setting = label_of(path[-1]) if path[-1] in FIELDS else path[-1]
    return msg("“{setting}” of {model}", setting=setting, model=model or msg("All models"))


def with_edits(content: bytes, edits: Iterable[Edit]) -> bytes:
    """In the file's own encoding."""
    encoding, data = encoding_of(content), parse(content).data
    text = content.decode(encoding)
    for edit in edits:
        in_removed_model = edit.path[0] == "models" and edit.path[2:]
        if value_at(data, edit.path) != edit.seen or (
            in_removed_model and value_at(data, edit.path[:2]) is None
        ):
            raise changed_elsewhere(edit.path)
        try:
            text = edited(text, edit.path, edit.value)
            parse(text.encode())
        except Unreadable:
            raise UserError(
                "Other lines of the catalogue refer to {key} by an alias. "
                "Make this change under Settings, YAML.",
                key=_name_of(edit.path),
            ) from None
    return text.encode(encoding)


def require_text(content: bytes) -> None:
    """What cannot be decoded must not be edited, as a save would write the garbled text."""
    try:
        content.decode(encoding_of(content))
    except UnicodeError:
        raise UserError(
            "The file is not UTF-8, so it cannot be edited here. Open it in a text editor and save "
            "it as UTF-8, or restore an earlier version."
        ) from None


def text_of(content: bytes) -> str:
    """For showing and editing: no byte-order mark, and plain line ends."""
    text = content.decode(encoding_of(content), errors="replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def in_the_form_of(original: bytes, text: str) -> bytes:
    """With the original's encoding, byte-order mark and line ends."""
    encoding = encoding_of(original)
    model = original.decode(encoding, errors="replace")
    text = text.replace("\n", "\r\n") if "\r\n" in model else text
    return ("\ufeff" * model.startswith("\ufeff") + text).encode(encoding)


def why_read_only(file: Path) -> Message | None:
    """A rename would replace a read-only file without complaint, so its mode is read too."""
    real = file.resolve()
    guarded = real.exists() and not (os.access(real, os.W_OK) and real.stat().st_mode & 0o222)
    if not guarded and os.access(real.parent, os.W_OK):
        return None
    return msg(
        "{path} is read-only, so changes can be tried but not saved. Ask whoever runs Abreast to "
        "allow writing there, or to start it with --catalog and a copy of the catalogue.",
        path=real if guarded else real.parent,
    )


def write(file: Path, content: bytes) -> None:
    """The caller holds the catalogue's lock."""
    if reason := why_read_only(file):
        raise UserError(reason)
    real = file.resolve()
    try:
        write_atomically(real, content)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        raise UserError(
            "{file} is mounted as a single file, which cannot be replaced safely. "
            "Mount its folder instead.",
            file=real,
        ) from None
