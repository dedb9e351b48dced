"""What the page asks about a file whose sheet or columns are ambiguous."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from common.i18n import tr
from compare.questions.columns import WhichColumns, WhichSheet, title_of
from compare.questions.headers import FIELDS, NONE
from ui.choose.questions.state import Intake, choosing, showing
from ui.text import plain
from ui.widgets import side_by_side


def ask_sheet(intake: Intake, question: WhichSheet, read: Callable[[], None]) -> None:
    def take(sheet: str) -> None:
        intake.columns, intake.which_columns = {"sheet": sheet}, None
        read()

    st.selectbox(
        tr("Which sheet has the questions?"),
        placeholder=tr("Pick a sheet"),
        width=380,
        **choosing("sheet", question.sheets, intake.columns.get("sheet"), take),
    )


def ask_columns(intake: Intake, question: WhichColumns, read: Callable[[], None]) -> None:
    top, answers = question.top, intake.columns
    labels = {NONE: tr("No column")} | {
        str(number): f"{number}: {' '.join(cell.split())[:40]}"
        for number, cell in enumerate(top.cells, 1)
    }
    guess = {"prompt": 0} | ({} if question.guess else {"expected": 1}) | question.guess
    for field in FIELDS:
        place = str(guess.get(field, -1) + 1)
        answers.setdefault(field, place if place in labels else NONE)
    answers.setdefault("header", str(top.number) if question.has_header else NONE)

    def answer(field: str, value: str) -> None:
        answers[field], intake.draft = value, None

    with st.container(border=True):
        st.markdown(plain(question.cause))
        for field, cell in zip(FIELDS, st.columns(len(FIELDS)), strict=True):
            offered = [key for key in labels if field != "prompt" or key != NONE]
            cell.selectbox(
                str(title_of(field)),
                format_func=labels.__getitem__,
                **choosing(f"column-{field}", offered, answers[field], partial(answer, field)),
            )
        with side_by_side():
            used = bool(intake.draft)
            st.button(tr("Use these columns"), type="primary", disabled=used, on_click=read)
            if not question.has_header:
                st.checkbox(
                    tr("Row {row} is a header, and not a question", row=top.number),
                    answers["header"] != NONE,
                    **showing(
                        "header",
                        answers["header"] != NONE,
                        lambda ticked: answer("header", str(top.number) if ticked else NONE),
                    ),
                )
