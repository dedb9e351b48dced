"""One run, or two overlaid: sentences, charts, figures and downloads."""

from collections.abc import Sequence
from datetime import datetime

import streamlit as st

from common.i18n import tr
from compare.speed.cells import Limits
from compare.speed.differences import conditions
from compare.speed.exports import run_csv, run_json
from compare.speed.findings import cautions, findings
from compare.speed.grid import AXES
from compare.speed.series import Series, are_sheets, plainest, series_of, workloads_in
from compare.speed.table import footnote, limits_text, table
from compare.speed.wording import focus_text
from history.speed_tests import SpeedTest, Workload
from ui.speed.charts import FIRST_CHARTS, charts
from ui.speed.draft import SpeedDraft
from ui.speed.report import report
from ui.state import inputs
from ui.state.downloads import download_buttons
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import draw_charts, fold, show_warning, text_table


def draw_results(runs: Sequence[SpeedTest], catalogue: Sequence[str]) -> None:
    series = series_of(*runs)
    if not series:
        return
    key = "-".join(run.id for run in runs)
    focus, limits = _focus(series, key), draft_of(SpeedDraft).limits()
    with st.container():  # It keeps the folds in their places, whatever it holds.
        _draw_findings(series, focus, limits)
    if not are_sheets(series) or len(workloads_in(series)) > 1:
        _draw_choices(series, focus, key)
    drawn = charts(series, focus, limits, catalogue)
    with st.container():
        if not drawn:
            st.info(tr("There are no figures for this combination."))
        draw_charts(drawn[:FIRST_CHARTS])
        others = drawn[FIRST_CHARTS:]
        if others and (opened := fold(tr("More charts"), "more-charts")):
            with opened:
                draw_charts(others)
    if opened := fold(tr("All figures"), "figures"):
        with opened:
            text_table(table(series, limits))
            st.caption(plain(footnote()))
    if len(runs) == 1:
        _conditions(runs[0])
        _downloads(runs[0], catalogue, focus)


def _draw_findings(series: list[Series], focus: Workload, limits: Limits) -> None:
    if sentences := findings(series, focus, limits):
        with st.container(border=True, key="findings"):
            st.markdown("\n".join(f"- {plain(sentence)}" for sentence in sentences))
            stated_limits = "" if are_sheets(series) else limits_text(limits)
            st.caption(plain(f"{focus_text(focus)} {stated_limits}"))
    for caution in cautions(series):
        show_warning(caution)


def _values_on(axis: str, series: list[Series]) -> list[int]:
    return sorted({getattr(workload, axis) for workload in workloads_in(series)})


def _focus(series: list[Series], key: str) -> Workload:
    """Returns the workload that is picked, which at first is the plainest."""
    chosen = plainest(series)._asdict()
    for axis in AXES:
        picked = draft_of(SpeedDraft).focus.get(f"{axis}-{key}")
        if picked in _values_on(axis, series):
            chosen[axis] = picked
    return Workload(**chosen)


def _draw_choices(series: list[Series], focus: Workload, key: str) -> None:
    """Draws the fold with each axis that has several values, and the limits."""
    if opened := fold(tr("Change the lengths, the people or your limits"), "speed-choices"):
        with opened, st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
            for name, axis in AXES.items():
                names = {value: str(value) for value in _values_on(name, series)}
                picked = inputs.entry(
                    draft_of(SpeedDraft).focus, f"{name}-{key}", getattr(focus, name)
                )
                if len(names) > 1:
                    inputs.segments(str(axis.name), picked, names)
            if not are_sheets(series):
                _draw_limits(draft_of(SpeedDraft))


def _draw_limits(draft: SpeedDraft) -> None:
    inputs.number(
        tr("Longest wait (s)"),
        inputs.field(draft, "longest_wait_s"),
        min_value=0.01,
        step=0.5,
        format="%g",
        help=tr("Your limit on the wait for the first word. 19 answers in 20 must keep it."),
        width=170,
    )
    inputs.number(
        tr("Least speed (tokens/s)"),
        inputs.field(draft, "least_tokens_per_s"),
        min_value=0.0,
        step=1.0,
        format="%g",
        help=tr("Your limit on each user's speed. People read about 5 tokens a second."),
        width=190,
    )
    inputs.optional_number(
        tr("Or whole answer within (s)"),
        inputs.field(draft, "whole_answer_s"),
        min_value=0.0,
        step=1.0,
        format="%g",
        placeholder=tr("No limit"),
        help=tr("It counts in place of the speed, which says little of short answers."),
        width=210,
    )


def _conditions(run: SpeedTest) -> None:
    if opened := fold(tr("Machine, versions and settings"), "conditions"):
        headings = (tr("Topic"), tr("Name"), tr("Value"))
        facts = ((*key, value) for key, value in conditions(run).items())
        with opened:
            text_table([dict(zip(headings, fact, strict=True)) for fact in facts])


def _downloads(run: SpeedTest, catalogue: Sequence[str], focus: Workload) -> None:
    stem = f"abreast-speed-{datetime.fromtimestamp(run.created_at):%Y%m%d-%H%M}"
    limits = draft_of(SpeedDraft).limits  # Called on the click, after what was just typed.
    files = (
        (tr("Report (HTML)"), "html", lambda: report(run, limits(), catalogue, focus)),
        (tr("Figures (CSV)"), "csv", lambda: run_csv(run, limits())),
        (tr("Every request (JSON)"), "json", lambda: run_json(run, limits())),
    )
    download_buttons(stem, files)
