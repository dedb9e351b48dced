"""Long texts are stored once, are loaded only where they are needed, and go with their last use."""

import json
import sqlite3
import tracemalloc
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from access.roles import User
from assistants.task import Task
from backends.events import Chunk, Done, Started
from common import clock
from common.digests import digest
from compare.chat.columns import Column
from compare.evaluation.estimate import estimate
from compare.questions.sets import QuestionSet, QuestionSets
from compare.reports import spreadsheets
from compare.verdict import pass_rates
from compare.verdict.marks import criterion
from compare.verdict.needs import Needs
from files.documents import Attachment
from history import database, older_texts, requests, texts
from history.database import MIGRATIONS, Database
from history.records import Record
from runs.prompts import Prompt
from scoring.case import Case
from scoring.statistics import Rate
from tests.checkpoints import write_catalog
from tests.evaluating import begin, numbered, spec_for, verdict_on
from tests.stored import dump

SECRET = "Zanzibar"
FILLER = 'Returns take "thirty" days.\n\n退货期限是三十天。\\ '
POLICY = Attachment("policy.md", SECRET + FILLER * 2000 + "End.")
RULES = SECRET + " rules." * 2000
ROWS = 12


@pytest.fixture
def workspace(scripted, scripted_workspace):
    """Its models say "right", and report their prompt as a server does: as the body's JSON."""

    def script(self, request, job):
        body = json.dumps({"messages": request.messages}, ensure_ascii=False)
        yield Started(clock.now(), 5, request.generation.max_new_tokens, prompt=body)
        yield Chunk(clock.now(), 2, "right")
        yield Done("stop")

    scripted.script = script
    return scripted_workspace


def run(workspace, task, cases=None, models="a", **options):
    spec = replace(spec_for(workspace, cases or numbered(ROWS), models, **options), task=task)
    running = begin(workspace, spec)
    assert running.job.wait(60) and running.result.status == "finished"
    return workspace.evaluations.store.evaluations.get(running.result.id)


def copies_of_secret(file):
    """Counts them in the file itself, so that what lingers in a free page counts too."""
    return file.read_bytes().count(SECRET.encode())


OWN_SYSTEM_PROMPTS = [Case(f"q{n}", "right", "contains", f"Be {n}.") for n in range(ROWS)]


@pytest.mark.parametrize(
    ("task", "cases"),
    [
        (Task(documents=(POLICY,)), None),
        (replace(Task.worded_as(["One.", "Two."]), documents=(POLICY,), repeats=2), numbered(3)),
        (Task(documents=(POLICY,)), OWN_SYSTEM_PROMPTS),
        (Task.worded_as([RULES]), OWN_SYSTEM_PROMPTS),
        (Task(examples=((RULES, "right"),)), None),
    ],
    ids=["document", "wordings", "own system prompts", "instructions", "example"],
)
def test_a_tasks_long_text_is_stored_once_and_goes_with_the_run(workspace, scripted, task, cases):
    evaluation = run(workspace, task, cases)
    assert evaluation.task == task and copies_of_secret(workspace.database.file) == 1
    cards = verdict_on(workspace, evaluation, Needs()).evidence.cards
    records = [mark.record for card in cards for mark in card.answered]
    sent = sorted(json.dumps(request.messages) for _, request in scripted.requests)
    assert sorted(json.dumps(record.messages) for record in records) == sent
    for record in records:
        assert json.loads(record.sent_prompt) == {"messages": record.messages}
        assert record.prompt == record.messages[-1]["content"]
    workspace.evaluations.delete(evaluation, User())
    assert copies_of_secret(workspace.database.file) == 0


def test_instructions_after_a_placeholder_are_not_stored_with_each_row(workspace):
    run(workspace, Task.worded_as(["Sort {{question}}, by these: " + RULES]))
    assert copies_of_secret(workspace.database.file) == 2  # In the task, and in all the prompts.


def test_a_judges_prompts_share_the_document(workspace, scripted):
    run(workspace, Task(documents=(POLICY,)), [Case("Why?"), Case("How?")], "ab", judge="c")
    judged = [request for model, request in scripted.requests if model == "c"]
    assert len(judged) == 2 and all(POLICY.text in r.messages[-1]["content"] for r in judged)
    assert copies_of_secret(workspace.database.file) == 1


