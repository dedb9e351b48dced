"""Conversations, their figures and their history, on a scripted backend."""

import json
import sqlite3
from contextlib import closing

import pytest

from access.roles import User
from backends.events import Chunk, Done, Started
from common import clock
from common.errors import UserError
from common.i18n import msg
from compare import metrics
from compare.chat.columns import Column, column_names
from compare.chat.exports import conversation_json, conversation_text
from history import database
from history.records import AS_ADMIN
from manage.workspace import Workspace
from tests.browser import wait_for


@pytest.fixture
def chat(scripted_workspace):
    conversation = scripted_workspace.new_conversation([Column("a"), Column("b")], "Be kind.")

    def ask(prompt, wait=True, **options):
        turn = conversation.ask(prompt, scripted_workspace.catalog(), **options)
        assert not wait or conversation.wait(60)
        return [reply.record for reply in turn.replies.values()]

    conversation.say = ask
    return conversation


def contents(record):
    return [message["content"] for message in record.messages]


def figures(record):
    named = (metrics.queue_s, metrics.ttft_s, metrics.first_answer_s, metrics.total_s)
    return [metric(record) for metric in (*named, metrics.decode_tokens_per_s)]


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ([Chunk(102, 1, "a"), Chunk(102.5, 3, "b"), Chunk(104, 5, "c")], [1, 2, 2, 4, 8 / 2]),
        ([Chunk(102, 1, "a")], [1, 2, 2, 2, None]),
        ([Chunk(102, 9, "all at once"), Chunk(103, 0, "held back")], [1, 2, 2, 2, None]),
        ([Chunk(102, 1, ""), Chunk(103, 1, "好")], [1, 2, 2, 3, 1]),
        ([Chunk(102, 2, reasoning="hm"), Chunk(103, 1), Chunk(106, 2, "so")], [1, 2, 6, 6, 1]),
        ([Chunk(102, 1, "")], [1, None, None, 2, None]),
    ],
    ids=["several a chunk", "one", "one chunk", "split character", "reasoning", "only the end"],
)
def test_figures_on_a_known_clock(chat, scripted, monkeypatch, chunks, expected):
    monkeypatch.setattr(clock, "now", lambda: 100.0)
    scripted.script = lambda *_: iter([Started(101, 5, 512), *chunks, Done("stop")])
    assert figures(chat.say("hi")[0]) == expected


def test_each_column_keeps_its_own_history(chat):
    chat.say("one")
    first, second = chat.say("two")
    assert contents(first) == ["Be kind.", "one", "a says one", "two"]
    assert contents(second) == ["Be kind.", "one", "b says one", "two"]


def test_in_turn_is_not_contended_and_waiting_is_not_timed(chat):
    first, second = chat.say("hi")
    assert second.submitted_at > first.last_token_at
    assert not first.contended and not second.contended


def test_together_is_contended(chat, scripted):
    scripted.may_finish.clear()
    records = chat.say("hi", wait=False, together=True)
    wait_for(lambda: all(record.text for record in records))
    scripted.may_finish.set()
    assert chat.wait(60) and [record.contended for record in records] == [True, True]


def test_stop_keeps_the_text_and_the_chat_goes_on(chat, scripted):
    scripted.may_finish.clear()
    first, second = chat.say("one", wait=False)
    wait_for(lambda: first.text)
    with pytest.raises(UserError, match="still answering"):
        chat.say("too soon")
    chat.stop()
    assert chat.wait(60)
    assert [(r.text, r.finish_reason) for r in (first, second)] == [
        ("a says ", "cancelled"),
        ("", "cancelled"),
    ]
    scripted.may_finish.set()
    assert [contents(r)[1:] for r in chat.say("two")] == [["one", "a says ", "two"], ["two"]]


def test_one_model_in_two_columns_with_its_own_settings(chat, scripted):
    chat.columns = [
        Column("a", {"temperature": 0}),
        Column("a", {"seed": 7, "frequency_penalty": 1}),
    ]
    first, second = chat.say("hi")
    assert [(r.generation.temperature, r.generation.seed) for _, r in scripted.requests] == [
        (0, first.seed),
        (0.7, 7),
    ]
    assert (first.ignored, second.ignored) == ([], ["frequency_penalty"])
    assert scripted.log == [("load", "a")]


