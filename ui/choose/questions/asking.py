"""What the page asks about a file that is ambiguous, and says of how it was read."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from assistants.task import Task
from common.i18n import msg, tr
from files.questions.headers import FIELDS, NONE
from files.questions.layout import Layout, WhichColumns, WhichNumbering, WhichSheet, title_of
from files.questions.reading import Reading
from files.questions.templates import names_in
from ui.choose.draft import ChooseDraft, Intake
from ui.choose.questions.reading import read_intake
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import side_by_side


def ask_sheet(draft: ChooseDraft, intake: Intake, question: WhichSheet) -> None:
    def take(sheet: str) -> None:
        intake.columns = {"sheet": sheet}
        intake.outcome.which_columns = intake.outcome.which_numbering = None
        read_intake(draft, intake)

    inputs.select(
        tr("Which sheet has the questions?"),
        Binding[Any]("sheet", intake.columns.get("sheet"), take),
        {sheet: sheet for sheet in question.sheets},
        placeholder=tr("Pick a sheet"),
        width=380,
    )


def ask_numbering(draft: ChooseDraft, intake: Intake, question: WhichNumbering) -> None:
    def take(first_option: str) -> None:
        intake.columns["first_option"] = first_option
        read_intake(draft, intake)

    meanings = {
        "0": tr("0 is the first option"),
        "1": tr("1 is the first option"),
        NONE: tr("An answer is an option's own text"),
    }
    inputs.select(
        plain(question.cause),
        Binding[Any]("numbering", intake.columns.get("first_option"), take),
        meanings,
        placeholder=tr("Pick what they mean"),
        width=560,
    )


def show_notes(intake: Intake, reading: Reading, task: Task, may_change: bool) -> None:
    """Says what was left out or assumed, and offers to choose the columns anew."""
    layout = reading.layout

    def ask() -> None:
        if layout:
            cause = msg("Say what each column holds.")
            intake.outcome.which_columns = WhichColumns(cause, "prompt", layout)

    in_instructions = [name for wording in task.wordings for name in names_in(wording.instructions)]
    left_out = layout.left_out(in_instructions) if layout else None
    notes = [note for note in (left_out, *reading.remarks) if note]
    with side_by_side():
        for note in notes:
            st.caption(f":material/info: {plain(note)}", width="content")
        has_a_choice = layout and (notes or len(layout.filled) > 2)
        if has_a_choice and may_change and not intake.outcome.which_columns:
            inputs.button(tr("Choose the columns"), ask, type="tertiary")


def ask_columns(draft: ChooseDraft, intake: Intake, question: WhichColumns) -> None:
    """Asks which column holds what. Columns go by their numbers, as text."""
    layout, answers = question.layout, intake.columns
    names = {NONE: tr("No column")} | {
        str(number): f"{number}: {' '.join(cell.split())[:40]}"
        for number, cell in enumerate(layout.top.cells, 1)
    }
    for field, guess in _guesses(layout).items():
        answers.setdefault(field, guess)

    def answer(field: str, value: str) -> None:
        answers[field], intake.questions = value, None

    with st.container(border=True):
        st.markdown(plain(question.cause))
        for field, cell in zip(FIELDS, st.columns(len(FIELDS)), strict=True):
            offered = {key: name for key, name in names.items() if (field, key) != ("prompt", NONE)}
            first_column = answers[field].partition(",")[0]
            with cell:
                column = Binding(f"column-{field}", first_column, partial(answer, field))
                inputs.select(str(title_of(field)), column, offered)
        has_spare_columns = len(layout.top.cells) > 2
        if has_spare_columns and NONE not in (answers["expected"], answers["header"]):
            _ask_further_expected(answers, names, partial(answer, "expected"))
        with side_by_side():
            read = partial(read_intake, draft, intake)
            is_read = intake.questions is not None
            inputs.button(tr("Use these columns"), read, type="primary", disabled=is_read)
            if not layout.has_header:
                _ask_header(answers, layout, partial(answer, "header"))


def _guesses(layout: Layout) -> dict[str, str]:
    """Returns the likeliest answer for each field, and for which row is the header."""
    found = {field: places[0] for field, places in layout.places.items()}
    places = {"prompt": 0} | (found or {"expected": 1})
    guesses = dict.fromkeys(FIELDS, NONE)
    for field in FIELDS:
        if field in places and places[field] < len(layout.top.cells):
            guesses[field] = str(places[field] + 1)
    if layout.expected_fields:
        guesses["expected"] = ",".join(str(place + 1) for place in layout.places["expected"])
    is_headed = layout.has_header or layout.seems_headed
    return guesses | {"header": str(layout.top.number) if is_headed else NONE}


def _ask_further_expected(
    answers: Mapping[str, str], names: Mapping[str, str], answer: Callable[[str], None]
) -> None:
    first, *further = answers["expected"].split(",")
    taken = (NONE, answers["prompt"].partition(",")[0], first)
    inputs.multiselect(
        tr("Further expected columns, each scored as a field"),
        Binding("further-expected", further, lambda picked: answer(",".join([first, *picked]))),
        {key: name for key, name in names.items() if key not in taken or key in further},
        placeholder=tr("No column"),
    )


def _ask_header(answers: Mapping[str, str], layout: Layout, answer: Callable[[str], None]) -> None:
    def take(is_header: bool) -> None:
        answer(str(layout.top.number) if is_header else NONE)

    label = tr("Row {row} is a header, and not a question", row=layout.top.number)
    inputs.checkbox(label, Binding("header", answers["header"] != NONE, take))
