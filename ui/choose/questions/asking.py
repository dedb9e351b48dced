"""What the page asks about a file that is ambiguous, and says of how it was read."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from common.i18n import msg, tr
from files.questions.headers import FIELDS, NONE
from files.questions.layout import Layout, WhichColumns, WhichNumbering, WhichSheet, title_of
from files.questions.reading import Reading
from ui.choose.questions.state import Intake, choosing, showing
from ui.choose.task.state import columns_in_use
from ui.text import plain
from ui.widgets import side_by_side


def ask_sheet(intake: Intake, question: WhichSheet, read: Callable[[], None]) -> None:
    def take(sheet: str) -> None:
        intake.columns, intake.which_columns = {"sheet": sheet}, None
        intake.which_numbering = None
        read()

    st.selectbox(
        tr("Which sheet has the questions?"),
        placeholder=tr("Pick a sheet"),
        width=380,
        **choosing("sheet", question.sheets, intake.columns.get("sheet"), take),
    )


def ask_numbering(intake: Intake, question: WhichNumbering, read: Callable[[], None]) -> None:
    def take(first: str) -> None:
        intake.columns["first_option"] = first
        read()

    labels = {
        "0": tr("0 is the first option"),
        "1": tr("1 is the first option"),
        NONE: tr("An answer is an option's own text"),
    }
    st.selectbox(
        plain(question.cause),
        format_func=labels.__getitem__,
        placeholder=tr("Pick what they mean"),
        width=560,
        **choosing("numbering", labels, intake.columns.get("first_option"), take),
    )


def show_notes(intake: Intake, reading: Reading, may_change: bool) -> None:
    def ask(layout: Layout) -> None:
        intake.which_columns = WhichColumns(msg("Say what each column holds."), "prompt", layout)

    layout = reading.layout if may_change and not intake.which_columns else None
    notes = [reading.layout and reading.layout.left_out(columns_in_use()), *reading.remarks]
    with side_by_side():
        for note in filter(None, notes):
            st.caption(f":material/info: {plain(note)}", width="content")
        if layout and (any(notes) or len(layout.filled) > 2):
            st.button(tr("Choose the columns"), type="tertiary", on_click=ask, args=(layout,))


def ask_columns(intake: Intake, question: WhichColumns, read: Callable[[], None]) -> None:
    layout, answers = question.layout, intake.columns
    top, found = layout.top, {field: places[0] for field, places in layout.places.items()}
    labels = {NONE: tr("No column")} | {
        str(number): f"{number}: {' '.join(cell.split())[:40]}"
        for number, cell in enumerate(top.cells, 1)
    }
    guess = {"prompt": 0} | ({} if found else {"expected": 1}) | found
    if layout.expected_fields:
        answers.setdefault("expected", ",".join(str(p + 1) for p in layout.places["expected"]))
    for field in FIELDS:
        place = str(guess.get(field, -1) + 1)
        answers.setdefault(field, place if place in labels else NONE)
    is_headed = layout.has_header or layout.seems_headed
    answers.setdefault("header", str(top.number) if is_headed else NONE)

    def answer(field: str, value: str) -> None:
        answers[field], intake.draft = value, None

    shown = {field: answers[field].partition(",")[0] for field in FIELDS}
    with st.container(border=True):
        st.markdown(plain(question.cause))
        for field, cell in zip(FIELDS, st.columns(len(FIELDS)), strict=True):
            offered = [key for key in labels if field != "prompt" or key != NONE]
            cell.selectbox(
                str(title_of(field)),
                format_func=labels.__getitem__,
                **choosing(f"column-{field}", offered, shown[field], partial(answer, field)),
            )
        if shown["expected"] != NONE and answers["header"] != NONE and len(labels) > 3:
            more = answers["expected"].split(",")[1:]
            st.multiselect(
                tr("Further expected columns, each scored as a field"),
                [
                    key
                    for key in labels
                    if key not in (NONE, shown["prompt"], shown["expected"]) or key in more
                ],
                more,
                labels.__getitem__,
                placeholder=tr("No column"),
                **showing(
                    "fields",
                    more,
                    lambda new: answer("expected", ",".join([shown["expected"], *new])),
                ),
            )
        with side_by_side():
            used = bool(intake.draft)
            st.button(tr("Use these columns"), type="primary", disabled=used, on_click=read)
            if not layout.has_header:
                st.checkbox(
                    tr("Row {row} is a header, and not a question", row=top.number),
                    answers["header"] != NONE,
                    **showing(
                        "header",
                        answers["header"] != NONE,
                        lambda ticked: answer("header", str(top.number) if ticked else NONE),
                    ),
                )