def test_a_failure_keeps_its_text_and_spares_the_other_column(chat, scripted):
    usual = scripted.script

    def script(self, request, job):
        ends_early = [Started(clock.now(), 5, 512), Chunk(clock.now(), 1, "half")]
        return iter(ends_early) if self.entry.id == "a" else usual(self, request, job)

    scripted.script = script
    failed, fine = chat.say("hi")
    assert (failed.text, failed.finish_reason, fine.finish_reason) == ("half", "error", "stop")


def test_a_conversation_comes_back_whole_after_a_restart(chat, scripted_workspace):
    chat.columns[1].overrides["temperature"] = 0.1
    chat.say("'; DROP TABLE requests; -- 你好 😀")
    replaced = chat.say("two")[0]
    chat.retry(chat.columns[0], scripted_workspace.catalog())
    assert chat.wait(60)
    with closing(Workspace(scripted_workspace.catalog_file)) as later:
        restored = later.conversation(chat.id)
        assert later.conversation(chat.id, User("someone else", admin=False)) is None
        assert replaced in later.conversations.records(chat.id, User())
    assert (restored.columns, restored.system_prompt) == (chat.columns, "Be kind.")

    def records(conversation):
        return [[reply.record for reply in turn.replies.values()] for turn in conversation.turns]

    assert records(restored) == records(chat) and replaced not in records(chat)[1]


def test_errors_are_stored_so_that_they_can_be_translated(chat, scripted, scripted_workspace):
    error = msg("Outer: {inner}", inner=msg("{count} {braces}", count=3, braces="{x}"))

    def fail(*_):
        raise UserError(error)

    scripted.load = fail
    chat.say("hi")
    stored = scripted_workspace.conversations.records(chat.id, User())[0]
    assert (stored.error, str(stored.error), contents(stored)) == (
        error,
        "Outer: 3 {x}",
        ["Be kind.", "hi"],
    )


@pytest.mark.parametrize(("prompt", "words"), [(" \n", "empty"), ("\udcff", "broken character")])
def test_an_unusable_prompt_is_refused(chat, prompt, words):
    with pytest.raises(UserError, match=words):
        chat.say(prompt)
    assert not chat.turns


def test_the_schema_is_versioned(chat, scripted_workspace, monkeypatch):
    chat.say("hi")
    known = database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", (*known, "ALTER TABLE requests ADD COLUMN new"))
    assert len(scripted_workspace.conversations.records(chat.id, User())) == 2
    with closing(sqlite3.connect(scripted_workspace.database.file)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (len(known) + 1,)
    monkeypatch.setattr(database, "MIGRATIONS", known)
    with pytest.raises(UserError, match="A newer Abreast"):
        scripted_workspace.conversations.records(chat.id, User())


def reopened(workspace, chat):
    """As after a restart."""
    with closing(Workspace(workspace.catalog_file)) as restarted:
        return restarted.conversation(chat.id)


def test_a_retry_that_fails_leaves_the_good_answer(chat, scripted, scripted_workspace):
    def fails(*_):
        yield Chunk(0, 1, "Half")
        raise UserError(msg("It broke."))

    good, works = chat.say("one")[0], scripted.script
    scripted.script = fails
    for _ in range(2):
        chat.retry(chat.columns[0], scripted_workspace.catalog())
        assert chat.wait(60)
    for conversation in (chat, reopened(scripted_workspace, chat)):
        reply = conversation.turns[0].replies[chat.columns[0].id]
        assert (reply.record.id, str(reply.failed_retry.error)) == (good.id, "It broke.")
    scripted.script = works
    assert contents(chat.say("two")[0]) == ["Be kind.", "one", "a says one", "two"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda chat: chat.columns.append(Column("c")), "did not see: 1"),
        (lambda chat: chat.columns[1].change_model("c"), "earlier answers of b as its own"),
    ],
    ids=["added", "swapped"],
)
def test_a_column_with_another_history_says_so_and_is_not_rated(
    chat, scripted_workspace, change, words
):
    chat.say("one")
    change(chat)
    chat.say("two")
    for conversation in (chat, reopened(scripted_workspace, chat)):
        fair, unfair = conversation.turns
        assert (fair.unequal, len(fair.to_vote_on()), unfair.to_vote_on()) == ({}, 2, [])
        assert list(unfair.unequal) == [chat.columns[-1].id]
        assert words in str(unfair.unequal[chat.columns[-1].id])


