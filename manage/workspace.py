"""What a process shares between its pages or commands: catalogue, engines and history."""

import threading
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from access.roles import AT_THE_MACHINE, User
from assistants.assistant import Assistant
from assistants.named import CatalogWithAssistants
from assistants.saved import Assistants
from backends.registry import Registry
from catalog.reading import find_catalog
from catalog.schema import Catalog
from common.errors import UserError
from compare.changes.changes import Changes
from compare.chat.columns import Column
from compare.chat.conversation import Conversation
from compare.chat.disclosure import disclosed
from compare.chat.turns import turns_from
from compare.evaluation.assistant_sheets import AssistantSheets
from compare.evaluation.evaluations import Evaluations
from compare.previews import Previews
from compare.questions.sets import QuestionSets
from compare.speed.run import SpeedTests
from history.conversations import Conversations, StoredConversation
from history.database import Database, history_file
from history.learned import LearnedStore
from history.page_drafts import PageDrafts
from history.records import Record
from history.speed_tests import SpeedTestStore
from history.visibility import Visibility, owners_for
from history.votes import Votes
from manage.models.status import ModelManager
from manage.settings.catalog_store import CatalogStore
from runs.other_fields import with_other_fields
from runs.runner import Runner


class Workspace:
    """A process makes one of these, and closes it when it ends.

    It is the workspace of the user at the machine. `seen_by` gives any other user's.
    """

    def __init__(self, catalog_file: Path | None = None) -> None:
        self.catalog_file = find_catalog(catalog_file)
        self.registry = Registry()
        self._open_history(Database(history_file()), Runner())
        self.registry.read_learned = self.learned.content
        self.registry.add_fields = partial(with_other_fields, self.registry)
        self.previews = Previews(self.registry)
        self.catalog_store = CatalogStore(self.catalog_file, self.database, self.registry.follow)
        self.model_manager = ModelManager(self.registry, self.previews)
        # A reloaded tab finds its conversation here, with any reply that is still being written.
        self._open: WeakValueDictionary[str, Conversation] = WeakValueDictionary()
        self._opening = threading.Lock()

    def _open_history(self, database: Database, runner: Runner) -> None:
        """Makes everything that reads what users have stored, or the runs that are at work."""
        self.database = database
        self.runner = runner
        self.conversations = Conversations(database)
        self.votes = Votes(database)
        self.page_drafts = PageDrafts(database)
        self.question_sets = QuestionSets(database)
        self.learned = LearnedStore(database)
        self.assistants = Assistants(database, self.catalog)
        self.speed_tests = SpeedTests(self.registry, SpeedTestStore(database), runner)
        self.evaluations = Evaluations(self.speed_tests, database, runner)
        self.sheets = AssistantSheets(self.assistants, self.evaluations, runner, self.catalog)
        self.changes = Changes(database, self.assistants, self.sheets, self.evaluations, runner)

    def seen_by(self, user: User | None) -> "Workspace":
        """Returns the same workspace, in which others' private sets and runs do not exist.

        With None, only what is shared exists.
        """
        view, visibility = copy(self), Visibility.of(user)
        view._open_history(self.database.limited_to(visibility), self.runner.limited_to(visibility))
        return view

    def catalog(self) -> Catalog:
        """Returns the catalogue as its file is now."""
        return self.catalog_store.read()

    def catalog_with_assistants(self) -> CatalogWithAssistants:
        """Returns all that the user can ask by name: the catalogue's models, and the assistants."""
        return CatalogWithAssistants.of(self.catalog(), self.assistants)

    def _catalog_of(self, user: User) -> Catalog:
        return self.seen_by(user).catalog_with_assistants()

    def assistant_for(self, name_or_id: str) -> Assistant:
        """Returns the newest version of a saved assistant, or else a catalogue's model as one."""
        with suppress(UserError):  # An unusable history must not stop the catalogue's models.
            if saved := self.assistants.get(name_or_id):
                return saved.assistant
        catalog = self.catalog()
        if name_or_id not in catalog.models:  # So that the error suggests assistants too.
            catalog = self.catalog_with_assistants()
        return Assistant(catalog.entry(name_or_id))

    def new_conversation(
        self, columns: list[Column], system_prompt: str | None = None, user: User = AT_THE_MACHINE
    ) -> Conversation:
        conversation = Conversation(self.registry, self.conversations, self._catalog_of, user.id)
        conversation.columns, conversation.system_prompt = columns, system_prompt
        with self._opening:
            self._open[conversation.id] = conversation
        return conversation

    def conversation(
        self, conversation_id: str, user: User = AT_THE_MACHINE
    ) -> Conversation | None:
        """Returns the user's conversation, or None if there is none or it is someone else's."""
        live = self._open.get(conversation_id)
        if live and live.belongs_to(user):
            return live
        stored = self.conversations.get(conversation_id, user)
        if stored is None:
            return None
        restored = Conversation(self.registry, self.conversations, self._catalog_of, stored.owner)
        restored.restore(stored)
        with self._opening:  # Another tab may have opened it meanwhile.
            return self._open.setdefault(conversation_id, restored)

    def was_deleted(self, live: Conversation) -> bool:
        """Returns whether the conversation was stored, and another process has deleted it."""
        return live.is_stored and not self.conversations.get(live.id, User(live.owner))

    def records_to_export(self, stored: StoredConversation, user: User) -> list[Record]:
        """Returns its records, without what would give away a blind turn's models."""
        records, blind = self.conversations.contents(stored.id, user)
        return disclosed(turns_from(stored, records, blind), records)

    def delete_conversation(self, conversation_id: str, user: User = AT_THE_MACHINE) -> None:
        live = self._open.get(conversation_id)
        if live and live.belongs_to(user):
            self._forget(live)
        self.conversations.delete(conversation_id, user)

    def delete_history(self, user: User, votes_too: bool = False) -> None:
        """Deletes every conversation that the user can see, and the state of their pages."""
        for live in self._open_conversations():
            if live.belongs_to(user):
                self._forget(live)
        self.conversations.delete_all(user)
        self.page_drafts.delete(owners_for(user))
        if votes_too:
            self.votes.delete(user.voter)

    def count_private_work(self) -> int:
        """Returns how many evaluations, versions of sets and assistants only this browser sees."""
        stores = (self.evaluations.store.evaluations, self.question_sets, self.assistants)
        return sum(store.count_private() for store in stores)

    def delete_private_work(self) -> None:
        """Deletes the evaluations, sets of questions and assistants that only this browser sees."""
        self.evaluations.delete_private()
        self.question_sets.delete_private()
        self.assistants.delete_private()

    def _forget(self, live: Conversation) -> None:
        """Empties it and gives it a new id, or a tab that has it open would store it again."""
        old_id = live.id
        live.forget()
        with self._opening:
            self._open.pop(old_id, None)
            self._open[live.id] = live

    def _open_conversations(self) -> list[Conversation]:
        with self._opening:
            return list(self._open.values())

    def close(self) -> None:
        """Stops what is running, and gives it a moment to store what it has."""
        self.runner.close()
        self.model_manager.close()
        for conversation in self._open_conversations():
            conversation.close()
        for conversation in self._open_conversations():
            conversation.wait(timeout=3)
        self.registry.close()
