"""Starting a speed test from a button."""

from common.errors import UserError
from compare.speed.plan import Plan
from ui import session
from ui.navigation import open_run
from ui.notices import toasting
from ui.sign_in.identity import user
from ui.speed.draft import SpeedDraft
from ui.state.drafts import draft_of


@toasting
def start_drafted_test() -> None:
    _start(draft_of(SpeedDraft).plan(session.catalog_in_use()))


@toasting
def repeat_test(test_id: str) -> None:
    test = session.workspace().speed_tests.get(test_id)
    if test is None:
        raise UserError("That run was deleted.")
    _start(Plan.of(test))


def _start(plan: Plan) -> None:
    workspace = session.workspace()
    prepared = workspace.speed_tests.prepare(plan, session.catalog_in_use(), user().id)
    open_run("speed", workspace.runner.start(prepared).result.id)
