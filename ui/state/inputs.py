"""The inputs and buttons that pages use in place of Streamlit's own.

An input always shows the value of its binding, and an edit reaches the binding before any action
runs. A button names an action and the ids that it is for, and the action reads the draft itself.
Other keyword arguments go to Streamlit.
"""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from common.errors import UserError
from common.i18n import joined
from ui.state.tab import Widget, current_tab, sent_with_click

T = TypeVar("T")
Id = str | int | None


@dataclass(frozen=True)
class Binding(Generic[T]):
    """An input's value, and where an edit of it goes."""

    name: str  # The same in every run, and different for every input.
    value: T
    change: Callable[[T], object]


def field(owner: object, name: str) -> Binding[Any]:
    """Binds an input to a field of a draft, or of a part of one."""
    return Binding(f"{name}-{id(owner):x}", getattr(owner, name), partial(setattr, owner, name))


def entry(table: MutableMapping[str, T], key: str, default: T) -> Binding[T]:
    """Binds an input to one entry of a draft's table."""
    return Binding(f"{key}-{id(table):x}", table.get(key, default), partial(table.__setitem__, key))


def _widget(binding: Binding[Any], options: Mapping[str, Any], **how: Any) -> Widget:
    """Returns the widget that is to show the binding. `how` goes to `Tab.widget_showing`."""
    widget = current_tab().widget_showing(binding.name, binding.value, binding.change, **how)
    widget.disabled = options.get("disabled", False)
    return widget


def text(label: str, binding: Binding[str], **options: Any) -> str:
    st.text_input(label, binding.value, key=_widget(binding, options).key, **options)
    return binding.value


def text_area(label: str, binding: Binding[str], **options: Any) -> str:
    st.text_area(label, binding.value, key=_widget(binding, options).key, **options)
    return binding.value


def number(label: str, binding: Binding[Any], **options: Any) -> None:
    st.number_input(label, value=binding.value, key=_widget(binding, options).key, **options)


def optional_number(label: str, binding: Binding[Any], **options: Any) -> None:
    """Draws a number that can be left empty, which Streamlit allows only with no default."""
    widget = _widget(binding, options, renew_if_forgotten=True)
    current_tab().send_value(widget)
    st.number_input(label, value=None, key=widget.key, **options)


def slider(label: str, binding: Binding[float], **options: Any) -> None:
    st.slider(label, value=binding.value, key=_widget(binding, options).key, **options)


def toggle(label: str, binding: Binding[bool], **options: Any) -> bool:
    st.toggle(label, binding.value, key=_widget(binding, options).key, **options)
    return binding.value


def checkbox(label: str, binding: Binding[bool], **options: Any) -> bool:
    st.checkbox(label, binding.value, key=_widget(binding, options).key, **options)
    return binding.value


def select(label: str, binding: Binding[Any], names: Mapping[Any, str], **options: Any) -> Any:
    """Draws a list that offers the keys of `names`, and returns the one that is picked."""
    widget = _choice_widget(binding, names, options)
    index = None if widget.value is None else list(names).index(widget.value)
    st.selectbox(label, list(names), index, names.__getitem__, key=widget.key, **options)
    return widget.value


def select_or_type(
    label: str, binding: Binding[str | None], offered: Sequence[str], **options: Any
) -> None:
    """Draws a list of texts, into which another can be typed."""
    texts = list(dict.fromkeys([*offered, *filter(None, [binding.value])]))
    index = texts.index(binding.value) if binding.value else None
    key = _widget(binding, options).key
    st.selectbox(label, texts, index, key=key, accept_new_options=True, **options)


def segments(label: str, binding: Binding[Any], names: Mapping[Any, str], **options: Any) -> Any:
    """Draws a row of buttons that offers the keys of `names`, and returns the one that is on."""
    widget = _choice_widget(binding, names, options)
    options = {"required": True, "wrap": True, "format_func": names.__getitem__, **options}
    st.segmented_control(label, list(names), default=widget.value, key=widget.key, **options)
    return widget.value


def _choice_widget(
    binding: Binding[Any], names: Mapping[Any, str], options: Mapping[str, Any]
) -> Widget:
    """Returns the widget for one choice among `names`, in which None shows as no option.

    A value that is no longer offered is changed to the first option.
    """

    def change(picked: Any) -> None:
        # Streamlit reports the text of an option whose name changed as it was clicked.
        if picked is None or picked in names:
            binding.change(picked)

    value = binding.value
    if value is not None and value not in names:
        value = next(iter(names))
        binding.change(value)
    return _widget(Binding(binding.name, value, change), options, labels=names.get(value))


