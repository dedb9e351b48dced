"""History: stored conversations, speed tests, evaluations, tunings, chat timings and ratings."""

from collections.abc import Callable
from functools import partial

from common.i18n import Message, msg
from ui.catalogue import current_catalog
from ui.history.conversations import draw_conversations
from ui.history.draft import HistoryDraft
from ui.history.evaluations import draw_evaluations
from ui.history.speed_tests import draw_speed_tests
from ui.history.timings import draw_timings
from ui.history.tunings import draw_tunings
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.votes.ratings import draw_ratings
from ui.widgets import draw_tabs


def show() -> None:
    catalog = current_catalog()
    views: list[tuple[Message, Callable[[], None]]] = [
        (msg("Conversations"), partial(draw_conversations, catalog)),
        (msg("Speed tests"), partial(draw_speed_tests, catalog)),
        (msg("Evaluations"), draw_evaluations),
        (msg("Tuning"), partial(draw_tunings, catalog)),
        (msg("Chat timings"), partial(draw_timings, catalog)),
        (msg("Ratings"), draw_ratings),
    ]
    draw_tabs(views, inputs.field(draft_of(HistoryDraft), "tab"))
