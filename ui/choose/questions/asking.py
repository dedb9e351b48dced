"""What the page asks about a file that is ambiguous."""

from typing import Any

from common.i18n import tr
from files.questions.headers import NONE
from files.questions.layout import WhichNumbering, WhichSheet
from ui.choose.draft import ChooseDraft, Intake
from ui.choose.questions.reading import read_intake
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain


def ask_sheet(draft: ChooseDraft, intake: Intake, question: WhichSheet) -> None:
    def take(sheet: str) -> None:
        intake.columns = {"sheet": sheet}
        intake.outcome.which_numbering = None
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
