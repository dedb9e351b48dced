"""Reading the text or the file that the user brought into the draft."""

from pathlib import PurePath

from assistants.task import Task
from common.errors import UserError
from common.i18n import tr
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from files.questions.layout import WhichColumns, WhichNumbering, WhichSheet
from files.questions.reading import read_cases, read_text
from ui.choose.draft import ChooseDraft, Intake


def read_intake(draft: ChooseDraft, intake: Intake) -> None:
    """Gives the intake its questions, or else an outcome that says what is unclear or wrong."""
    outcome = intake.outcome
    intake.questions = outcome.fault = outcome.reading = None
    try:
        if intake.content is not None:
            reading = read_cases(intake.name, intake.content, intake.columns)
        elif intake.text:
            reading = read_text(intake.text, intake.columns)
        else:
            return
    except WhichSheet as question:
        outcome.which_sheet = question
    except WhichColumns as question:
        if outcome.which_columns:  # It has been asked, and the answer will not do.
            outcome.fault = question.cause
        else:
            outcome.which_columns = question
    except WhichNumbering as question:
        outcome.which_numbering = question
    except UserError as error:
        outcome.fault = error.message
    else:
        name = PurePath(intake.name).stem.strip() or tr("My questions")
        task = Task.worded_as(reading.templates)
        outcome.reading = reading
        intake.questions = QuestionDraft(QuestionSet(name, tuple(reading), task=task))
        draft.table_open = True
        if task.wordings and name in draft.tasks:  # A file that is brought again has the last word.
            draft.tasks[name].replace_wordings(task.wordings)
            draft.tasks[name].is_on = True
