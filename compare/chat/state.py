"""What a conversation holds, and keeping that in the history."""

import threading
import time
from collections import deque
from contextlib import suppress

from access.roles import AT_THE_MACHINE, User
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.jobs import Job
from compare.chat.columns import Column, entry_in
from compare.chat.turns import Turn, turns_from
from files.attachments import combined, with_attached
from files.documents import Attachment
from history.conversations import Conversations, NextTurns, StoredConversation
from history.records import Record, new_id
from history.visibility import owners_for

TITLE_LENGTH = 120


class ConversationState:
    """A conversation's turns, and what is set for the next ones. It asks no model."""

    def __init__(self, store: Conversations, owner: str) -> None:
        self.id = new_id()
        self.created_at = time.time()
        self.owner = owner
        self.turns: list[Turn] = []
        self.is_stored = False

        # What the next turns are asked with.
        self.columns: list[Column] = []
        self.system_prompt: str | None = None  # None leaves each model its own.
        self.documents: list[Attachment] = []
        self.blind = False
        self.waiting: deque[str] = deque()  # Prompts that were sent while the models were at work.
        self.paused = False  # Whether the waiting prompts are held until the user says so.

        self._store = store
        self._stored_next_turns: NextTurns | None = None
        self._starting = threading.RLock()  # Held while a turn is begun, or the turns are replaced.
        self._saving = threading.Lock()

    @property
    def running(self) -> bool:
        """Whether any reply is still being written in this process."""
        return not all(job.finished for job in self._jobs())

    @property
    def document(self) -> Attachment | None:
        """All that is attached, as the one document that the models get."""
        return combined(self.documents)

    def attach(self, document: Attachment, user: User = AT_THE_MACHINE) -> None:
        """Adds a document, unless it would pass a limit or is attached already."""
        documents = with_attached(self.documents, document)
        self._take_over(user)  # First, as another tab may store the documents at any moment.
        self.documents = documents

    def belongs_to(self, user: User) -> bool:
        return self.owner in owners_for(user)

    def entry_for(self, column: Column, catalog: Catalog) -> Entry:
        """Returns the entry that the column runs, with the conversation's system prompt."""
        return entry_in(column, catalog, self.system_prompt)

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for each of the last turn's replies, and returns whether all have ended."""
        return all(job.wait(timeout) for job in self._jobs())

    def stop(self) -> None:
        for job in reversed(self._jobs()):  # Last first, or the next would take its turn.
            job.cancel()

    def abandon(self) -> None:
        """Stops the replies, and drops the prompts that were waiting for them."""
        with self._starting:
            self.waiting.clear()
            self.stop()

    def _jobs(self) -> list[Job]:
        """Returns the jobs of the last turn's replies, as no earlier one can still be running."""
        turns = self.turns
        replies = list(turns[-1].replies.values()) if turns else []
        return [reply.job for reply in replies if reply.job]

    def _take_over(self, user: User) -> None:
        """Gives a member's conversation to the admin at that browser, to hide what they add."""
        if self.owner == user.voter:
            self.owner = user.id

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
            self.documents = list(map(Attachment.from_json, next_turns.documents))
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
        """Stores any change to the columns, the blind switch, the documents or waiting prompts."""
        with self._saving, suppress(UserError, OSError):
            next_turns = self._next_turns()
            if self.turns and next_turns != self._stored_next_turns:
                self._store.keep_next_turns(self.id, self.owner, next_turns)
                self._stored_next_turns = next_turns

    def forget(self) -> None:
        """Becomes a new, empty conversation. A reply that is still ending is not stored."""
        with self._starting, self._saving:
            self.abandon()
            self.id = new_id()
            self.created_at = time.time()
            self.turns = []
            self.is_stored = False
            self.documents = []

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
        return NextTurns(columns, self.blind, list(self.waiting), list(self.documents))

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
