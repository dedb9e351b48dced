"""Assistants under names that last, each with its versions, their scores and their rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from access.roles import User
from assistants.assistant import Assistant
from assistants.columns import Columns
from assistants.task import TASK_JSON
from assistants.unmarked_rows import UnmarkedRows
from backends.taught import features
from backends.variant import Variant
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import Message, msg, tr
from common.jobs import Job
from history.assistants import AssistantTable, NewVersion, StoredVersion
from history.database import Database
from scoring.case import Case
from scoring.case_sets import cases_as_json, cases_from_json
from scoring.statistics import Rate

MAX_NAME = 80


@dataclass(frozen=True)
class Score:
    """What was measured of a version. It lasts even if the evaluation is deleted."""

    rate: Rate | None  # None where no row had an expected answer.
    measured_at: float
    rows_a_minute: float | None = None
    model: str = ""  # The id that the variant's entry had in the catalogue.
    model_label: str = ""
    set_name: str = ""
    answer_key: str = ""  # The variant's, as it was then.
    files_digest: str | None = None  # Of the content of the model's files that were scored.
    unmarked: UnmarkedRows | None = None  # Only a taught one has this.


@dataclass(frozen=True)
class SavedAssistant:
    """One version of a named assistant, without its rows."""

    name: str
    version: int
    assistant: Assistant  # Its entry has the name as its id and its label.
    score: Score
    owner: str
    shared: bool
    saved_at: float
    evaluation_id: str | None
    row_count: int
    may_see_rows: bool  # For the user who read it.

    def change_since_scoring(self) -> Message | None:
        """Warns if its model's files are here, and their content is not what was scored.

        Files that were moved, touched or downloaded again are read once to find that out.
        """
        variant = Variant.of(self.assistant.entry)
        if self.score.answer_key in ("", variant.answer_key()):
            return None
        if _files_digest(variant) in (None, self.score.files_digest):
            return None
        return msg(
            "The model's files have changed since {name} was scored, so its score may no longer "
            "hold. Score it again, and save it under the same name.",
            name=self.name,
        )


_SCORE_JSON = TypeAdapter(Score)
_COLUMNS_JSON = TypeAdapter(Columns)


class Assistants:
    """The saved assistants that a user sees. Admins save and change them."""

    def __init__(self, database: Database, catalog: Callable[[], Catalog]) -> None:
        self._table = AssistantTable(database)
        self._catalog = catalog

    def all(self) -> list[SavedAssistant]:
        """Returns the newest version of each, with the last saved first."""
        return list(map(_saved_from, self._table.newest()))

    def get(self, name: str, version: int | None = None) -> SavedAssistant | None:
        """Returns that version, or the newest."""
        stored = self._table.version(name, version)
        return _saved_from(stored) if stored else None

    def versions(self, name: str) -> list[SavedAssistant]:
        """Returns all its versions, newest first."""
        return list(map(_saved_from, self._table.versions(name)))

    def rows(self, name: str, version: int | None = None) -> tuple[Case, ...]:
        """Returns a version's labelled rows, or none if the user may not see them."""
        saved = self.get(name, version)
        return self.rows_for_own_use(saved) if saved and saved.may_see_rows else ()

    def rows_for_own_use(self, saved: SavedAssistant) -> tuple[Case, ...]:
        """Returns its rows even if the user may not see them, so they must not be shown."""
        return cases_from_json(self._table.rows_json(saved.name, saved.version) or "[]")

    def entries_in_use(self) -> list[tuple[str, Entry]]:
        """Returns what each assistant runs on, whoever owns it, after what the user may call it."""
        in_use = []
        for name, stored in self._table.entries():
            user = tr("the assistant {name}", name=name) if name else tr("someone else's assistant")
            entry = Entry.model_validate(stored)
            in_use += [(user, used) for used in (entry, entry.other_fields_entry) if used]
        return in_use

    def usable_name(self, typed: str) -> str:
        """Returns the name without spare spaces, or raises if nothing can be saved under it."""
        name = " ".join(typed.split())
        if not name or len(name) > MAX_NAME or not name.isprintable() or "#" in name:
            raise UserError(
                "An assistant's name needs 1 to {most} characters, and cannot have a #.",
                most=MAX_NAME,
            )
        self._table.require_free_or_visible(name)
        if name in self._catalog().models and not self._table.version(name, None):
            raise UserError(
                "“{name}” is the id of a model in the catalogue. Pick another name.", name=name
            )
        return name

    def save(
        self,
        name: str,
        assistant: Assistant,
        score: Score,
        rows: Sequence[Case],
        user: User,
        evaluation_id: str | None = None,
        shared: bool = False,
    ) -> SavedAssistant:
        """Saves the name's next version. `shared` counts only for the first.

        Saving again what the newest version already is adds none.
        """
        user.require_admin()
        name, variant = self.usable_name(name), Variant.of(assistant.entry)
        if score.answer_key and score.answer_key == variant.answer_key():  # Still the same files.
            score = replace(score, files_digest=_files_digest(variant))
        version = NewVersion(
            content=_content_of(assistant),
            learned=assistant.learned,
            score=_SCORE_JSON.dump_python(score, mode="json"),
            rows_json=cases_as_json(rows),
            row_count=len(rows),
            rows_owner=user.id,
            evaluation_id=evaluation_id,
        )
        return _saved_from(self._table.add(name, version, user.id, shared))

    def put_back(self, name: str, version: int, user: User) -> SavedAssistant:
        """Makes a copy of an earlier version, with its score and its rows, the newest."""
        user.require_admin()
        return _saved_from(self._table.add_again(name, version))

    def set_shared(self, name: str, shared: bool, user: User) -> None:
        """Shares one of the user's own with everyone, or makes it theirs alone again."""
        user.require_admin()
        self._table.set_shared(name, shared)

    def delete(self, name: str, user: User) -> None:
        """Deletes it with all its versions."""
        user.require_admin()
        texts = self._texts_taught_from([name])
        self._table.delete(name)
        features.delete_for(texts)

    def count_private(self) -> int:
        """Returns how many assistants `delete_private` would delete or take something from."""
        return self._table.count_private()

    def delete_private(self) -> None:
        """Leaves no assistant, row or unsaved change that only this browser sees."""
        names = [saved.name for saved in self.all()]
        texts = self._texts_taught_from(names)
        self._table.delete_private()
        features.delete_for(texts - self._texts_taught_from(names))

    def _texts_taught_from(self, names: Sequence[str]) -> set[str]:
        """Returns the texts of which these assistants may have left features in the cache."""
        taught = (one for name in names for one in self.versions(name) if one.assistant.learned)
        return {case.prompt for version in taught for case in self.rows_for_own_use(version)}


def _files_digest(variant: Variant) -> str | None:
    return variant.kind(variant.entry).content_digest(Job())


def _content_of(assistant: Assistant) -> dict[str, Any]:
    entry = assistant.entry.model_dump(mode="json", exclude={"label"}, exclude_unset=True)
    return {
        "entry": entry,
        "task": TASK_JSON.dump_python(assistant.task, mode="json"),
        "seed": assistant.seed,
        "columns": _COLUMNS_JSON.dump_python(assistant.columns, mode="json"),
    }


def _saved_from(stored: StoredVersion) -> SavedAssistant:
    content = stored.content
    assistant = Assistant(
        Entry.model_validate(content["entry"]),
        TASK_JSON.validate_python(content["task"]),
        content["seed"],
        _COLUMNS_JSON.validate_python(content["columns"]),
    )
    return SavedAssistant(
        name=stored.name,
        version=stored.version,
        assistant=assistant.named(stored.name),
        score=_SCORE_JSON.validate_python(stored.score),
        owner=stored.owner,
        shared=stored.shared,
        saved_at=stored.saved_at,
        evaluation_id=stored.evaluation_id,
        row_count=stored.row_count,
        may_see_rows=stored.may_see_rows,
    )
