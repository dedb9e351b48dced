"""The Choose page's draft."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, PrivateAttr, field_serializer

from assistants.unmarked_rows import USUALLY_SURE
from common.i18n import Message
from compare.evaluation.capacity import USUAL_MINUTES
from compare.evaluation.spec import USUAL_MINUTES_TO_MEASURE
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from compare.speed.cells import Limits
from compare.verdict.needs import Needs
from files.questions.cases import Row
from files.questions.layout import Layout, WhichNumbering, WhichSheet
from ui.choose.task.draft import TaskDraft
from ui.state.drafts import PageDraft

USUAL_NEEDS = Needs(wait_s=Limits.ttft_s)
NEW_RUN = ""  # Stands for the run that is being set up, where a run's id is expected.

# Needs as the form has them: the pass rate is in percent, and a limit of 0 is none.
TypedNeeds = dict[str, int | float | None]


@dataclass
class ReadingOutcome:
    """What came of reading a text or a file, beside its questions."""

    was_read: bool = False  # In this tab.
    which_sheet: WhichSheet | None = None
    which_numbering: WhichNumbering | None = None
    layout: Layout | None = None
    rows: Sequence[Row] = ()  # All of a table's, with its header.
    remarks: Sequence[Message] = ()
    fault: Message | None = None


class Intake(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    """Questions that the user brought, with the text or the file that they were read from."""

    name: str = ""  # The file's, or the conversation's id.
    text: str = ""
    content: bytes | None = None
    # What the user said of a table's layout, and what had to be guessed.
    columns: dict[str, str] = Field(default_factory=dict)
    questions: QuestionDraft | None = None

    _outcome: ReadingOutcome = PrivateAttr(default_factory=ReadingOutcome)

    @property
    def outcome(self) -> ReadingOutcome:
        return self._outcome

    @property
    def is_edited(self) -> bool:
        return bool(self.questions and self.questions.edited)


class ChosenSet(BaseModel, frozen=True):
    """A stored set, or a starter as version 0. No name is the starter in the page's language."""

    name: str | None = None
    version: int = 0
    id: str = ""  # Of a stored version. A released draft or address has none.


class SavedCard(BaseModel, frozen=True):
    """A scorecard, and the assistant that it was saved as."""

    card: tuple[str, str]  # The key of its evaluation's spec, and its id.
    name: str
    version: int


class ChooseDraft(PageDraft):
    page = "choose"
    version = 2

    source: Literal["sets", "typed", "file", "chat"] = "file"
    chosen_set: ChosenSet = ChosenSet()
    # The chosen set and the edited ones, by `set_key`.
    sets: dict[str, QuestionDraft] = Field(default_factory=dict)
    typed: Intake = Field(default_factory=Intake)
    file: Intake = Field(default_factory=Intake)
    chat: Intake = Field(default_factory=Intake)

    # By the name of their set of questions.
    tasks: dict[str, TaskDraft] = Field(default_factory=dict)
    task_tab: str = ""

    models: list[str] = Field(default_factory=list)
    judge: str = ""
    engine: str = ""  # The backend that the user names. With none, it is picked.
    # The needs that were changed, by a run's id or `NEW_RUN`.
    needs: dict[str, TypedNeeds] = Field(default_factory=dict)
    first_needs: Needs = Field(default=USUAL_NEEDS, exclude=True)  # What a new run's begin as.
    search: bool = True
    teach: bool | None = None  # None until the user says.
    sure: float = USUALLY_SURE
    minutes: float | None = USUAL_MINUTES_TO_MEASURE

    results_tab: str = ""
    answers_filter: str = "all"
    answers_pages: dict[str, int] = Field(default_factory=dict, exclude=True)  # By filter.
    # The record ids of the answers that were shown beside their model's name.
    answers_seen: list[str] = Field(default_factory=list)
    minutes_between_questions: int = USUAL_MINUTES
    # For the report, by the key of an evaluation's spec.
    notes: dict[str, str] = Field(default_factory=dict)
    # The id of the scorecard to save or to give a sheet, by the key of an evaluation's spec.
    cards_to_use: dict[str, str] = Field(default_factory=dict, exclude=True)
    # The name that was typed for an assistant, by the name of its set of questions.
    names_to_save: dict[str, str] = Field(default_factory=dict, exclude=True)
    last_saved: SavedCard | None = None

    @field_serializer("sets", mode="wrap")
    def _only_edited_sets(self, sets: dict[str, QuestionDraft], serialize: Any) -> Any:
        return serialize({key: questions for key, questions in sets.items() if questions.edited})

    @field_serializer("tasks", mode="wrap")
    def _only_own_tasks(self, tasks: dict[str, TaskDraft], serialize: Any) -> Any:
        return serialize({name: task for name, task in tasks.items() if task.is_own})

    @property
    def intake(self) -> Intake:
        """What was brought to the source that is open. For a set, that is nothing."""
        return Intake() if self.source == "sets" else getattr(self, self.source)

    def choose_set(self, name: str | None, version: int = 0, version_id: str = "") -> None:
        """Picks a stored set or a starter, and lets go of the sets that have no edits."""
        self.source, self.chosen_set = "sets", ChosenSet(name=name, version=version, id=version_id)
        self.sets = {key: questions for key, questions in self.sets.items() if questions.edited}

    def choose_saved(self, saved: QuestionSet) -> None:
        self.choose_set(saved.name, saved.version, saved.id)
        self.sets.setdefault(set_key(saved.name, saved.version, saved.id), QuestionDraft(saved))

    def typed_needs(self, run_id: str, first: Needs) -> TypedNeeds:
        """Returns the values in a run's boxes for its needs, which began as `first`."""
        return as_typed(first) | self.needs.get(run_id, {})

    def needs_for(self, run_id: str, first: Needs, asked: Collection[str]) -> Needs:
        """Returns the needs that the form shows for a run, which are only those `asked` for."""
        all_typed = self.typed_needs(run_id, first)
        typed = {name: all_typed[name] for name in asked}
        percent, users = typed.pop("pass_rate") or 0, typed.pop("users", 1) or 1
        limits = {name: limit or None for name, limit in typed.items()}
        return Needs(pass_rate=percent / 100, users=int(users), **limits)


def as_typed(needs: Needs) -> TypedNeeds:
    return asdict(needs) | {"pass_rate": round(100.0 * needs.pass_rate, 6)}


def set_key(name: str, version: int, version_id: str = "") -> str:
    return version_id or f"{version} {name}"
