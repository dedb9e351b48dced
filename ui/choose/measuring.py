"""The button that measures what is missing, and the progress of a run."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from backends.preview import Preview
from common.i18n import joined, msg, tr
from compare.evaluation.estimate import estimate
from compare.evaluation.run import EvaluationRun, afresh
from compare.evaluation.spec import EvaluationSpec
from compare.reports.cautions import left_out
from compare.reports.tables import title
from compare.verdict.verdict import Verdict
from compare.wording import about_model
from ui import session
from ui.choose.questions.picker import keep
from ui.live import LivePart, live_progress
from ui.notices import guarded
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import show_warning, side_by_side

SEARCHING = msg("Trying other settings, where that is needed, comes on top.")


@guarded
def _start(spec: EvaluationSpec, *again: str) -> None:
    evaluations = session.workspace().evaluations
    spec = replace(spec, questions=keep(spec.questions))
    draft = evaluations.draft(spec, user().id, afresh(*again))
    session.workspace().runner.start(EvaluationRun(evaluations, spec, draft))


def draw_button(spec: EvaluationSpec, verdict: Verdict, previews: Sequence[Preview]) -> None:
    evaluations, evidence, search = (
        session.workspace().evaluations,
        verdict.evidence,
        verdict.search,
    )
    left = estimate(spec, evidence, previews, evaluations.store, evaluations.speed_tests)
    begun = any(card.answered for card in evidence.cards)
    failed = any(
        one.problem and not (search and one.mendable) for one in evidence.evaluation.with_judge
    )
    skipped = bool(search and not (search.next or spec.judge) and search.rest())
    with side_by_side():
        if skipped and not failed:
            st.caption(tr("All that can change the verdict is measured."))
            st.button(
                tr("Measure the rest"),
                icon=":material/play_arrow:",
                help=plain(left.describe()) if left else None,
                on_click=_start,
                args=(replace(spec, in_full=True),),
            )
        elif left or failed or (search and search.next):
            st.button(
                tr("Measure what is missing") if begun else tr("Measure"),
                icon=":material/play_arrow:",
                type="primary",
                on_click=_start,
                args=(spec,),
            )
            said = [left.describe()] if left else []
            said += [SEARCHING] if search and spec.needs.timed else []
            st.caption(plain(joined(*said) if said else ""))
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
        model = run.at_work if run.at_work.changes else evaluation.with_judge[run.turn]
        place = tr("Model {number} of {count}", number=run.turn + 1, count=len(evaluation.variants))
        turn = tr("The judge") if model is evaluation.judge else place
        slot.markdown(f"**{plain(title(evaluation))}** · {turn}: {plain(model.label)}")

    with st.container(border=True, key="measuring"):
        with side_by_side():
            top = LivePart(run.job, lambda: (run.turn, run.at_work.id), heading)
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
