"""Correcting an assistant, checking the change, and only then saving it as the next version."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain

from access.roles import User
from assistants.changes.change import CHANGE_JSON, Change
from assistants.changes.changed_assistant import changed_assistant, with_other_fields_from
from assistants.changes.corrected_sheets import corrections_in
from assistants.changes.labelled_rows import LabelledRows
from assistants.filling.answered_rows import AnsweredRow
from assistants.filling.plan import located
from assistants.saved import Assistants, SavedAssistant
from common.errors import UserError
from common.i18n import Message, msg
from compare.changes.comparison import COMPARISON_JSON, Comparison
from compare.changes.pending import Pending
from compare.changes.run import CheckRun
from compare.evaluation.assistant_sheets import AssistantSheets
from compare.evaluation.evaluations import Evaluations
from compare.evaluation.saving import score_of
from files.sheets import Sheet
from history.assistant_changes import AssistantChanges, StoredChange
from history.database import Database
from runs.runner import Runner
from scoring.case import Case

NOT_CHECKED = msg("Check the change again first, to see what it fixes and what it breaks.")


class Changes:
    """The user's changes to assistants. The saved version stays as it is until `save`."""

    def __init__(
        self,
        database: Database,
        assistants: Assistants,
        sheets: AssistantSheets,
        evaluations: Evaluations,
        runner: Runner,
    ) -> None:
        self._table = AssistantChanges(database)
        self._assistants = assistants
        self._sheets = sheets
        self._evaluations = evaluations
        self._runner = runner

    def may_change(self, saved: SavedAssistant, user: User) -> bool:
        """Returns whether they may. A check shows the rows, so they must see those too."""
        return user.admin and saved.may_see_rows

    def pending(self, name: str) -> Pending | None:
        """Returns the change that is not saved yet, if there is one."""
        saved, stored = self._assistants.get(name), self._table.get(name)
        if not (saved and saved.may_see_rows and stored):
            return None
        comparison = None
        if stored.comparison_json:
            comparison = COMPARISON_JSON.validate_json(stored.comparison_json)
        is_current = comparison and comparison.version == saved.version
        return Pending(saved, self._labelled(saved), comparison if is_current else None)

    def labels(self, name: str) -> dict[str, dict[str, int]]:
        """Returns each column's labels with how many rows have them, as the change makes them."""
        saved = self._assistants.get(name)
        return self._labelled(saved).label_counts if saved and saved.may_see_rows else {}

    def corrections(self, name: str) -> Callable[[Case], dict[str, str] | None]:
        """Returns a lookup of the answer that people have given a text, be it saved or pending."""
        saved = self._assistants.get(name)
        return self._labelled(saved).cells_for if saved and saved.may_see_rows else lambda _: None

    def correct(self, name: str, row: AnsweredRow, cells: Mapping[str, str], user: User) -> None:
        """Gives a row these answers. With its own `cells`, that confirms it."""
        saved = self._to_change(name, user)
        correction = self._labelled(saved).correction(row, cells)
        if correction:
            self._update(saved, user, lambda change: change.with_corrections([correction]))

    def take_back(self, name: str, row: AnsweredRow, user: User) -> None:
        """Forgets a row's correction, if that is not saved yet."""
        self._update(self._to_change(name, user), user, lambda change: change.without(row.case))

    def correct_from(self, name: str, sheet: Sheet, user: User) -> Message:
        """Takes what a person changed or confirmed in a filled sheet, and says how much that is."""
        saved = self._to_change(name, user)
        sheet, plan = located(sheet, saved.assistant.columns, self._assistants.rows(name))
        answered = chain.from_iterable(
            self._sheets.rows_of(run.id) for run in self._sheets.runs_of(name)
        )
        found = corrections_in(sheet, plan, answered, self._labelled(saved))
        if found.corrections:
            self._update(saved, user, lambda change: change.with_corrections(found.corrections))
        return found.described()

    def rename(self, name: str, column: str, old: str, new: str, user: User) -> None:
        """Gives a label another name. If a label has that name already, the two are merged."""
        saved = self._to_change(name, user)
        rename = self._labelled(saved).rename(column, old, new)
        self._update(saved, user, lambda change: change.with_rename(rename))

    def discard(self, name: str, user: User) -> None:
        user.require_admin()
        self._table.update(name, user.id, lambda _: None)

    def check_again(self, name: str, user: User) -> CheckRun:
        """Starts to score both. Once that has finished, `pending` has the comparison."""
        saved, stored = self._to_change(name, user), self._table.get(name)
        if stored is None:
            raise UserError("Nothing has changed. Correct some rows, or rename a label.")

        def keep(comparison: Comparison) -> None:
            checked = stored._replace(
                comparison_json=COMPARISON_JSON.dump_json(comparison).decode()
            )
            self._table.update(name, user.id, partial(_unless_changed, stored, checked))

        rows, change = self._assistants.rows(name), _change_in(stored, saved)
        return self._runner.start(CheckRun(self._evaluations, saved, rows, change, user.id, keep))

    def save(self, name: str, user: User) -> SavedAssistant:
        """Saves what was checked as the next version, with the score that it got."""
        saved, stored, pending = (
            self._to_change(name, user),
            self._table.get(name),
            self.pending(name),
        )
        if not (stored and pending and pending.comparison):
            raise UserError(NOT_CHECKED)
        store = self._evaluations.store
        evaluation = store.evaluations.get(pending.comparison.evaluation_id)
        if evaluation is None:
            raise UserError(NOT_CHECKED)
        card, old = store.evidence(evaluation, linked_only=True).cards[0], saved.score
        score = replace(
            score_of(card, evaluation),
            model=old.model,
            model_label=old.model_label,
            set_name=old.set_name,
        )
        rows = pending.labelled.rows
        if saved.assistant.method == "taught":
            entry = saved.assistant.entry.with_values({"learned": card.variant.learned})
            assistant = with_other_fields_from(replace(saved.assistant, entry=entry), rows)
        else:
            assistant = changed_assistant(saved.assistant, pending.labelled.change)
        newest = self._assistants.save(name, assistant, score, rows, user, evaluation.id)
        self._table.update(name, user.id, partial(_unless_changed, stored, None))
        return newest

    def _to_change(self, name: str, user: User) -> SavedAssistant:
        user.require_admin()
        saved, stored = self._assistants.get(name), self._table.get(name)
        if saved is None:
            raise UserError("There is no assistant called “{name}”.", name=name)
        if not saved.may_see_rows:
            raise UserError("Its rows are private, so only whoever saved it can change it.")
        if _change_in(stored, saved).columns != saved.assistant.columns:
            raise UserError(
                "The change that is not saved was made for a version with other columns. "
                "Discard it, or put that version back."
            )
        return saved

    def _labelled(self, saved: SavedAssistant) -> LabelledRows:
        change = _change_in(self._table.get(saved.name), saved)
        if change.columns != saved.assistant.columns:
            change = Change(saved.assistant.columns)
        return _labelled_rows(self._rows_of(saved), CHANGE_JSON.dump_json(change))

    def _rows_of(self, saved: SavedAssistant) -> "_SavedRows":
        read = partial(self._assistants.rows_for_own_use, saved)
        return _SavedRows(saved.name, saved.saved_at, read)

    def _update(self, saved: SavedAssistant, user: User, edit: Callable[[Change], Change]) -> None:
        """Stores the edited change, which must then be checked again."""
        rows = self._rows_of(saved)
        _read(rows)  # Before the history is locked.

        def updated(stored: StoredChange | None) -> StoredChange | None:
            old = _change_in(stored, saved)
            new = edit(old)
            if new == old:
                return stored
            change_json = CHANGE_JSON.dump_json(new)
            _labelled_rows(rows, change_json).require_within_limits()
            return StoredChange(change_json.decode()) if new else None

        self._table.update(saved.name, user.id, updated)


def _change_in(stored: StoredChange | None, saved: SavedAssistant) -> Change:
    return (
        CHANGE_JSON.validate_json(stored.change_json) if stored else Change(saved.assistant.columns)
    )


@dataclass(frozen=True)
class _SavedRows:
    """Stands for a version's rows, which are many, and which a page asks about at each redraw."""

    name: str
    saved_at: float
    read: Callable[[], tuple[Case, ...]] = field(compare=False)


@lru_cache(maxsize=2)
def _read(rows: _SavedRows) -> tuple[Case, ...]:
    return rows.read()


@lru_cache(maxsize=2)
def _labelled_rows(rows: _SavedRows, change_json: bytes) -> LabelledRows:
    return LabelledRows(_read(rows), CHANGE_JSON.validate_json(change_json))


def _unless_changed(
    old: StoredChange, new: StoredChange | None, current: StoredChange | None
) -> StoredChange | None:
    """Returns `new`, unless the user has gone on correcting since `old` was read."""
    return new if current and current.change_json == old.change_json else current
