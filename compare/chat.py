"""A conversation with several models at once. Each column keeps its own history."""

import threading
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from backends.contract import ChatMessage
from backends.kinds import BACKENDS, required_keys
from backends.other_load import wait_for_quiet
from backends.registry import Registry
from catalog.overrides import with_overrides
from catalog.schema import Catalog, Entry
from catalog.settings import Invalid, whole_characters
from common.errors import UserError, explain
from common.i18n import joined, msg
from common.jobs import POLL_S, Job
from compare.access import User
from compare.replies import answer, new_record, outcome_in, with_system_prompt
from history.conversations import Conversations, StoredConversation
from history.records import LOCAL_OWNER, Record, new_id

TITLE_LENGTH = 120
DRAWN_WITHIN_S = 0.7


@dataclass
class Seat:
    """A column: a model, and the settings changed for it alone."""

    model: str
    overrides: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=new_id)


@dataclass
class Reply:
    record: Record
    job: Job | None = None  # None when it comes from the history.

    @property
    def running(self) -> bool:
        return self.job is not None and not self.job.finished


@dataclass
class Turn:
    prompt: str
    replies: dict[str, Reply] = field(default_factory=dict)  # By seat id.


@dataclass(eq=False)
class _Task:
    entry: Entry
    messages: list[ChatMessage]
    record: Record
    job: Job = field(default_factory=Job)
    loaded: threading.Event = field(default_factory=threading.Event)


