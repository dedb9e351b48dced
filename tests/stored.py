"""Filling a history, reading all of it back, and a disk that is full."""

import resource
import sqlite3
from contextlib import closing, contextmanager

from access.roles import User
from compare.chat.columns import Column


def chat(workspace, prompt, model="a"):
    """Asks the prompt in a new conversation, and returns the reply's record."""
    conversation = workspace.new_conversation([Column(model)])
    (reply,) = conversation.ask(prompt, workspace.catalog()).replies.values()
    assert conversation.wait(120)
    return reply.record


def titles(workspace):
    return sorted(stored.title for stored in workspace.conversations.latest(User(), 1000))


def dump(file):
    """Checks that the history is sound, and returns it as lines of SQL."""
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        return list(connection.iterdump())


def leftovers(*folders):
    """Returns the unfinished files that were left in these folders."""
    return [found for folder in folders for found in folder.rglob(".abreast-draft*")]


@contextmanager
def files_limited_to(size):
    """Makes writes past that size fail, here and in any child, as they would on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
