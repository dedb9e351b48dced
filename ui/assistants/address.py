"""Opening an assistant or one of its sheets, and finding it again in a button's action."""

from assistants.saved import SavedAssistant
from common.errors import UserError
from common.i18n import msg
from ui import session
from ui.assistants.draft import SHEET, AssistantsDraft
from ui.navigation import go_to, set_address
from ui.state.drafts import draft_of

GONE = msg("That assistant was deleted, or is not shared with you.")


def open_assistant(name: str, tab: str = SHEET) -> None:
    draft_of(AssistantsDraft).tab = tab
    go_to("assistants", name=name)


def open_sheet(run_id: str) -> None:
    """Opens a sheet's run under its assistant, or on Choose if it has none that is saved."""
    sheets = session.workspace().sheets
    name = sheets.assistant_of(run_id)
    if name and run_id in (run.id for run in sheets.runs_of(name)):
        draft_of(AssistantsDraft).tab = SHEET
        go_to("assistants", name=name, run=run_id)
    else:
        go_to("choose", run=run_id)


def show_sheet(name: str, run_id: str) -> None:
    """Shows a sheet's run on the page that is open, which is Choose if there is no name."""
    if name:
        set_address(name=name, run=run_id)
    else:
        set_address(run=run_id)


def saved_as(name: str) -> SavedAssistant:
    """Returns the newest version, which another tab may have saved since the page was drawn."""
    saved = session.workspace().assistants.get(name)
    if saved is None:
        raise UserError(GONE)
    return saved
