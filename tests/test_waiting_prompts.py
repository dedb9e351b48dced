"""A click can end a script run at any look at the session's state. No prompt may be lost to it."""

import itertools

import pytest
import streamlit as st

from access.roles import User
from common.errors import UserError
from compare.chat.columns import Column
from tests.browser import wait_for
from tests.test_chat import reopened
from ui import live


def prompts_of(conversation):
    return [turn.prompt for turn in conversation.turns]


@pytest.mark.slow
def test_a_prompt_is_asked_once_wherever_the_run_is_ended(
    open_app, scripted_workspace, monkeypatch
):
    look_up = type(st.session_state).__getitem__

    def look_up_or_end(state, key):
        if next(looks) == ended_at:
            ended_while_waiting.append(bool(waiting))
            st.rerun()
        return look_up(state, key)

    monkeypatch.setattr(type(st.session_state), "__getitem__", look_up_or_end)
    for ended_at in itertools.count():
        conversation = scripted_workspace.new_conversation([Column("a")])
        looks, waiting, ended_while_waiting = itertools.count(), conversation.waiting, []
        waiting.append("Why?")
        open_app(scripted_workspace, chat=conversation.id, browser=f"number {ended_at}")
        assert prompts_of(conversation) == ["Why?"], ended_at
        assert conversation.wait(60)
        if ended_while_waiting != [True]:
            break
    assert ended_at > 0


def test_a_prompt_is_asked_when_the_reply_ends_as_the_page_begins(
    open_app, scripted_workspace, scripted, monkeypatch
):
    conversation = scripted_workspace.new_conversation([Column("a")])
    scripted.may_finish.clear()
    conversation.ask("First", scripted_workspace.catalog())
    conversation.waiting.append("Second")
    draw_toggle = st.toggle

    def end_the_reply_at_the_toolbar(*arguments, **options):
        scripted.may_finish.set()
        assert conversation.wait(60)
        return draw_toggle(*arguments, **options)

    monkeypatch.setattr(st, "toggle", end_the_reply_at_the_toolbar)
    monkeypatch.setattr(live, "_come_back_to_loop", lambda _: st.rerun())  # AppTest has no timer.
    open_app(scripted_workspace, chat=conversation.id)
    assert prompts_of(conversation) == ["First", "Second"]


@pytest.fixture
def busy_chat(scripted_workspace, scripted):
    """Gives a conversation whose first reply goes on until `scripted.may_finish` is set."""
    conversation = scripted_workspace.new_conversation([Column("a")])
    scripted.may_finish.clear()
    conversation.ask("First", scripted_workspace.catalog())
    return conversation


def test_waiting_prompts_are_sent_while_another_page_is_open(
    open_app, scripted_workspace, scripted, busy_chat
):
    page = open_app(scripted_workspace, chat=busy_chat.id)
    page.send("Second")
    page.send("Third")
    assert "Sent next: Second" in page.text
    page.go("history")
    scripted.may_finish.set()
    wait_for(lambda: len(busy_chat.turns) == 3)
    assert busy_chat.turns[1].job.wait(60) and busy_chat.wait(60)
    stored = reopened(scripted_workspace, busy_chat)
    assert prompts_of(stored) == ["First", "Second", "Third"] and not stored.waiting


@pytest.mark.parametrize("hold", ["pause", "close", "abandon", "withdraw"])
def test_a_prompt_that_was_held_back_is_not_sent(scripted, busy_chat, hold):
    busy_chat.waiting.append("Second")
    busy_chat.send_waiting(User())
    {
        "pause": lambda: setattr(busy_chat, "paused", True),
        "close": busy_chat.close,
        "abandon": busy_chat.abandon,
        "withdraw": lambda: busy_chat.withdraw("Second"),
    }[hold]()
    scripted.may_finish.set()
    assert busy_chat.turns[0].job.wait(60) and prompts_of(busy_chat) == ["First"]


def test_a_prompt_is_asked_with_its_senders_rights_and_stays_if_refused(
    scripted_workspace, scripted
):
    member, catalog = User("browser", admin=False), scripted_workspace.catalog()
    conversation = scripted_workspace.new_conversation([Column("a")], user=member)
    scripted.may_finish.clear()
    first = conversation.ask("First", catalog, user=member)
    conversation.columns[0].overrides["source"] = {"path": "b"}
    conversation.waiting.append("Second")
    conversation.send_waiting(member)
    scripted.may_finish.set()
    assert first.job.wait(60) and prompts_of(conversation) == ["First"]
    with pytest.raises(UserError, match="admin"):
        conversation.ask_next(catalog, member)
    assert conversation.paused and list(conversation.waiting) == ["Second"]
