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
from ui.widgets import draw_charts, draw_tabs, fold, table_or_list, text_table


def _bullets(lines: Iterable[object]) -> None:
    if text := "\n".join(f"- {plain(line)}" for line in lines):
        st.markdown(text)


def draw_results(verdict: Verdict, catalog: Catalog) -> None:
    evidence, catalogue = verdict.evidence, list(catalog.models)
    with st.container(border=True, key="verdict"):
        _draw_sentences(verdict, catalog)
        table_or_list(tables.figures(verdict), key="figures")
        _bullets(sentences.outcomes(verdict))
        caution_lines = [f":material/info: {plain(caution)}" for caution in cautions(verdict)]
        if caution_lines:
            st.caption("  \n".join(caution_lines))
        draw_using(verdict)
        _downloads(verdict, catalogue)
    views: list[tuple[Message, Callable[[], None]]] = [
        (msg("Chart"), partial(_chart, verdict, catalogue)),
        (msg("Scores"), partial(_scores, evidence)),
        (msg("Answers"), partial(draw_grid, evidence)),
        (msg("Capacity"), partial(draw_capacity, verdict)),
        (msg("Blind votes"), partial(_votes, evidence)),
    ]
    if TaughtReport.all_in(verdict):
        # It comes first, as a taught model has no writing speed for the chart.
        views.insert(0, (msg("What it learned"), partial(draw_findings, verdict, catalogue)))
    if evidence.evaluation.judge:
        views.append((msg("Model-judged"), partial(_judged, evidence)))
    draw_tabs(views, inputs.field(draft_of(ChooseDraft), "results_tab"))


def _draw_sentences(verdict: Verdict, catalog: Catalog) -> None:
    """Draws the headline, any doubts about it, and what there is to say of the winner."""
    headline = f"**{plain(sentences.headline(verdict))}**"
    if not verdict.winner:
        st.warning(headline)
    elif verdict.provisional:
        st.info(headline)
    else:
        st.success(headline)
    doubts = list(sentences.doubts(verdict))
    if doubts:
        st.markdown(plain(joined(*doubts)))
    remarks = [*sentences.about_the_winner(verdict), *capacity_lines(verdict)[:1]]
    preview_of = partial(session.workspace().previews.get, fresh_s=LISTED_FRESH_S)
    if larger := larger_model(verdict, catalog, preview_of):
        remarks.append(larger)
    if remarks:
        st.markdown(plain(joined(*remarks)))


def _chart(verdict: Verdict, catalogue: Sequence[str]) -> None:
    if charts := trade_offs(verdict, catalogue):
        draw_charts(charts)
    else:
        st.caption(tr("The chart needs a model with both a pass rate and a measured speed."))
    if opened := fold(tr("How it was measured"), "sources"):
        with opened:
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
