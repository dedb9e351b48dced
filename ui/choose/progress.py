"""The progress of an evaluation that is running."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from common.i18n import tr
from compare.evaluation.run import EvaluationRun
from compare.reports.overview import overview
from compare.reports.tables import title
from history.records import new_id
from ui.live import LivePart, live_progress
from ui.sign_in.identity import user
from ui.state import inputs
from ui.text import plain
from ui.widgets import side_by_side, table_or_list


def draw_progress(run: EvaluationRun) -> list[LivePart]:
    evaluation, may_stop = run.result, user().controls(run.result.owner)

    def heading(slot: DeltaGenerator) -> None:
        model = run.at_work if run.at_work.changes else evaluation.with_judge[run.turn]
        count = len(evaluation.variants)
        place = tr("Model {number} of {count}", number=run.models_begun, count=count)
        turn = tr("The judge") if model is evaluation.judge else place
        slot.markdown(f"**{plain(title(evaluation))}** · {turn}: {plain(model.label)}")

    def first_results(slot: DeltaGenerator) -> None:
        """It is drawn only as a candidate ends, so as to take no CPU while one is timed."""
        if run.verdict_so_far:
            with slot.container():
                st.markdown(f"**{tr('First results')}**")
                # Streamlit refuses a key that this run of the page has used before.
                table_or_list(overview(run.verdict_so_far), key=f"so-far-{new_id()}")

    with st.container(border=True, key="measuring"):
        with side_by_side():
            top = LivePart(run.job, lambda: (run.turn, run.models_begun, run.at_work.id), heading)
            inputs.button(
                tr("Stop"),
                lambda: run.cancel(user()),
                icon=":material/stop:",
                disabled=not may_stop,
                help=None if may_stop else tr("Someone else started this. Yours can follow it."),
            )
        parts = [top, live_progress(run.job)]
        st.caption(tr("You may close this tab. Finished answers are kept, even if you stop."))
        parts.append(LivePart(run.job, lambda: run.finished, first_results))
    return parts
