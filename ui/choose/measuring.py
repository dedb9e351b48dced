"""What is still to be measured for the draft, and the buttons that measure it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from assistants.prompts import examples_among
from assistants.room import document_fit
from backends.preview import Preview
from catalog.schema import Catalog
from common.durations import duration_text
from common.errors import UserError
from common.i18n import Message, joined, msg, tr
from common.units import size_text
from common.wording import about_model
from compare.evaluation.estimate import EvaluationEstimate, estimate
from compare.evaluation.evaluations import afresh
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.picking.picker import Pick
from compare.reports.cautions import left_out
from compare.reports.teaching import how_rows_are_used
from compare.verdict.verdict import Verdict
from ui import session
from ui.choose.draft import NEW_RUN, ChooseDraft
from ui.choose.engine import picker_for
from ui.choose.questions.chosen import is_unsaved, save_set
from ui.choose.results import draw_results
from ui.choose.scrolling import scroll_to_outcome
from ui.choose.shown import show_results_of
from ui.choose.spec import StepMissing, spec_of
from ui.choose.task.fitting import draw_rooms
from ui.sharing import draw_latest_run_sharing
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import show_error, show_warning, side_by_side

SEARCHING = msg("Trying other settings, where that is needed, comes on top.")
NO_ROOM = msg("Make room for the document first")
PLAY, AGAIN = ":material/play_arrow:", ":material/refresh:"


def spec_or_missing_step(draft: ChooseDraft, catalog: Catalog) -> EvaluationSpec | None:
    """Returns the draft's evaluation. Where there is none yet, it says what to do first."""
    try:
        return spec_of(draft, catalog)
    except StepMissing as missing:
        _draw_missing_step(str(missing.message))
    except UserError as error:
        show_error(error.message)
        _draw_missing_step(tr("Correct the instructions first"))
    return None


def _draw_missing_step(hint: str) -> None:
    """Says what to do first. Measure stays enabled, as that may have just been typed."""
    with side_by_side():
        inputs.button(tr("Measure"), _measure, icon=PLAY, key="measure")
        st.caption(hint)


def draw_measuring(
    spec: EvaluationSpec, catalog: Catalog, place_for_notes: DeltaGenerator | None, may_start: bool
) -> str | None:
    """Draws the buttons and the results so far, and returns the key of the spec that they show."""
    preview_of = session.workspace().previews.get
    picker = picker_for(draft_of(ChooseDraft), spec, catalog)
    pick = picker.picked(preview_of) if picker else Pick(spec)
    spec = pick.spec
    previews = list(filter(None, map(preview_of, spec.everyone)))
    if not pick.is_known or len(previews) < len(spec.everyone):
        st.caption(tr("Finding out how long this takes…"))
        return None
    evaluation = _evaluation_so_far(spec, previews)
    verdict, evaluations = show_results_of(evaluation, NEW_RUN), session.workspace().evaluations
    work_left = estimate(
        spec, verdict.evidence, previews, evaluations.store, evaluations.speed_tests
    )
    if place_for_notes:
        with place_for_notes:
            _draw_notes(pick, work_left)
    with st.container():
        if not draw_rooms(spec, previews):
            _draw_missing_step(str(NO_ROOM))
        elif may_start:
            _draw_buttons(spec, verdict, work_left)
            if work_left:
                _draw_cautions(evaluation, previews)
        if evaluation.problem:
            show_error(evaluation.problem)
    if any(card.answered or card.variant.problem for card in verdict.evidence.cards):
        draw_results(verdict, catalog)
    return evaluation.spec


def _draw_notes(pick: Pick, work_left: EvaluationEstimate) -> None:
    spec = pick.spec
    # With held-out rows, the note on the split counts the examples among those to learn from.
    holds_rows_out = spec.split and not spec.split.is_cross_validated
    notes = [
        pick.line,
        how_rows_are_used(spec.split) if spec.split else None,
        None if holds_rows_out else examples_among(spec.task, spec.questions.cases),
        work_left.describe() if work_left else None,
    ]
    if any(notes):
        st.caption("  \n".join(plain(note) for note in notes if note))


def _evaluation_so_far(spec: EvaluationSpec, previews: Sequence[Preview]) -> Evaluation:
    """Returns the evaluation as it would begin, with its models' sizes from their previews."""
    evaluation = session.workspace().evaluations.evaluation_for(spec, user().id, since={})
    for variant, preview in zip(evaluation.variants, previews, strict=False):
        variant.parameters = preview.footprint.parameters
    sizes = {
        variant.id: variant.parameters for variant in evaluation.variants if not variant.is_taught
    }
    for variant in evaluation.alternatives or ():
        variant.parameters = sizes[variant.model]
    return evaluation


