"""Finding, exporting, charting and deleting what was stored."""

import json

import pytest

from access.roles import User
from compare.chat.columns import Column
from compare.chat.exports import conversation_json, conversation_text
from compare.chat.trends import DAY, trends
from history.records import Timing
from tests.browser import wait_for
from tests.speed import run_to_end


def chat(workspace, *prompts, owner="local"):
    conversation = workspace.new_conversation([Column("a"), Column("b")], user=User(owner))
    for prompt in prompts:
        conversation.ask(prompt, workspace.catalog(), user=User(owner))
        assert conversation.wait(60)
    return conversation


@pytest.mark.parametrize(
    ("words", "titles"),
    [
        ("", ["a_b", "100% sure", "介绍长城"]),
        ("长城", ["介绍长城"]),
        ("LATER sure", ["100% sure"]),
        ("later 长城", []),
        ("%", ["100% sure"]),
        ("_", ["a_b"]),
        ("\\", ["a_b"]),
        ("' OR 1 --", []),
    ],
)
def test_a_search_takes_its_words_as_text(scripted_workspace, words, titles):
    for prompts in (["介绍长城"], ["100% sure", "and later"], ["a_b", "c\\d"]):
        chat(scripted_workspace, *prompts)
    chat(scripted_workspace, "长城 100% a_b", owner="another")
    found = scripted_workspace.conversations.latest(User(), 10, words=words.split())
    assert [stored.title for stored in found] == titles


def test_exports_hold_the_whole_conversation(scripted_workspace):
    store, made = scripted_workspace.conversations, chat(scripted_workspace, "你好", "again")
    stored, records = store.get(made.id, User()), store.records(made.id, User())
    text = conversation_text(stored, records).decode()
    assert text.count("== You ==") == 2 and "== b (scripted) ==\nb says 你好\n-- First word" in text
    replies = json.loads(conversation_json(stored, records))["replies"]
    assert [reply["text"] for reply in replies[2:]] == ["a says again", "b says again"]


def test_a_deleted_conversation_is_gone_even_in_mid_reply(scripted_workspace, scripted):
    kept, doomed = chat(scripted_workspace, "kept"), chat(scripted_workspace, "a secret")
    scripted.may_finish.clear()
    replies = doomed.ask("more secrets", scripted_workspace.catalog()).replies.values()
    wait_for(lambda: len(scripted.requests) == 5)
    old_id = doomed.id
    scripted_workspace.delete_conversation(old_id)
    assert all(reply.job.wait(60) for reply in replies)
    assert scripted_workspace.conversation(old_id) is None and doomed.turns == []
    assert [stored.id for stored in scripted_workspace.conversations.latest(User(), 9)] == [kept.id]
    assert b"secret" not in scripted_workspace.database.file.read_bytes()


def test_a_deleted_run_takes_its_requests_and_no_others(scripted_workspace):
    chat(scripted_workspace, "kept")
    tests, run = scripted_workspace.speed_tests, run_to_end(scripted_workspace)
    tests.delete(run)
    assert tests.get(run.id) is None
    with scripted_workspace.database.transaction() as connection:
        assert [row[0] for row in connection.execute("SELECT prompt FROM requests")] == ["kept"] * 2


def test_chat_timings_leave_out_what_is_not_fair_or_not_chat(scripted_workspace):
    chat(scripted_workspace, "one", "two")
    chat(scripted_workspace, "theirs", owner="another")
    run_to_end(scripted_workspace)
    with scripted_workspace.database.transaction() as connection:
        connection.execute("UPDATE requests SET contended = 1 WHERE text = 'a says one'")
        connection.execute("UPDATE requests SET finish_reason = 'error' WHERE text = 'a says two'")
    assert [t.model for t in scripted_workspace.conversations.timings(User(), 0)] == ["b", "b"]


def test_a_trend_has_each_days_median():
    noon = 1_700_000_000
    timings = [
        Timing(noon + days * DAY, "a", "dashinfer", 11, 11, 0, wait, wait + writing)
        for days, wait, writing in ((0, 1, 1), (0, 2, 2), (0, 9, 5), (10, 4, 10))
    ]
    step, (line,) = trends(timings)
    assert step == DAY
    assert [(p.ttft_s.p50, p.decode_tokens_per_s.p50) for p in line.points] == [(2, 5), (4, 1)]
