"""The verdict, its evidence and its downloads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

import streamlit as st

from catalog.schema import Catalog
from common.i18n import Message, joined, language, msg, tr
from compare.previews import LISTED_FRESH_S
from compare.reports import comparisons, exports, sentences, tables
from compare.reports.cautions import cautions
from compare.reports.confusion import confusions_in
from compare.verdict.advice import larger_model
from compare.verdict.evidence import Evidence
from compare.verdict.verdict import Verdict
from history.evaluations import Evaluation
from ui import session
from ui.choose.capacity import capacity_lines, draw_capacity
from ui.choose.chart import trade_offs
from ui.choose.grid import draw_grid, seen_with_names
from ui.choose.report import report
from ui.choose.using import draw_using
from ui.text import plain
from ui.votes.pairwise_vote import vote_on_answers
from ui.votes.ratings import draw_ratings
from ui.widgets import download_buttons, draw_charts, draw_tabs, fold, grid, text_table


def evidence_for(evaluation: Evaluation, own_only: bool = False) -> Evidence:
    """Kept between reruns, as many thousand answers take a while to read and check."""
    store = session.workspace().evaluations.store
    stable = replace(evaluation, cases=(), id="", created_at=0, needs={})
    key = stable, language.get(), own_only and evaluation.id, store.answers.revision()
    if st.session_state.get("evidence-key") != key:
        st.session_state["evidence"] = store.evidence(evaluation, own_only)
        st.session_state["evidence-key"] = key
    evidence: Evidence = st.session_state["evidence"]
    return evidence


def _bullets(lines: Iterable[object]) -> None:
    if text := "\n".join(f"- {plain(line)}" for line in lines):
        st.markdown(text)


def _for_a_phone(rows: list[dict[str, str]]) -> None:
    """Shown in place of the table, which is too wide there."""
    with st.container(key="verdict-list"):
        for row in rows:
            (_, model), *figures = row.items()
            lines = (f":gray[{plain(name)}] &nbsp; {plain(value)}" for name, value in figures)
            st.markdown("  \n".join([f"**{plain(model.strip())}**", *lines]))


def draw_results(verdict: Verdict, catalog: Catalog) -> None:
    evidence, catalogue = verdict.evidence, list(catalog.models)
    with st.container(border=True, key="verdict"):
        sure = verdict.winner and not verdict.provisional
        box = st.success if sure else st.info if verdict.winner else st.warning
        box(f"**{plain(sentences.headline(verdict))}**")
        if doubts := list(sentences.doubts(verdict)):
            st.markdown(plain(joined(*doubts)))
        larger = larger_model(
            verdict, catalog, partial(session.workspace().previews.get, fresh_s=LISTED_FRESH_S)
        )
        if more := [
            *sentences.about_the_winner(verdict),
            *capacity_lines(verdict)[:1],
            *filter(None, [larger]),
        ]:
            st.markdown(plain(joined(*more)))
        text_table(tables.figures(verdict))
        _for_a_phone(tables.figures(verdict))
        _bullets(sentences.outcomes(verdict))
        if told := list(cautions(verdict)):
            st.caption("  \n".join(f":material/info: {plain(caution)}" for caution in told))
        if verdict.winner:
            draw_using(verdict.winner.card, evidence.evaluation, catalog)
        _downloads(verdict, catalogue)
    views: list[tuple[Message, Callable[[], None]]] = [
        (msg("Chart"), partial(_chart, verdict, catalogue)),
        (msg("Scores"), partial(_scores, evidence)),
        (msg("Answers"), partial(draw_grid, evidence)),
        (msg("Capacity"), partial(draw_capacity, verdict, catalog)),
        (msg("Blind votes"), partial(_votes, evidence)),
    ]
    if evidence.evaluation.judge:
        views.append((msg("Model-judged"), partial(_judged, evidence)))
    draw_tabs(views, "choose-tab")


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
    for table in grid(confusions_in(evidence.cards), columns=2):
        st.markdown(f"**{plain(table.heading)}**")
        text_table(table.rows())


def _votes(evidence: Evidence) -> None:
    if len(evidence.cards) < 2:
        st.caption(tr("A vote needs the answers of two models."))
        return
    rows = zip(*(card.marks for card in evidence.cards), strict=True)
    answers = [[mark.record for mark in row if mark and not mark.record.error] for row in rows]
    vote_on_answers(evidence.evaluation.spec, answers, seen_with_names())
    draw_ratings({record.id for row in answers for record in row})


def _judged(evidence: Evidence) -> None:
    note, *tallies = comparisons.judged(evidence)
    st.caption(plain(note))
    _bullets(tallies)


def _downloads(verdict: Verdict, catalogue: Sequence[str]) -> None:
    key = f"note-{verdict.evidence.evaluation.spec}"
    make_report = partial(
        report, verdict, catalogue, st.session_state.get(key, ""), capacity_lines(verdict)
    )
    files = (
        (tr("Report (HTML)"), "html", make_report),
        (tr("Answers (Excel)"), "xlsx", partial(exports.grid_xlsx, verdict)),
        (tr("Answers (CSV)"), "csv", partial(exports.grid_csv, verdict.evidence)),
    )
    with st.container(horizontal=True):
        download_buttons(f"abreast-choice-{datetime.now():%Y%m%d}", files)
        with st.popover(tr("Your note"), icon=":material/edit_note:", type="tertiary"):
            st.text_area(
                tr("It goes into the report."), key=key, persist_state="session", width=420
            )
