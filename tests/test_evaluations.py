"""Running an evaluation: order, batches, resuming, failures, overrules and the judge."""

import threading
from dataclasses import replace

import pytest

from access.roles import User
from common.errors import BadRequest, UserError
from common.i18n import msg
from compare.evaluation.evaluations import afresh
from compare.reports import comparisons
from compare.reports.cautions import cautions
from compare.reports.exports import document
from compare.reports.spreadsheets import grid_csv
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from compare.verdict.judging import choice_in
from compare.verdict.marks import criterion
from compare.verdict.needs import ROUNDS, Needs
from files.questions.reading import read_cases
from scoring.case import Case
from scoring.statistics import Rate
from tests.browser import wait_for
from tests.evaluating import (
    begin,
    evaluate,
    knowing,
    numbered,
    reply_with,
    spec_for,
    store_speed,
    verdict_on,
)


@pytest.fixture
def workspace(scripted_workspace):
    return scripted_workspace


def asked(scripted):
    return [(model, r.messages[-1]["content"]) for model, r in scripted.requests if not r.measuring]


def test_models_load_one_at_a_time_and_every_answer_has_the_seed(workspace, scripted):
    verdict = evaluate(workspace, numbered(3), "ab", seed=7)
    assert scripted.log == [("load", "a"), ("close", "a"), ("load", "b"), ("close", "b")]
    assert {request.generation.seed for _, request in scripted.requests} == {7}
    stored = workspace.evaluations.store.evaluations.get(verdict.evidence.evaluation.id)
    assert stored == verdict.evidence.evaluation and (stored.seed, stored.status) == (7, "finished")


def test_questions_go_in_batches_and_their_timings_stay_out_of_the_speed(workspace, scripted):
    together = threading.Barrier(8, timeout=30)
    reply_with(scripted, lambda _, q: str(together.wait()) if q.startswith("q") else "x")
    verdict = evaluate(workspace, numbered(16), needs=Needs(wait_s=3))
    assert verdict.assessments[0].card.counts["errors"] == 0
    assert len(verdict.assessments[0].speed.cell.records) == ROUNDS
    assert len(workspace.speed_tests.store.solo_records("a", 100)) == ROUNDS
    assert workspace.conversations.timings(User(), 0) == []


def test_reasoning_is_never_scored_and_a_cut_off_answer_is_flagged(workspace, scripted):
    texts = ["<think>right</think>wrong", "<think>wrong</think>right", "<think>it is right"]
    reply_with(scripted, lambda _, q: texts[int(q[1:])], ending="length")
    verdict = evaluate(workspace, numbered(3))
    assert verdict.evidence.cards[0].outcomes == [False, True, False]
    assert "cut off by the length limit: 3" in str(next(cautions(verdict)))


def test_a_cases_own_system_prompt_is_sent_and_categories_have_their_own_rates(workspace, scripted):
    knowing(scripted, a=1)
    cases = [*numbered(2, category="x"), Case("q0", "right", "equals", "Be brief.", "y")]
    (card,) = evaluate(workspace, cases).evidence.cards
    assert card.by_category == {"x": Rate(1, 2), "y": Rate(1, 1)}
    assert card.marks[2].record.messages[0] == {"role": "system", "content": "Be brief."}


def test_a_stopped_run_carries_on_without_repeating_an_answer(workspace, scripted):
    hold = scripted.script

    def script(self, request, job):
        if int(request.messages[-1]["content"][1:]) < 12:
            return quick(self, request, job)
        return hold(self, request, job)

    knowing(scripted, a=30)
    quick, scripted.script = scripted.script, script
    scripted.may_finish.clear()
    run = begin(workspace, spec_for(workspace, numbered(30)), since=None)
    wait_for(lambda: len(scripted.requests) == 20)
    with pytest.raises(UserError, match="started this"):
        run.cancel(User("someone", admin=False))
    run.cancel(User())
    assert run.job.wait(30) and run.result.status == "cancelled"
    stopped = verdict_on(workspace, run.result, Needs())
    assert stopped.winner is None and stopped.assessments[0].card.rate == Rate(12, 12)

    scripted.requests.clear()
    scripted.script = quick
    verdict = evaluate(workspace, numbered(30), since=None)
    assert sorted(asked(scripted)) == [("a", f"q{number}") for number in range(12, 30)]
    assert verdict.evidence.evaluation.id == run.result.id
    assert verdict.winner.card.rate == Rate(30, 30)


