"""How many people the winner serves, and the run that tests it."""

import streamlit as st

from common.i18n import Message, joined, tr
from common.jobs import Job
from compare.evaluation.capacity import ArrivalRun, Capacity
from compare.verdict.verdict import Verdict
from ui import session
from ui.choose.draft import ChooseDraft
from ui.choose.private_run import draw_stop_button
from ui.choose.shown import shown_verdict
from ui.live import LivePart, live_progress
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import show_error, side_by_side


def capacity_lines(verdict: Verdict) -> list[Message]:
    """Returns how many people the winner serves, what that assumes, and any test of it."""
    capacity = Capacity.of(verdict.winner)
    if capacity is None or verdict.is_sheet_work:
        return []
    minutes = draft_of(ChooseDraft).minutes_between_questions
    lines = [capacity.sentence(minutes), capacity.assumptions()]
    if tested := session.workspace().speed_tests.store.arrivals(capacity.key):
        lines.append(capacity.tested(tested, verdict.needs)[1])
    return lines


def draw_capacity(verdict: Verdict) -> None:
    lines = capacity_lines(verdict)
    if not lines:
        st.caption(tr("This needs a model that meets every need, and its measured speed."))
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        inputs.number(
            tr("Each colleague asks once every (min)"),
            inputs.field(draft_of(ChooseDraft), "minutes_between_questions"),
            min_value=1,
            max_value=1440,
            width=260,
        )
        inputs.button(
            tr("Test that figure"),
            _test_capacity,
            verdict.evidence.evaluation.spec,
            icon=":material/play_arrow:",
            help=tr(
                "Sends your questions at random moments, at that rate. It takes about two minutes."
            ),
        )
    sentence, assumptions, *tested = lines
    st.markdown(plain(joined(sentence, *tested)))
    st.caption(plain(assumptions))
    last_test = session.workspace().runner.latest(ArrivalRun)
    if last_test and last_test.result.problem:
        show_error(last_test.result.problem)


def _test_capacity(spec_key: str) -> None:
    workspace, catalog = session.workspace(), session.catalog_in_use()
    verdict = shown_verdict(spec_key)
    workspace.runner.start(workspace.evaluations.arrivals(verdict, catalog, user().id))


def draw_arrivals(job: Job) -> list[LivePart]:
    with st.container(border=True, key="measuring"):
        with side_by_side():
            st.caption(tr("You may close this tab. For true figures, leave the machine alone."))
            draw_stop_button(job)
        return [live_progress(job)]
