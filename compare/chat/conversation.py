"""A conversation with several models at once. Each column keeps its own history."""

import random
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from access.roles import AT_THE_MACHINE, User
from backends.contract import ChatMessage
from backends.registry import Registry
from catalog.invalid import whole_characters
from catalog.schema import Catalog, Entry
from common.errors import UserError, explain
from common.i18n import joined, msg
from common.jobs import Job
from compare.chat.answering import Answering, Asked
from compare.chat.columns import Column, change_since, entry_in, require_allowed
from compare.chat.turns import Reply, Turn, compare_histories, turns_from
from compare.variants import label_at
from files.documents import Document
from history.conversations import Blind, Conversations, NextTurns, StoredConversation, owners_for
from history.records import Record, new_id
from runs.replies import new_record, prompted

TITLE_LENGTH = 120


class Conversation:
    def __init__(
        self, registry: Registry, store: Conversations, catalog: Callable[[], Catalog], owner: str
    ) -> None:
        self._registry, self._store, self._catalog_now = registry, store, catalog
        self.id, self.created_at, self.owner = new_id(), time.time(), owner
        self.columns: list[Column] = []
        self.system_prompt: str | None = None  # None leaves each model its own.
        self.document: Document | None = None  # For the next turns.
        self.blind = False  # For the next turns.
        self.turns: list[Turn] = []
        self.waiting: deque[str] = deque()  # Prompts that were sent while the models were at work.
        self.paused = False  # Those of an earlier start are not asked until the user says so.
        self._next_turns_kept: NextTurns | None = None
        self._starting = threading.RLock()  # Two tabs may hold one conversation.
        self._saving = threading.Lock()
        self._closing = self.is_stored = False
        self.drawn: threading.Event | None = None  # A page sets it, once it has drawn the turn.

    def restore(self, stored: StoredConversation) -> None:
        self.id, self.created_at, self.is_stored = stored.id, stored.created_at, True
        self.columns = [Column(**column) for column in stored.columns]
        self.system_prompt = stored.system_prompt
        self.turns = turns_from(stored, *self._store.contents(stored.id, User(stored.owner)))
        self.blind = bool(self.turns and self.turns[-1].blind)
        if to_come := self._store.next_turns(stored):
            self.blind, self.waiting = to_come.blind, deque(to_come.prompts)
            self.document = to_come.document
        self.paused, self._next_turns_kept = bool(self.waiting), self._next_turns()

    def keep_next_turns(self) -> None:
        """Store any change to the columns, the blind switch or the waiting prompts."""
        with self._saving, suppress(UserError, OSError):
            if self.turns and (now := self._next_turns()) != self._next_turns_kept:
                self._store.keep_next_turns(self.id, now)
                self._next_turns_kept = now

    def _next_turns(self) -> NextTurns:
        return NextTurns(
            list(map(asdict, self.columns)), self.blind, list(self.waiting), self.document
        )

    def ask_next(self, catalog: Catalog, together: bool, user: User) -> None:
        """The first waiting prompt, unless another tab was quicker. If it is refused, it stays."""
        with self._starting:
            if self.waiting and not (self.running or self.paused):
                self.paused = True
                self.ask(self.waiting[0], catalog, together, user)
                self.waiting.popleft()
                self.paused = False

    def catch_up(self) -> None:
        """With a reply that another process was writing."""
        with self._starting, suppress(UserError):
            if self.turns and self.turns[-1].unfinished and not self.running:
                contents = self._store.contents(self.id, User(self.owner))
                self.turns = turns_from(self._stored(), *contents)

    @property
    def running(self) -> bool:
        return not all(job.finished for job in self._jobs())

    def belongs_to(self, user: User) -> bool:
        return self.owner in owners_for(user)

    def entry_for(self, column: Column, catalog: Catalog) -> Entry:
        return entry_in(column, catalog, self.system_prompt)

    def ask(
        self, prompt: str, catalog: Catalog, together: bool = False, user: User = AT_THE_MACHINE
    ) -> Turn:
        """Start a reply in every column, and return at once."""
        require_text(prompt)
        with self._starting:
            entries = self._entries(self.columns, catalog, user)
            turn = Turn(prompt)
            if self.blind and len(entries) > 1:
                turn.blind = Blind(random.sample(list(entries), len(entries)))
            self._start([*self.turns, turn], entries, catalog, together, user)
        return turn

    def retry(self, column: Column, catalog: Catalog, user: User = AT_THE_MACHINE) -> None:
        """Answer the last prompt again in one column, with its present model and settings."""
        with self._starting:
            entries = self._entries([column], catalog, user)
            self.reveal(self.turns[-1])  # Whoever picks a column knows which answer is whose.
            self._start(self.turns, entries, catalog, False, user)

    def reveal(self, turn: Turn) -> None:
        if turn.blind and not turn.blind.revealed:
            turn.blind.revealed = True
            self._keep([reply.record for reply in turn.replies.values() if not reply.elsewhere])

    def stop(self) -> None:
        for job in reversed(self._jobs()):  # Last first, or the next would take its turn.
            job.cancel()

    def close(self) -> None:
        """As Abreast ends. The reply is interrupted, not stopped by its user."""
        self._closing = True
        self.stop()

    def forget(self) -> None:
        """Become a new, empty conversation. A reply that is still ending is not stored."""
        with self._starting, self._saving:
            self.stop()
            self.id, self.created_at, self.turns = new_id(), time.time(), []
            self.waiting.clear()
            self.is_stored, self.document = False, None

    def wait(self, timeout: float | None = None) -> bool:
        return all(job.wait(timeout) for job in self._jobs())

    def _jobs(self) -> list[Job]:
        replies = [reply for turn in self.turns[-1:] for reply in list(turn.replies.values())]
        return [reply.job for reply in replies if reply.job]

    def _entries(self, columns: Sequence[Column], catalog: Catalog, user: User) -> dict[str, Entry]:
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
        """In the system prompt, which is never dropped to make room."""
        if not self.document:
            return entry
        return entry.with_values({"system_prompt": self.document.ahead_of(entry.system_prompt)})

    def _start(
        self,
        turns: list[Turn],
        entries: Mapping[str, Entry],
        catalog: Catalog,
        together: bool,
        user: User,
    ) -> None:
        self._await_redraw()
        if self.owner == user.voter:  # What an admin adds must not be open to a member.
            self.owner = user.id
        turn, asked, replaced = turns[-1], [], dict(turns[-1].replies)
        own = {column.id: column.overrides for column in self.columns}
        for column_id, entry in entries.items():
            record = new_record(entry, turn.prompt)
            record.label = label_at(entry, own.get(column_id, {}).get("precision"))
            record.conversation_id, record.turn, record.column_id = (
                self.id,
                len(turns) - 1,
                column_id,
            )
            messages = prompted(entry, _messages(turns, column_id))
            asked.append(one := Asked(entry, messages, record, Job(owner=user.id)))
            record.messages, record.settings = messages, entry.generation.given()
            turn.replies[column_id] = Reply(record, one.job)
        compare_histories(turns)
        turn.job, self.turns = Job(), turns  # Only now, as another tab may be drawing them.
        self._keep([one.record for one in asked])  # So that no kill loses the prompt.
        if self.document:
            self.keep_next_turns()
        finish = partial(self._finish, turn, replaced, catalog)
        Answering(self._registry, asked, together, self.drawn, self._keep, finish).start(turn.job)

    def _finish(
        self, turn: Turn, replaced: Mapping[str, Reply], catalog: Catalog, record: Record
    ) -> None:
        if not turn.names_hidden:  # Which is drawn only once, at its end.
            self._await_redraw()
        if self._closing and record.finish_reason == "cancelled":
            record.finish_reason = "interrupted"
        if earlier := replaced.get(column := record.column_id or ""):
            turn.replies[column] = earlier.after(turn.replies[column])
            compare_histories(self.turns)
        with suppress(UserError, OSError):  # The page tells of a broken catalogue.
            if told := change_since(catalog, self._catalog_now(), record.model):
                record.notices += told
                self._registry.release(catalog.entry(record.model))  # It may have loaded since.
        try:
            self._save([record])
        except (UserError, OSError) as error:
            record.notices.append(joined(msg("This reply was not saved."), explain(error)))

    def _await_redraw(self) -> None:
        if self.drawn:
            self.drawn.clear()

    def _keep(self, records: list[Record]) -> None:
        with suppress(UserError, OSError):  # The finished reply says if it could not be saved.
            self._save(records)

    def _save(self, records: list[Record]) -> None:
        with self._saving:
            if records and records[0].conversation_id == self.id:
                self._store.save(self._stored(), records, self.turns[records[0].turn or 0].blind)
                self.is_stored = True

    def _stored(self) -> StoredConversation:
        return StoredConversation(
            id=self.id,
            owner=self.owner,
            title=" ".join(self.turns[0].prompt[: 2 * TITLE_LENGTH].split())[:TITLE_LENGTH],
            system_prompt=self.system_prompt,
            columns=[asdict(column) for column in self.columns],
            created_at=self.created_at,
            updated_at=time.time(),
        )


def _messages(turns: Sequence[Turn], column_id: str) -> list[ChatMessage]:
    messages: list[ChatMessage] = []
    for turn in turns[:-1]:
        if (reply := turn.replies.get(column_id)) and reply.record.text:
            messages.append({"role": "user", "content": turn.prompt})
            messages.append({"role": "assistant", "content": reply.record.text})
    return [*messages, {"role": "user", "content": turns[-1].prompt}]


def require_text(prompt: str) -> None:
    if not prompt.strip():
        raise UserError("The prompt is empty. Type a question.")
    whole_characters(prompt)
