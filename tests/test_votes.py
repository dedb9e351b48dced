"""Blind turns, votes, and what is rated, below the pages."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import permutations

import pytest

from access.roles import User
from backends.events import Chunk, Done, Started
from common import clock
from common.errors import UserError
from common.i18n import msg
from common.jobs import Progress
from compare.chat.answering import progress_without_names
from compare.chat.columns import Column
from compare.chat.exports import conversation_json, conversation_text
from compare.votes.casting import NEITHER, TIE, cast, vote_of
from compare.votes.pairwise import PairwiseVoting
from compare.votes.rated import names_of, rated_variant
from history.records import Record
from manage.workspace import Workspace
from tests.browser import wait_for

ME, YOU = User(), User("you", admin=False)


@pytest.fixture
def workspace(scripted_workspace):
    return scripted_workspace


def blind(workspace, columns="ab", system_prompt=None):
    columns = [Column(column) if isinstance(column, str) else column for column in columns]
    conversation = workspace.new_conversation(columns, system_prompt)
    conversation.blind = True
    return conversation


def ask(workspace, conversation, prompt="hi"):
    turn = conversation.ask(prompt, workspace.catalog())
    assert conversation.wait(60)
    return turn


def sides(turn):
    return tuple(reply.record.model for _, reply in turn.by_side().values())


def exported(workspace, conversation):
    stored = workspace.conversations.get(conversation.id, ME)
    records = workspace.records_to_export(stored, ME)
    replies = json.loads(conversation_json(stored, records))["replies"]
    return replies, conversation_text(stored, records).decode()


def answer(model, question=0, system="", **fields):
    messages = [{"role": "system", "content": system}] if system else []
    fields = {"id": f"{model}{question}", "finish_reason": "stop", "messages": messages} | fields
    return Record(model, model.upper(), "dashinfer", **fields)


def test_sides_are_shuffled_anew_and_each_model_keeps_its_history(workspace):
    conversation, orders = blind(workspace, "abc"), set()
    while len(orders) < 6 and len(conversation.turns) < 200:
        turn = ask(workspace, conversation)
        orders.add(sides(turn))
    assert orders == set(permutations("abc"))
    for record in turn.to_vote_on():
        assert {m["content"] for m in record.messages} == {"hi", f"{record.model} says hi"}


def test_a_restart_keeps_the_sides_and_the_names_hidden(workspace):
    conversation = blind(workspace, "abc")
    turns = [ask(workspace, conversation) for _ in range(3)]
    conversation.reveal(turns[1])
    with closing(Workspace(workspace.catalog_file)) as later:
        restored = later.conversation(conversation.id)
    assert restored.blind and [turn.names_hidden for turn in restored.turns] == [True, False, True]
    assert list(map(sides, restored.turns)) == list(map(sides, turns))


def test_an_export_tells_no_more_than_the_page(workspace, scripted):
    conversation = blind(workspace)
    first, second = ask(workspace, conversation, "one"), ask(workspace, conversation, "two")
    conversation.reveal(second)
    replies, text = exported(workspace, conversation)
    left, right = replies[:2]
    assert {key for key in left if left[key] != right[key]} == {"id", "label", "text"}
    assert [left["text"], right["text"]] == [f"{model} says one" for model in sides(first)]
    assert "== Answer A (hidden until the vote) ==" in text and text.count("First word") == 2
    assert [reply["model"] for reply in replies] == ["", "", "a", "b"]
    assert "says one" not in json.dumps(replies[2:])
    conversation.reveal(first)
    assert "a says one" in json.dumps(exported(workspace, conversation)[0][2])

    scripted.may_finish.clear()
    third = conversation.ask("three", workspace.catalog())
    wait_for(lambda: any(reply.record.text for reply in third.replies.values()))
    assert third.names_hidden and third.to_vote_on() == []
    assert [(r["model"], r["text"]) for r in exported(workspace, conversation)[0][4:]] == [
        ("", "")
    ] * 2


def test_a_failure_shows_the_names_only_when_no_vote_is_left(workspace, scripted):
    usual = scripted.script
    scripted.script = lambda self, *call: iter([]) if self.entry.id == "a" else usual(self, *call)
    assert not ask(workspace, blind(workspace, "ab")).names_hidden
    conversation = blind(workspace, "abc")
    turn = ask(workspace, conversation)
    assert turn.names_hidden and {record.model for record in turn.to_vote_on()} == {"b", "c"}
    assert "ended the answer early" not in exported(workspace, conversation)[1]


def test_a_retry_never_hides_names_that_have_shown(workspace, scripted):
    conversation = blind(workspace)
    scripted.may_finish.clear()
    turn = conversation.ask("hi", workspace.catalog())
    conversation.stop()
    assert conversation.wait(60) and not turn.names_hidden
    scripted.may_finish.set()
    for column in conversation.columns:
        conversation.retry(column, workspace.catalog())
        assert not turn.names_hidden and conversation.wait(60)
    assert len(turn.to_vote_on()) == 2 and not turn.names_hidden


def test_a_blind_turn_shows_its_foremost_place_in_the_queue():
    first, second = (Progress(msg("Waiting"), queued=True, place=place) for place in (1, 2))
    for reports in ([first, second], [second, first]):
        assert progress_without_names(reports) == first


def test_only_a_queue_or_a_download_shows_through():
    queue = Progress(msg("Place 2"), queued=True)
    download = Progress(msg("Qwen"), 1, 4, in_bytes=True, detail=msg("Qwen's licence"))
    assert progress_without_names([None, Progress(msg("Reasoning"))]) == progress_without_names(
        [None]
    )
    assert progress_without_names([None, queue]) == queue
    assert progress_without_names([download]).total == 4 and "Qwen" not in repr(
        progress_without_names([download])
    )


@pytest.mark.parametrize(
    ("choice", "outcomes"),
    [("b0", ["second", "first"]), (TIE, ["tie"] * 3), (NEITHER, ["neither"] * 3)],
)
def test_a_vote_among_three_says_only_what_the_voter_said(workspace, choice, outcomes):
    answers = [answer(model) for model in "cab"]
    cast(workspace.votes, ME, answers, choice, blind=True)
    (vote,) = workspace.votes.all()
    assert [pair.outcome for pair in vote.pairs] == outcomes
    assert vote_of(workspace.votes, ME, answers[::-1]) == (choice, True)
    assert vote_of(workspace.votes, YOU, answers) is None


def test_each_user_has_one_vote_even_from_several_tabs(workspace):
    answers, store = [answer(model) for model in "abcd"], workspace.votes
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda best: cast(store, ME, answers, best.id, True), answers))
    cast(store, ME, answers, TIE, False)
    cast(store, YOU, answers, TIE, False)
    assert [(vote.blind, len(vote.pairs)) for vote in store.all()] == [
        (True, 3),
        (False, 6),
    ]
    cast(store, YOU, [*answers[:3], answer("d", "retried")], TIE, False)
    assert sum(len(vote.pairs) for vote in store.all()) == 3 + 6 + 3


@pytest.mark.parametrize(
    ("answers", "choice"),
    [
        ([answer("a"), answer("b")], "c0"),
        ([answer("a")], "a0"),
        ([answer("a"), answer("a")], TIE),
        ([answer("a"), answer("b", finish_reason="cancelled")], "a0"),
    ],
)
def test_a_senseless_vote_is_refused(workspace, answers, choice):
    with pytest.raises(UserError, match="have changed"):
        cast(workspace.votes, ME, answers, choice, blind=True)
    assert workspace.votes.all() == []


def test_a_variant_is_a_model_with_the_settings_that_shape_its_answers(workspace, scripted):
    def script(self, request, job):  # Each turn leaves less room for the answer.
        yield Started(clock.now(), 5, 100 - len(request.messages))
        yield from (Chunk(clock.now(), 1, "text"), Done("stop"))

    scripted.script = script
    columns = [
        "a",
        Column("a", {"seed": 3}),
        Column("a", {"temperature": 0, "max_new_tokens": 200}),
        "b",
    ]
    conversation = blind(workspace, columns)
    records = [r for _ in range(2) for r in ask(workspace, conversation).to_vote_on()]
    rated = {variant.id: variant for variant in map(rated_variant, records)}
    names = names_of(rated, {})
    assert Counter(names[rated_variant(record).id] for record in records) == {
        "a (Answer length: 512 · Temperature: 0.7)": 4,
        "a (Answer length: 200 · Temperature: 0)": 2,
        "b": 2,
    }


def test_other_weights_and_namesakes_are_told_apart():
    records = [answer("a", origin="old"), answer("a", origin="new"), answer("b")]
    records.append(replace(records[-1], model="copy"))
    assert list(
        names_of({variant.id: variant for variant in map(rated_variant, records)}, {}).values()
    ) == [
        "A (Weights or prompt format: no. 1)",
        "A (Weights or prompt format: no. 2)",
        "B (b)",
        "B (copy)",
    ]


def test_votes_hold_no_ones_words_and_outlive_them(workspace):
    for system_prompt in ("my secret plan", None):
        conversation = blind(workspace, [Column("a", {"stop": ["secret"]}), "b"], system_prompt)
        cast(workspace.votes, ME, ask(workspace, conversation, "secret").to_vote_on(), TIE, True)
    workspace.delete_history(ME)
    assert b"secret" not in workspace.database.file.read_bytes()
    assert len(workspace.votes.all()) == 2
    assert sorted(names_of(workspace.votes.rated_variants(), {}).values()) == [
        f"{model} (System prompt: {which})" for model in "ab" for which in ("no. 1", "not set")
    ]
    cast(workspace.votes, YOU, [answer("x"), answer("y")], TIE, True)
    workspace.delete_history(ME, votes_too=True)
    assert len(workspace.votes.all()) == 1 and len(workspace.votes.rated_variants()) == 2


def test_a_runs_pairs_are_blind_only_until_a_name_is_known(workspace):
    answers = [[answer(model, question) for model in "abc"] for question in range(4)]
    answers[3][2].finish_reason = "error"
    voting, kinds = PairwiseVoting(workspace.votes, ME, answers, names_seen={"a3"}), []
    while pair := voting.next_pair():
        voting.cast(pair, pair[0].id)
        kinds.append(vote_of(workspace.votes, ME, pair)[1])
    assert kinds == [True] * 3 + [False] * 7
    assert len(workspace.votes.all({"a0", "b0", "c0", "a1"})) == 3
    theirs = PairwiseVoting(workspace.votes, YOU, answers[3:])
    assert {theirs.next_pair()[0].id for _ in range(60)} == {"a3", "b3"}
    assert theirs.next_pair(skipped={frozenset({"a3", "b3"})}) is None


def test_a_questions_own_system_prompt_makes_no_new_variant(workspace):
    answers = [[answer(model, n, system=f"role {n}") for model in "ab"] for n in range(10_000)]
    voting = PairwiseVoting(workspace.votes, ME, answers)
    for _ in range(3):
        voting.cast(voting.next_pair(), TIE)
    assert len(workspace.votes.rated_variants()) == 2
    assert list(map(len, voting.open_pairs())) == [9_997, 0]
