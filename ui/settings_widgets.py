"""A widget for a setting, from its one definition."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import streamlit as st

from catalog.answer_forms import FORMS
from catalog.fields import FIELDS, checked, cpu_ranges, label_of
from catalog.settings import MAX_SEED, effects, limits
from common.errors import UserError
from common.i18n import msg, tr
from ui.examples import examples_editor
from ui.widgets import if_changed, key_showing, named, show_error

STEPS = {"max_new_tokens": 128, "context_length": 1024}
BLANKS = {
    "seed": msg("New for each reply"),
    **dict.fromkeys(("stop", "choices"), msg("One on each line")),
    **dict.fromkeys(("source", "adapter"), msg("A hub id, a model's address or a folder")),
}
THREE_WAYS = {"unset": None, "on": True, "off": False}


def explanation(name: str) -> str:
    said = effects(FIELDS[name])
    both = [tr("Higher: {higher}\nLower: {lower}", **said)] if said else []
    return "\n".join([tr(FIELDS[name].description or ""), *both])


def setting_widget(
    name: str,
    value: Any,
    key: str,
    on_change: Callable[[Any], None],
    choices: list[str] | None = None,
    in_popover: bool = False,
    **shared: Any,
) -> None:
    """It always shows `value`. `on_change` gets None for a blank, and checks what it gets."""
    kind = FIELDS[name].annotation

    def calling(changed: Callable[[], None]) -> dict[str, Any]:
        told = if_changed(key, held, changed)
        return {"label": str(label_of(name)), "key": key, "on_change": told, **shared}

    def send(convert: Callable[[Any], Any] = lambda typed: typed) -> dict[str, Any]:
        return calling(lambda: on_change(convert(st.session_state[key])))

    blank = str(BLANKS[name]) if name in BLANKS else None
    if name == "examples":
        examples_editor(value, key, lambda new: on_change(new or None), **shared)
        return
    shown = _shown(name, value)
    # A text that is refused stays in its box, above the reason, so that it can be mended.
    instead_of, typed, reason = st.session_state.get(refused := f"refused-{key}", (None, "", None))
    held = typed if reason and instead_of == shown else shown
    key = key_showing(key, held) if in_popover else key
    st.session_state[key] = held

    def send_if_valid() -> None:
        try:
            checked(name, text := st.session_state[key], called=label_of(name))
        except UserError as error:
            st.session_state[refused] = shown, st.session_state[key], error.message
        else:
            st.session_state.pop(refused, None)
            on_change(text if text.strip() else None)

    if name in ("question_format", *FORMS):
        st.text_area(placeholder=blank, **calling(send_if_valid))
        if held != shown:
            show_error(reason)
    elif kind is float:
        least, most = map(float, limits(FIELDS[name]))
        st.slider(min_value=least, max_value=most, step=0.01, **send())
    elif kind in (int, int | None):
        st.number_input(value=None, step=STEPS.get(name, 1), placeholder=blank, **send())
    elif kind == float | None:
        st.number_input(value=None, step=10.0, format="%g", **send())
    elif kind is bool:
        st.toggle(**send())
    elif kind == bool | None:
        words = {"unset": tr("The model decides"), "on": tr("on"), "off": tr("off")}
        st.segmented_control(**named(words), required=True, **send(THREE_WAYS.get))
    elif choices or get_origin(kind) is Literal:
        st.session_state[key] = value if value in (options := choices or get_args(kind)) else None
        st.segmented_control(options=options, required=name != "dialect", **send())
    elif name == "stop":
        st.text_area(placeholder=blank, **send(_stop_texts))
    elif name == "system_prompt":
        st.text_area(**send())
    elif name == "chat_format":
        st.text_area(**send(lambda typed: typed if typed.strip() else None))
    else:
        st.text_input(placeholder=blank, **send(lambda typed: typed.strip() or None))


def _shown(name: str, value: Any) -> Any:
    kind = FIELDS[name].annotation
    if kind == bool | None:
        return next(word for word, meant in THREE_WAYS.items() if meant is value)
    if kind in (int, int | None):
        return value and min(value, MAX_SEED)
    if kind == float | None:
        return value
    if kind in (float, bool):
        return kind(value)
    if name == "stop":
        return "\n".join(text.replace("\n", "\\n") for text in value)
    if name == "choices":
        return "\n".join(value)
    if name in ("source", "adapter"):
        return next(iter(value.values()), "")
    return cpu_ranges(value) if name == "cpus" else str(value or "")


def _stop_texts(typed: str) -> list[str]:
    return [line.replace("\\n", "\n") for line in typed.split("\n") if line]
