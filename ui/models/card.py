"""One model's card."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import streamlit as st

from access.roles import ADMINS_ONLY, NOT_YOURS
from backends.kinds import BACKENDS
from backends.preview import Preview
from catalog.addresses import name_in
from catalog.precisions import precision_name
from catalog.schema import Catalog, Entry
from common.i18n import Message, msg, tr
from common.units import size_text
from compare.wording import agreement_text, engine_text
from manage.models.entries import duplicating
from manage.models.space import stored_for
from manage.models.status import ModelStatus
from manage.settings.unsaved import UnsavedChanges
from ui import session
from ui.live import LivePart, live_progress
from ui.models.deleting import ask_to_delete, draw_question
from ui.models.preview import parameters_text
from ui.saving import announce_saved, catalog_editor
from ui.settings.draft import open_settings_of
from ui.sign_in.identity import user
from ui.state import inputs
from ui.text import plain
from ui.tune.form import tune_button
from ui.widgets import side_by_side
from weights.stored import Stored

STATES = {
    "not downloaded": (msg("Not downloaded"), "gray"),
    "downloading": (msg("Downloading"), "orange"),
    "ready": (msg("Ready"), "blue"),
    "loading": (msg("Loading"), "orange"),
    "loaded": (msg("Loaded"), "green"),
    "failed": (msg("Failed"), "red"),
}

Facts = Iterator[tuple[str, object]]  # Each with its name.


def draw_card(entry: Entry, catalog: Catalog) -> list[LivePart]:
    workspace = session.workspace()
    status, preview = workspace.model_manager.status(entry), workspace.previews.get(entry)
    local = BACKENDS[entry.backend].local
    seen, stored = preview if preview and preview.inspected else None, stored_for(entry)
    if not local:
        status = _of_a_server(preview)
    state, colour = STATES[status.state]
    with st.container(border=True, key=f"card-{entry.id}", height="stretch", gap="xsmall"):
        name = plain(catalog.names()[entry.id].strip())
        details = (
            _details(entry, status, seen, stored) if local else [(tr("Engine"), entry.backend)]
        )
        st.markdown(
            f"**{name}** &nbsp; :{colour}-badge[{state}]",
            help="  \n".join(
                plain(tr("{name}: {note}", name=key, note=text)) for key, text in details
            ),
            width="content",
        )
        if draw_question(entry, catalog):
            return []
        facts = _facts(entry, status, seen, stored) if local else _server_facts(entry)
        st.markdown(
            "  \n".join(f":small[:gray[{name}] &nbsp; {plain(text)}]" for name, text in facts)
        )
        _problems(status, preview)
        if preview and preview.lighter and status.state != "loaded":
            _lighter_button(entry, preview.lighter)
        live = [live_progress(status.job)] if status.job else []
        with side_by_side(gap="xsmall"):
            if local:
                _main_button(entry, status)
            else:
                inputs.button(tr("Test again"), workspace.previews.refresh, key=f"test-{entry.id}")
            inputs.button(tr("Settings"), open_settings_of, entry.id, key=f"settings-{entry.id}")
            tune_button(entry, f"faster-{entry.id}")
            _more(entry)
    return live


def _of_a_server(preview: Preview | None) -> ModelStatus:
    if preview is None:
        return ModelStatus("loading")
    if preview.problem:
        return ModelStatus("failed", problem=preview.problem)
    return ModelStatus("ready")


def _server_facts(entry: Entry) -> Facts:
    yield tr("Server address"), entry.url or tr("not stated")
    yield tr("Model on the server"), entry.remote_model or tr("not stated")
    yield tr("Licence"), entry.licence or tr("not stated")


def _facts(entry: Entry, status: ModelStatus, seen: Preview | None, stored: list[Stored]) -> Facts:
    if session.workspace().previews.is_encoder(entry):
        yield tr("Use"), tr("only for teaching, on Choose")
    yield tr("Licence"), entry.licence or tr("not stated")
    yield tr("Disk"), _disk(stored, sum(seen.footprint.disk.values()) if seen else 0)
    memory = [msg("{size} now", size=size_text(status.memory))] if status.memory else []
    if seen:
        memory.append(msg("about {size} at its peak", size=size_text(seen.footprint.peak_memory)))
    if memory:
        yield tr("Memory"), " · ".join(map(str, memory))
    if seen:
        yield tr("Fits this machine"), tr("no") if seen.shortage() else tr("yes")


def _details(
    entry: Entry, status: ModelStatus, seen: Preview | None, stored: list[Stored]
) -> Facts:
    """Yields the technical facts, for the tooltip beside the model's name."""
    if entry.adapter:
        yield tr("Adapter"), name_in(entry.adapter)
    if seen:
        yield tr("Size"), parameters_text(seen.footprint.parameters)
    engine = status.engine or (seen.variant.backend if seen else entry.backend)
    precision = seen.precision if seen and seen.variant.backend == engine else None
    yield tr("Engine"), engine_text(engine, precision)
    if entry.ready_made:
        yield tr("Self-check"), tr("unchecked, as a ready-made file has no original beside it")
    elif status.self_check is None:
        needed = BACKENDS[engine].checks_itself
        yield tr("Self-check"), tr("not run yet") if needed else tr("not needed")
    else:
        yield tr("Self-check"), tr("passed") if status.self_check else tr("not passed")
    for copy in stored:
        if copy.precision:
            result = agreement_text(copy.agreement) if copy.agreement else tr("unchecked")
            name = tr("{precision} copy", precision=precision_name(copy.precision))
            yield name, f"{size_text(copy.size)} · {result}"


