"""The split of labelled rows, a slow model's sample, and the sentence on unmarked rows."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistants.held_out import FEWEST_TO_HOLD_OUT, Split
from assistants.other_fields import EXAMPLES, entry_for_fields, examples_in
from assistants.unmarked_rows import UnmarkedRows
from catalog.schema import Entry
from scoring.case import Case


def rows(count, start=0):
    return [Case(f"Text {n}", "ab"[n % 2], "label") for n in range(start, start + count)]


def texts(cases):
    return {case.prompt for case in cases}


def test_one_row_in_five_is_held_out_and_always_the_same_ones():
    split = Split.of(rows(2000))
    assert not split.is_cross_validated and 360 < len(split.scored) < 440
    assert sorted(split.learned + split.scored) == list(range(2000))
    # A stored evaluation is split again when it is read, so the rule must never change.
    assert split.scored[:6] == (5, 9, 11, 12, 16, 17)


@settings(max_examples=10)
@given(st.randoms(), st.integers(1, 500))
def test_added_shuffled_and_repeated_rows_move_no_row(random, added):
    old = rows(FEWEST_TO_HOLD_OUT)
    copies = [replace(row, prompt=f" {row.prompt.upper()}!") for row in random.sample(old, 300)]
    more = rows(added, start=5000)
    before, after = Split.of(old), Split.of(random.sample(old + more, 1000 + added) + copies)
    assert texts(after.to_score) - texts(more) == texts(before.to_score)
    assert texts(after.to_learn) - texts(more) == texts(before.to_learn)
    assert after.repeated == 300


def test_few_rows_are_all_learned_from_and_an_example_is_never_scored():
    split = Split.of([*rows(30), Case("No answer")], [("text 3", "b")])
    assert split.is_cross_validated and (split.unlabelled, split.repeated) == (1, 0)
    assert split.learned == tuple(range(30)) and set(split.learned) - set(split.scored) == {3}

    many = rows(2000)
    first = Split.of(many).scored[0]
    with_example = Split.of(many, [(many[first].prompt, "a")])
    assert first in with_example.learned and first not in with_example.scored


@pytest.mark.parametrize(("answers", "kept"), [("aab", "a"), ("baa", "a"), ("ab", "b")])
def test_a_repeated_text_takes_its_commonest_answer_or_else_the_later(answers, kept):
    split = Split.of([Case("Same", answer, "label") for answer in answers])
    assert [case.expected for case in split.to_learn] == [kept]


HELD_OUT = UnmarkedRows(0.95, 1000, 900, 864, True, is_cross_validated=False, has_fields=False)


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({}, "It sorts 9 rows in 10 by itself, and those are 96% right. You check the rest."),
        ({"unmarked": 980, "right": 979}, "98 rows in 100 by itself, and those are 99.8% right."),
        ({"has_fields": True}, "It fills in 9 rows in 10"),
        ({"is_cross_validated": True}, "by itself, and at least 95% of those are right."),
        ({"right": 848}, "94.2% right. You check the rest. Chance can explain that this is below"),
        ({"right": 800}, "It cannot promise that 95% of the unmarked rows are right."),
        ({"has_threshold": False}, "It cannot promise"),
        ({"unmarked": 0, "right": 0}, "It cannot promise"),
        ({"untaught_fields": ("date",)}, "That leaves out date, to check in every row."),
    ],
)
def test_the_sentence_claims_no_more_than_the_scored_rows_show(changes, sentence):
    assert sentence in str(replace(HELD_OUT, **changes).sentence())


def test_a_chat_model_is_prompted_for_only_the_fields_that_cannot_be_taught():
    cases = [
        Case(f"Order {n}", f'{{"team": "a", "due": {{"day": {n or "null"}}}}}', "fields")
        for n in range(8)
    ]
    writer = Entry.model_validate({"id": "w", "backend": "llamacpp", "source": {"path": "w"}})
    entry = entry_for_fields(writer, ["due.day"], cases)
    examples = examples_in([None, entry.to_json()])
    assert len(examples) == EXAMPLES and "due.day" in entry.system_prompt
    assert all(answer == f'{{"due.day": {question[-1]}}}' for question, answer in examples)
    assert json.loads(entry.generation.json_schema)["required"] == ["due.day"]
