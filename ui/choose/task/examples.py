"""A task's examples: a table for labels and for fields, and pairs of boxes for other answers."""

from collections.abc import Sequence

import streamlit as st

from assistants import forms
from assistants.field_table import Field
from assistants.prompts import MAX_EXAMPLES
from assistants.proposal.examples import Example
from common.i18n import tr
from scoring.case import Case
from scoring.structures import parsed, texts
from scoring.values import as_json, text_of
from ui.choose.draft import ChooseDraft
from ui.choose.spec import chosen_task, usable_questions
from ui.choose.task.draft import TaskDraft
from ui.examples import Pair, examples_editor
from ui.row_editor import Row, row_editor
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.inputs import Binding


def draw_examples(task: TaskDraft, cases: Sequence[Case]) -> None:
    outline, examples = task.outline, task.in_use().examples
    st.caption(tr("The models see these as earlier turns. They are never scored."))
    if offered := () if examples else forms.examples_from(cases):
        label = tr("Use {count} of my questions as examples", count=len(offered))
        inputs.button(label, _use_questions_as_examples)
    if outline.kind == "labels" and outline.labels:
        _draw_with_labels(task, examples)
    elif outline.kind == "fields" and outline.fields and _have_only(outline.fields, examples):
        _draw_with_fields(task, outline.fields, examples)
    else:
        _draw_pairs(task, examples)


def _use_questions_as_examples() -> None:
    draft = draft_of(ChooseDraft)
    task, questions = chosen_task(draft), usable_questions(draft)
    if questions and not task.in_use().examples:
        task.take_examples_from(questions.cases)


def _draw_pairs(task: TaskDraft, examples: Sequence[Example]) -> None:
    def change(pairs: Sequence[Pair]) -> None:
        task.change_examples([(pair["question"], pair["answer"]) for pair in pairs])

    pairs = [{"question": question, "answer": answer} for question, answer in examples]
    examples_editor(Binding[Sequence[Pair]]("task-examples", pairs, change), most=MAX_EXAMPLES)


def _draw_with_labels(task: TaskDraft, examples: Sequence[Example]) -> None:
    def change(rows: Sequence[Row]) -> None:
        typed = [(row["question"] or "", row["answer"] or "") for row in rows]
        task.change_examples([example for example in typed if any(example)])

    outline, config = task.outline, st.column_config
    title = outline.produced or tr("Answer")
    is_one_label = all(answer in ("", *outline.labels) for _, answer in examples)
    columns = {
        "question": config.TextColumn(outline.read or tr("Question"), width="medium"),
        "answer": config.SelectboxColumn(title, options=outline.labels)
        if is_one_label and not outline.takes_several
        else config.TextColumn(title),
    }
    rows = [{"question": question, "answer": answer} for question, answer in examples]
    row_editor(Binding[Sequence[Row]]("label-examples", rows, change), columns)


def _have_only(fields: Sequence[Field], examples: Sequence[Example]) -> bool:
    """Returns whether a table with these fields can show every answer whole."""
    answers, names = (parsed(answer) for _, answer in examples), {field.name for field in fields}
    return all(isinstance(answer, dict) and answer.keys() <= names for answer in answers)


def _draw_with_fields(
    task: TaskDraft, fields: Sequence[Field], examples: Sequence[Example]
) -> None:
    # A field may itself be called "question", so the columns go by their places.
    by_column = {f"field {place}": field for place, field in enumerate(fields)}

    def row_of(question: str, answer: str) -> Row:
        values = parsed(answer)
        cells = {column: _cell_for(values.get(field.name)) for column, field in by_column.items()}
        return {"question": question, **cells}

    def example_in(row: Row) -> Example:
        if row in shown:  # One that was not edited stays just as it was written.
            return examples[shown.index(row)]
        values = {one.name: one.value_from(row[column] or "") for column, one in by_column.items()}
        return row["question"] or "", as_json(values)

    def change(rows: Sequence[Row]) -> None:
        task.change_examples([example_in(row) for row in rows if any(row.values())])

    text = st.column_config.TextColumn
    columns = {"question": text(task.outline.read or tr("Question"), width="large")}
    columns |= {column: text(field.name) for column, field in by_column.items()}
    shown = [row_of(*example) for example in examples]
    row_editor(Binding[Sequence[Row]]("field-examples", shown, change), columns)


def _cell_for(value: object) -> str:
    if isinstance(value, bool):
        return tr("Yes") if value else tr("No")
    items = texts(value)
    return ", ".join(items) if items is not None else text_of(value)
