"""Adding a model by its id, address or folder."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from catalog.fields import nested
from catalog.precisions import precision_name
from catalog.schema import Catalog, Entry, overlay
from common.errors import UserError
from common.i18n import msg, tr
from common.units import size_text
from manage.models import gguf_files
from manage.models.entries import adding, candidate, look_up, new_values
from manage.models.gguf_files import Pick
from ui import session
from ui.models.adding_server import draw_adding_server
from ui.models.draft import ModelsDraft
from ui.models.preview import draw_preview
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import admins_only, user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import held
from ui.text import plain
from ui.widgets import one_line_form, show_error

OTHER_PROGRAMS = "kept"  # The kind for files that Ollama or LM Studio keeps.


@dataclass
class _Listings:
    """The GGUF files that were found at an address, so that a click asks no hub again."""

    by_address: dict[str, list[Pick]] = field(default_factory=dict)


@dataclass
class _Adding:
    has_begun: bool = False  # It stays set, or emptying the box would close the fold.


def draw_adding(catalog: Catalog) -> None:
    draft, memory = draft_of(ModelsDraft), session.workspace().registry.capacity()
    of_other_programs = gguf_files.picks_of_other_programs(catalog, memory, user())
    held(_Listings).by_address[OTHER_PROGRAMS] = of_other_programs
    state = held(_Adding)
    state.has_begun = state.has_begun or draft.kind != "model" or bool(draft.address)
    fold = st.expander(tr("Add another model"), expanded=state.has_begun, icon=":material/add:")
    with fold, st.container(key="adding"):
        locked = admins_only()
        kind = inputs.segments(
            tr("What to add"),
            inputs.field(draft, "kind"),
            _kinds(of_other_programs),
            label_visibility="collapsed",
            disabled=locked,
        )
        try:
            if kind == "server":
                draw_adding_server(catalog)
                return
            if kind == OTHER_PROGRAMS:
                st.caption(tr("Abreast reads the file where it is, and never changes it."))
            else:
                _draw_address(draft, locked)
                _list_files(draft, catalog)
            _draw_file_choice(draft)
            if values := _new_values(draft, catalog):
                _draw_offer(draft, values, catalog)
        except UserError as error:
            show_error(error.message)


def _kinds(of_other_programs: list[Pick]) -> dict[str, str]:
    kinds = {
        "model": tr("Add a model"),
        "adapter": tr("Add a LoRA adapter"),
        "server": tr("Add a server"),
    }
    if of_other_programs:
        programs = " / ".join(dict.fromkeys(pick.file.program for pick in of_other_programs))
        count = len(of_other_programs)
        kinds[OTHER_PROGRAMS] = tr("From {programs} ({count})", programs=programs, count=count)
    return kinds


def _draw_address(draft: ModelsDraft, locked: bool) -> None:
    example = tr(
        "Qwen/Qwen2.5-14B-Instruct, a ModelScope or Hugging Face address, a folder or a GGUF file"
    )
    with one_line_form("address"):
        inputs.text(
            tr("A hub id, a model's address or a folder"),
            inputs.field(draft, "address"),
            placeholder=None if draft.kind == "adapter" else example,
            disabled=locked,
        )
        inputs.button(tr("Look it up"), _look_up_again, icon=":material/search:", disabled=locked)


def _look_up_again() -> None:
    held(_Listings).by_address.clear()


def _listing_key(draft: ModelsDraft) -> str:
    return OTHER_PROGRAMS if draft.kind == OTHER_PROGRAMS else draft.address.strip()


def _listed_files(draft: ModelsDraft) -> list[Pick]:
    if draft.kind == "adapter":
        return []
    return held(_Listings).by_address.get(_listing_key(draft), [])


def _list_files(draft: ModelsDraft, catalog: Catalog) -> None:
    """Finds the GGUF files at the address, if it has such and they are not known yet."""
    address, listings = draft.address.strip(), held(_Listings).by_address
    if draft.kind == "adapter" or not address or address in listings:
        return
    located = look_up(address, catalog, user())
    if gguf_files.holds_gguf_files(located):
        memory = session.workspace().registry.capacity()
        with st.spinner(tr("Reading its description…")):
            listings[address] = gguf_files.picks_in(located, catalog, memory, user())


def _picked_file(draft: ModelsDraft) -> Pick | None:
    """Returns the file that the user picked, else the one that is suggested for an address."""
    picks = _listed_files(draft)
    for pick in picks:
        if pick.file.name == draft.files.get(_listing_key(draft)):
            return pick
    return gguf_files.suggested(picks) if picks and draft.kind != OTHER_PROGRAMS else None


def _draw_file_choice(draft: ModelsDraft) -> None:
    picks, picked = _listed_files(draft), _picked_file(draft)
    if not picks:
        return
    binding = inputs.entry(draft.files, _listing_key(draft), None)
    inputs.select(
        tr("File"),
        replace(binding, value=picked.file.name if picked else None),
        {pick.file.name: _described(pick) for pick in picks},
        placeholder=tr("Pick a file"),
        help=tr("A larger file is more faithful. A smaller one is faster, and takes less memory."),
    )


def _described(pick: Pick) -> str:
    file, fit = pick.file, tr("fits") if pick.fits else tr("will not fit")
    precision = str(precision_name(file.precision)) if file.precision else ""
    facts = (file.program, file.label or file.name, precision, size_text(file.size), fit)
    return " · ".join(filter(None, facts))


def _new_values(draft: ModelsDraft, catalog: Catalog) -> dict[str, Any] | None:
    """Returns the entry's values for what the draft names, or None while it names nothing."""
    picked = _picked_file(draft)
    if draft.kind == OTHER_PROGRAMS:
        return new_values(picked.located, picked.file.label) if picked else None
    if _listed_files(draft):
        return new_values(picked.located) if picked else None
    if not draft.address.strip():
        return None
    located = look_up(draft.address.strip(), catalog, user())
    return new_values({"adapter": located["source"]} if draft.kind == "adapter" else located)


