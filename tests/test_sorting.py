"""Scoring for sorting and extraction: labels, fields, and the score that takes no model."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate

from assistants import forms
from common.errors import UserError
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from compare.reports import sentences
from compare.reports.confusion import confusions_in
from compare.verdict.needs import Needs
from files.questions.reading import read_text
from scoring.baseline import Baseline
from scoring.case import Case
from scoring.checks import score
from scoring.statistics import Rate
from tests.evaluating import evaluate, reply_with

FOUR = ("billing", "shipping", "returns", "other")


def sorting(labels, times=2):
    rows = [f"m{number}\t{label}" for number, label in enumerate(labels * times)]
    return read_text("\n".join(["message\tanswer", *rows]))


@pytest.mark.parametrize(
    ("labels", "reply", "named"),
    [
        (FOUR, "**Billing.**", ["billing"]),
        (FOUR, 'It is about billing: {"category": "billing"}', ["billing"]),
        (FOUR, "billing, shipping, returns or other", list(FOUR)),
        (FOUR, "This is not billing.", []),
        (FOUR, "It isn't about billing", []),
        (FOUR, "Rebilling, or another", []),
        (("spam", "not spam"), "Not spam.", ["not spam"]),
        (("order_status", "order"), "Order status", ["order_status"]),
        (("相关", "不相关"), "答案：不相关", ["不相关"]),
        (("退货", "物流"), "这条留言属于退货类。", ["退货"]),
        (("退货", "物流"), "这不是退货", []),
        (("yes", "no"), "Yes, there is no fee.", ["yes"]),
        (("yes", "no"), "Yes, no", ["yes", "no"]),
        (("yes", "no"), "Yes or no", ["yes", "no"]),
        (("是", "否"), "否，这是物流问题。", ["否"]),
    ],
)
def test_a_reply_must_name_exactly_one_label(labels, reply, named):
    for case in sorting(labels):
        scored = score(case, reply)
        assert (list(scored.named), scored.passed) == (named, named == [case.expected])


def test_only_a_few_answers_that_come_again_are_labels():
    assert {(case.check, case.labels) for case in sorting(FOUR)} == {("label", FOUR)}
    assert sorting(("Billing", "billing ", "other"))[0].labels == ("Billing", "other")
    assert {case.check for case in sorting(FOUR, 1)} == {"contains"}
    assert {case.check for case in sorting(("yes",), 6)} == {"contains"}
    asked_for = read_text("question\tanswer\tcheck\n" + "q\ta1\tcontains\nq\tb1\tcontains\n" * 3)
    assert {case.check for case in asked_for} == {"contains"}


def test_an_edit_keeps_the_labels_whole():
    draft = QuestionDraft(QuestionSet("set", sorting(FOUR)))
    draft.edit(enumerate(draft.rows, 1))
    assert not draft.edited
    draft.edit(enumerate([*draft.rows, {"prompt": "new", "expected": "account"}], 1))
    assert {(case.check, case.labels) for case in draft.questions.cases} == {
        ("label", (*FOUR, "account"))
    }


WANTED = Case("q", '{"category": "billing", "order": "00712", "note": null}', "fields")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (
            '{"category": "Billing", "order": "#00712", "note": "N/A", "more": 1}',
            "Every field is right.",
        ),
        (
            'Sure! {x} ```json\n{"Category": "billing", "order": "00712"}\n``` Done.',
            "Every field is right.",
        ),
        ("- **Category**: billing\n- Order：00712", "Every field is right."),
        (
            '{"category": "billing", "order": 00712,}',
            "The JSON is not valid.",
        ),
        ('{"order": "00712"}', "category is missing."),
        ('{"category": "billing", "order": 712}', "order is “712”, and should be “00712”."),
        (
            '{"category": "billing", "order": "00712", "note": "x"}',
            "note is “x”, and should be empty.",
        ),
        ("billing 00712", "category is missing. order is missing. note is missing."),
    ],
)
def test_fields_are_scored_one_by_one(reply, reason):
    scored = score(WANTED, reply)
    assert (str(scored.reason), scored.passed) == (reason, reason.startswith("Every"))


def test_the_json_check_stays_strict_and_names_the_field():
    case = Case("q", '{"a": {"b": 1}, "c": [1, 2]}', "json")
    assert str(score(case, '{"c": [1, 2]}').reason) == "a.b is missing."
    loose = score(case, '{"a": {"b": "1"}, "c": [1, 2]}')
    assert not loose.passed and loose.fields == (("a.b", True), ("c", True))
    assert score(case, '{"c": [1, 2], "a": {"b": 1}}').passed


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("message,Expected category,expected_order", {}),
        ("March\n\nmessage,expected category,expected order", {}),
        ("message,category,order", {"expected": "category, order"}),
        ("message,category,order", {"expected": "2，C"}),
    ],
)
def test_several_expected_columns_become_fields(header, columns):
    first, second, third = read_text(f"{header}\nm1,billing,007\nm2,other,\nm3,,", columns, ".csv")
    assert (first.check, json.loads(first.expected)) == (
        "fields",
        {"category": "billing", "order": "007"},
    )
    assert json.loads(second.expected)["order"] is None and third.check is None
    assert first.cells == (("message", None),) and first.category is None


def test_a_category_with_no_expected_column_gets_a_hint():
    [note] = read_text("message,category\nLate,shipping", suffix=".csv").notes
    assert "make it the expected column" in str(note)


NAMES = st.sampled_from(["a", "类别", "order no"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 999) | st.text("ab1退 ", max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"x": inner}),
    max_leaves=3,
)


@given(st.lists(NAMES, min_size=1, unique=True), st.data())
def test_every_expected_object_passes_its_check_and_fits_the_offered_schema(names, data):
    objects = data.draw(
        st.lists(st.fixed_dictionaries(dict.fromkeys(names, VALUES)), min_size=1, max_size=6)
    )
    cases = [Case("q", json.dumps(value), "fields") for value in objects]
    schema = json.loads(forms.schema_for(cases))
    for case, value in zip(cases, objects, strict=True):
        assert score(case, case.expected).passed
        validate(value, schema)


def test_the_offered_form_lists_labels_and_never_an_order_number():
    assert forms.choices_for(sorting(FOUR)) == FOUR
    assert forms.choices_for([Case("Pick\nA. x\nB. y\nC. z", "A", "choice")]) == ("A", "B", "C")
    schema = forms.schema_for(starters.starter_task("messages-zh-CN").cases * 3)
    assert "账单" in schema and "48213" not in schema
    with pytest.raises(UserError, match="neither a few labels nor JSON"):
        forms.forced(starters.starter("en").task, starters.starter("en").cases)


def test_the_baseline_is_the_commonest_answer_or_a_guess():
    assert Baseline.of(sorting(("a1", "a1", "a1", "b1"))) == Baseline(0.75, "a1")
    options = [Case("Pick\nA. x\nB. y", letter, "choice") for letter in "AB"]
    options += [Case("Pick\nA. x\nB. y\nC. z\nD. w", letter, "choice") for letter in "CD"]
    assert Baseline.of(options) == Baseline(0.375, None)
    assert Baseline.of(starters.starter("en").cases) is None


def test_a_model_no_better_than_the_commonest_label_is_not_offered(scripted_workspace, scripted):
    replies = {"a": "billing", "b": "billing or other"}
    reply_with(scripted, lambda model, prompt: replies.get(model) or FOUR[int(prompt[1:]) % 4 % 3])
    verdict = evaluate(scripted_workspace, sorting(FOUR, 5), "ab")
    assert verdict.nearest is None and verdict.evidence.cards[0].rate.share == 0.25
    assert "better than always answering “billing”, which scores 25%" in str(
        sentences.headline(verdict)
    )
    first, second = (table.rows() for table in confusions_in(verdict.evidence.cards))
    assert [row["billing"] for row in first] == ["5"] * 4 == [row["(several)"] for row in second]

    better = evaluate(scripted_workspace, sorting(FOUR, 5), "ac")
    assert str(sentences.headline(better)).endswith("would if you accept 75% right answers.")
    assert "It does no better" in " ".join(map(str, sentences.outcomes(better)))
    modest = evaluate(scripted_workspace, sorting(FOUR, 5), "a", Needs(0.2))
    assert "It does no better than always" in str(sentences.headline(modest))


def test_each_field_has_its_rate_and_one_of_labels_its_table(scripted_workspace, scripted):
    reply_with(scripted, lambda *_: '{"category": "Account", "order_number": null}')
    evidence = evaluate(scripted_workspace, starters.starter_task("messages-en").cases).evidence
    assert evidence.cards[0].by_field == {"category": Rate(6, 24), "order_number": Rate(10, 24)}
    [table] = confusions_in(evidence.cards)
    assert table.field == "category" and [row["account"] for row in table.rows()] == ["6"] * 4
    assert evidence.baseline.is_not_beaten_by(evidence.cards[0].rate)
