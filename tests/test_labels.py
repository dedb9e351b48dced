"""Many labels, several in one answer, their scores, and the fields that a schema closes."""

import json
from itertools import product

import pytest

from assistants import forms
from assistants.closed_fields import repeating_fields
from compare.reports.confusion import LabelScore, confusions_in
from compare.reports.exports import document
from compare.verdict.marks import criterion
from compare.verdict.needs import Needs
from files.questions.cases import cases_from
from scoring.case import Case
from scoring.checks import passes, score
from scoring.statistics import Rate
from tests.evaluating import evaluate, reply_with, verdict_on

THINGS = ("card", "pin", "cash", "transfer", "refund", "account", "payment")
STATES = ("arrival", "blocked", "limit", "fee", "pending", "failed", "lost", "stolen", "declined")
STATES += ("linking", "not_updated_after_a_cheque_or_cash_deposit")
TOPICS = tuple(f"{thing}_{state}" for thing, state in product(THINGS, STATES))


def expecting(answers, **more):
    rows = ({"prompt": f"m{n}", "expected": answer, **more} for n, answer in enumerate(answers))
    return cases_from(enumerate(rows, 1))


def overruled(workspace, verdict, marks):
    """Returns the verdict after a person has marked the first card's answers, by their index."""
    card = verdict.evidence.cards[0]
    for index, passed in marks.items():
        record_id, key = card.marks[index].record.id, criterion(card.cases[index])
        workspace.evaluations.store.answers.overrule(record_id, key, passed, "local")
    return verdict_on(workspace, verdict.evidence.evaluation, Needs())


def test_77_categories_are_labels():
    cases = expecting(TOPICS * 2)
    assert {(case.check, case.labels) for case in cases} == {("label", TOPICS)}
    assert not any(passes(case, ", ".join(TOPICS)) for case in cases)
    assert all(passes(case, f"It is {case.expected}.") for case in cases)
    assert passes(cases[0], "Card arrival") and passes(cases[0], r"It is card\_arrival")
    assert expecting(TOPICS[:30] + TOPICS[:4])[0].check == "label"
    assert expecting([f"类别{topic[:9]}" for topic in TOPICS] * 2)[0].check == "label"


def test_a_labels_words_in_an_explanation_name_no_second_label():
    case = expecting((*TOPICS, "other") * 2)[0]
    assert passes(case, "card_arrival, as they ask when the card comes and mention a card fee.")
    for both in ("card_arrival or card_fee", "card arrival or card fee", "card_arrival or other"):
        assert not passes(case, both)


def test_results_and_dates_that_come_again_are_no_labels():
    assert forms.choices_for(expecting([str(number) for number in range(30)] * 2)) == ()
    assert expecting(["2024-03-05", "2024-03-06"] * 3)[0].check == "contains"


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        ("shipping, billing", ["billing", "shipping"]),
        ('["shipping", "billing"]', ["billing", "shipping"]),
        ("Billing and shipping, not spam.", ["billing", "shipping"]),
        ("billing, shipping, spam", ["billing", "shipping", "spam"]),
        ("It is not billing, it is shipping.", ["shipping"]),
    ],
)
def test_an_answer_may_list_several_labels(reply, named):
    for case in expecting(["billing", "shipping", "spam", "billing, shipping"] * 2):
        scored = score(case, reply)
        assert (list(scored.named), scored.passed) == (named, ", ".join(named) == case.expected)


def test_a_comma_may_be_part_of_a_label_and_lists_can_be_forced():
    assert expecting(["Travel, abroad", "Food"] * 2)[0].labels == ("Travel, abroad", "Food")
    assert passes(expecting(["账单、物流", "账单", "物流"] * 2)[0], "物流，账单")
    choices = forms.choices_for(expecting(["a1", "b1", "c1", "b1; a1"] * 2))
    assert choices == ("a1", "b1", "c1", "a1, b1", "a1, c1", "b1, c1")


@pytest.mark.parametrize(
    ("labels", "reply", "named"),
    [
        (("满意", "不满意"), "顾客不太满意", "不满意"),
        (("urgent", "not urgent"), "non-urgent", "not urgent"),
        (("urgent", "non-urgent"), "It is not urgent.", "non-urgent"),
        (("spam", "not spam"), "This is not spam. Spam usually has links.", "not spam"),
        (("spam", "not spam"), "Not spam\n\nIt lacks the usual marks of spam.", "not spam"),
        (("满意", "不满意"), "不满意。满意的顾客不会退货。", "不满意"),
        (("1", "2", "5"), "I give it 2 out of 5.", "2"),
        (("1", "4", "5"), "Score: 4/5", "4"),
    ],
)
def test_a_label_that_is_put_in_other_words(labels, reply, named):
    assert score(expecting(labels, check="label")[0], reply).named == (named,)