def _draw_buttons(spec: EvaluationSpec, verdict: Verdict, work_left: EvaluationEstimate) -> None:
    evidence, search = verdict.evidence, verdict.search
    evaluation = evidence.evaluation
    has_answers = any(card.answered for card in evidence.cards)
    has_failures = any(
        variant.problem and not (search and variant.can_try_other_variant)
        for variant in evaluation.with_judge
    )
    only_skipped_is_left = search and not spec.judge and search.rest()
    is_called_for = (search and search.next) or (work_left and not only_skipped_is_left)
    with side_by_side():
        if is_called_for or has_failures:
            label = tr("Measure what is missing") if has_answers else tr("Measure")
            inputs.button(label, _measure, icon=PLAY, type="primary", key="measure")
            notes = list(_what_it_takes(work_left))
            if search and spec.needs.limit_speed_or_memory:
                notes.append(SEARCHING)
            st.caption(plain(joined(*notes) if notes else ""))
        elif omitted := list(_what_was_omitted(verdict)):
            st.caption(plain(joined(*omitted)))
            hint = tr("Takes about {time}.", time=duration_text(work_left.rest_s))
            in_full = partial(_measure, in_full=True)
            inputs.button(tr("Measure the rest"), in_full, icon=PLAY, help=hint, key="measure-rest")
        else:
            st.caption(tr("All is measured."))
        if has_answers:
            inputs.button(tr("Ask again"), _measure, "answers", icon=AGAIN, type="tertiary")
        if has_answers and spec.needs.timed:
            label = tr("Measure the speed again")
            inputs.button(label, _measure, "speed", icon=AGAIN, type="tertiary")
        draw_latest_run_sharing(evaluation.spec)


def _what_was_omitted(verdict: Verdict) -> Iterator[Message]:
    """Yields the reasons why there is a rest to measure."""
    evidence, search = verdict.evidence, verdict.search
    if evidence.has_samples:
        yield msg("To save time, slower models got only a sample of the rows.")
    if evidence.has_teaching_put_off:
        yield msg("The time ran out before every model was taught.")
    elif not evidence.has_samples and search and search.rest():
        yield msg("All that can change the verdict is measured.")


def _what_it_takes(work: EvaluationEstimate) -> Iterator[Message]:
    if work.answers and not (work.sample_rows or work.to_teach):
        yield msg("Answers to get: {count}.", count=work.answers)
    if work.seconds:
        yield msg("Takes about {time}.", time=duration_text(work.seconds))
    if work.sample_rows:
        yield work.about_the_sample()
    if work.download:
        yield msg("Downloading {size} comes on top.", size=size_text(work.download))


def _draw_cautions(evaluation: Evaluation, previews: Sequence[Preview]) -> None:
    """Says which figures from these questions no longer hold, and which models will not run."""
    last = session.workspace().evaluations.store.evaluations.last_by(user().id)
    if last and last.name == evaluation.name and (outdated := left_out(last, evaluation)):
        st.caption(plain(outdated))
    for variant, preview in zip(evaluation.with_judge, previews, strict=True):
        is_told_in_results = variant.problem and variant is not evaluation.judge
        if preview.problem and not is_told_in_results:
            show_warning(about_model(variant.label, preview.problem))


def _measure(*again: str, in_full: bool = False) -> None:
    """Starts the draft's evaluation. `again` names what is measured anew: answers or speed."""
    draft, workspace = draft_of(ChooseDraft), session.workspace()
    catalog = session.catalog_in_use()
    spec = replace(spec_of(draft, catalog, may_wait=True), in_full=in_full)
    _require_room(spec)
    if is_unsaved(spec.questions):
        spec = replace(spec, questions=save_set(draft, spec.questions))
    elif not spec.questions.version:  # By name, so that it stays when the language changes.
        draft.choose_set(spec.questions.name)
    if picker := picker_for(draft, spec, catalog):
        spec = picker.picked(workspace.previews.get).spec  # The run picks what is not yet known.
    evaluation = workspace.evaluations.evaluation_for(spec, user().id, afresh(*again))
    workspace.runner.start(EvaluationRun(workspace.evaluations, spec, evaluation, picker))
    scroll_to_outcome()


def _require_room(spec: EvaluationSpec) -> None:
    for entry, as_run in zip(spec.entries, spec.everyone, strict=False):
        preview = session.workspace().previews.get(as_run)
        room = document_fit(spec.task, spec.cases, entry, preview) if preview else None
        if room and not room.fits:
            raise UserError(NO_ROOM)
