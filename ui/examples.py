"""Typing examples: pairs of a question and its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from catalog.schema import MAX_EXAMPLES
from common.i18n import tr
from history.records import new_id
from ui.state import inputs
from ui.state.inputs import Binding
from ui.state.tab import held

Pair = Mapping[str, str]  # Its keys are "question" and "answer".


@dataclass
class _ExampleRows:
    """Each editor's examples by row id, so that an edit finds its row after another has gone."""

    by_editor: dict[str, dict[str, Pair]] = field(default_factory=dict)


def examples_editor(
    examples: Binding[Sequence[Pair]],
    label: str = "",
    disabled: bool = False,
    most: int = MAX_EXAMPLES,
) -> None:
    """Draws two boxes for each example, and buttons that add and remove one."""
    rows = held(_ExampleRows).by_editor.setdefault(examples.name, {})
    row_ids = list(rows)
    if len(row_ids) != len(examples.value):  # They were replaced from elsewhere.
        row_ids = [new_id() for _ in examples.value]
        rows.clear()
    rows.update(zip(row_ids, examples.value, strict=True))

    def type_in(row_id: str, part: str, text: str) -> None:
        if row_id in rows:
            rows[row_id] = {**rows[row_id], part: text}
            examples.change(list(rows.values()))

    def remove(row_id: str) -> None:
        rows.pop(row_id, None)
        examples.change(list(rows.values()))

    def add() -> None:
        rows[new_id()] = {"question": "", "answer": ""}
        examples.change(list(rows.values()))

    if label:
        st.markdown(label)
    parts = {"question": tr("Question"), "answer": tr("Answer")}
    for number, (row_id, pair) in enumerate(list(rows.items()), 1):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            for part, part_name in parts.items():
                inputs.text_area(
                    tr("Example {number}: {part}", number=number, part=part_name),
                    Binding(f"example-{row_id}-{part}", pair[part], partial(type_in, row_id, part)),
                    placeholder=part_name,
                    height=68,
                    label_visibility="collapsed",
                    disabled=disabled,
                )
            inputs.button(
                "",
                remove,
                row_id,
                icon=":material/close:",
                type="tertiary",
                help=tr("Remove this example"),
                disabled=disabled,
                key=f"remove-example-{row_id}",
            )
    inputs.button(
        tr("Add an example"),
        add,
        icon=":material/add:",
        type="tertiary",
        disabled=disabled or len(rows) >= most,
        key=f"add-example-{examples.name}",
    )