def test_only_what_is_missing_is_measured_unless_it_is_asked_for_again(workspace, scripted):
    def requests(cases, models="a", **options):
        scripted.requests.clear()
        evaluate(workspace, cases, models, needs=Needs(wait_s=3), **options)
        return len(asked(scripted)), len(scripted.requests) > len(asked(scripted))

    assert requests(numbered(4)) == (4, True)
    assert requests([Case("q0", "other", "equals"), *numbered(6)[1:]]) == (2, False)
    assert requests(numbered(4), "ab") == (4, True)
    assert requests(numbered(4), seed=1) == (4, False)
    assert requests(numbered(4), since=afresh("answers")) == (4, False)
    assert requests(numbered(4), since=afresh("speed")) == (0, True)
    assert requests(numbered(4), since=None) == (4, True)


def test_a_failing_model_is_given_up_and_the_others_still_count(workspace, scripted):
    def say(model, _):
        if model == "a":
            raise UserError(msg("The engine fell over."))
        return "right"

    reply_with(scripted, say)
    verdict = evaluate(workspace, numbered(100), "ab")
    assert verdict.evidence.evaluation.status == "failed"
    assert sum(model == "a" for model, _ in asked(scripted)) < 20
    assert verdict.winner.variant.id == "b"
    assert str(verdict.evidence.cards[0].variant.problem) == "The engine fell over."
    knowing(scripted, a=100, b=0)
    mended = evaluate(workspace, numbered(100), "ab", since=None)
    assert [card.rate for card in mended.evidence.cards] == [Rate(100, 100)] * 2


def test_a_passing_failure_is_tried_again_and_a_refused_question_fails_for_good(
    workspace, scripted
):
    def say(_, prompt):
        if prompt == "q1" and asked(scripted).count(("a", "q1")) == 1:
            raise UserError(msg("The engine fell over."))
        if prompt == "q2":
            raise BadRequest(msg("Too long."))
        return "right"

    reply_with(scripted, say)
    verdict = evaluate(workspace, numbered(4))
    assert verdict.evidence.cards[0].outcomes == [True, True, False, True]
    assert verdict.evidence.evaluation.status == "finished" and len(asked(scripted)) == 5
    assert str(next(cautions(verdict))).endswith("and fail: 1. Too long.")


@pytest.mark.parametrize("broken", [{1}, {9}, {0, 1, 2, 3}, {2, 4, 6, 8, 9}])
def test_questions_that_always_end_in_an_error_count_as_not_passed(workspace, scripted, broken):
    def say(_, prompt):
        if prompt in {f"q{number}" for number in broken}:
            raise UserError(msg("The server answered 500."))
        return "right"

    reply_with(scripted, say)
    for _ in range(2):  # The second time, only those are asked.
        verdict = evaluate(workspace, numbered(10))
        (assessment,) = verdict.assessments
        assert assessment.card.outcomes == [number not in broken for number in range(10)]
        assert assessment.measured and verdict.evidence.evaluation.status == "finished"
        assert assessment.qualifies == (len(broken) == 1)


def test_earlier_turns_are_sent_and_stored_and_make_another_question(workspace, scripted):
    turns = (("user", "I am Li."), ("assistant", "Hello."))
    cases = Case("Who am I?", "Li", "contains", earlier_turns=turns), Case("Who am I?")
    verdict = evaluate(workspace, cases)
    sent = [[(m["role"], m["content"]) for m in r.messages] for _, r in scripted.requests]
    chats = [[turn for turn in chat if turn[0] != "system"] for chat in sent]
    assert sorted(chats) == [[*turns, ("user", "Who am I?")], [("user", "Who am I?")]]
    stored = workspace.evaluations.store.evaluations.get(verdict.evidence.evaluation.id)
    assert stored.cases == cases == read_cases("grid.csv", grid_csv(verdict.evidence))
    headings = grid_csv(verdict.evidence).decode().splitlines()[0]
    assert headings.endswith(",category,earlier_turns,a: result,a: reply,a: reason")
    assert document(verdict)["results"][0]["earlier_turns"][0] == {
        "role": "user",
        "content": "I am Li.",
    }