def multiselect(
    label: str, binding: Binding[list[str]], names: Mapping[str, str], **options: Any
) -> list[str]:
    """Draws a list for several keys of `names`. Those that are no longer offered are dropped."""

    def change(picked: list[str]) -> None:
        if set(picked) <= names.keys():
            binding.change(list(picked))

    value = [key for key in binding.value if key in names]
    if value != binding.value:
        binding.change(list(value))
    labels = [names[key] for key in value]
    widget = _widget(Binding(binding.name, value, change), options, labels=labels)
    options = {"wrap": True, **options}  # In a row, Streamlit would hide all but the first few.
    st.multiselect(label, list(names), value, names.__getitem__, key=widget.key, **options)
    return list(value)


def tabs(binding: Binding[str], labels: Mapping[str, str]) -> tuple[str, DeltaGenerator]:
    """Draws tabs by their ids, and returns the open one's id and place."""
    ids = {label: tab_id for tab_id, label in labels.items()}
    opened = binding.value if binding.value in labels else next(iter(labels))
    by_label = Binding(binding.name, labels[opened], lambda label: binding.change(ids[label]))
    widget = _widget(by_label, {}, labels=list(ids), renew_if_forgotten=True)
    places = st.tabs(list(ids), default=widget.first_value, key=widget.key, on_change="rerun")
    return opened, places[list(labels).index(opened)]


def expander(label: str, is_open: Binding[bool]) -> DeltaGenerator:
    """Draws an expander whose state is kept in a draft."""
    widget = _widget(is_open, {}, labels=[label], renew_if_forgotten=True)
    return st.expander(label, widget.first_value, key=widget.key, on_change="rerun")


def upload(label: str, name: str, take: Callable[[str, bytes], object], **options: Any) -> None:
    """Draws a place to drop a file. `take` gets its name and content, and the place is emptied."""

    def change(dropped: UploadedFile | list[UploadedFile] | None) -> None:
        refusals = []
        for file in dropped if isinstance(dropped, list) else filter(None, [dropped]):
            try:
                take(file.name, file.getvalue())
            except UserError as refusal:  # The other files are still taken.
                refusals.append(refusal)
        if len(refusals) > 1:
            raise UserError(joined(*(refusal.message for refusal in refusals)))
        if refusals:
            raise refusals[0]

    empty: list[UploadedFile] | None = [] if options.get("accept_multiple_files") else None
    st.file_uploader(label, key=_widget(Binding(name, empty, change), options).key, **options)


NO_EDITS: Mapping[str, Any] = {"edited_rows": {}, "added_rows": [], "deleted_rows": []}


def table(edits: Binding[Mapping[str, Any]], frame: Any, **options: Any) -> None:
    """Draws an editable table. Its value is all that was edited since `frame`, as in `NO_EDITS`."""
    st.data_editor(frame, key=_widget(edits, options).key, **options)


def is_on_page(name: str) -> bool:
    """Returns whether Streamlit still has the input of that name, with what was edited in it."""
    return current_tab().remembers(name)


def button(label: str, action: Callable[..., object], *ids: Id, **options: Any) -> None:
    """Draws a button that calls `action(*ids)`, once every edit has reached its draft."""
    st.button(label, **on_click(partial(action, *ids)), **options)


def on_click(action: Callable[[], object]) -> dict[str, Any]:
    """Returns the arguments that make one of Streamlit's buttons queue the action."""
    return {"on_click": current_tab().queue_click, "args": (action,)}


def menu(label: str, actions: Mapping[str, Callable[[], object]], key: str, **options: Any) -> None:
    """Draws a button that offers several actions by their labels."""
    queue = _queueing(key, lambda picked: actions[picked]())
    st.menu_button(label, list(actions), key=key, on_click=queue, **options)


def chat_box(label: str, action: Callable[[Any], object], key: str, **options: Any) -> None:
    """Draws the box for a message. The action gets what was sent."""
    st.chat_input(label, key=key, on_submit=_queueing(key, action), **options)


def _queueing(key: str, action: Callable[[Any], object]) -> Callable[[], None]:
    """Returns a callback that queues the action, with the value that came with the click."""
    tab = current_tab()
    return lambda: tab.queue_click(partial(action, sent_with_click(key)))
