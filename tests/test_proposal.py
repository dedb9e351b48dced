"""The instructions, the form and the examples that are proposed for a sheet."""

import json
import random
from collections import Counter
from dataclasses import replace
from string import ascii_lowercase

import pytest

from assistants import held_out, prompts
from assistants.held_out import Split
from assistants.proposal.context import Context
from assistants.proposal.outline import Outline, has_proposed_instructions
from assistants.task import Task
from backends.contract import Footprint
from backends.kinds import backend_rules
from backends.preview import Preview
from backends.prompts.prompter import read_tokenizer
from backends.variant import Variant
from catalog.reading import SHIPPED, read_catalog
from catalog.schema import Entry
from compare.evaluation.prompted_models import PromptedModels
from scoring.case import Case
from tests.teaching import tickets
from weights.checkpoint import Checkpoint


@pytest.fixture(scope="module")
def chat_model():
    """The shipped catalogue's first, with its general system prompt."""
    return next(iter(read_catalog(SHIPPED, backend_rules()).models.values()))


def labelled(rows):
    labels = tuple(dict.fromkeys(label for _, label in rows))
    return [
        Case(text, label, "label", labels=labels, cells=(("Message", None),), answer_column="Team")
        for text, label in rows
    ]


def completed(task, entries, cases, preview=None, picks_engines=True):
    return PromptedModels.among(entries, lambda _: preview, picks_engines).proposal(task, cases)


def test_held_out_rows_have_no_part_in_the_proposal(chat_model, monkeypatch):
    monkeypatch.setattr(held_out, "FEWEST_TO_HOLD_OUT", 100)
    rows = tickets(200)
    scored = Split.of(labelled(rows)).scored
    task = completed(Task(), [chat_model], labelled(rows))
    assert task.wordings[0].instructions == (
        "Read the “Message”, and reply with only the “Team” that fits it best. It is one of these:"
        "\naccount\nbilling\ndelivery"
    )
    assert has_proposed_instructions(task) and not has_proposed_instructions(
        Task.worded_as(["Go."])
    )
    assert task.choices == ("account", "billing", "delivery") and len(task.examples) == 6
    assert Split.of(labelled(rows), task.examples).scored == scored

    changed = [(text, "other" if i in scored else team) for i, (text, team) in enumerate(rows)]
    assert completed(Task(), [chat_model], labelled(changed)) == task


def test_chinese_rows_with_fields_get_chinese_instructions_and_a_schema(chat_model):
    cases = [Case(f"请寄给{n}号", json.dumps({"门牌": n}), "fields") for n in range(30)]
    task = completed(Task(), [chat_model], cases)
    assert task.wordings[0].instructions.startswith("阅读文本，只回答一个 JSON 对象。")
    assert task.wordings[0].instructions.endswith("\n门牌")
    assert json.loads(task.json_schema)["required"] == ["门牌"]
    assert len(Split.of(cases, task.examples).scored) == 30 - len(task.examples) == 23


def test_what_the_user_has_given_stays(chat_model):
    cases, worded = labelled(tickets(30)), Task.worded_as(["Sort it."])
    assert completed(worded, [chat_model], cases) == worded
    own = chat_model.with_values({"system_prompt": "Name the team."})
    assert completed(Task(), [chat_model, own], cases) == Task()
    given = Task(examples=(("late parcel", "delivery"),), choices=("delivery", "other"))
    assert replace(completed(given, [chat_model], cases), wordings=()) == given


def test_no_form_is_forced_on_a_server_or_on_lists_of_labels(chat_model):
    server = Entry(id="server", backend="openai", url="http://127.0.0.1:1/v1", remote_model="m")
    task = completed(Task(), [chat_model, server], labelled(tickets(30)))
    assert task.wordings and not task.choices
    task = completed(Task(), [chat_model], labelled([*tickets(30), ("both", "billing, account")]))
    assert "separated by commas" in task.wordings[0].instructions and not task.choices


def test_no_form_is_forced_where_the_engine_cannot_and_must_stay(chat_model):
    task = completed(Task(), [chat_model], labelled(tickets(30)), picks_engines=False)
    assert task.wordings and task.examples and not task.choices


def test_long_rows_are_no_examples_and_a_label_is_no_placeholder(chat_model):
    cases = labelled([(f"{n} " + "word " * 1000, "{{{x}}}" if n % 2 else "y") for n in range(30)])
    task = completed(Task(), [chat_model], cases)
    prompts.require_usable(task, cases)
    assert task.wordings and not task.examples


def with_context(entry, size):
    return entry.with_values({"engine": {"context_length": size}})