def test_one_model_at_two_precisions_is_named_apart_wherever_it_is_stored(varied):
    eight_bits = {"backend": "scripted", "precision": "q8_0"}
    conversation = varied.new_conversation([Column("small"), Column("small", eight_bits)])
    conversation.ask("hi", varied.catalog())
    assert conversation.wait(60)
    conversation.retry(conversation.columns[1], varied.catalog())
    assert conversation.wait(60)
    (stored,) = varied.conversations.latest(User(), 9, words=["8-bit"])
    names = ["small", "small, 8-bit"]
    assert column_names(stored.columns, varied.catalog().names()) == names
    records = varied.records_to_export(stored, User())
    exported = json.loads(conversation_json(stored, records))
    assert [reply["label"] for reply in exported["replies"]] == [*names, "small, 8-bit"]
    assert [column["overrides"] for column in exported["columns"]] == [{}, eight_bits]
    text = conversation_text(stored, records).decode()
    assert [line for line in text.splitlines() if line.startswith("== small")] == [
        "== small (scripted) ==",
        *["== small, 8-bit (scripted) =="] * 2,
    ]
    restored = reopened(varied, conversation)
    assert [reply.record.label for reply in restored.turns[0].replies.values()] == names


@pytest.mark.parametrize(
    ("overrides", "names"),
    [
        ([{}, {"temperature": 0}], ["M", "M"]),
        ([{"backend": "dashinfer"}] * 2, ["M", "M"]),
        ([{"precision": "q8_0"}, {"precision": "q4_k_m"}], ["M, 8-bit", "M, 4-bit"]),
        ([{}, {"precision": "auto"}], ["M", "M (precision=auto)"]),
        ([{}, {"backend": "transformers"}], ["M", "M (backend=transformers)"]),
        (
            [{"backend": backend, "precision": "float16"} for backend in ("one", "other")],
            ["M, 16-bit (backend=one)", "M, 16-bit (backend=other)"],
        ),
    ],
    ids=str,
)
def test_columns_on_different_engines_are_never_named_alike(overrides, names):
    columns = [Column("m", own).to_stored() for own in overrides]
    assert column_names(columns, {"m": "M"}) == names


def test_a_removed_models_columns_are_named_by_its_id():
    columns = [Column("gone", own).to_stored() for own in ({}, {"precision": "q8_0"})]
    assert column_names(columns, {}) == ["gone", "gone, 8-bit"]


def test_the_text_export_names_columns_settings_and_what_was_replaced(chat, scripted_workspace):
    chat.columns = [Column("a"), Column("a", {"temperature": 0.2, "top_k": 7})]
    chat.say("one")
    chat.retry(chat.columns[1], scripted_workspace.catalog())
    assert chat.wait(60)
    stored = scripted_workspace.conversations.get(chat.id, User())
    text = conversation_text(stored, scripted_workspace.records_to_export(stored, User()))
    first, replaced, last = (line for line in text.decode().splitlines() if "Column" in line)
    assert "Column 1" in first and "Temperature = 0.7" in first and "Top-k" not in first
    assert "Column 2" in last and "Temperature = 0.2" in last and "Top-k = 7" in last
    assert ["replaced by a retry" in line for line in (first, replaced, last)] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("word", "found"),
    [
        ("école", True),
        ("e\u0301COLE", True),
        ("москва[^]*", True),
        ("é?ole", False),
        ("é*e", False),
    ],
)
def test_search_knows_the_cases_of_every_alphabet(chat, scripted_workspace, word, found):
    chat.say("L'École de МОСКВА[^]*")
    assert bool(scripted_workspace.conversations.latest(User(), 9, words=[word, "DE"])) == found


def test_what_an_admin_wrote_needs_an_admin_on_the_same_browser(scripted_workspace):
    workspace, member, admin = scripted_workspace, User("b", False), User(f"{AS_ADMIN}b", True)

    def ask(user, conversation=None):
        conversation = conversation or workspace.new_conversation([Column("a")], user=user)
        conversation.ask("Hi", workspace.catalog(), user=user)
        assert conversation.wait(60)
        return conversation

    admins, continued, members = ask(admin), ask(admin, ask(member)), ask(member)
    assert [stored.id for stored in workspace.conversations.latest(member, 9)] == [members.id]
    assert not any(workspace.conversation(other.id, member) for other in (admins, continued))
    workspace.delete_history(member)
    assert workspace.conversations.count(admin) == 2 and not member.controls(admin.id)
    assert member.voter == admin.voter
