"""A retry that gives no whole answer never takes away what was there."""

import pytest

from backends.events import Chunk, Done
from common.errors import UserError
from compare.chat.columns import Column
from tests.test_chat import reopened


def replying(text, ending, reasoning=""):
    def script(*_):
        if text or reasoning:
            yield Chunk(0, 1, text, reasoning=reasoning)
        if ending == "error":
            raise UserError("It broke.")
        yield Done(ending)

    return script


def retried(workspace, scripted, first, *retries):
    chat = workspace.new_conversation([Column("a")])
    scripted.script = first
    chat.ask("one", workspace.catalog())
    for retry in retries:
        assert chat.wait(60)
        scripted.script = retry
        chat.retry(chat.columns[0], workspace.catalog())
    assert chat.wait(60)
    return chat


def shown_reply(chat):
    (reply,) = chat.turns[0].replies.values()
    return reply


@pytest.mark.parametrize("first_ending", ["cancelled", "error"])
@pytest.mark.parametrize("retry_ending", ["cancelled", "error"])
@pytest.mark.parametrize("retry_text", ["", "Other"])
def test_an_unfinished_replys_text_stays(
    scripted_workspace, scripted, first_ending, retry_ending, retry_text
):
    retry = replying(retry_text, retry_ending)
    chat = retried(scripted_workspace, scripted, replying("Half", first_ending), retry, retry)
    for reply in map(shown_reply, (chat, reopened(scripted_workspace, chat))):
        assert (reply.record.text, reply.failed_retry.text) == ("Half", retry_text)
    following = chat.ask("two", scripted_workspace.catalog()).replies[chat.columns[0].id]
    assert following.record.messages[-2] == {"role": "assistant", "content": "Half"}


@pytest.mark.parametrize(
    ("first", "retry", "shown"),
    [
        (("Half", "cancelled"), ("Whole", "stop"), ("Whole", "")),
        (("", "error"), ("Half", "cancelled"), ("Half", "")),
        (("", "cancelled", "Hm"), ("", "error"), ("", "Hm")),
        (("", "cancelled", "Hm"), ("Half", "cancelled"), ("Half", "")),
    ],
)
def test_a_retry_is_shown_if_it_is_whole_or_the_only_one_with_text(
    scripted_workspace, scripted, first, retry, shown
):
    chat = retried(scripted_workspace, scripted, replying(*first), replying(*retry))
    record = shown_reply(chat).record
    assert (record.text, record.reasoning) == shown


def test_the_page_shows_both_texts(scripted_workspace, scripted, open_app):
    tries = replying("The first half", "cancelled"), replying("Another start", "cancelled")
    page = open_app(scripted_workspace, chat=retried(scripted_workspace, scripted, *tries).id)
    assert "The first half" in page.text and "so this one stays" in page.text
    page.open_popover("What the retry wrote")
    assert "Another start" in page.text