def _draw_offer(draft: ModelsDraft, values: dict[str, Any], catalog: Catalog) -> None:
    new = candidate(catalog, values)
    preview = draw_preview(new)
    if not (preview and preview.inspected):
        return
    same = [entry.name for entry in catalog.models.values() if _has_same_weights(entry, new)]
    with st.container():  # So that the row below stays in place, as this line comes and goes.
        if same:
            st.caption(plain(tr("The catalogue has it already, as {model}.", model=same[0])))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        inputs.text(tr("Name"), inputs.field(draft, "name"), placeholder=values["label"], width=360)
        inputs.button(tr("Add"), _add, icon=":material/add:", type="primary")
        if preview.lighter:
            precision = precision_name(preview.lighter["precision"])
            label = tr("Add at {precision}", precision=precision)
            inputs.button(label, partial(_add, lighter=True))


def _has_same_weights(entry: Entry, other: Entry) -> bool:
    places, other_places = entry.adapter or entry.source, other.adapter or other.source
    return entry.gguf == other.gguf and bool(places.items() & other_places.items())


def _add(lighter: bool = False) -> None:
    """Saves the draft's model, with the precision at which it fits if `lighter` is set."""
    draft, workspace = draft_of(ModelsDraft), session.workspace()
    catalog = workspace.catalog()
    values = _new_values(draft, catalog)
    if values is None:  # The second of a double click.
        return
    preview = workspace.previews.inspected(candidate(catalog, values))
    if preview is None:
        raise UserError("Nothing was added, as the address has changed. Read what it has first.")
    if preview.is_encoder:
        values |= {"backend": preview.variant.backend}
    if lighter and preview.lighter:
        at_that_precision = overlay(values, nested(preview.lighter))
        values = {name: value for name, value in at_that_precision.items() if value}
    label = draft.name.strip() or values["label"]
    saved = catalog_editor().edit([adding(catalog, values | {"label": label})])
    announce_saved(saved, msg("Saved. Its card is the last one."))
    draft.address, draft.name = "", ""
    draft.files.clear()
