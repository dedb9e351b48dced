"""The progress of a sheet or of a check, with the button that stops it."""

import streamlit as st

from common.i18n import tr
from common.jobs import Job
from ui.choose.private_run import draw_stop_button
from ui.live import LivePart, live_progress
from ui.text import plain
from ui.widgets import side_by_side


def draw_progress(doing: str, job: Job) -> list[LivePart]:
    with st.container(border=True, key="measuring"):
        with side_by_side():
            st.markdown(f"**{plain(doing)}**")
            draw_stop_button(job)
        progress = live_progress(job)
        st.caption(tr("You may close this tab. Finished answers are kept, even if you stop."))
    return [progress]
