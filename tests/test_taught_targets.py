"""What is made of labelled rows before any model reads them."""

import json

import pytest

from assistants.learning.folds import folds_of, text_key
from assistants.learning.targets import targets_of
from backends.taught.answers import written
from backends.taught.learned import Output
from backends.taught.words import word_spans
from common.errors import UserError
from scoring.case import Case


def labelled(answers, check="label"):
    return [Case(f"row {number}", answer, check) for number, answer in enumerate(answers)]


def with_fields(make, count=30):
    rows = map(make, range(count))
    return [Case(text, json.dumps(fields), "fields") for text, fields in rows]


def test_duplicates_share_a_key_and_added_rows_move_no_others():
    assert text_key("Where is my card?") == text_key(" where is  my CARD ") != text_key("My card")
    assert text_key("订单１２，谢谢") == text_key("订单12 谢谢")
    assert text_key("?") != text_key("!")
    keys = [text_key(str(number)) for number in range(100)]
    assert folds_of(keys)[:50] == folds_of(keys[:50]) and len(set(folds_of(keys))) == 5


def test_a_row_that_comes_again_is_learned_once_and_one_without_an_answer_is_not():
    cases = labelled(["a", "b"] * 6)
    targets = targets_of([*cases, Case("ROW 0!", "a", "label"), Case("open")])
    assert len(targets.cases) == 12
    assert targets.row_of_case[-2:] == [targets.row_of_case[0], None]


@pytest.mark.parametrize(
    ("answers", "kind", "labels", "separator"),
    [
        (["Billing", "billing", "Cards"], "label", {"billing", "cards"}, None),
        (["Travel, abroad", "Cards"], "label", {"travel, abroad", "cards"}, None),
        (["red", "blue", "red, blue"], "labels", {"red", "blue"}, ", "),
        (["退款", "物流", "退款、物流"], "labels", {"退款", "物流"}, "、"),
    ],
)
def test_labels_are_read_as_the_score_reads_them(answers, kind, labels, separator):
    [output] = targets_of(labelled(answers * 6)).outputs
    assert sorted(map(str.lower, output.labels)) == sorted(labels)
    assert (output.kind, output.separator) == (kind, separator)


@pytest.mark.parametrize(
    ("cases", "reason"),
    [
        (labelled(["a", "b"] * 3), "Label 4 more"),
        (labelled([None] * 20, None), "there are 0"),
        (labelled(["a"] * 20), "these rows have 1"),
        (labelled([f"l{number}" for number in range(201)] * 2), "these rows have 201"),
        (labelled([f"answer {number}" for number in range(20)], "contains"), "neither"),
        (with_fields(lambda n: (f"row {n}", {"gist": f"about x{n}y"})), "None of these fields"),
        ([*labelled(["a", "b"] * 6), Case("x" * 100_001, "a", "label")], "100000 at most"),
    ],
)
def test_rows_that_cannot_be_taught_are_refused_with_the_reason(cases, reason):
    with pytest.raises(UserError, match=reason):
        targets_of(cases)


def test_each_field_is_copied_or_a_label_or_named_as_neither():
    def row(number):
        city, mood = ["Oslo", "北京"][number % 2], ["good", "bad", "odd"][number % 3]
        fields = {
            "order": 1000 + number,
            "to": {"city": city.lower()} if number else None,
            "mood": mood if number < 29 else "rare",
            "urgent": number % 2 == 0,
            "tags": ["a", "b"][: number % 3],
            "due": f"2031-01-{number + 1:02}",
            "lines": [{"item": number}],
        }
        return f"Order #{1000 + number}寄到{city}, by January {number + 1}", fields

    targets = targets_of(with_fields(row))
    kinds = {output.name: output.kind for output in targets.outputs}
    assert kinds == {
        "order": "copied",
        "to.city": "copied",
        "mood": "label",
        "urgent": "label",
        "tags": "labels",
    }
    assert targets.untaught_fields == ("due", "lines")
    assert list(targets.rare_labels()) == [("mood", "rare", 1)]


def test_a_value_that_every_text_lists_among_the_others_is_a_label():
    cases = with_fields(lambda n: (f"Is {n} good or bad?", {"mood": ["good", "bad"][n % 2]}))
    assert targets_of(cases).outputs[0].kind == "label"


def test_chinese_is_split_into_characters_and_other_scripts_into_words():
    text = "订单AB12寄到Café-à, 3.5"
    words = [text[start:end] for start, end in word_spans(text)]
    assert words == ["订", "单", "AB", "12", "寄", "到", "Café", "-", "à", ",", "3", ".", "5"]


def test_fields_are_written_in_the_shape_that_the_rows_have():
    outputs = [
        Output(("price",), "copied", has_numbers=True),
        Output(("code",), "copied", has_numbers=True),
        Output(("to", "city"), "copied"),
        Output(("to", "street"), "copied"),
        Output(("urgent",), "label", ("true", "false")),
        Output(("tags",), "labels", ('"a"', '"b"')),
    ]
    answer = written([(0, 4), (5, 8), (9, 13), (), [1], [0, 1]], '1.10 007 "北京"', outputs)
    assert answer == (
        '{"price": 1.10, "code": "007", "to": {"city": "\\"北京\\"", "street": null}, '
        '"urgent": false, "tags": ["a", "b"]}'
    )
