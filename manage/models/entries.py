"""Adding, duplicating and removing the catalogue's models."""

import re
from typing import Any

from access.roles import User
from backends.kinds import FIRST_CHOICE, FOR_GGUF
from backends.remote.discovery import Server, discover
from catalog.addresses import free_id, locate, name_in
from catalog.mistakes import explained
from catalog.reading import ID
from catalog.saving import Edit
from catalog.schema import Catalog, Entry, overlay
from common.errors import UserError
from common.i18n import tr
from common.jobs import Job
from weights.gguf.names import PART


def look_up(typed: str, catalog: Catalog, user: User) -> dict[str, Any]:
    """Even before anything is saved, this looks at the machine's folders."""
    user.require_admin()
    return locate(typed, catalog.file.parent)


def probe(address: str, key_variable: str, user: User) -> Server:
    user.require_admin()
    return discover(address, key_variable, Job(owner=user.id))


def new_values(located: dict[str, Any], label: str = "") -> dict[str, Any]:
    entry = Entry.model_construct(**{"backend": "", **located})
    name = name_in({"": entry.gguf} if entry.gguf else entry.adapter or entry.source)
    label = label.strip() or re.sub(r"(?i)\.gguf$", "", PART.sub("", name))
    return {"label": label, "backend": FOR_GGUF if entry.ready_made else FIRST_CHOICE, **located}


def candidate(catalog: Catalog, values: dict[str, Any]) -> Entry:
    """The entry as it would be, to find out what it needs."""
    with explained():
        return Entry.model_validate({**overlay(catalog.own[None], values), "id": "new"})


def adding(catalog: Catalog, values: dict[str, Any], model_id: str | None = None) -> Edit:
    model_id = free_id(values["label"], catalog.models) if model_id is None else model_id
    if not re.fullmatch(ID, model_id):
        raise UserError("Write the id in letters, digits, dots and hyphens, up to 100.")
    if model_id in catalog.models:
        raise UserError(
            "The catalogue has a model “{model}” already. Give another --id.", model=model_id
        )
    candidate(catalog, values)
    return Edit(("models", model_id), values)


def duplicating(catalog: Catalog, model_id: str) -> Edit:
    label = tr("{model} (copy)", model=catalog.models[model_id].name)
    values = {"label": label, "backend": None} | catalog.own[model_id] | {"label": label}
    return adding(catalog, values, free_id(f"{model_id[:70]}-copy", catalog.models))


def removing(catalog: Catalog, model_id: str) -> Edit:
    if len(catalog.models) == 1:
        raise UserError("The catalogue needs one model at least. Add another first.")
    return Edit(("models", model_id), None, catalog.written["models"][model_id])