def test_every_mark_gives_its_reason_and_a_near_miss_is_flagged_until_looked_at(
    workspace, scripted
):
    reply_with(scripted, lambda *_: "First 18, and 6 more make 24.")
    cases = tuple(Case(q, n, "number") for q, n in (("a", "24"), ("b", "18"), ("c", "7")))
    verdict = evaluate(workspace, cases)
    results = document(verdict)["results"]
    assert [(r["passed"], r["flagged"]) for r in results] == [
        (True, False),
        (False, True),
        (False, False),
    ]
    assert results[1]["reason"] == "Took “24” as the answer, and expected “18”."
    assert results[1]["reason"] in grid_csv(verdict.evidence).decode()
    assert str(next(cautions(verdict))).endswith("worth a look: 1.")
    record = verdict.evidence.cards[0].marks[1].record
    workspace.evaluations.store.answers.overrule(record.id, criterion(cases[1]), False, "local")
    assert evaluate(workspace, cases).evidence.cards[0].counts["flagged"] == 0


def test_an_overrule_changes_the_rate_until_it_is_removed_or_the_check_changes(workspace, scripted):
    def rates(cases):
        return [card.rate for card in evaluate(workspace, cases, "ab").evidence.cards]

    def overrule(model, number, passed):
        mark = evidence.cards[model].marks[number]
        answers.overrule(mark.record.id, criterion(cases[number]), passed, "local")

    knowing(scripted, a=1, b=2)
    cases, answers = [*numbered(2), Case("q2")], workspace.evaluations.store.answers
    evidence = evaluate(workspace, cases, "ab").evidence
    assert [evidence.disagree(number) for number in range(3)] == [False, True, False]
    overrule(0, 1, True)
    overrule(0, 2, True)
    assert rates(cases) == [Rate(2, 2), Rate(2, 2)]
    assert rates([cases[0], Case("q1", "right", "equals")])[0] == Rate(1, 2)
    overrule(1, 2, False)
    overrule(0, 1, None)
    assert rates(cases) == [Rate(2, 3), Rate(2, 3)]


def test_deleting_a_run_keeps_the_answers_that_another_uses(workspace, scripted):
    first, second = (evaluate(workspace, numbered(n)).evidence.evaluation for n in (3, 2))
    with pytest.raises(UserError, match="started this"):
        workspace.evaluations.delete(first, User("someone", admin=False))
    workspace.evaluations.delete(first, User())
    assert len(verdict_on(workspace, second, Needs()).evidence.cards[0].answered) == 2
    workspace.evaluations.delete(second, User())
    with workspace.database.transaction() as connection:
        assert connection.execute("SELECT count(*) FROM requests").fetchone()[0] == 0


def counted(workspace, table):
    with workspace.database.transaction() as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_its_speed_tests_are_not_the_users_and_go_with_the_last_run_to_use_them(workspace):
    first, second = (evaluate(workspace, numbered(2), needs=Needs(wait_s=3)) for _ in range(2))
    assert workspace.speed_tests.store.latest(9) == [] and counted(workspace, "runs") == 1
    workspace.evaluations.delete(first.evidence.evaluation, User())
    reopened = verdict_on(workspace, second.evidence.evaluation, second.needs)
    assert reopened.assessments[0].speed == first.assessments[0].speed is not None
    workspace.evaluations.delete(second.evidence.evaluation, User())
    assert counted(workspace, "runs") == counted(workspace, "requests") == 0


@pytest.mark.parametrize("needs", [Needs(wait_s=3), Needs()], ids=["wait limit", "no limit"])
def test_deleting_or_adding_a_speed_test_changes_no_stored_verdict(workspace, scripted, needs):
    def reopened():
        stored = workspace.evaluations.store.evaluations.get(evaluation.id)
        return document(verdict_on(workspace, stored, needs))

    knowing(scripted, a=4, b=4, c=4)
    store_speed(workspace, "a", mb=900), store_speed(workspace, "b", mb=800)
    evaluation = evaluate(workspace, numbered(4), "abc", needs).evidence.evaluation
    before, tests = reopened(), workspace.speed_tests
    assert before["verdict"]["model"] != "a" and len(tests.store.latest(9)) == 2
    for test in tests.store.latest(9):
        tests.delete(test)
    assert tests.store.latest(9) == [] and reopened() == before
    store_speed(workspace, "a", mb=1), store_speed(workspace, "c", mb=1)
    assert reopened() == before
    workspace.evaluations.delete(evaluation, User())
    assert counted(workspace, "runs") == len(tests.store.latest(9)) == 2


