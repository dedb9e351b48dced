"""What teaching showed: the score against the number of rows, and the rows that look wrong."""

import streamlit as st

from common.i18n import tr
from compare.reports.teaching import SUSPECTS, TaughtReport, best_findings
from compare.verdict.verdict import Verdict
from ui.choose.chart import learning_curves
from ui.text import plain
from ui.widgets import draw_charts, text_table


def draw_findings(verdict: Verdict, catalogue: list[str]) -> None:
    best, *_ = TaughtReport.all_in(verdict)
    st.markdown("\n".join(f"- {plain(line)}" for line in best_findings(verdict)))
    draw_charts(learning_curves(verdict, catalogue))
    if shown := best.suspect_rows():
        st.markdown(f"**{SUSPECTS}**")
        text_table(shown)
        if len(shown) < len(best.suspects()):
            st.caption(tr("The Excel file has them all."))
