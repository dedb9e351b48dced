"""Reading the text or the file that the user brought into the draft."""

from contextlib import suppress
from pathlib import PurePath

from assistants.task import Task
from common.errors import UserError
from common.i18n import tr
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from files.questions.guessing import flags_to_produce_category, guess_columns, layout_by_names
from files.questions.headers import find_header, rows_below
from files.questions.layout import WhichColumns, WhichNumbering, WhichSheet
from files.questions.reading import Reading, read_cases, read_text, table_rows
from ui.choose.draft import ChooseDraft, Intake


def read_intake(draft: ChooseDraft, intake: Intake) -> None:
    """Gives the intake its questions, or else an outcome that says what is unclear or wrong."""
    name = PurePath(intake.name).stem.strip() or tr("My questions")
    name = intake.questions.name if intake.questions else name
    intake.questions = None
    if reading := _read(intake):
        task = Task.worded_as(reading.templates)
        intake.questions = QuestionDraft(QuestionSet(name, tuple(reading), task=task))
        if task.wordings and name in draft.tasks:  # A file that is brought again has the last word.
            draft.tasks[name].replace_wordings(task.wordings)


def recall_outcome(draft: ChooseDraft, intake: Intake) -> None:
    """Reads it again in a new tab, as no outcome is stored. Its questions stay, with any edits."""
    if intake.outcome.was_read:
        return
    if intake.questions is None:
        read_intake(draft, intake)
    else:
        _read(intake)


def _read(intake: Intake) -> Reading | None:
    """Brings the intake's outcome up to date, and returns the cases if there are any."""
    outcome = intake.outcome
    outcome.was_read, outcome.fault, outcome.remarks = True, None, ()
    if intake.content is None and not intake.text:
        return None
    try:
        reading = _read_or_guess(intake)
    except WhichSheet as question:
        outcome.which_sheet = question
    except WhichColumns as question:
        outcome.fault = question.cause
    except WhichNumbering as question:
        outcome.which_numbering = question
    except UserError as error:
        outcome.fault = error.message
    else:
        outcome.layout, outcome.rows = reading.layout, reading.rows
        outcome.remarks = reading.remarks
        return reading
    _find_layout(intake)
    return None


def _read_or_guess(intake: Intake) -> Reading:
    """Reads it. Columns that have to be guessed are noted as if the user had named them."""

    def read() -> Reading:
        if intake.content is None:
            return read_text(intake.text, intake.columns)
        return read_cases(intake.name, intake.content, intake.columns)

    try:
        reading = read()
    except WhichColumns as unclear:
        intake.columns = guess_columns(unclear.table).flags
        return read()
    is_settled = intake.questions is not None or intake.columns.keys() & {"expected", "category"}
    if is_settled or reading.layout is None:
        return reading
    flags = flags_to_produce_category(reading.layout, reading.rows)
    intake.columns |= flags
    return read() if flags else reading


def _find_layout(intake: Intake) -> None:
    """Finds the columns of a table that has a fault, as choosing others may be the remedy."""
    outcome, flags = intake.outcome, intake.columns
    outcome.layout, outcome.rows = None, ()
    with suppress(UserError):
        rows = table_rows(intake.name, intake.content or intake.text.encode(), flags)
        header = find_header(rows, flags)
        outcome.rows = rows
        if body := rows_below(header, rows):
            outcome.layout, _ = layout_by_names(header, body, flags)
