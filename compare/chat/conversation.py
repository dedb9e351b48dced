"""A conversation with several models at once. Each column keeps its own history."""

import random
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from access.roles import AT_THE_MACHINE, User
from assistants.named import saved_in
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
    require_allowed,
    sent_to,
)
from compare.chat.documents import request_with
from compare.chat.state import ConversationState
from compare.chat.turns import Reply, Turn, compare_histories, messages_for
from history.conversations import Blind, Conversations
from history.records import Record
from runs.replies import new_record


def require_text(prompt: str) -> None:
    """Refuses a prompt that is empty, or that has a broken character."""
    if not prompt.strip():
        raise UserError("The prompt is empty. Type a question.")
    whole_characters(prompt)


class Conversation(ConversationState):
    """An open conversation. Several tabs may hold it, and its replies come from other threads."""

    def __init__(
        self,
        registry: Registry,
        store: Conversations,
        catalog_of: Callable[[User], Catalog],
        owner: str,
    ) -> None:
        super().__init__(store, owner)
        self.drawn: threading.Event | None = None  # A page sets it, once it has drawn the turn.
        self.together = False  # Whether the models answer the waiting prompts at the same time.
        self._registry = registry
        self._catalog_of = catalog_of
        self._closing = False
        self._sender: User | None = None  # Who last sent a prompt to wait.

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

    def ask_next(self, catalog: Catalog, user: User) -> None:
        """Asks the first waiting prompt, if it is due. One that is refused pauses them all."""
        with self._starting:
            try:
                self._ask_waiting(catalog, user)
            except Exception:
                self.paused = True  # The prompt stays, and is not tried again.
                raise

    def send_waiting(self, user: User) -> None:
        """Has each waiting prompt asked as soon as the models are free, even with no page open."""
        self._sender = user
        self._ask_for_sender()

    def _ask_for_sender(self) -> None:
        """Asks a due prompt with its sender's rights. A refused one stays for a page to report."""
        if self._sender and self.waiting:
            with suppress(UserError, OSError):
                self._ask_waiting(self._catalog_of(self._sender), self._sender)

    def _ask_waiting(self, catalog: Catalog, user: User) -> None:
        """Asks the first waiting prompt, unless the models are at work or the prompts are held."""
        with self._starting:
            if self.waiting and not (self.running or self.paused or self._closing):
                self.ask(self.waiting[0], catalog, self.together, user)
                self.waiting.popleft()
                self.keep_next_turns()

    def withdraw(self, prompt: str) -> None:
        """Takes a prompt out of those that wait, unless it has been asked meanwhile."""
        with self._starting, suppress(ValueError):
            self.waiting.remove(prompt)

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

    def close(self) -> None:
        """Stops the replies as Abreast ends, and marks them as interrupted, not as stopped."""
        with self._starting:
            self._closing = True
            self.stop()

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
        return {column.id: self.entry_for(column, catalog) for column in columns}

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
            record = self._new_record(entry, turns, column_id, catalog)
            record.label = labels.get(column_id, record.label)
            job = Job(owner=user.id)
            history = messages_for(column_id, turns)
            pending.append(PendingReply(entry, record.messages, record, job))
            if self.documents:
                documents = tuple(self.documents)
                pending[-1].with_documents = partial(
                    request_with, documents, entry, history, catalog
                )
            turn.replies[column_id] = Reply(record, job)
        compare_histories(turns)
        turn.job = Job()
        self.turns = turns  # Only now that they are complete, as another tab may be drawing them.
        self._try_to_save([reply.record for reply in pending])  # So that no kill loses the prompt.
        if self.documents:
            self.keep_next_turns()
        finish = partial(self._finish_reply, turn, replies_before, catalog, user)
        answering = Answering(
            self._registry,
            pending,
            together,
            self.drawn,
            save_unfinished=self._try_to_save,
            on_finished=finish,
            on_all_finished=self._ask_for_sender,
        )
        answering.start(turn.job)

    def _labels(self, catalog: Catalog) -> dict[str, str]:
        """Returns the name that each column's replies are stored under, by the column's id."""
        columns = [column.to_stored() for column in self.columns]
        model_names = {model: entry.name for model, entry in catalog.models.items()}
        names = column_names(columns, model_names)
        return {column["id"]: name for column, name in zip(columns, names, strict=True)}

    def _new_record(
        self, entry: Entry, turns: list[Turn], column_id: str, catalog: Catalog
    ) -> Record:
        record = new_record(entry, turns[-1].prompt)
        record.conversation_id = self.id
        record.turn = len(turns) - 1
        record.column_id = column_id
        record.messages = sent_to(entry, messages_for(column_id, turns), catalog)
        record.documents = [document.name for document in self.documents]
        record.settings = entry.generation.given()
        return record

    def _finish_reply(
        self,
        turn: Turn,
        replies_before: Mapping[str, Reply],
        catalog: Catalog,
        user: User,
        record: Record,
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
        saved = saved_in(catalog, record.model)
        record.notices += filter(None, [saved.change_since_scoring() if saved else None])
        with suppress(UserError, OSError):  # The page tells of a broken catalogue.
            change = change_during_reply(catalog, self._catalog_of(user), record.model)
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