def test_a_saved_models_document_is_stored_once(workspace, tmp_path):
    system_prompt = POLICY.ahead_of("Be brief.")
    saved = {"backend": "scripted", "source": {"path": "a"}, "system_prompt": system_prompt}
    write_catalog(tmp_path, {"a": saved})
    evaluations = [run(workspace, Task(), seed=seed) for seed in (1, 2)]
    assert evaluations[0].variants[0].settings["system_prompt"] == system_prompt
    with workspace.database.transaction() as connection:
        connection.execute("DELETE FROM catalog_versions")  # Those are the file's own copies.
    assert copies_of_secret(workspace.database.file) == 1


def test_a_text_stays_until_the_last_thing_that_holds_it_is_deleted(workspace):
    cases, sets = (Case("q0", SECRET, "contains"),), QuestionSets(workspace.database)
    saved = sets.save(QuestionSet("set", cases), "local")
    first, second = (run(workspace, Task(), cases, seed=seed) for seed in (1, 2))
    assert copies_of_secret(workspace.database.file) == 1
    workspace.evaluations.delete(first, User())
    sets.delete(saved.id, User())
    assert workspace.evaluations.store.evaluations.get(second.id).cases == cases
    workspace.evaluations.delete(second, User())
    assert copies_of_secret(workspace.database.file) == 0


def test_a_chats_attachment_is_not_stored_with_each_turn(workspace, scripted):
    roomy = {"context_length": 65536}
    columns = [Column("a", roomy), Column("b", roomy | {"system_prompt": "Be brief."})]
    chat = workspace.new_conversation(columns)
    chat.attach(POLICY)
    for prompt in ("How long?", "And then?", "Why?"):
        chat.ask(prompt, workspace.catalog())
        assert chat.wait(60)
    assert copies_of_secret(workspace.database.file) == 2  # The other is for the turns to come.
    live = [reply.record for turn in chat.turns for reply in turn.replies.values()]
    assert workspace.conversations.records(chat.id, User()) == live
    assert all(POLICY.text in record.messages[0]["content"] for record in live)
    workspace.delete_conversation(chat.id)
    assert copies_of_secret(workspace.database.file) == 0


def test_a_long_prompt_in_a_chat_can_be_searched_and_is_not_stored_with_later_turns(workspace):
    chat = workspace.new_conversation([Column("a")])
    for prompt in (FILLER * 20 + RULES, "And then?", "Why?", "How?"):
        chat.ask(prompt, workspace.catalog())
        assert chat.wait(60)
    assert len(workspace.conversations.latest(User(), 9, words=[SECRET])) == 1
    assert copies_of_secret(workspace.database.file) == 2


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_reading_a_run_holds_no_prompt_for_each_row(workspace):
    """Each row's system prompt differs, so no two rows could share theirs."""
    cases = [Case(f"q{n}", "right", "contains", f"Be {n}.") for n in range(60)]
    spec = replace(spec_for(workspace, cases), task=Task(documents=(POLICY,)))
    store = workspace.evaluations.store

    def show():
        draft = workspace.evaluations.evaluation_for(replace(spec), "local", {})
        verdict = verdict_on(workspace, draft, spec.needs, linked_only=False)
        previews = [workspace.registry.preview(spec.entries[0], running.job)]
        assert not estimate(spec, verdict.evidence, previews, store, workspace.speed_tests)
        spreadsheets.grid_xlsx(verdict)

    running = begin(workspace, spec)
    assert running.job.wait(60)
    show()  # The first time, this also imports libraries.
    one_prompt = 2 * len(POLICY.text)  # Python takes two bytes for each of its characters.
    assert peak_bytes(show) < len(cases) * one_prompt / 2


@pytest.fixture
def queries(monkeypatch):
    """Every SQL statement that is run from now on."""
    seen, connect = [], database.files.connect

    def connect_and_trace(file):
        connection = connect(file)
        connection.set_trace_callback(seen.append)
        return connection

    monkeypatch.setattr(database.files, "connect", connect_and_trace)
    return seen


def listed(workspace):
    evaluations = workspace.evaluations
    return [evaluations.scores(header) for header in evaluations.store.evaluations.latest(9)]


def test_listing_runs_reads_no_question_answer_or_document(workspace, queries):
    run(workspace, Task(documents=(POLICY,)))
    queries.clear()
    assert listed(workspace) == [[("a", Rate(ROWS, ROWS))]]
    assert queries and not [query for query in queries if "texts" in query or "requests" in query]


