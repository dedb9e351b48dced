"""How many people the winner serves, and the run that tests it."""

import streamlit as st

from catalog.schema import Catalog
from common.i18n import Message, joined, tr
from compare.evaluation.capacity import USUAL_MINUTES, ArrivalRun, Capacity
from compare.verdict.verdict import Verdict
from ui import session
from ui.live import LivePart, live_progress
from ui.notices import guarded
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import show_error, side_by_side

MINUTES = "every-minutes"


def capacity_lines(verdict: Verdict) -> list[Message]:
    """For the page and the report alike."""
    if not (capacity := Capacity.of(verdict.winner)):
        return []
    said = [capacity.sentence(st.session_state.get(MINUTES, USUAL_MINUTES)), capacity.assumptions()]
    tested = session.workspace().speed_tests.store.arrivals(capacity.key)
    return [*said, capacity.tested(tested, verdict.needs)[1]] if tested else said


def draw_capacity(verdict: Verdict, catalog: Catalog) -> None:
    if not (lines := capacity_lines(verdict)):
        st.caption(tr("This needs a model that meets every need, and its measured speed."))
        return
    workspace = session.workspace()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = tr("Each colleague asks once every (min)")
        st.number_input(
            label, 1, 1440, USUAL_MINUTES, key=MINUTES, persist_state="session", width=260
        )
        hint = tr(
            "Sends your questions at random moments, at that rate. It takes about two minutes."
        )
        if st.button(tr("Test that figure"), icon=":material/play_arrow:", help=hint):
            guarded(
                lambda: workspace.runner.start(
                    workspace.evaluations.arrivals(verdict, catalog, user().id)
                )
            )()
            st.rerun()
    sentence, assumptions, *tested = lines
    st.markdown(plain(joined(sentence, *tested)))
    st.caption(plain(assumptions))
    if (last := workspace.runner.latest.get(ArrivalRun)) and last.result.problem:
        show_error(last.result.problem)


def draw_arrivals(run: ArrivalRun) -> list[LivePart]:
    with st.container(border=True, key="measuring"):
        stop, theirs = guarded(lambda: run.cancel(user())), not user().controls(run.result.owner)
        with side_by_side():
            st.caption(tr("You may close this tab. For true figures, leave the machine alone."))
            st.button(tr("Stop"), icon=":material/stop:", disabled=theirs, on_click=stop)
        return [live_progress(run.job)]
