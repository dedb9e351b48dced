"""What a process shares between its pages or commands: catalogue, engines and history."""

from pathlib import Path
from weakref import WeakValueDictionary

from backends.registry import Registry
from catalog.reading import find_catalog
from catalog.schema import Catalog
from common.folders import data_folder
from compare.access import User
from compare.chat import Conversation, Seat
from compare.choice.runner import Evaluations
from compare.models.shelf import Shelf
from compare.outlooks import Outlooks
from compare.settings.keeper import Keeper
from compare.speed.runner import SpeedTests
from history.conversations import Conversations, owners_for
from history.database import Database
from history.runs import Runs
from history.votes import Votes

AT_THE_MACHINE = User()


class Workspace:
    def __init__(self, catalog_file: Path | None = None) -> None:
        self.catalog_file = find_catalog(catalog_file)
        self.registry = Registry()
        self.database = Database(data_folder() / "history.sqlite3")
        self.conversations = Conversations(self.database)
        self.votes = Votes(self.database)
        self.speed_tests = SpeedTests(self.registry, Runs(self.database))
        self.evaluations = Evaluations(self.speed_tests, self.database)
        self.outlooks = Outlooks(self.registry)
        self.keeper = Keeper(self.catalog_file, self.database)
        self.shelf = Shelf(self.registry, self.outlooks)
        # A reloaded tab finds its conversation here, with any reply that is still being written.
        self._open: WeakValueDictionary[str, Conversation] = WeakValueDictionary()

    def catalog(self) -> Catalog:
        """The file as it is now."""
        return self.keeper.read()

    def new_conversation(
        self, seats: list[Seat], system_prompt: str | None = None, user: User = AT_THE_MACHINE
    ) -> Conversation:
        conversation = Conversation(
            self.registry, self.conversations, seats, system_prompt, user.id
        )
        self._open[conversation.id] = conversation
        return conversation

    def conversation(
        self, conversation_id: str, user: User = AT_THE_MACHINE
    ) -> Conversation | None:
        if (live := self._open.get(conversation_id)) and live.owner in owners_for(user):
            return live
        if stored := self.conversations.get(conversation_id, user):
            restored = Conversation.restore(self.registry, self.conversations, stored)
            return self._open.setdefault(conversation_id, restored)
        return None

    def delete_conversation(self, conversation_id: str, user: User = AT_THE_MACHINE) -> None:
        if (live := self._open.get(conversation_id)) and live.owner in owners_for(user):
            live.forget()  # Or a tab that has it open would store it again.
            self._open[live.id] = self._open.pop(conversation_id)
        self.conversations.delete(conversation_id, user)

    def close(self) -> None:
        """Stop what is running, and give it a moment to store what it has."""
        self.evaluations.close()
        self.speed_tests.close()
        self.shelf.close()
        for conversation in list(self._open.values()):
            conversation.stop()
            conversation.wait(timeout=3)
        self.registry.close()