def test_the_listed_rate_follows_a_persons_mark_and_a_change_of_the_checks(workspace, monkeypatch):
    evaluation = run(workspace, Task(), numbered(4))
    mark = verdict_on(workspace, evaluation, Needs()).evidence.cards[0].marks[0]
    answers = workspace.evaluations.store.answers
    answers.overrule(mark.record.id, criterion(evaluation.cases[0]), False, "local")
    assert listed(workspace) == [[("a", Rate(3, 4))]]
    with workspace.database.transaction() as connection:  # As if other checks had scored them.
        connection.execute("UPDATE requests SET text = 'wrong'")
    assert listed(workspace) == [[("a", Rate(3, 4))]]
    monkeypatch.setattr(pass_rates, "_scoring_code", lambda: "upgraded")
    assert listed(workspace) == [[("a", Rate(0, 4))]]


TEXTS = st.text('ab"\\\n 退😀', max_size=6)


@given(TEXTS, st.none() | TEXTS, st.lists(st.tuples(TEXTS, TEXTS), max_size=2), st.integers(0, 3))
def test_a_prompt_has_the_key_that_released_histories_hold(text, system_prompt, turns, repeat):
    prompt = Prompt(text, system_prompt, tuple(turns), repeat)
    assert prompt.key(7) == digest(text, system_prompt, 7 + repeat, *turns)


@pytest.fixture(scope="module")
def empty_history():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(";".join(MIGRATIONS))
        yield connection


@given(st.lists(TEXTS.filter(bool), min_size=1, max_size=3), st.data())
def test_whatever_is_cut_out_comes_back(empty_history, long_texts, data):
    spellings = [*long_texts, *(json.dumps(text)[1:-1] for text in long_texts)]
    strings = st.lists(TEXTS | st.sampled_from(spellings), max_size=5).map("".join)
    values = {"a": data.draw(strings), "b": [{"c": data.draw(strings)}, 1, None]}
    short, cuts = texts.cut_out(empty_history, "row", values, long_texts)
    assert texts.TextReader(empty_history).restore(short, texts.cuts_from(cuts)) == values
    stored = {text for (text,) in empty_history.execute("SELECT content FROM texts")}
    assert stored <= set(long_texts)  # The row's earlier texts have gone.


@pytest.fixture
def released_history(tmp_path):
    """A history of schema 11, with the document twice in each request. Also gives those."""
    messages = [{"role": "system", "content": POLICY.ahead_of("")}]
    records = [
        Record("a", "a", "openai", messages=messages, sent_prompt=f"{json.dumps(messages)} {n}")
        for n in range(ROWS)
    ]
    file = tmp_path / "old.sqlite3"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(";".join([*MIGRATIONS[:11], "PRAGMA user_version = 11"]))
        connection.executemany(
            """INSERT INTO requests (id, created_at, messages, sent_prompt, model, label, backend,
            output_tokens, chunks, contended, prompt, text, reasoning, ignored, notices, settings)
            VALUES (?, ?, ?, ?, 'a', 'a', 'openai', 0, 0, 0, '', '', '', '[]', '[]', '{}')""",
            [(r.id, r.created_at, json.dumps(r.messages), r.sent_prompt) for r in records],
        )
        connection.commit()
    return file, records


def records_in(file):
    with Database(file).transaction() as connection:
        return requests.select(connection, "SELECT * FROM requests ORDER BY rowid")


def test_a_released_history_shrinks_and_reads_the_same(released_history):
    file, records = released_history
    assert copies_of_secret(file) == 2 * ROWS
    assert records_in(file) == records
    assert copies_of_secret(file) == 1 and file.stat().st_size < 5 * len(POLICY.text.encode())


def test_a_history_may_be_converted_while_another_start_checks_it(released_history, monkeypatch):
    file, records = released_history
    connect, read_meanwhile = database.files.connect, []

    def convert_during_the_check(statement):
        if statement == 'SELECT * FROM "conversations"':  # The first table that is checked.
            read_meanwhile.extend(records_in(file))

    def connect_first(file):
        monkeypatch.setattr(database.files, "connect", connect)
        connection = connect(file)
        connection.set_trace_callback(convert_during_the_check)
        return connection

    monkeypatch.setattr(database.files, "connect", connect_first)
    assert records_in(file) == records == read_meanwhile


def test_a_conversion_that_breaks_off_goes_on_at_the_next_start(released_history, monkeypatch):
    file, records = released_history
    convert_row = older_texts._convert_row

    def convert_until_the_eighth(connection, table, row_id):
        if row_id == records[7].id:
            raise KeyboardInterrupt
        convert_row(connection, table, row_id)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(older_texts, "ROWS_AT_A_TIME", 5)
        patch.setattr(older_texts, "_convert_row", convert_until_the_eighth)
        records_in(file)
    assert copies_of_secret(file) == 1 + 2 * (ROWS - 5)
    assert records_in(file) == records and copies_of_secret(file) == 1
    assert older_texts.PENDING_TABLE not in "".join(dump(file))
