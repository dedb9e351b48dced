"""A conversation with several models at once. Each column keeps its own history."""

import random
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from access.roles import AT_THE_MACHINE, User
from backends.registry import Registry
from catalog.invalid import whole_characters
from catalog.schema import Catalog, Entry
from common.errors import UserError, explain
from common.i18n import joined, msg
from common.jobs import Job
from compare.chat.answering import Answering, PendingReply
from compare.chat.columns import (
    Column,
    change_during_reply,
    column_names,
    entry_in,
    require_allowed,
)
from compare.chat.turns import Reply, Turn, compare_histories, messages_for, turns_from
from files.documents import Attachment
from history.conversations import Blind, Conversations, NextTurns, StoredConversation, owners_for
from history.records import Record, new_id
from runs.replies import new_record, prompted

TITLE_LENGTH = 120


def require_text(prompt: str) -> None:
    """Refuses a prompt that is empty, or that has a broken character."""
    if not prompt.strip():
        raise UserError("The prompt is empty. Type a question.")
    whole_characters(prompt)


class Conversation:
    """An open conversation. Several tabs may hold it, and its replies come from other threads."""

    def __init__(
        self, registry: Registry, store: Conversations, catalog: Callable[[], Catalog], owner: str
    ) -> None:
        self.id = new_id()
        self.created_at = time.time()
        self.owner = owner
        self.turns: list[Turn] = []
        self.is_stored = False
        self.drawn: threading.Event | None = None  # A page sets it, once it has drawn the turn.

        # What the next turns are asked with.
        self.columns: list[Column] = []
        self.system_prompt: str | None = None  # None leaves each model its own.
        self.document: Attachment | None = None
        self.blind = False
        self.waiting: deque[str] = deque()  # Prompts that were sent while the models were at work.
        self.paused = False  # Whether the waiting prompts are held until the user says so.

        self._registry = registry
        self._store = store
        self._current_catalog = catalog
        self._stored_next_turns: NextTurns | None = None
        self._starting = threading.RLock()
        self._saving = threading.Lock()
        self._closing = False

    @property
    def running(self) -> bool:
        """Whether any reply is still being written in this process."""
        return not all(job.finished for job in self._jobs())

    def belongs_to(self, user: User) -> bool:
        return self.owner in owners_for(user)

    def entry_for(self, column: Column, catalog: Catalog) -> Entry:
        """Returns the entry that the column runs, with the conversation's system prompt."""
        return entry_in(column, catalog, self.system_prompt)

    # Asking.

    def ask(
        self, prompt: str, catalog: Catalog, together: bool = False, user: User = AT_THE_MACHINE
    ) -> Turn:
        """Starts a reply in every column, and returns their turn at once."""
        require_text(prompt)
        with self._starting:
            entries = self._entries_to_ask(self.columns, catalog, user)
            turn = Turn(prompt)
            if self.blind and len(entries) > 1:
                turn.blind = Blind(sides=random.sample(list(entries), len(entries)))
            self._start_replies([*self.turns, turn], entries, catalog, user, together)
        return turn

    def ask_next(self, catalog: Catalog, together: bool, user: User) -> None:
        """Asks the first waiting prompt, unless another tab was quicker."""
        with self._starting:
            if self.waiting and not (self.running or self.paused):
                self.paused = True  # If the prompt is refused, it stays, and is not tried again.
                self.ask(self.waiting[0], catalog, together, user)
                self.waiting.popleft()
                self.paused = False

    def retry(self, column: Column, catalog: Catalog, user: User = AT_THE_MACHINE) -> None:
        """Answers the last prompt again in one column, with its present model and settings."""
        with self._starting:
            entries = self._entries_to_ask([column], catalog, user)
            self.reveal(self.turns[-1])  # Whoever picks a column knows which answer is whose.
            self._start_replies(self.turns, entries, catalog, user, together=False)

    def reveal(self, turn: Turn) -> None:
        """Shows the names in a blind turn, for good."""
        if turn.blind and not turn.blind.revealed:
            turn.blind.revealed = True
            replies = turn.replies.values()
            self._try_to_save([reply.record for reply in replies if not reply.elsewhere])

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for each of the last turn's replies, and returns whether all have ended."""
        return all(job.wait(timeout) for job in self._jobs())

    def stop(self) -> None:
        for job in reversed(self._jobs()):  # Last first, or the next would take its turn.
            job.cancel()

    def close(self) -> None:
        """Stops the replies as Abreast ends, and marks them as interrupted, not as stopped."""
        self._closing = True
        self.stop()

    def _jobs(self) -> list[Job]:
        """Returns the jobs of the last turn's replies, as no earlier one can still be running."""
        turns = self.turns
        replies = list(turns[-1].replies.values()) if turns else []
        return [reply.job for reply in replies if reply.job]

    def _entries_to_ask(
        self, columns: Sequence[Column], catalog: Catalog, user: User
    ) -> dict[str, Entry]:
        """Returns each column's entry by the column's id, if the user may ask them now."""
        if not self.belongs_to(user):
            raise UserError("This conversation belongs to another browser. Start a new one.")
        if self.running:
            raise UserError("The models are still answering. Wait, or press Stop.")
        for column in columns:
            require_allowed(column, catalog, user, self._registry)
        return {
            column.id: self._with_document(self.entry_for(column, catalog)) for column in columns
        }

    def _with_document(self, entry: Entry) -> Entry:
        """Puts any document in the system prompt, which is never dropped to make room."""
        if not self.document:
            return entry
        return entry.with_values({"system_prompt": self.document.ahead_of(entry.system_prompt)})

    def _start_replies(
        self,
        turns: list[Turn],
        entries: Mapping[str, Entry],
        catalog: Catalog,
        user: User,
        together: bool,
    ) -> None:
        """Makes `turns` the conversation's turns, and starts each entry's reply to the last one."""
        self._expect_a_redraw()
        self._take_over(user)
        turn = turns[-1]
        replies_before = dict(turn.replies)  # Only a retry has any.
        labels = self._labels(catalog)
        pending = []
        for column_id, entry in entries.items():
            record = self._new_record(entry, turns, column_id)
            record.label = labels.get(column_id, record.label)
            job = Job(owner=user.id)
            pending.append(PendingReply(entry, record.messages, record, job))
            turn.replies[column_id] = Reply(record, job)
        compare_histories(turns)
        turn.job = Job()
        self.turns = turns  # Only now that they are complete, as another tab may be drawing them.
        self._try_to_save([reply.record for reply in pending])  # So that no kill loses the prompt.
        if self.document:
            self.keep_next_turns()
        finish = partial(self._finish_reply, turn, replies_before, catalog)
        answering = Answering(
            self._registry, pending, together, self.drawn, self._try_to_save, finish
        )
        answering.start(turn.job)

    def _take_over(self, user: User) -> None:
        """Makes it the admin's, as the member at the same browser must not read what they add."""
        if self.owner == user.voter:
            self.owner = user.id

    def _labels(self, catalog: Catalog) -> dict[str, str]:
        """Returns the name that each column's replies are stored under, by the column's id."""
        columns = [column.to_stored() for column in self.columns]
        model_names = {model: entry.name for model, entry in catalog.models.items()}
        names = column_names(columns, model_names)
        return {column["id"]: name for column, name in zip(columns, names, strict=True)}

    def _new_record(self, entry: Entry, turns: list[Turn], column_id: str) -> Record:
        record = new_record(entry, turns[-1].prompt)
        record.conversation_id = self.id
        record.turn = len(turns) - 1
        record.column_id = column_id
        record.messages = prompted(entry, messages_for(column_id, turns))
        record.settings = entry.generation.given()
        return record

    def _finish_reply(
        self, turn: Turn, replies_before: Mapping[str, Reply], catalog: Catalog, record: Record
    ) -> None:
        """Completes and stores a reply that has ended. `catalog` is the one that it began with."""
        if not turn.names_hidden:  # A blind turn is drawn only once, when all have ended.
            self._expect_a_redraw()
        if self._closing and record.finish_reason == "cancelled":
            record.finish_reason = "interrupted"
        column_id = record.column_id or ""
        if column_id in replies_before:
            turn.replies[column_id] = replies_before[column_id].after_retry(turn.replies[column_id])
            compare_histories(self.turns)
        with suppress(UserError, OSError):  # The page tells of a broken catalogue.
            change = change_during_reply(catalog, self._current_catalog(), record.model)
            if change:
                record.notices.append(change)
                # Its old engine may have loaded after the change had unloaded such engines.
                self._registry.release(catalog.entry(record.model))
        try:
            self._save([record])
        except (UserError, OSError) as error:
            record.notices.append(joined(msg("This reply was not saved."), explain(error)))

    def _expect_a_redraw(self) -> None:
        """Makes the next local reply wait until a page has drawn what has changed."""
        if self.drawn:
            self.drawn.clear()

    # Storing.

    def restore(self, stored: StoredConversation) -> None:
        """Becomes a stored conversation. Any prompts that were waiting in it are paused."""
        self.id = stored.id
        self.created_at = stored.created_at
        self.is_stored = True
        self.columns = [Column(**column) for column in stored.columns]
        self.system_prompt = stored.system_prompt
        self.turns = self._read_turns(stored)
        next_turns = self._store.next_turns(stored)
        if next_turns:
            self.blind = next_turns.blind
            self.waiting = deque(next_turns.prompts)
            self.document = Attachment(*next_turns.document) if next_turns.document else None
        else:
            self.blind = bool(self.turns and self.turns[-1].blind)
        self.paused = bool(self.waiting)
        self._stored_next_turns = self._next_turns()

    def catch_up(self) -> None:
        """Reads the turns again if another process was still writing a reply."""
        with self._starting, suppress(UserError):
            if self.turns and self.turns[-1].unfinished and not self.running:
                self.turns = self._read_turns(self._to_stored())

    def keep_changes_by(self, user: User) -> None:
        """Stores what the user has just set for the next turns, if they have set anything."""
        if self._next_turns() != self._stored_next_turns:
            self._take_over(user)
            self.keep_next_turns()

    def keep_next_turns(self) -> None:
        """Stores any change to the columns, the blind switch, the document or waiting prompts."""
        with self._saving, suppress(UserError, OSError):
            next_turns = self._next_turns()
            if self.turns and next_turns != self._stored_next_turns:
                self._store.keep_next_turns(self.id, self.owner, next_turns)
                self._stored_next_turns = next_turns

    def forget(self) -> None:
        """Becomes a new, empty conversation. A reply that is still ending is not stored."""
        with self._starting, self._saving:
            self.stop()
            self.id = new_id()
            self.created_at = time.time()
            self.turns = []
            self.waiting.clear()
            self.is_stored = False
            self.document = None

    def _read_turns(self, stored: StoredConversation) -> list[Turn]:
        records, blind_turns = self._store.contents(stored.id, User(stored.owner))
        return turns_from(stored, records, blind_turns)

    def _try_to_save(self, records: list[Record]) -> None:
        with suppress(UserError, OSError):  # The finished reply says if it could not be saved.
            self._save(records)

    def _save(self, records: list[Record]) -> None:
        """Stores the conversation with these replies of one turn, unless it was forgotten since."""
        with self._saving:
            if records and records[0].conversation_id == self.id:
                turn = self.turns[records[0].turn or 0]
                self._store.save(self._to_stored(), records, turn.blind)
                self.is_stored = True

    def _next_turns(self) -> NextTurns:
        columns = [column.to_stored() for column in self.columns]
        return NextTurns(columns, self.blind, list(self.waiting), self.document)

    def _to_stored(self) -> StoredConversation:
        first_words = self.turns[0].prompt[: 2 * TITLE_LENGTH].split()
        return StoredConversation(
            id=self.id,
            owner=self.owner,
            title=" ".join(first_words)[:TITLE_LENGTH],
            system_prompt=self.system_prompt,
            columns=[column.to_stored() for column in self.columns],
            created_at=self.created_at,
            updated_at=time.time(),
        )
