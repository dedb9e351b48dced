"""Sets and runs with many categories in the history, also as an earlier release stored them."""

import json

from pydantic import TypeAdapter

from compare.evaluation import store
from compare.questions import sets
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet, QuestionSets
from compare.verdict import pass_rates
from compare.verdict.marks import criterion
from compare.verdict.needs import Needs
from history.database import Database, history_file
from scoring.case_sets import cases_as_json, cases_from_json
from scoring.statistics import Rate
from tests.evaluating import evaluate, reply_with, verdict_on
from tests.test_labels import TOPICS, expecting


def as_released(cases):
    """Writes cases as 021f4ea did, which gave `contains` to more than 12 categories."""
    return json.dumps([case.described() for case in cases])


def test_a_released_run_gets_labels_and_keeps_its_overrule(
    scripted_workspace, scripted, monkeypatch
):
    reply_with(scripted, lambda _, prompt: TOPICS[0] if prompt == "m0" else ", ".join(TOPICS))
    cases, evidence = (
        expecting(TOPICS[:13] * 2, check="contains"),
        scripted_workspace.evaluations.store,
    )
    old = evaluate(scripted_workspace, cases).evidence
    [card], run_id = old.cards, old.evaluation.id
    evidence.answers.overrule(card.marks[1].record.id, criterion(cases[1]), True, "local")

    def listed_rate():
        [(_, rate)] = pass_rates.pass_rates(old.evaluation, evidence)
        return rate

    with monkeypatch.context() as release:
        release.setattr(pass_rates, "_scoring_code", lambda: "the release's")
        assert listed_rate() == Rate(26, 26)
        release.setattr(store, "cases_as_json", as_released)
        evidence.evaluations.save(old.evaluation)

    opened = evidence.evaluations.get(run_id)
    [card] = verdict_on(scripted_workspace, opened, Needs()).evidence.cards
    assert opened.cases == expecting(TOPICS[:13] * 2)
    assert card.rate == listed_rate() == Rate(2, 26) and card.marks[1].overruled

    evidence.answers.overrule(card.marks[1].record.id, criterion(opened.cases[1]), None, "local")
    assert listed_rate() == Rate(1, 26)


def test_a_released_set_gets_labels(monkeypatch):
    saved = QuestionSets(Database(history_file()))
    with monkeypatch.context() as release:
        release.setattr(sets, "cases_as_json", as_released)
        old = QuestionSet("bank", expecting(TOPICS * 2, check="contains"))
        saved.save(old, "local")
    assert saved.get("bank", 1).cases == expecting(TOPICS * 2)


def test_a_set_comes_back_as_it_was_stored_and_has_its_labels_once():
    drafts = TypeAdapter(QuestionDraft)
    for check in (None, "contains"):
        for labels in (TOPICS, TOPICS[:3]):
            cases = expecting(labels * 2, check=check)
            assert cases_from_json(cases_as_json(cases)) == cases
            stored = drafts.dump_json(QuestionDraft(QuestionSet("set", cases)))
            assert drafts.validate_python(json.loads(stored)).original.cases == cases
    assert cases_as_json(expecting(TOPICS * 2)).count(TOPICS[0]) == 3
    few = expecting(TOPICS[:3] * 2, check="contains")  # A release gave these `label` unless told.
    assert cases_from_json(as_released(few)) == few
