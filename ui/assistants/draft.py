"""The Assistants page's draft."""

from pydantic import BaseModel, Field

from ui.assistants.upload import SheetUpload
from ui.state.drafts import PageDraft

SHEET, IMPROVE, CONNECT, VERSIONS = "sheet", "improve", "connect", "versions"  # The tabs' ids.


class Renaming(BaseModel):
    column: str | None = None
    old: str | None = None
    new: str = ""


class RowsView(BaseModel):
    """Which of an answered sheet's rows are shown, and what was typed to correct them."""

    search: str = ""
    page: int | None = None  # None opens the page with the first row that still needs a look.
    # For each row whose form is open, by column.
    typed: dict[int, dict[str, str]] = Field(default_factory=dict)


class AssistantsDraft(PageDraft):
    page = "assistants"

    tab: str = SHEET
    # These three are by the assistant's name. A candidate on Choose has an empty one.
    renamings: dict[str, Renaming] = Field(default_factory=dict)
    sheets: dict[str, SheetUpload] = Field(default_factory=dict, exclude=True)
    corrected_sheets: dict[str, SheetUpload] = Field(default_factory=dict, exclude=True)
    views: dict[str, RowsView] = Field(default_factory=dict, exclude=True)  # By the sheet's run.

    def view_of(self, run_id: str) -> RowsView:
        return self.views.setdefault(run_id, RowsView())
