"""A click can end a script run at any look at the session's state. No prompt may be lost to it."""

import itertools

import pytest
import streamlit as st

from compare.chat.columns import Column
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
