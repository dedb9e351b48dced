"""One model's card."""

from collections.abc import Callable, Iterator, Mapping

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
from manage.models.status import Status
from manage.settings.unsaved import UnsavedChanges
from ui import session
from ui.live import LivePart, live_progress
from ui.models.deleting import ask_to_delete, draw_question
from ui.models.preview import parameters_text
from ui.notices import guarded
from ui.saving import announce_saved, catalog_editor
from ui.settings.di_config import TAB
from ui.settings.editor import SCOPE
from ui.sign_in.identity import user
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
UNKNOWN = msg("not known")


def draw_card(entry: Entry, catalog: Catalog) -> list[LivePart]:
    workspace = session.workspace()
    status, preview = workspace.model_manager.status(entry), workspace.previews.get(entry)
    if not (local := BACKENDS[entry.backend].local):
        status = _of_a_server(preview)
    state, colour = STATES[status.state]
    with st.container(border=True, key=f"card-{entry.id}", height="stretch", gap="xsmall"):
        name = plain(catalog.names()[entry.id].strip())
        st.markdown(f"**{name}** &nbsp; :{colour}-badge[{state}]")
        if draw_question(entry, catalog):
            return []
        facts = _facts(entry, status, preview)
        st.markdown(
            "  \n".join(f":small[:gray[{name}] &nbsp; {plain(text)}]" for name, text in facts)
        )
        _problems(status, preview)
        if preview and preview.lighter and status.state != "loaded":
            _lighter_button(entry, catalog, preview.lighter)
        live = [live_progress(status.job)] if status.job else []
        with side_by_side(gap="xsmall"):
            if local:
                _main_button(entry, status)
            else:
                st.button(
                    tr("Test again"), key=f"test-{entry.id}", on_click=workspace.previews.refresh
                )
            if st.button(tr("Settings"), key=f"settings-{entry.id}"):
                st.session_state.update({SCOPE: entry.id, TAB: "form"})
                session.go_to("settings")
            tune_button(entry, f"faster-{entry.id}")
            _more(entry, catalog)
    return live


def _of_a_server(preview: Preview | None) -> Status:
    if preview is None:
        return Status("loading")
    return Status("failed", problem=preview.problem) if preview.problem else Status("ready")


def _facts(entry: Entry, status: Status, preview: Preview | None) -> Iterator[tuple[str, object]]:
    seen = preview if preview and preview.inspected else None
    unknown = UNKNOWN if preview else "…"
    if entry.url and not BACKENDS[entry.backend].local:
        yield tr("Engine"), entry.backend
        yield tr("Server address"), entry.url
        yield tr("Model on the server"), entry.remote_model or tr("not stated")
        yield tr("Licence"), entry.licence or tr("not stated")
        return
    if entry.adapter:
        yield tr("Adapter"), name_in(entry.adapter)
    yield tr("Size"), parameters_text(seen.footprint.parameters) if seen else unknown
    yield tr("Licence"), entry.licence or tr("not stated")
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
    stored = stored_for(entry)
    yield tr("Disk"), _disk(stored, sum(seen.footprint.disk.values()) if seen else 0)
    for copy in stored:
        if copy.precision:
            result = agreement_text(copy.agreement) if copy.agreement else tr("unchecked")
            name = tr("{precision} copy", precision=precision_name(copy.precision))
            yield name, f"{size_text(copy.size)} · {result}"
    peak = size_text(seen.footprint.peak_memory) if seen else None
    memory = [msg("about {size} at its peak", size=peak)] if peak else []
    if status.memory:
        memory.insert(0, msg("{size} now", size=size_text(status.memory)))
    yield tr("Memory"), " · ".join(map(str, memory)) or unknown
    yield tr("Fits this machine"), (tr("no") if seen.shortage() else tr("yes")) if seen else unknown


def _disk(files: list[Stored], to_come: int) -> str:
    parts: list[Message] = []
    if used := sum(stored.size for stored in files):
        parts.append(msg("{size} used", size=size_text(used)))
    if to_come:
        parts.append(msg("{size} still needed", size=size_text(to_come)))
    return " · ".join(map(str, parts)) or tr("none used")


def _problems(status: Status, preview: Preview | None) -> None:
    expected = preview.problem if preview else None
    if status.state == "failed" and (problem := status.problem or expected):
        st.error(plain(problem))
    elif expected and preview and not preview.inspected:  # Often the same on every card.
        with st.expander(tr("Its files cannot be reached"), icon=":material/warning:"):
            st.caption(plain(expected))
    elif expected and status.state != "loaded":
        st.markdown(f":orange[:small[{plain(expected)}]]")
    for notice in preview.notices if preview else ():
        st.caption(plain(notice))


def _lighter_button(entry: Entry, catalog: Catalog, offer: Mapping[str, str]) -> None:
    @guarded
    def take() -> None:
        draft = UnsavedChanges(entry.id, user())
        for key, value in offer.items():
            draft.change(key, value, catalog)
        announce_saved(catalog_editor().edit(list(draft.edits.values())))

    st.button(
        tr("Use {other}", other=precision_name(offer["precision"])),
        key=f"lighter-{entry.id}",
        help=tr("This is saved in the catalogue.") if user().admin else str(ADMINS_ONLY),
        disabled=not user().admin,
        on_click=take,
    )


def _main_button(entry: Entry, status: Status) -> None:
    manager, key = session.workspace().model_manager, f"main-{entry.id}-{status.state}"
    if status.job:
        theirs = not user().controls(status.job.owner)
        st.button(
            tr("Cancel"),
            key=key,
            help=str(NOT_YOURS) if theirs else None,
            disabled=theirs or not status.cancellable,
            on_click=guarded(lambda: manager.cancel(entry, user())),
        )
    elif status.state == "loaded":
        unload = guarded(lambda: manager.unload(entry))
        st.button(tr("Unload"), key=key, help=tr("Gives its memory back."), on_click=unload)
    elif status.on_disk or "path" in entry.source:
        load = guarded(lambda: manager.load(entry, user()))
        st.button(tr("Load"), key=key, help=tr("Spares the first reply that wait."), on_click=load)
    else:
        download = guarded(lambda: manager.download(entry, user()))
        st.button(tr("Download"), key=key, on_click=download)


def _more(entry: Entry, catalog: Catalog) -> None:
    @guarded
    def duplicate() -> None:
        saved = catalog_editor().edit([duplicating(catalog, entry.id)])
        announce_saved(saved, msg("Saved. Its card is the last one."))

    actions: dict[str, Callable[[], None]] = {
        tr("Duplicate"): duplicate,
        tr("Free disk space"): lambda: ask_to_delete(entry, removing=False),
        tr("Remove"): lambda: ask_to_delete(entry, removing=True),
    }
    key = f"more-{entry.id}"
    st.menu_button(
        tr("More"),
        list(actions),
        type="tertiary",
        key=key,
        help=None if user().admin else tr("Only an admin can duplicate or delete models."),
        disabled=not user().admin,
        on_click=lambda: actions[st.session_state[key]](),
    )
