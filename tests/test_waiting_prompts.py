"""A click can end a script run at any look at the session's state. No prompt may be lost to it."""

import itertools

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from compare.chat.columns import Column
from ui import live, session


def chat_page():
    from pages import chat

    chat.show()


@pytest.mark.slow
def test_a_prompt_is_asked_once_wherever_the_run_is_ended(scripted_workspace, monkeypatch):
    monkeypatch.setattr(session, "_workspace", scripted_workspace)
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
        app = AppTest.from_function(chat_page, default_timeout=60)
        app.session_state.conversation = conversation
        app.run()
        assert [turn.prompt for turn in conversation.turns] == ["Why?"], ended_at
        assert conversation.wait(60)
        if ended_while_waiting != [True]:
            break
    assert ended_at > 0


def test_a_prompt_is_asked_when_the_reply_ends_as_the_page_begins(
    scripted_workspace, scripted, monkeypatch
):
    monkeypatch.setattr(session, "_workspace", scripted_workspace)
    conversation = scripted_workspace.new_conversation([Column("a")])
    scripted.may_finish.clear()
    conversation.ask("First", scripted_workspace.catalog())
    conversation.waiting.append("Second")

    def end_the_reply(_):
        scripted.may_finish.set()
        assert conversation.wait(60)

    monkeypatch.setattr(session, "keep_setup", end_the_reply)
    monkeypatch.setattr(live, "_come_back_to_loop", lambda _: st.rerun())  # AppTest has no timer.
    app = AppTest.from_function(chat_page, default_timeout=60)
    app.session_state.conversation = conversation
    assert not app.run().exception
    assert [turn.prompt for turn in conversation.turns] == ["First", "Second"]
