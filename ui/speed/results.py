"""One run, or two overlaid: sentences, charts, figures and downloads."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import streamlit as st

from common.i18n import tr
from compare import exports
from compare.speed.cells import Limits
from compare.speed.differences import conditions
from compare.speed.findings import cautions, findings
from compare.speed.grid import AXES
from compare.speed.series import Series, plainest, series_of, workloads_in
from compare.speed.table import footnote, table
from compare.wording import workload_text
from history.speed_tests import SpeedTest, Workload
from ui.speed.charts import charts
from ui.speed.report import report
from ui.text import plain
from ui.widgets import download_buttons, draw_charts, fold, show_warning, text_table


def draw_results(runs: Sequence[SpeedTest], catalogue: Sequence[str]) -> None:
    if not (series := series_of(*runs)):
        return
    key = "-".join(run.id for run in runs)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        focus, limits = _focus(series, key), _limits()
    if sentences := findings(series, focus, limits):
        with st.container(border=True, key="findings"):
            st.caption(tr("At {workload}:", workload=workload_text(focus)))
            st.markdown("\n".join(f"- {plain(sentence)}" for sentence in sentences))
    for caution in cautions(series):
        show_warning(caution)
    drawn = charts(series, focus, limits, catalogue)
    if not drawn:
        st.info(tr("There are no figures for this combination."))
    elif any(cell.contended for one in series for cell in one.cells.values()):
        st.caption(tr("A cross or stripes mark the figures that other programs may have slowed."))
    draw_charts(drawn)
    if opened := fold(tr("All figures"), "figures"):
        with opened:
            text_table(table(series, limits))
            st.caption(plain(footnote()))
    if len(runs) == 1:
        _conditions(runs[0])
        _downloads(runs[0], limits, catalogue, focus)


def _focus(series: list[Series], key: str) -> Workload:
    chosen = plainest(series)._asdict()
    for name, axis in AXES.items():
        values = sorted({getattr(workload, name) for workload in workloads_in(series)})
        if len(values) > 1:
            chosen[name] = st.segmented_control(
                str(axis.name), values, default=chosen[name], required=True, key=f"{name}-{key}"
            )
    return Workload(**chosen)


def _limits() -> Limits:
    wait = st.number_input(
        tr("Longest wait (s)"),
        min_value=0.01,
        value=Limits.ttft_s,
        step=0.5,
        format="%g",
        help=tr("Your limit on the time to the first token. 19 requests in 20 must keep it."),
        key="limit-wait",
        persist_state="session",
        width=170,
    )
    pace = st.number_input(
        tr("Least speed (tokens/s)"),
        min_value=0.0,
        value=float(Limits.tokens_per_s),
        step=1.0,
        format="%g",
        help=tr("Your limit on each user's speed. People read about 5 tokens a second."),
        key="limit-pace",
        persist_state="session",
        width=190,
    )
    whole = st.number_input(
        tr("Or whole answer within (s)"),
        min_value=0.0,
        value=None,
        step=1.0,
        format="%g",
        placeholder=tr("No limit"),
        help=tr("It counts in place of the speed, which says little of short answers."),
        key="limit-answer",
        persist_state="session",
        width=210,
    )
    return Limits(wait, pace, whole or None)


def _conditions(run: SpeedTest) -> None:
    if opened := fold(tr("Machine, versions and settings"), "conditions"):
        headings = (tr("Topic"), tr("Name"), tr("Value"))
        facts = ((*key, value) for key, value in conditions(run).items())
        with opened:
            text_table([dict(zip(headings, fact, strict=True)) for fact in facts])


def _downloads(run: SpeedTest, limits: Limits, catalogue: Sequence[str], focus: Workload) -> None:
    stem = f"abreast-speed-{datetime.fromtimestamp(run.created_at):%Y%m%d-%H%M}"
    files = (
        (tr("Report (HTML)"), "html", partial(report, run, limits, catalogue, focus)),
        (tr("Figures (CSV)"), "csv", partial(exports.run_csv, run, limits)),
        (tr("Every request (JSON)"), "json", partial(exports.run_json, run, limits)),
    )
    download_buttons(stem, files)
