"""The button that measures what is missing, and the progress of a run."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from backends.preview import Preview
from common.i18n import tr
from compare.evaluation.cautions import left_out
from compare.evaluation.estimate import estimate
from compare.evaluation.evidence import Evidence
from compare.evaluation.run import EvaluationRun, afresh
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.tables import title
from compare.wording import about_model
from ui import session
from ui.choose.questions.picker import keep
from ui.live import LivePart, live_progress
from ui.notices import guarded
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import show_warning, side_by_side


@guarded
def _start(spec: EvaluationSpec, *again: str) -> None:
    evaluations = session.workspace().evaluations
    spec = replace(spec, questions=keep(spec.questions))
    draft = evaluations.draft(spec, user().id, afresh(*again))
    session.workspace().runner.start(EvaluationRun(evaluations, spec, draft))


def draw_button(spec: EvaluationSpec, evidence: Evidence, previews: Sequence[Preview]) -> None:
    evaluations = session.workspace().evaluations
    left = estimate(spec, evidence, previews, evaluations.store, evaluations.speed_tests)
    begun = any(card.answered for card in evidence.cards)
    with side_by_side():
        if left or any(model.problem for model in evidence.evaluation.with_judge):
            st.button(
                tr("Measure what is missing") if begun else tr("Measure"),
                icon=":material/play_arrow:",
                type="primary",
                on_click=_start,
                args=(spec,),
            )
            st.caption(plain(left.describe() if left else ""))
        else:
            st.caption(tr("All is measured, with these settings and weights, on this machine."))
        if begun:
            _again_button(tr("Ask again"), spec, "answers")
        if begun and spec.needs.timed:
            _again_button(tr("Measure the speed again"), spec, "speed")
    last = evaluations.store.evaluations.last_by(user().id)
    if left and last and (outdated := left_out(last, evidence.evaluation)):
        st.caption(plain(outdated))
    evaluation = evidence.evaluation
    for one, seen in zip(evaluation.with_judge, previews, strict=True):
        if left and seen.problem and (one is evaluation.judge or not one.problem):  # Told below.
            show_warning(about_model(one.label, seen.problem))


def draw_missing_step(hint: str) -> None:
    with side_by_side():
        st.button(tr("Measure"), icon=":material/play_arrow:", disabled=True)
        st.caption(hint)


def _again_button(text: str, spec: EvaluationSpec, what: str) -> None:
    st.button(text, icon=":material/refresh:", type="tertiary", on_click=_start, args=(spec, what))


def draw_progress(run: EvaluationRun) -> list[LivePart]:
    evaluation, mine = run.result, user().controls(run.result.owner)

    def heading(slot: DeltaGenerator) -> None:
        model = evaluation.with_judge[run.turn]
        place = tr("Model {number} of {count}", number=run.turn + 1, count=len(evaluation.variants))
        turn = tr("The judge") if model is evaluation.judge else place
        slot.markdown(f"**{plain(title(evaluation))}** · {turn}: {plain(model.label)}")

    with st.container(border=True, key="measuring"):
        with side_by_side():
            top = LivePart(run.job, lambda: run.turn, heading)
            st.button(
                tr("Stop"),
                icon=":material/stop:",
                disabled=not mine,
                help=None if mine else tr("Someone else started this. Yours can follow it."),
                on_click=guarded(lambda: run.cancel(user())),
            )
        parts = [top, live_progress(run.job)]
        st.caption(tr("You may close this tab. Finished answers are kept, even if you stop."))
    return parts
