"""The boxes for a run's needs. A sheet and a chat ask for different ones."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from common.i18n import msg, tr
from compare.speed.grid import AXES
from compare.verdict.needs import Needs
from ui.choose.asked_needs import needs_set_in
from ui.choose.draft import ChooseDraft
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain

_LABELS = {
    "pass_rate": msg("Right answers, at least (%)"),
    "rows_an_hour": msg("Rows an hour, at least"),
    "wait_s": msg("First word within (s)"),
    "tokens_per_s": msg("Speed, at least (tokens/s)"),
    "answer_s": msg("Whole answer within (s)"),
    "users": msg("People at once"),
    "memory_gb": msg("Memory to spare (GB)"),
}
_HINTS = {
    "pass_rate": msg("The share of your questions that a model must pass."),
    "rows_an_hour": msg("How many rows of a sheet the model must fill in an hour."),
    "wait_s": msg("How long someone may wait for an answer to begin, 19 times in 20."),
    "tokens_per_s": msg("Your limit on each user's speed. People read about 5 tokens a second."),
    "answer_s": msg(
        "Your limit on the time to a whole answer, as long as those to your questions."
    ),
    "users": msg("How many send a question at the very same moment."),
    "memory_gb": msg("The most memory that the model may take on this machine."),
}
_STEPS = {"wait_s": 0.5, "rows_an_hour": 100.0}


def draw_needs(draft: ChooseDraft, run_id: str, first: Needs, names: Sequence[str]) -> None:
    """Draws a box for each of the named needs. Those not changed are as in `first`."""
    typed = draft.typed_needs(run_id, first)

    def need(name: str, kind: type) -> Binding[Any]:
        def change(value: float | None) -> None:
            draft.needs.setdefault(run_id, {})[name] = value

        value = typed[name]
        return Binding(f"need-{run_id}-{name}", None if value is None else kind(value), change)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name in names:
            label, look = str(_LABELS[name]), {"help": str(_HINTS[name]), "width": 220}
            if name == "users":
                least, most = AXES["users"].least, AXES["users"].most
                inputs.number(label, need(name, int), min_value=least, max_value=most, **look)
                continue
            look |= {"min_value": 0.0, "format": "%g"}
            if name == "pass_rate":
                inputs.number(label, need(name, float), max_value=100.0, step=5.0, **look)
            else:
                look |= {"step": _STEPS.get(name, 1.0), "placeholder": tr("No limit")}
                inputs.optional_number(label, need(name, float), **look)


def draw_folded_needs(needs: Needs, names: Sequence[str]) -> None:
    """Names those of a closed fold's needs that are set, so that none applies unseen."""
    values = needs_set_in(needs)
    if stated := [f"{_LABELS[name]}: {values[name]:g}" for name in names if name in values]:
        st.caption(plain(" · ".join(stated)))
