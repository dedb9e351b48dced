"""The task that prompted models get beside taught ones, where the user has written none.

A model that is sent a bare row cannot know what to do with it, so the comparison would be unfair.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from assistants import forms
from assistants.held_out import Split, in_sample_order
from assistants.prompts import applied
from assistants.task import Task
from assistants.tokens import text_tokens
from backends.variant import Variant
from catalog.answer_forms import MAX_CHOICES, MAX_SCHEMA
from catalog.schema import Entry
from common.i18n import msg
from compare.encoders import are_chinese
from compare.evaluation.candidates import PreviewOf, prompted_among
from compare.picking.options import other_entries
from runs.forcing import cannot_force
from scoring.case import Case
from scoring.fields import fields_of
from scoring.labels import LabelSet

MOST_TOKENS = 1000  # Of the instructions and examples together. It is half of a usual context.
GENERAL_SYSTEM_PROMPT = "You are a helpful assistant."  # The shipped catalogue's. It names no job.
DEFAULT_TASK_NOTE = msg(
    "You gave no instructions, so prompted models get plain ones, made from your rows. "
    "Your own may do better."
)


class Openings(NamedTuple):
    """The instructions in one language. The labels or the fields' names follow, one on a line."""

    one_label: str
    several_labels: str
    fields: str


ENGLISH = Openings(
    "Read the text, and reply with only the label that fits it best. The labels are:",
    "Read the text, and reply with only the labels that fit it, separated by commas. "
    "The labels are:",
    "Read the text, and reply with only a JSON object. Use null where the text gives no value. "
    "The fields are:",
)
CHINESE = Openings(
    "阅读文本，只回答最合适的一个标签。标签有：",
    "阅读文本，只回答所有合适的标签，用逗号分隔。标签有：",
    "阅读文本，只回答一个 JSON 对象。文本中没有的值写 null。字段有：",
)


def with_defaults(
    task: Task,
    chosen: Sequence[Entry],
    cases: Sequence[Case],
    preview_of: PreviewOf,
    picks_engines: bool,
) -> Task:
    """Gives a task with no instructions plain ones, and any examples and form that it lacks.

    It stays as it is if a model or a row has instructions of its own, which these would replace.
    `picks_engines` is whether a model may be moved to an engine that can force the form.
    """
    prompted = prompted_among(chosen, preview_of)
    if not prompted or task.wordings or task.system_prompt:
        return task
    if any(map(_has_own_prompt, prompted)) or any(case.system_prompt for case in cases):
        return task
    default = _made_from(tuple(cases))
    task = replace(task, wordings=default.wordings, examples=task.examples or default.examples)
    if task.choices or task.json_schema or any(entry.generation.form for entry in prompted):
        return task
    forced = replace(task, choices=default.choices, json_schema=default.json_schema)
    all_can = all(_can_force(applied(forced, one), preview_of, picks_engines) for one in prompted)
    return forced if all_can else task


def has_default_instructions(task: Task) -> bool:
    openings = (*ENGLISH, *CHINESE)
    return len(task.wordings) == 1 and task.wordings[0].instructions.startswith(openings)


def _has_own_prompt(entry: Entry) -> bool:
    has_own_system_prompt = entry.system_prompt not in ("", GENERAL_SYSTEM_PROMPT)
    return has_own_system_prompt or bool(entry.examples or entry.question_format)


def _can_force(entry: Entry, preview_of: PreviewOf, picks_engines: bool) -> bool:
    """Returns whether an engine that can run here gives the entry's answers their form."""
    own = Variant.of(entry)
    if not own.kind.local:  # A server may pass over a form, and its answers would then be errors.
        return False

    def forces(option: Entry) -> bool:
        preview = preview_of(option)
        if preview is None:
            return not cannot_force(Variant.of(option))
        is_out_of_reach = option is not entry and preview.problem
        return not (is_out_of_reach or cannot_force(Variant(option, preview.variant.backend)))

    return forces(entry) or (picks_engines and any(map(forces, other_entries(own))))


@lru_cache(maxsize=2)  # A page asks at each redraw.
def _made_from(cases: tuple[Case, ...]) -> Task:
    """Returns instructions, examples and a form, in which no held-out row has a part."""
    rows = Split.of(cases).to_learn
    openings = CHINESE if are_chinese([row.prompt for row in rows]) else ENGLISH
    with_fields = [row for row in rows if fields_of(row)]
    task = (
        _for_fields(with_fields, openings)
        if 2 * len(with_fields) > len(rows)
        else _for_labels(rows, openings)
    )
    tokens_left = MOST_TOKENS - text_tokens(task.wordings[0].instructions)
    return replace(task, examples=_examples_among(rows, tokens_left))


def _for_fields(rows: Sequence[Case], openings: Openings) -> Task:
    names = dict.fromkeys(name for row in rows for name in fields_of(row))
    schema = forms.schema_for(rows)
    usable_schema = schema if schema and len(schema) <= MAX_SCHEMA else None
    return replace(_listing(openings.fields, names), json_schema=usable_schema)


def _for_labels(rows: Sequence[Case], openings: Openings) -> Task:
    answers = list(dict.fromkeys((row.expected or "").strip() for row in rows))
    # A row's `labels` are those of the whole set, so some may be only in held-out rows.
    known = LabelSet([*(rows[0].labels if rows else ()), *answers])
    listed = list(map(known.expected_in, answers))
    labels = tuple(sorted({label for of_answer in listed for label in of_answer}))
    if any(len(of_answer) > 1 for of_answer in listed):  # Their lists are too many to force.
        return _listing(openings.several_labels, labels)
    choices = labels if len(labels) <= MAX_CHOICES else ()
    return replace(_listing(openings.one_label, labels), choices=choices)


def _listing(opening: str, names: Iterable[str]) -> Task:
    # Instructions take `{{name}}` for a column of the row.
    lines = (name.replace("{{", "{ {") for name in names)
    return Task.worded_as(["\n".join([opening, *lines])])


def _examples_among(rows: Sequence[Case], tokens_left: int) -> tuple[tuple[str, str], ...]:
    """Picks rows with different answers, and leaves out any for which too few tokens are left."""
    examples = []
    for question, answer in forms.examples_from([rows[i] for i in in_sample_order(rows)]):
        needed = text_tokens(question) + text_tokens(answer)
        if question.strip() and answer.strip() and needed <= tokens_left:
            examples.append((question, answer))
            tokens_left -= needed
    return tuple(examples)
