"""The verdict, its evidence and its downloads."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial

import streamlit as st

from catalog.schema import Catalog
from common.i18n import Message, joined, msg, tr
from compare.previews import LISTED_FRESH_S
from compare.reports import comparisons, sentences, spreadsheets, tables
from compare.reports.cautions import cautions
from compare.reports.opening import Opening
from compare.reports.teaching import TaughtReport
from compare.verdict.advice import larger_model
from compare.verdict.evidence import Evidence
from compare.verdict.verdict import Verdict
from ui import session
from ui.choose.capacity import capacity_lines, draw_capacity
from ui.choose.chart import trade_offs
from ui.choose.draft import ChooseDraft
from ui.choose.findings import draw_findings
from ui.choose.grid import draw_grid
from ui.choose.labels import draw_labels
from ui.choose.report import report
from ui.choose.shown import shown_verdict
from ui.choose.using import draw_using
from ui.state import inputs
from ui.state.downloads import download_buttons
from ui.state.drafts import draft_of
from ui.text import plain
from ui.votes.pairwise_vote import vote_on_answers
from ui.votes.ratings import draw_ratings
from ui.widgets import draw_charts, draw_tabs, table_or_list, text_table

DETAILS = msg("Details")


def _bullets(lines: Iterable[object]) -> None:
    if text := "\n".join(f"- {plain(line)}" for line in lines):
        st.markdown(text)


def draw_results(verdict: Verdict, catalog: Catalog) -> None:
    catalogue = list(catalog.models)
    with st.container(border=True, key="verdict"):
        _draw_opening(verdict, catalog)
        draw_using(verdict)
        _downloads(verdict, catalogue)
    _draw_answers_and_details(verdict, catalogue)


def _draw_opening(verdict: Verdict, catalog: Catalog) -> None:
    opening = Opening.of(verdict)
    preview_of = partial(session.workspace().previews.get, fresh_s=LISTED_FRESH_S)
    explanation = [*opening.explanation, larger_model(verdict, catalog, preview_of)]
    box = st.warning if not verdict.winner else st.info if verdict.provisional else st.success
    lines = [f"**{plain(opening.headline)}**"]
    if any(explanation):
        lines.append(plain(joined(*filter(None, explanation))))
    box("  \n".join(lines))
    table_or_list(opening.table, key="figures")
    charts = trade_offs(verdict, list(catalog.models))
    has_words = opening.gains or opening.notes or opening.cautions
    words, picture = st.columns(2, gap="medium") if charts and has_words else [st.container()] * 2
    with words:
        _bullets(opening.gains)
        warnings = [f":material/info: {plain(caution)}" for caution in opening.cautions]
        if small_print := [*map(plain, opening.notes), *warnings]:
            st.caption("  \n".join(small_print))
    with picture:
        draw_charts(charts)


def _draw_answers_and_details(verdict: Verdict, catalogue: list[str]) -> None:
    """Draws a fold with tabs. It is open while the draft names a tab, so a reload keeps it so."""
    draft, evidence = draft_of(ChooseDraft), verdict.evidence

    def open_or_close(is_open: bool) -> None:
        draft.results_tab = DETAILS.template if is_open else ""

    is_open = inputs.Binding("details", bool(draft.results_tab), open_or_close)
    folded = inputs.expander(tr("Answers and details"), is_open)
    if not is_open.value:
        return
    views: list[tuple[Message, Callable[[], None]]] = [
        (DETAILS, partial(_details, verdict)),
        (msg("Scores"), partial(_scores, evidence)),
        (msg("Answers"), partial(draw_grid, evidence)),
    ]
    if TaughtReport.all_in(verdict):
        views.append((msg("What it learned"), partial(draw_findings, verdict, catalogue)))
    if not verdict.is_sheet_work:
        views.append((msg("Capacity"), partial(draw_capacity, verdict)))
        views.append((msg("Blind votes"), partial(_votes, evidence)))
    if evidence.evaluation.judge:
        views.append((msg("Model-judged"), partial(_judged, evidence)))
    with folded, st.container(key="details"):
        draw_tabs(views, inputs.field(draft, "results_tab"))


def _details(verdict: Verdict) -> None:
    table_or_list(tables.figures(verdict), key="all-figures")
    _bullets(sentences.outcomes(verdict))
    for paragraph in (sentences.doubts(verdict), sentences.about_the_winner(verdict)):
        if said := list(paragraph):
            st.markdown(plain(joined(*said)))
    _bullets(cautions(verdict))
    st.markdown(f"**{tr('How it was measured')}**")
    _bullets(tables.sources(verdict))


def _scores(evidence: Evidence) -> None:
    text_table(tables.by_category(evidence))
    st.caption(plain(joined(tables.BRACKETS, *filter(None, [tables.baseline_text(evidence)]))))
    _bullets(comparisons.paired(evidence))
    draw_labels(evidence.cards)


def _votes(evidence: Evidence) -> None:
    if len(evidence.cards) < 2:
        st.caption(tr("A vote needs the answers of two models."))
        return
    rows = zip(*(card.marks for card in evidence.cards), strict=True)
    answers = [[mark.record for mark in row if mark and not mark.record.error] for row in rows]
    vote_on_answers(evidence.evaluation.spec, answers, set(draft_of(ChooseDraft).answers_seen))
    draw_ratings({record.id for row in answers for record in row})


def _judged(evidence: Evidence) -> None:
    note, *tallies = comparisons.judged(evidence)
    st.caption(plain(note))
    _bullets(tallies)


def _downloads(verdict: Verdict, catalogue: Sequence[str]) -> None:
    draft, spec_key = draft_of(ChooseDraft), verdict.evidence.evaluation.spec

    def make_report() -> bytes:
        now = shown_verdict(spec_key)  # A need or the note may have just been typed.
        return report(now, catalogue, draft.notes.get(spec_key, ""), capacity_lines(now))

    files = (
        (tr("Report (HTML)"), "html", make_report),
        (tr("Answers (Excel)"), "xlsx", lambda: spreadsheets.grid_xlsx(shown_verdict(spec_key))),
        (tr("Answers (CSV)"), "csv", partial(spreadsheets.grid_csv, verdict.evidence)),
    )
    with st.container(horizontal=True):
        download_buttons(f"abreast-choice-{datetime.now():%Y%m%d}", files)
        with st.popover(tr("Your note"), icon=":material/edit_note:", type="tertiary"):
            note = inputs.entry(draft.notes, spec_key, default="")
            inputs.text_area(tr("It goes into the report."), note, width=420)
