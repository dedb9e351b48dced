"""An uploaded sheet, and the questions that the page asks where its layout is not clear."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, Field, PrivateAttr

from common.errors import UserError
from common.i18n import tr
from files.questions.cases import MAX_BYTES
from files.questions.layout import Ambiguous, WhichColumns, WhichSheet
from files.sheets import Sheet
from history.records import new_id
from scoring.words import shortened
from ui.documents import draw_file_name, upload_limit_mb
from ui.encodings import ask_encoding
from ui.state import inputs
from ui.text import plain

T = TypeVar("T")


class SheetUpload(BaseModel):
    id: str = Field(default_factory=new_id)
    name: str
    content: bytes
    encoding: str | None = None
    worksheet: str | None = None
    question_column: str | None = None

    _which_sheet: WhichSheet | None = PrivateAttr(default=None)
    _which_column: WhichColumns | None = PrivateAttr(default=None)

    @property
    def flags(self) -> dict[str, str]:
        """What the user has said of its layout."""
        said = {"encoding": self.encoding, "sheet": self.worksheet, "prompt": self.question_column}
        return {flag: value for flag, value in said.items() if value}

    def given_to(self, use: Callable[[Sheet], T]) -> T | None:
        """Returns what `use` makes of the sheet, or None if `draw_questions` must ask first."""
        try:
            return use(Sheet(self.name, self.content, self.flags))
        except Ambiguous as question:
            if isinstance(question, WhichSheet) and not self.worksheet:
                self._which_sheet = question
            elif isinstance(question, WhichColumns) and not self.question_column:
                self._which_column = question
            else:  # Its remedy names a flag of the command.
                raise UserError(question.cause) from question
        return None

    def draw_questions(self) -> None:
        """Draws a list for each thing that was unclear. It stays, so that a pick can be changed."""
        if self._which_sheet:
            inputs.select(
                tr("Which sheet has the questions?"),
                replace(inputs.field(self, "worksheet"), change=self._pick_worksheet),
                {name: name for name in self._which_sheet.sheets},
                placeholder=tr("Pick a sheet"),
                width=380,
            )
        if self._which_column:
            headers = enumerate(self._which_column.layout.top.cells, 1)
            inputs.select(
                plain(self._which_column.cause),
                inputs.field(self, "question_column"),
                {str(number): f"{number}: {shortened(cell, 40)}" for number, cell in headers},
                placeholder=tr("Pick a column"),
                width=380,
            )

    def _pick_worksheet(self, worksheet: str | None) -> None:
        self.worksheet, self.question_column, self._which_column = worksheet, None, None


def draw_upload(
    label: str, key: str, uploads: dict[str, SheetUpload], assistant_name: str
) -> SheetUpload | None:
    """Draws the place to drop a sheet, and returns the one that `uploads` has for that name."""

    def take(name: str, content: bytes) -> None:
        uploads[assistant_name] = SheetUpload(name=name, content=content)

    inputs.upload(label, key, take, max_upload_size=upload_limit_mb(MAX_BYTES))
    upload = uploads.get(assistant_name)
    if upload:
        draw_file_name(upload.name, lambda: uploads.pop(assistant_name, None), f"remove-{key}")
        ask_encoding(upload.content, inputs.field(upload, "encoding"))
    return upload