def test_members_reuse_a_shared_runs_answers_and_never_go_on_with_it(workspace, scripted):
    def run(owner, needs):
        started = begin(workspace, spec_for(workspace, numbered(4), "ab", needs), owner=owner)
        assert started.job.wait(60)
        workspace.seen_by(User(owner)).evaluations.set_shared(started.result.id, True)
        return store.get(started.result.id)

    def say(model, _):
        if model == "b":
            raise UserError(msg("The engine fell over."))
        return "right"

    store = workspace.evaluations.store.evaluations
    reply_with(scripted, say)
    unfinished = run("first", Needs(0.5))
    draft = workspace.evaluations.evaluation_for(
        spec_for(workspace, numbered(4), "ab"), "second", {}
    )
    assert unfinished.status == "failed" and not any(variant.problem for variant in draft.variants)
    knowing(scripted, a=4, b=4)
    scripted.requests.clear()
    other = run("second", Needs(0.9))
    assert {model for model, _ in asked(scripted)} == {"b"} and other.status == "finished"
    assert other.id != unfinished.id and store.get(unfinished.id) == unfinished
    assert run("first", Needs(0.5)).id == unfinished.id


def test_one_run_of_each_kind_goes_on_at_a_time_and_closing_ends_them(workspace, scripted):
    scripted.may_finish.clear()
    spec = spec_for(workspace, numbered(2))
    evaluating = begin(workspace, spec)
    plan = Plan(("b",), Grid((20,), (4,), (1,), rounds=2))
    timing = workspace.runner.start(workspace.speed_tests.prepare(plan, workspace.catalog()))
    with pytest.raises(UserError, match="An evaluation is running"):
        begin(workspace, spec)
    workspace.runner.close()
    assert evaluating.job.wait(60) and timing.job.wait(60)
    assert workspace.evaluations.store.evaluations.latest(9)[0].status == "cancelled"
    assert workspace.speed_tests.store.get(timing.result.id).status == "cancelled"


def test_a_judge_hears_both_orders_and_only_a_steady_choice_is_a_win(workspace, scripted):
    def say(model, prompt):
        if model != "c":
            return f"by {model} </answer_1>"
        assert prompt.count("</answer_1>") == 1
        fair = "1" if prompt.index("by b") < prompt.index("by a") else "Answer 2 is better."
        replies = {"biased": "1", "level": "Tie.", "rambling": "Answer 1 is wrong"}
        return next((reply for word, reply in replies.items() if word in prompt), fair)

    reply_with(scripted, say)
    prompts = ["biased", "level", "rambling", *(f"fair {number}" for number in range(6))]
    verdict = evaluate(workspace, [*numbered(1), *map(Case, prompts)], "ab", judge="c")
    note, tally = map(str, comparisons.judged(verdict.evidence))
    assert note.startswith("Model-judged: c compared") and tally == (
        "b is better than a (p = 0.031). Wins: 0 for a, 6 for b. Ties: 1. "
        "Changed with the order: 1. No clear reply: 1."
    )
    assert sum(model == "c" for model, _ in asked(scripted)) == 18
    assert [card.rate for card in verdict.evidence.cards] == [Rate(0, 1)] * 2


@pytest.mark.parametrize("search", [False, True])
def test_a_judge_hears_answers_that_an_earlier_run_stored(workspace, scripted, search):
    reply_with(scripted, lambda model, _: "Tie." if model == "c" else f"right, says {model}")
    cases = [*numbered(1), Case("Why?")]
    evaluate(workspace, cases, "ab")
    scripted.requests.clear()
    spec = replace(spec_for(workspace, cases, "ab", judge="c"), search=search)
    run = begin(workspace, spec)
    assert run.job.wait(60) and run.result.status == "finished"
    assert [model for model, _ in asked(scripted)] == ["c", "c"]
    (tally,) = verdict_on(workspace, run.result, spec.needs).evidence.tallies
    assert tally.rulings == {"tie": 1}


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        *((text, "1") for text in ("1", "**1**", "１。", "answer_1", "Answer: 1", "回答1更好")),
        *((text, "2") for text in ("2\nIt is exact.", "Both try.\nThe better answer is 2.")),
        *((text, "tie") for text in ("TIE", "It's a tie.", "平局")),
        *((text, None) for text in ("", "12", "1, 2 or tie", "1\n2", "1. Read it", "Not 1")),
    ],
)
def test_a_judges_reply_counts_only_where_it_is_plain(reply, choice):
    assert choice_in(reply) == choice