def _disk(files: list[Stored], to_come: int) -> str:
    parts: list[Message] = []
    if used := sum(stored.size for stored in files):
        parts.append(msg("{size} used", size=size_text(used)))
    if to_come:
        parts.append(msg("{size} still needed", size=size_text(to_come)))
    return " · ".join(map(str, parts)) or tr("none used")


def _problems(status: ModelStatus, preview: Preview | None) -> None:
    expected = preview.problem if preview else None
    problem = status.problem or expected
    if status.state == "failed" and problem:
        st.error(plain(problem))
    elif expected and preview and not preview.inspected:  # Often the same on every card.
        with st.expander(tr("Its files cannot be reached"), icon=":material/warning:"):
            st.caption(plain(expected))
    elif expected and status.state != "loaded":
        st.markdown(f":orange[:small[{plain(expected)}]]")
    for notice in preview.notices if preview else ():
        st.caption(plain(notice))


def _lighter_button(entry: Entry, offer: Mapping[str, str]) -> None:
    inputs.button(
        tr("Use {other}", other=precision_name(offer["precision"])),
        _save_precision,
        entry.id,
        offer["backend"],
        offer["precision"],
        key=f"lighter-{entry.id}",
        help=tr("This is saved in the settings.") if user().admin else str(ADMINS_ONLY),
        disabled=not user().admin,
    )


def _save_precision(model: str, backend: str, precision: str) -> None:
    catalog = session.catalog_in_use()
    unsaved = UnsavedChanges(catalog.entry(model).id, user())
    unsaved.change("backend", backend, catalog)
    unsaved.change("precision", precision, catalog)
    announce_saved(catalog_editor().edit(list(unsaved.edits.values())))


def _main_button(entry: Entry, status: ModelStatus) -> None:
    key = f"main-{entry.id}-{status.state}"
    if status.job:
        theirs = not user().controls(status.job.owner)
        inputs.button(
            tr("Cancel"),
            _cancel,
            entry.id,
            key=key,
            help=str(NOT_YOURS) if theirs else None,
            disabled=theirs or not status.cancellable,
        )
    elif status.state == "loaded":
        inputs.button(tr("Unload"), _unload, entry.id, key=key, help=tr("Gives its memory back."))
    elif status.on_disk or "path" in entry.source:
        if not session.workspace().previews.is_encoder(entry):
            hint = tr("Spares the first reply that wait.")
            inputs.button(tr("Load"), _load, entry.id, key=key, help=hint)
    else:
        inputs.button(tr("Download"), _download, entry.id, key=key)


def _cancel(model: str) -> None:
    session.workspace().model_manager.cancel(session.catalog_in_use().entry(model), user())


def _unload(model: str) -> None:
    session.workspace().model_manager.unload(session.catalog_in_use().entry(model))


def _load(model: str) -> None:
    session.workspace().model_manager.load(session.catalog_in_use().entry(model), user())


def _download(model: str) -> None:
    session.workspace().model_manager.download(session.catalog_in_use().entry(model), user())


def _more(entry: Entry) -> None:
    actions: dict[str, Callable[[], None]] = {
        tr("Duplicate"): partial(_duplicate, entry.id),
        tr("Free disk space"): partial(ask_to_delete, entry.id, removing=False),
        tr("Remove"): partial(ask_to_delete, entry.id, removing=True),
    }
    inputs.menu(
        tr("More"),
        actions,
        key=f"more-{entry.id}",
        type="tertiary",
        help=None if user().admin else tr("Only an admin can duplicate or delete models."),
        disabled=not user().admin,
    )


def _duplicate(model: str) -> None:
    catalog = session.catalog_in_use()
    saved = catalog_editor().edit([duplicating(catalog, catalog.entry(model).id)])
    announce_saved(saved, msg("Saved. Its card is the last one."))