@pytest.mark.parametrize(
    "reply",
    [
        "spam or not spam",
        "not spam or spam",
        "not spam, spam",
        "- not spam\n- spam",
        "This is not spam. Wait, it is spam.",
        "It might be not spam. Spam seems likelier.",
    ],
)
def test_a_reply_that_wavers_between_opposites_names_both(reply):
    case = expecting(["spam", "not spam"], check="label")[0]
    assert score(case, reply).named == ("spam", "not spam")


def test_each_label_has_its_precision_and_recall_and_overrules_count(scripted_workspace, scripted):
    replies = ["billing", "billing", "an invoice", "billing", "spam", "spam or billing"]
    reply_with(scripted, lambda _, prompt: replies[int(prompt[1:])])
    verdict = evaluate(scripted_workspace, expecting(["billing"] * 3 + ["spam"] * 3))
    [table] = confusions_in(verdict.evidence.cards)
    assert table.scores == [LabelScore("billing", 3, 3, 2), LabelScore("spam", 3, 1, 1)]
    assert table.tables()[0][1] == {
        "Label": "spam",
        "Found (recall)": "33% (1/3)",
        "Right when given (precision)": "100% (1/1)",
    }

    verdict = overruled(scripted_workspace, verdict, {2: True, 3: True, 0: False})
    [table] = confusions_in(verdict.evidence.cards)
    assert table.scores == [LabelScore("billing", 3, 2, 2), LabelScore("spam", 3, 2, 2)]
    assert table.counts["billing", "billing"] + table.counts["spam", "spam"] == 4
    [summary] = document(verdict)["summary"]
    assert summary["passed"] == 4
    assert [(row["precision"], row["recall"]) for row in summary["label_scores"]] == [
        (1, 2 / 3)
    ] * 2


def test_many_labels_get_their_commonest_mistake_in_place_of_a_matrix(scripted_workspace, scripted):
    reply_with(scripted, lambda *_: TOPICS[0])
    verdict = evaluate(scripted_workspace, expecting(TOPICS[:13] * 2))
    [[first, *_, last]] = confusions_in(verdict.evidence.cards)[0].tables()
    assert list(last.values()) == [TOPICS[0], "100% (2/2)", "8% (2/26)", "–"]
    assert list(first.values()) == [TOPICS[1], "0% (0/2)", "–", f"{TOPICS[0]} × 2"]


def test_an_overrule_reaches_each_field_and_its_labels(scripted_workspace, scripted):
    reply_with(scripted, lambda *_: '{"team": "billing", "id": 1}')
    teams = ["billing", "billing", "spam", "spam"]
    cases = expecting([json.dumps({"team": team, "id": 1}) for team in teams])
    verdict = overruled(
        scripted_workspace, evaluate(scripted_workspace, cases), {0: False, 2: True, 3: False}
    )
    [card] = verdict.evidence.cards
    assert (card.rate, card.by_field) == (Rate(2, 4), {"team": Rate(2, 4), "id": Rate(3, 4)})
    assert [label.right for label in confusions_in([card])[0].scores] == [1, 1]


def test_an_answer_that_is_cut_off_in_its_working_counts_as_failed(scripted_workspace, scripted):
    reply_with(scripted, lambda *_: "First, 9 * 2 = 18, and", ending="length")
    assert evaluate(scripted_workspace, expecting(["18"])).evidence.cards[0].rate == Rate(0, 1)


def with_field(values, question="Message"):
    return [
        Case(question.format(value), json.dumps({"kind": value, "id": index}), "fields")
        for index, value in enumerate(values)
    ]


@pytest.mark.parametrize(
    ("values", "question", "is_closed", "reason"),
    [
        (["pub", "cafe"] * 3, "Message", True, "look complete"),
        (["pub", "cafe"] * 3, "Is it a pub or a cafe?", True, "look complete"),
        (["pub", "cafe"] * 9 + ["bar"], "Message", False, "“bar” is in fewer than 3 rows"),
        (["pub", "cafe"] * 9, "Book a {}", False, "taken from the questions"),
        (["A-1", "B-2"] * 3, "Message", False, "have digits"),
        (["pub", "cafe", "pub, cafe"] * 3, "Message", False, "list several"),
    ],
)
def test_a_field_is_closed_only_if_its_values_look_complete(values, question, is_closed, reason):
    cases = with_field(values, question)
    schema = forms.schema_for(cases)
    assert ("enum" in json.loads(schema)["properties"]["kind"]) is is_closed
    [field] = repeating_fields(cases)
    assert reason in str(field.described(schema))


def test_opening_and_closing_a_field_leaves_the_rest_of_the_schema():
    cases = [
        Case("?", json.dumps({"items": [{"kind": kind}]}), "fields")
        for kind in ["pub", "cafe", None] * 3
    ]
    schema, [field] = forms.schema_for(cases), repeating_fields(cases)
    opened = field.changed_in(schema, is_closed=False)
    assert '"kind": {"type": ["string", "null"]}' in opened and field.name == "items.kind"
    assert field.changed_in(opened, is_closed=True) == schema
    assert not field.is_in("{") and field.changed_in("{", is_closed=True) == "{"
