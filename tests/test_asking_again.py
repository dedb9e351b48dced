"""Asking an evaluation's questions again, and what its reports then say."""

import io

import pytest
from openpyxl import load_workbook

from backends.contract import Footprint
from common.errors import UserError
from common.i18n import msg
from common.jobs import Cancelled
from compare.evaluation.evaluations import afresh
from compare.reports import exports, sentences, spreadsheets
from compare.verdict.marks import criterion
from compare.verdict.needs import Needs
from history.records import AS_ADMIN
from tests.browser import wait_for
from tests.evaluating import begin, evaluate, knowing, numbered, reply_with, spec_for, verdict_on
from ui.choose.report import report

CASES = numbered(40)


def on_the_page(workspace, models="a", owner="local", since=()):
    spec = spec_for(workspace, CASES, models)
    draft = workspace.evaluations.evaluation_for(spec, owner, dict(since))
    return verdict_on(workspace, draft, spec.needs, linked_only=False)


@pytest.fixture
def interrupted(scripted_workspace, scripted):
    """All were right at first. Asked again, eight were wrong, and then it was stopped."""

    def answers_stored():
        with scripted_workspace.database.transaction() as connection:
            return connection.execute("SELECT count(*) FROM answers").fetchone()[0]

    def say(model, prompt):
        if int(prompt[1:]) < 8:
            return "wrong"
        wait_for(lambda: answers_stored() == 40 + 8)
        raise Cancelled

    knowing(scripted, a=40, b=40)
    evaluate(scripted_workspace, CASES)
    reply_with(scripted, say)
    again = afresh("answers")
    run = begin(scripted_workspace, spec_for(scripted_workspace, CASES), again)
    assert run.job.wait(60) and run.result.status != "finished"
    return run.result


def test_old_answers_do_not_fill_the_gaps(scripted_workspace, interrupted):
    for view in ({}, {"models": "ab"}, {"owner": "other"}, {"since": {"speed": 1}}):
        verdict = on_the_page(scripted_workspace, **view)
        card = verdict.evidence.cards[0]
        assert (card.rate.passed, len(card.still_to_ask), verdict.winner) == (0, 32, None), view


def test_it_goes_on_with_new_answers_only(scripted_workspace, scripted, interrupted):
    knowing(scripted, a=0)
    verdict = evaluate(scripted_workspace, CASES)
    assert verdict.evidence.evaluation.id == interrupted.id
    assert (verdict.evidence.cards[0].rate.passed, verdict.evidence.cards[0].rate.scored) == (0, 40)


def test_an_old_answer_does_not_hide_a_new_error(scripted_workspace, scripted):
    def say(model, prompt):
        if prompt == "q0":
            raise UserError(msg("It broke."))
        return "right"

    knowing(scripted, a=40)
    evaluate(scripted_workspace, CASES)
    reply_with(scripted, say)
    evaluate(scripted_workspace, CASES, since=afresh("answers"))
    assert on_the_page(scripted_workspace).evidence.cards[0].rate.passed == 39


def test_an_unfinished_run_is_reported_as_such(scripted_workspace, interrupted):
    page = report(verdict_on(scripted_workspace, interrupted, Needs()), ["a"]).decode()
    assert "The answers to 8 of 40 questions" in page and "32 of 40 answers are missing" in page


def test_a_mark_stays_with_the_same_text_and_names_who_made_it(scripted_workspace, scripted):
    knowing(scripted, a=0)
    card = evaluate(scripted_workspace, CASES[:2]).evidence.cards[0]
    for case, mark in zip(CASES, card.marks, strict=False):
        answers = scripted_workspace.evaluations.store.answers
        answers.overrule(mark.record.id, criterion(case), True, f"{AS_ADMIN}3f2a99")
    reply_with(scripted, lambda _, prompt: "wrong" if prompt == "q0" else "otherwise wrong")
    for _ in range(2):
        verdict = evaluate(scripted_workspace, CASES[:2], since=afresh("answers"))
    results = exports.document(verdict)["results"]
    assert [(r["passed"], r["overruled_by"]) for r in results] == [
        (True, "admin 3f2a"),
        (False, None),
    ]
    assert b"Marked by admin 3f2a on" in spreadsheets.grid_csv(verdict.evidence)


def test_reports_have_what_was_in_force_and_the_verdict(scripted_workspace, scripted):
    knowing(scripted, a=9)
    verdict = evaluate(scripted_workspace, numbered(10, system_prompt="Be <brief>."))
    page = report(verdict, ["a"]).decode()
    assert "at temperature 0.7" in page
    assert '<td>system_prompt</td><td class="text">Be &lt;brief&gt;.</td>' in page
    sheet = load_workbook(io.BytesIO(spreadsheets.grid_xlsx(verdict)))["Verdict"]
    lines = [row[0] for row in sheet.values]
    assert "Provisional: Run a, the smallest model that meets every need." in lines
    assert "Needed: at least 80% of the questions right." in lines


def test_no_number_of_questions_is_promised_beside_a_doubt_that_none_settles(
    scripted_workspace, scripted
):
    knowing(scripted, a=7, b=8)
    said = " ".join(map(str, sentences.doubts(evaluate(scripted_workspace, CASES[:10], "ab"))))
    assert "may not settle it" in said and "questions settle it" not in said


def test_a_winner_with_an_error_is_not_called_unmeasured(scripted_workspace, scripted):
    def say(model, prompt):
        if prompt == "q0":
            raise UserError(msg("It broke."))
        return "wrong" if (model, prompt) == ("a", "q1") else "right"

    def doubts_at(pass_rate):
        verdict = verdict_on(scripted_workspace, evaluation, Needs(pass_rate))
        return verdict.winner.label, list(map(str, sentences.doubts(verdict)))

    reply_with(scripted, say)
    scripted.footprint = lambda self, job: Footprint(parameters={"a": 1, "b": 2}[self.entry.id])
    evaluation = evaluate(scripted_workspace, CASES[:10], "ab").evidence.evaluation
    winner, doubts = doubts_at(0.85)
    assert winner == "b" and doubts[:3] == [
        "a is not fully measured, and might do.",
        "The true pass rate of b may be from 59.6% to 98.2%.",
        "Answers of b that ended in an error, and are worth asking for again: 1.",
    ]
    assert doubts_at(0.3) == ("a", [])
