"""History: stored conversations, speed tests, evaluations, chat timings and ratings."""

from collections.abc import Callable
from functools import partial

from common.i18n import tr
from ui.catalogue import current_catalog
from ui.history.conversations import draw_conversations
from ui.history.evaluations import draw_evaluations
from ui.history.speed_tests import draw_speed_tests
from ui.history.timings import draw_timings
from ui.votes.ratings import draw_ratings
from ui.widgets import draw_tabs


def show() -> None:
    catalog = current_catalog()
    views: dict[str, Callable[[], None]] = {
        tr("Conversations"): partial(draw_conversations, catalog),
        tr("Speed tests"): partial(draw_speed_tests, catalog),
        tr("Evaluations"): draw_evaluations,
        tr("Chat timings"): partial(draw_timings, catalog),
        tr("Ratings"): draw_ratings,
    }
    draw_tabs(views, "history-tab")
