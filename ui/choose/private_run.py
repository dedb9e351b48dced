"""What the page shows while someone else's private run has the machine."""

import streamlit as st

from common.i18n import tr
from common.jobs import Job
from runs.runner import cancel
from ui.live import LivePart, live_progress
from ui.sign_in.identity import user
from ui.state import inputs
from ui.widgets import side_by_side


def draw_private_progress(job: Job) -> list[LivePart]:
    with st.container(border=True, key="measuring"):
        with side_by_side():
            st.markdown(tr("Someone else's run is using the machine. Yours can follow it."))
            draw_stop_button(job)
        return [live_progress(job)]


def draw_stop_button(job: Job) -> None:
    may_stop = user().controls(job.owner)
    inputs.button(
        tr("Stop"), lambda: cancel(job, user()), icon=":material/stop:", disabled=not may_stop
    )
