"""Adding a model by its id, address or folder."""

from typing import Any

import streamlit as st

from catalog.fields import nested
from catalog.precisions import precision_name
from catalog.schema import Catalog, overlay
from common.errors import UserError
from common.i18n import msg, tr
from common.units import size_text
from manage.models import gguf_files
from manage.models.entries import adding, candidate, look_up, new_values
from manage.models.gguf_files import Pick
from ui import session
from ui.models.adding_server import draw_adding_server
from ui.models.preview import draw_preview
from ui.notices import guarded
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import admins_only, user
from ui.text import plain
from ui.widgets import named, one_line_form, show_error

ADDRESS, NAME, KEPT, LISTED = "new-address", "new-name", "new-kept-file", "new-listed-files"


def draw_adding(catalog: Catalog) -> None:
    memory = session.workspace().registry.capacity()
    kept = gguf_files.picks_of_other_programs(catalog, memory, user())
    with st.container(border=True, key="adding"):
        locked = admins_only()
        kinds = {"model": tr("Add a model"), "adapter": tr("Add a LoRA adapter")}
        kinds["server"] = tr("Add a server")
        if kept:
            programs = " / ".join(dict.fromkeys(pick.file.program for pick in kept))
            kinds["kept"] = tr("From {programs} ({count})", programs=programs, count=len(kept))
        if st.session_state.get("adding-kind") not in kinds:
            st.session_state["adding-kind"] = "model"
        kind = st.segmented_control(
            tr("What to add"),
            **named(kinds),
            default="model",
            required=True,
            key="adding-kind",
            persist_state="session",
            label_visibility="collapsed",
            disabled=locked,
        )
        try:
            if kind == "server":
                draw_adding_server(catalog)
            elif kind == "kept":
                st.caption(tr("Abreast reads the file where it is, and never changes it."))
                if pick := _pick(kept, None):
                    _offer(pick.located, catalog, pick.file.label)
            elif typed := _address(kind == "adapter", locked):
                _looked_up(typed, kind == "adapter", catalog, memory)
        except UserError as error:
            show_error(error.message)


def _looked_up(typed: str, of_adapter: bool, catalog: Catalog, memory: int) -> None:
    located = look_up(typed, catalog, user())
    if of_adapter:
        _offer({"adapter": located["source"]}, catalog)
    elif not gguf_files.holds_gguf_files(located):
        _offer(located, catalog)
    else:
        if st.session_state.get(LISTED, [None])[0] != typed:  # So that a click asks no hub again.
            with st.spinner(tr("Reading its description…")):
                picks = gguf_files.picks_in(located, catalog, memory, user())
            st.session_state[LISTED] = typed, picks
        picks = st.session_state[LISTED][1]
        if pick := _pick(picks, gguf_files.suggested(picks)):
            _offer(pick.located, catalog)


def _pick(picks: list[Pick], suggested: Pick | None) -> Pick | None:
    def described(pick: Pick) -> str:
        file, fit = pick.file, tr("fits") if pick.fits else tr("will not fit")
        precision = file.precision and str(precision_name(file.precision))
        facts = (file.program, file.label or file.name, precision, size_text(file.size), fit)
        return " · ".join(filter(None, facts))

    by_name = {pick.file.name: pick for pick in picks}
    chosen = st.selectbox(
        tr("File"),
        **named({name: described(pick) for name, pick in by_name.items()}),
        index=picks.index(suggested) if suggested else None,
        placeholder=tr("Pick a file"),
        help=tr("A larger file is more faithful. A smaller one is faster, and takes less memory."),
        key=None if suggested else KEPT,
    )
    return by_name.get(chosen)


def _address(of_adapter: bool, locked: bool) -> str:
    example = tr(
        "Qwen/Qwen2.5-14B-Instruct, a ModelScope or Hugging Face address, a folder or a GGUF file"
    )
    with one_line_form("adding-form"):
        label = tr("A hub id, a model's address or a folder")
        hint = None if of_adapter else example
        typed = st.text_input(
            label, placeholder=hint, key=ADDRESS, persist_state="session", disabled=locked
        )
        st.form_submit_button(tr("Look it up"), icon=":material/search:", disabled=locked)
    return typed.strip()


def _offer(located: dict[str, Any], catalog: Catalog, name: str = "") -> None:
    values = new_values(located, name)
    preview = draw_preview(new := candidate(catalog, values))
    if not (preview and preview.inspected):
        return
    places = (new.adapter or new.source).items()
    entries = (one for one in catalog.models.values() if one.gguf == new.gguf)
    if same := [one.name for one in entries if (one.adapter or one.source).items() & places]:
        st.caption(plain(tr("The catalogue has it already, as {model}.", model=same[0])))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(tr("Name"), placeholder=values["label"], key=NAME, width=360)
        st.button(tr("Add"), icon=":material/add:", type="primary", on_click=_add, args=(values,))
        if offer := preview.lighter:
            lighter = overlay(values, nested(offer))
            label = tr("Add at {precision}", precision=precision_name(offer["precision"]))
            st.button(label, on_click=_add, args=({k: v for k, v in lighter.items() if v},))


@guarded
def _add(values: dict[str, Any]) -> None:
    if st.session_state.get(ADDRESS) or st.session_state.get(KEPT):  # A double click comes twice.
        label = st.session_state[NAME].strip() or values["label"]
        edit = adding(session.workspace().catalog(), values | {"label": label})
        announce_saved(catalog_editor().edit([edit]), msg("Saved. Its card is the last one."))
        st.session_state.update({ADDRESS: "", NAME: "", KEPT: None})
