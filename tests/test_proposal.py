"""The task that prompted models get beside taught ones, where the user has written none."""

import json
from dataclasses import replace

import pytest

from assistants import held_out, prompts
from assistants.held_out import Split
from assistants.task import Task
from backends.kinds import backend_rules
from catalog.reading import SHIPPED, read_catalog
from catalog.schema import Entry
from compare.evaluation.prompted_models import CHINESE, ENGLISH, with_defaults
from scoring.case import Case
from tests.teaching import tickets


@pytest.fixture(scope="module")
def chat_model():
    """The shipped catalogue's first, with its general system prompt."""
    return next(iter(read_catalog(SHIPPED, backend_rules()).models.values()))


def labelled(rows):
    labels = tuple(dict.fromkeys(label for _, label in rows))
    return [Case(text, label, "label", labels=labels) for text, label in rows]


def completed(task, entries, cases):
    return with_defaults(task, entries, cases, lambda _: None, picks_engines=True)


def test_held_out_rows_have_no_part_in_the_default_task(chat_model, monkeypatch):
    monkeypatch.setattr(held_out, "FEWEST_TO_HOLD_OUT", 100)
    rows = tickets(200)
    scored = Split.of(labelled(rows)).scored
    task = completed(Task(), [chat_model], labelled(rows))
    assert task.wordings[0].instructions == f"{ENGLISH.one_label}\naccount\nbilling\ndelivery"
    assert task.choices == ("account", "billing", "delivery") and len(task.examples) == 3
    assert Split.of(labelled(rows), task.examples).scored == scored

    changed = [(text, "other" if i in scored else team) for i, (text, team) in enumerate(rows)]
    assert completed(Task(), [chat_model], labelled(changed)) == task


def test_chinese_rows_with_fields_get_chinese_instructions_and_a_schema(chat_model):
    cases = [Case(f"请寄给{n}号", json.dumps({"门牌": n}), "fields") for n in range(30)]
    task = completed(Task(), [chat_model], cases)
    assert task.wordings[0].instructions == f"{CHINESE.fields}\n门牌"
    assert json.loads(task.json_schema)["required"] == ["门牌"]
    assert len(Split.of(cases, task.examples).scored) == 30 - len(task.examples) == 26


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
    assert task.wordings[0].instructions.startswith(ENGLISH.several_labels) and not task.choices


def test_no_form_is_forced_where_the_engine_cannot_and_must_stay(chat_model):
    task = with_defaults(Task(), [chat_model], labelled(tickets(30)), lambda _: None, False)
    assert task.wordings and task.examples and not task.choices


def test_long_rows_are_no_examples_and_a_label_is_no_placeholder(chat_model):
    cases = labelled([(f"{n} " + "word " * 1000, "{{x}}" if n % 2 else "y") for n in range(30)])
    task = completed(Task(), [chat_model], cases)
    prompts.require_usable(task, cases)
    assert task.wordings and not task.examples
