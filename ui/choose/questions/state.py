"""What this browser has picked, typed and edited. No widget holds it, so it outlives them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import streamlit as st

from common.i18n import Message, language, msg
from compare.questions.draft import QuestionDraft
from files.questions.layout import WhichColumns, WhichNumbering, WhichSheet
from files.questions.reading import Reading
from history.question_sets import QuestionSet, QuestionSets
from ui import session
from ui.widgets import if_changed, key_showing

T = TypeVar("T")
Source = Literal["sets", "typed", "file", "chat"]
INTAKES = ("typed", "file", "chat")
KEPT = "kept-questions"


@dataclass
class Intake:
    """Text or a file that was given, with what came of reading it."""

    name: str = ""
    content: bytes | str = ""
    columns: dict[str, str] = field(default_factory=dict)
    which_sheet: WhichSheet | None = None
    which_columns: WhichColumns | None = None
    which_numbering: WhichNumbering | None = None
    reading: Reading | None = None
    fault: Message | None = None
    draft: QuestionDraft | None = None

    def to_json(self) -> list[Any]:
        """Typed text is kept, and of a file only the questions that were read from it."""
        text = self.content if isinstance(self.content, str) else ""
        return [self.name, text, self.draft and self.draft.to_json()]

    @classmethod
    def from_json(cls, name: str, text: str, draft: dict[str, Any] | None) -> "Intake":
        intake = cls(name, text, draft=QuestionDraft.from_json(draft) if draft else None)
        if name and not draft:
            intake.fault = msg(
                "The questions from {name} were not kept. Bring them again.", name=name
            )
        return intake


@dataclass
class Picked:
    source: Source = "sets"
    # A stored set, or a starter as version 0. None is the starter in the page's language.
    name: str | None = None
    version: int = 0
    drafts: dict[tuple[str, int], QuestionDraft] = field(default_factory=dict)
    typed: Intake = field(default_factory=Intake)
    file: Intake = field(default_factory=Intake)
    chat: Intake = field(default_factory=Intake)
    table_open: bool = False

    def select(self, name: str, version: int) -> None:
        self.source, self.name, self.version = "sets", name, version
        self.drafts = {key: draft for key, draft in self.drafts.items() if draft.edited}

    def to_json(self) -> dict[str, Any]:
        edited = [[*key, one.to_json()] for key, one in self.drafts.items() if one.edited]
        intakes = {source: getattr(self, source).to_json() for source in INTAKES}
        return {
            "shown": [self.source, self.name, self.version, self.table_open],
            "drafts": edited,
            **intakes,
        }

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> "Picked":
        source, name, version, table_open = kept["shown"]
        drafts = {(n, v): QuestionDraft.from_json(draft) for n, v, draft in kept["drafts"]}
        typed, file, chat = (Intake.from_json(*kept[source]) for source in INTAKES)
        return cls(source, name, version, drafts, typed, file, chat, table_open)

    def select_saved(self, saved: QuestionSet) -> None:
        self.select(saved.name, saved.version)
        self.drafts.setdefault((saved.name, saved.version), QuestionDraft(saved))


def picked() -> Picked:
    """The address names a stored set, so a reloaded tab comes back to it."""
    if "questions" not in st.session_state:
        first = Picked.from_json(kept) if (kept := st.session_state.get(KEPT)) else Picked()
        if name := st.query_params.get("set"):
            version = st.query_params.get("version", "")[:9]
            first.select(name, int(version) if version.isdecimal() else 0)
        st.session_state.questions = first
    state: Picked = st.session_state.questions
    return state


def keep_picked(state: Picked) -> None:
    """For a reload, a new tab and a restart."""
    st.session_state[KEPT] = None if (kept := state.to_json()) == Picked().to_json() else kept


def write_address(state: Picked) -> None:
    name = state.name if state.source == "sets" else None
    for key, value in (("set", name), ("version", name and state.version)):
        if not value:
            st.query_params.pop(key, None)
        elif st.query_params.get(key) != str(value):
            st.query_params[key] = str(value)


def store() -> QuestionSets:
    return QuestionSets(session.workspace().database)


def showing(name: str, value: object, change: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments for a widget whose default is `value`, and that reports to `change`.

    A widget that shows something else is replaced. Setting it through the session's state would
    reach the browser only once, and be lost with a run that is cut short.
    """
    # Streamlit remembers a choice by its label, so each language has a widget of its own.
    key = key_showing(f"questions-{name}-{language.get()}", value)

    def report() -> None:
        if (new := st.session_state[key]) is not None:
            change(new)

    return {"key": key, "on_change": if_changed(key, value, report)}


def choosing(
    name: str, options: Iterable[T], value: T | None, change: Callable[[T], object]
) -> dict[str, Any]:
    """The same for a select box."""
    listed = list(options)
    index = next((place for place, option in enumerate(listed) if option == value), None)
    shown = None if index is None else value
    return {"options": listed, "index": index, **showing(name, shown, change)}