class Conversation:
    def __init__(
        self,
        registry: Registry,
        store: Conversations,
        seats: list[Seat],
        system_prompt: str | None = None,  # None leaves each model its own.
        owner: str = LOCAL_OWNER,
    ) -> None:
        self._registry, self._store = registry, store
        self.seats, self.system_prompt, self.owner = seats, system_prompt, owner
        self.id, self.created_at = new_id(), time.time()
        self.turns: list[Turn] = []
        self._starting = threading.Lock()  # Two tabs may hold one conversation.
        self._saving = threading.Lock()
        self.drawn: threading.Event | None = None  # A page sets it, once it has drawn the turn.

    @classmethod
    def restore(
        cls, registry: Registry, store: Conversations, stored: StoredConversation
    ) -> "Conversation":
        seats = [Seat(**seat) for seat in stored.seats]
        conversation = cls(registry, store, seats, stored.system_prompt, stored.owner)
        conversation.id, conversation.created_at = stored.id, stored.created_at
        order = {seat.id: place for place, seat in enumerate(seats)}
        records = store.records(stored.id, User(stored.owner))
        for record in sorted(records, key=lambda r: (r.turn, order.get(r.seat or "", len(order)))):
            while len(conversation.turns) <= (record.turn or 0):
                conversation.turns.append(Turn(record.prompt))
            conversation.turns[-1].replies[record.seat or ""] = Reply(record)
        return conversation

    @property
    def running(self) -> bool:
        return not all(job.finished for job in self._jobs())

    def entry_for(self, seat: Seat, catalog: Catalog) -> Entry:
        shared = {} if self.system_prompt is None else {"system_prompt": self.system_prompt}
        return with_overrides(catalog.entry(seat.model), shared | seat.overrides, required_keys())

    def ask(self, prompt: str, catalog: Catalog, together: bool = False) -> Turn:
        """Start a reply in every seat, and return at once."""
        require_text(prompt)
        with self._starting:
            self._require_idle()
            entries = {seat.id: self.entry_for(seat, catalog) for seat in self.seats}
            self.turns.append(turn := Turn(prompt))
            self._start(entries, together)
        return turn

    def retry(self, seat: Seat, catalog: Catalog) -> None:
        """Answer the last prompt again in one seat, with its present model and settings."""
        with self._starting:
            self._require_idle()
            self._start({seat.id: self.entry_for(seat, catalog)}, together=False)

    def stop(self) -> None:
        for job in reversed(self._jobs()):  # Last first, or the next would take its turn.
            job.cancel()

    def forget(self) -> None:
        """Become a new, empty conversation. A reply that is still ending is not stored."""
        self.stop()
        with self._saving:
            self.id, self.created_at, self.turns = new_id(), time.time(), []

    def wait(self, timeout: float | None = None) -> bool:
        return all(job.wait(timeout) for job in self._jobs())

    def _jobs(self) -> list[Job]:
        replies = list(self.turns[-1].replies.values()) if self.turns else []
        return [reply.job for reply in replies if reply.job]

    def _require_idle(self) -> None:
        if self.running:
            raise UserError(msg("The models are still answering. Wait, or press Stop."))

    def _messages(self, seat_id: str, entry: Entry) -> list[ChatMessage]:
        messages: list[ChatMessage] = []
        for turn in self.turns[:-1]:
            if (reply := turn.replies.get(seat_id)) and reply.record.text:
                messages.append({"role": "user", "content": turn.prompt})
                messages.append({"role": "assistant", "content": reply.record.text})
        messages.append({"role": "user", "content": self.turns[-1].prompt})
        return with_system_prompt(entry, messages)

    def _start(self, entries: Mapping[str, Entry], together: bool) -> None:
        self._await_redraw()
        turn, tasks = self.turns[-1], []
        for seat_id, entry in entries.items():
            record = new_record(entry, turn.prompt)
            record.conversation_id, record.turn, record.seat = self.id, len(self.turns) - 1, seat_id
            tasks.append(task := _Task(entry, self._messages(seat_id, entry), record))
            record.messages, record.settings = task.messages, entry.generation.given()
            turn.replies[seat_id] = Reply(record, task.job)
        local = [task for task in tasks if BACKENDS[task.entry.backend].local]
        for task in tasks:
            task.job.start(partial(self._reply, task, local if task in local else [task], together))

    def _reply(self, task: _Task, peers: list[_Task], together: bool, job: Job) -> None:
        with outcome_in(task.record):
            if together:
                self._load_with(task, peers)
            else:
                wait_for_turn(job, [peer.job for peer in peers[: peers.index(task)]])
            with self._registry.use(task.entry, job) as backend:
                if self.drawn and backend.local and not together:
                    # A browser on this machine would otherwise draw on the first token's time.
                    self.drawn.wait(DRAWN_WITHIN_S)
                    wait_for_quiet(job, lasting_s=0.1, at_most_s=DRAWN_WITHIN_S)
                answer(backend, task.entry, task.messages, task.record, job)
        self._await_redraw()
        with self._saving:
            if task.record.conversation_id == self.id:
                self._save(task.record)

    def _await_redraw(self) -> None:
        if self.drawn:
            self.drawn.clear()

    def _load_with(self, task: _Task, peers: list[_Task]) -> None:
        """All load before any starts. None holds its engine meanwhile, in case not all fit."""
        try:
            with self._registry.use(task.entry, task.job):
                pass
        finally:
            task.loaded.set()
        for peer in peers:
            while not peer.loaded.wait(POLL_S):
                task.job.report(msg("Waiting for another model to load"))
                task.job.check()

    def _save(self, record: Record) -> None:
        stored = StoredConversation(
            id=self.id,
            owner=self.owner,
            title=" ".join(self.turns[0].prompt[: 2 * TITLE_LENGTH].split())[:TITLE_LENGTH],
            system_prompt=self.system_prompt,
            seats=[asdict(seat) for seat in self.seats],
            created_at=self.created_at,
            updated_at=time.time(),
        )
        try:
            self._store.add_reply(stored, record)
        except (UserError, OSError) as error:
            record.notices.append(joined(msg("This reply was not saved."), explain(error)))


def wait_for_turn(job: Job, earlier: list[Job]) -> None:
    for other in earlier:
        job.report(msg("Waiting for its turn, so that the figures are fair"))
        while not other.wait(POLL_S):
            job.check()
    job.check()


def require_text(prompt: str) -> None:
    if not prompt.strip():
        raise UserError(msg("The prompt is empty. Type a question."))
    try:
        whole_characters(prompt)
    except Invalid as fault:
        raise UserError(fault.message) from None
