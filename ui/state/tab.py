"""What the server holds for one browser tab. No other page code touches `st.session_state`.

Streamlit ends a run at any call to it, as soon as the next click arrives, and it calls callbacks in
no useful order. So callbacks do no work here. A click only joins a queue, and each run begins by
taking all edits, and then all clicks (`ui/state/events.py`).
"""

import threading
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from history.records import new_id

T = TypeVar("T")
Action = Callable[[], object]

RUNS_REMEMBERED = 20  # A browser that lags may still report a widget that was drawn so long ago.


@dataclass
class Widget:
    """One of Streamlit's widgets, under a key that no other has had."""

    key: str
    value: Any  # What the browser is known to show in it.
    first_value: Any  # What it was made with. Tabs must keep that as their default.
    labels: object  # The texts by which Streamlit knows its value, where it does so.
    change: Callable[[Any], object]
    disabled: bool = False
    last_drawn_in: int = 0  # How many had finished when it was last drawn.
    has_its_value: bool = False  # Whether the browser has taken what `Tab.send_value` sent.


@dataclass
class Tab:
    widgets: dict[str, Widget] = field(default_factory=dict)  # By key, replaced ones too.
    current_keys: dict[str, str] = field(default_factory=dict)  # By the input's name.
    clicks: deque[Action] = field(default_factory=deque)
    closing_steps: deque[Action] = field(default_factory=deque)
    postponed: deque[Action] = field(default_factory=deque)
    objects: dict[type, object] = field(default_factory=dict)
    runs_finished: int = 0
    # An ended run may still be at work in its own thread, when the next one begins.
    acting: threading.Lock = field(default_factory=threading.Lock)

    def widget_showing(
        self,
        name: str,
        value: Any,
        change: Callable[[Any], object],
        labels: object = None,
        renew_if_forgotten: bool = False,
    ) -> Widget:
        """Returns the widget in which the input of this name is to be drawn.

        A value that came from elsewhere, such as Reset, gets a new widget. If it were put into the
        old one, a browser that had not heard of it yet would send the old value back as an edit.

        Streamlit forgets a widget that one run did not draw. `renew_if_forgotten` is for those
        that could not be drawn with their value again.
        """
        is_forgotten = not self.remembers(name)
        widget = self.widgets.get(self.current_keys.get(name, ""))
        if (
            widget is None
            or (widget.value, widget.labels) != (value, labels)
            or (is_forgotten and renew_if_forgotten)
        ):
            key = self.current_keys[name] = f"{name}-{new_id()}"
            widget = Widget(key, value, value, labels, change)
            self.widgets[key] = widget
        widget.change, widget.last_drawn_in = change, self.runs_finished
        return widget

    def remembers(self, name: str) -> bool:
        """Returns whether Streamlit still has the widget of the input with this name."""
        return name in self.current_keys and self.current_keys[name] in st.session_state

    def send_value(self, widget: Widget) -> None:
        """Gives a new widget its value, where Streamlit cannot take that as the default.

        It is sent until the browser reports the widget. A slow browser may show only a later run,
        and would then report the empty box as an edit.
        """
        widget.has_its_value = widget.has_its_value or _is_reported(widget)
        if not widget.has_its_value:
            st.session_state[widget.key] = widget.value

    def queue_click(self, action: Action) -> None:
        """Queues a click's action, unless it came with the timer of `ui/live.py`.

        The browser sends a click a moment after it is made. A timer that fires in that moment
        takes the click along, so the click arrives twice.
        """
        context = get_script_run_ctx()
        if not (context and context.fragment_ids_this_run):
            self.clicks.append(action)

    def edits(self) -> list[tuple[Widget, Any]]:
        """Returns each widget that the browser has reported a new value for, with that value."""
        enabled = [widget for widget in list(self.widgets.values()) if not widget.disabled]
        reported = [(widget, st.session_state.get(widget.key, widget.value)) for widget in enabled]
        return [(widget, value) for widget, value in reported if value != widget.value]

    def finish_run(self) -> None:
        """Counts a run that has drawn its whole page, and drops widgets that are long gone."""
        self.runs_finished += 1
        oldest = self.runs_finished - RUNS_REMEMBERED
        self.widgets = {
            key: widget for key, widget in self.widgets.items() if widget.last_drawn_in >= oldest
        }
        self.current_keys = {
            name: key for name, key in self.current_keys.items() if key in self.widgets
        }


def _is_reported(widget: Widget) -> bool:
    """Returns whether the browser sent the widget's value when it asked for this run."""
    context = get_script_run_ctx()
    reported = context.session_state.get_widget_states() if context else []
    return any(state.id.endswith(widget.key) for state in reported)


_current: ContextVar[Tab] = ContextVar("tab")


def enter_tab() -> None:
    """Begins a run. From here on the tab is reached without a call that could end the run."""
    if "tab" not in st.session_state:
        st.session_state["tab"] = Tab()
    _current.set(st.session_state["tab"])


def current_tab() -> Tab:
    return _current.get()


def held(kind: type[T]) -> T:
    """Returns this tab's object of that class, which is made at first use and is never stored.

    It is for what no user typed or picked, such as a notice or a running trial.
    """
    objects = current_tab().objects
    if kind not in objects:
        objects[kind] = kind()
    return cast(T, objects[kind])


def after_actions(step: Action) -> None:
    """Takes the step once the edits and actions are over, whatever page is drawn next."""
    current_tab().closing_steps.append(step)


def postpone(call_to_streamlit: Action) -> None:
    """Makes the call once all actions are over, as a call to Streamlit could end one halfway."""
    current_tab().postponed.append(call_to_streamlit)


def make_postponed_calls() -> None:
    postponed = current_tab().postponed
    while postponed:
        postponed.popleft()()


def sent_with_click(key: str) -> Any:
    """Returns what a chat box or a menu has just sent. Unlike a look-up, this cannot end a run."""
    return st.session_state.to_dict().get(key)


def let_clicks_in() -> None:
    """Ends this run if the browser has asked for another."""
    st.session_state.get("tab")