def many_labels(count, rows):
    names = [f"topic_{first}{second}" for first in "abc" for second in ascii_lowercase]
    return labelled([(f"parcel {n}", names[n % count]) for n in range(rows)])


def test_the_examples_cover_as_many_labels_as_the_smallest_context_holds(chat_model):
    cases, roomy = many_labels(77, 400), with_context(chat_model, 8192)
    assert len({label for _, label in completed(Task(), [roomy], cases).examples}) == 77
    prompts.require_usable(completed(Task(), [roomy], cases), cases)
    few = completed(Task(), [roomy, chat_model], cases)
    assert 20 < len(few.examples) < 77 and len(few.choices) == 77 and not few.context_length


@pytest.mark.parametrize(("rows", "examples"), [(11, 0), (20, 5), (40, 7)])
def test_a_small_sheet_keeps_most_of_its_rows_for_scoring(chat_model, rows, examples):
    task = completed(Task(), [chat_model], many_labels(7, rows))
    assert len(task.examples) == examples and len(task.choices) == 7


def test_a_context_that_is_too_short_for_the_instructions_is_raised(chat_model):
    task = completed(Task(), [with_context(chat_model, 256)], many_labels(77, 400))
    assert task.context_length == 1024 and task.examples


def test_a_label_that_was_taken_off_the_list_is_in_no_part_of_the_task(chat_model):
    cases, models = labelled(tickets(30)), PromptedModels.among([chat_model], lambda _: None, True)
    outline = Outline.of(cases, "labels").with_labels(["billing", "other"])
    task = models.completed(Task(), outline, cases)
    assert task.choices == ("billing", "other") and [a for _, a in task.examples] == ["billing"]
    assert task.wordings[0].instructions.endswith(":\nbilling\nother")


@pytest.mark.parametrize("knows_the_tokenizer", [True, False])
def test_no_row_overflows_a_real_tokenizers_context(chat_model, models, knows_the_tokenizer):
    tokenizer, draw = read_tokenizer(Checkpoint(models.tiny)), random.Random(0)
    footprint = Footprint(folder=models.tiny, longest_context=8192)
    preview = Preview(Variant.of(chat_model), None, footprint) if knows_the_tokenizer else None
    for words in (["refund", "my", "card"], ["退货", "鼹鼠", "发票"], ["48213", "XQ-7", "😀"]):
        texts = [" ".join(draw.choices(words, k=draw.randint(5, 40))) for _ in range(300)]
        cases = labelled([(text, f"{words[0]}_{n % 60}") for n, text in enumerate(texts)])
        task = completed(Task(), [chat_model], cases, preview, picks_engines=False)
        room = Context.of(chat_model, preview).room(0, task.context_length or 0)
        assert task.examples
        for case in [*cases[::30], max(cases, key=lambda one: len(one.prompt))]:
            sent = prompts.as_sent(task, task.wordings[0], case, chat_model)
            turns = (f"<|im_start|>{one['role']}\n{one['content']}<|im_end|>\n" for one in sent)
            assert len(tokenizer.encode("".join(turns))) <= room


def test_the_same_rows_under_other_headers_get_other_instructions():
    cases = tuple(labelled(tickets(20)))
    renamed = tuple(replace(case, answer_column="Desk") for case in cases)
    assert "“Team”" in Outline.of(cases, "labels").instructions
    assert "“Desk”" in Outline.of(renamed, "labels").instructions


def test_typed_labels_need_no_rows(chat_model):
    outline = Outline.of([], "labels").with_labels(["billing", "other"])
    task = PromptedModels.among([chat_model], lambda _: None, True).completed(Task(), outline, [])
    assert task.wordings and task.choices == ("billing", "other") and not task.examples


@pytest.mark.parametrize(("rows", "for_each"), [(100, 1), (130, 2), (900, 4)])
def test_a_longer_sheet_spares_more_examples_for_each_label(chat_model, rows, for_each):
    examples = completed(Task(), [chat_model], many_labels(3, rows)).examples
    assert len(set(examples)) == len(examples)
    assert list(Counter(label for _, label in examples).values()) == [for_each] * 3
    assert len({label for _, label in examples[-3:]}) == 3


def test_forced_labels_leave_the_room_for_a_long_answer_to_the_examples(chat_model):
    cases = many_labels(77, 400)
    forced = completed(Task(), [chat_model], cases)
    free = completed(Task(), [chat_model], cases, picks_engines=False)
    assert forced.choices and not free.choices
    assert len(forced.examples) > len(free.examples) + 10
