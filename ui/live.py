"""Redrawing parts of a page while background jobs run. The jobs never call Streamlit."""

import itertools
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from common.i18n import tr
from common.jobs import Job, Progress
from common.wording import progress_text
from history.records import new_id
from ui import session
from ui.state.drafts import store_drafts
from ui.state.tab import held, let_clicks_in, make_postponed_calls
from ui.text import plain

REDRAW_S = 0.3  # A browser on the same machine draws with the CPU that the models are timed on.

# The fragment below may tick once more after its rerun. That is no news for the user's terminal.
logging.getLogger("streamlit.runtime.app_session").addFilter(
    lambda record: "does not exist anymore" not in record.getMessage()
)


class LivePart:
    """A place on the page, drawn again whenever `state` returns something new."""

    def __init__(
        self, job: Job, state: Callable[[], object], draw: Callable[[DeltaGenerator], None]
    ) -> None:
        self.job, self._state, self._draw = job, state, draw
        self._slot = st.empty()
        self._drawn = object()  # Unequal to any state, so that the first is drawn.
        self.refresh()

    def refresh(self) -> None:
        state = self._state()
        if state != self._drawn:
            self._drawn = state
            self._draw(self._slot)


@dataclass
class _Layout:
    jobs: list[Job] | None = None  # Those for which a run has drawn the page, and has ended.


def follow(
    parts: Sequence[LivePart],
    until: Callable[[], bool] = lambda: False,
    laid_out: Callable[[], None] = lambda: None,
) -> None:
    """Keeps the parts current, and reruns the page once a job ends or `until` holds.

    It must come last on a page. `laid_out` is called once the browser has the whole page.
    """
    make_postponed_calls()
    store_drafts()
    jobs = [part.job for part in parts]
    layout = held(_Layout)
    laid_out_for, layout.jobs = layout.jobs, None
    if laid_out_for != jobs:
        _come_back_to_loop(jobs)
        return
    laid_out()
    while not until() and not any(part.job.finished for part in parts):
        (jobs[0].wait if jobs else time.sleep)(REDRAW_S)
        let_clicks_in()
        for part in parts:
            part.refresh()
    st.rerun()


@contextmanager
def kept_current() -> Iterator[list[LivePart]]:
    """Wraps a page, follows the parts that it adds, and reruns it as more is known of a model."""
    previews = session.workspace().previews
    parts: list[LivePart] = []
    seen = previews.answered()
    yield parts
    if parts or previews.asked != seen:
        follow(parts, until=lambda: previews.answered() != seen)


def _come_back_to_loop(jobs: list[Job]) -> None:
    """Lets this run end, and starts another in which `follow` loops.

    Streamlit clears the last run's leftovers only when a run ends. A loop then costs the browser
    less than redrawing in a timed fragment would.
    """
    calls, layout = itertools.count(), held(_Layout)

    def rerun_on_first_tick() -> None:
        if next(calls):
            layout.jobs = jobs
            st.rerun()

    # Streamlit knows a fragment by its function's name, so each run uses another. An earlier run's
    # timer may still fire after a click, and a rerun from there would have the old address.
    rerun_on_first_tick.__qualname__ += new_id()
    st.fragment(rerun_on_first_tick, run_every=0.1)()


def live_progress(job: Job) -> LivePart:
    def draw(slot: DeltaGenerator) -> None:
        if job.cancelled:
            slot.caption(tr("Stopping…"))
        elif progress := job.progress:
            with slot.container():
                _draw_progress(progress)
        else:
            slot.empty()

    return LivePart(job, lambda: (job.progress, job.cancelled), draw)


def _draw_progress(progress: Progress) -> None:
    if progress.total:
        st.progress(min(progress.done / progress.total, 1.0), plain(progress_text(progress)))
    else:
        st.caption(f":material/hourglass_top: {plain(progress.step)}…")
    if progress.detail:
        st.caption(plain(progress.detail))
