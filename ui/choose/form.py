"""Choosing the models, and stating the needs."""

from typing import Any

import streamlit as st

from catalog.schema import Catalog, Entry
from common.i18n import tr
from compare.speed.cells import Limits
from compare.speed.grid import AXES
from compare.speed.plan import MAX_MODELS
from compare.verdict.needs import Needs
from history.evaluations import Evaluation
from history.question_sets import QuestionSet
from ui import session
from ui.pickers import model_names
from ui.widgets import named

USUAL_NEEDS = Needs(wait_s=Limits.ttft_s, tokens_per_s=float(Limits.tokens_per_s))


def choose_models(
    catalog: Catalog, questions: QuestionSet | None, last: Evaluation | None, wordings: int
) -> tuple[tuple[Entry, ...], Entry | None]:
    """The models and the judge. At first, those of this user's `last` evaluation."""
    state, names = st.session_state, catalog.names()
    usual = [v.id for v in last.variants] if last else session.usual_models(catalog)
    state["choose-models"] = [m for m in state.get("choose-models", usual) if m in names]
    judge = state.get("choose-judge", last.judge.id if last and last.judge else "")
    state["choose-judge"] = judge if judge in names else ""
    with st.container(horizontal=True):
        models = st.multiselect(
            tr("Models"),
            **named(model_names(catalog)),
            max_selections=MAX_MODELS,
            placeholder=tr("Choose the models to compare"),
            key="choose-models",
            persist_state="session",
        )
        judge = ""
        if (
            len(models) * wordings > 1
            and questions
            and not all(case.check for case in questions.cases)
        ):
            judges = {"": tr("No judge")} | names
            judge = st.selectbox(
                tr("Judge for open questions"),
                **named(judges),
                help=tr(
                    "A model compares the answers that no check can score. Pick your strongest. "
                    "Its opinion is shown apart, and never decides the verdict."
                ),
                key="choose-judge",
                persist_state="session",
                width=280,
            )
    return tuple(map(catalog.entry, models)), catalog.models.get(judge)


def state_needs(first: Needs, key: str) -> Needs:
    def ask(name: str, question: str, initial: float | None, **options: Any) -> Any:
        st.session_state.setdefault(f"{key}-{name}", initial)
        return st.number_input(question, key=f"{key}-{name}", persist_state="session", **options)

    def limit(name: str, question: str, step: float, hint: str) -> Any:
        empty = {"value": None, "placeholder": tr("No limit")}
        options = {"min_value": 0.0, "step": step, "format": "%g", "help": hint, **empty}
        return ask(name, question, getattr(first, name), **options) or None

    with st.container(horizontal=True, vertical_alignment="bottom", key="needs"):
        percent = ask(
            "pass_rate",
            tr("Right answers, at least (%)"),
            round(100.0 * first.pass_rate, 6),
            min_value=0.0,
            max_value=100.0,
            step=5.0,
            format="%g",
            help=tr("The share of your questions that a model must pass."),
        )
        wait = limit(
            "wait_s",
            tr("First word within (s)"),
            0.5,
            tr("Your limit on the time to the first token. 19 requests in 20 must keep it."),
        )
        pace = limit(
            "tokens_per_s",
            tr("Speed, at least (tokens/s)"),
            1.0,
            tr("Your limit on each user's speed. People read about 5 tokens a second."),
        )
        hint = tr("Your limit on the time to a whole answer, as long as those to your questions.")
        whole = limit("answer_s", tr("Whole answer within (s)"), 1.0, hint)
        users = ask(
            "users",
            tr("People at once"),
            first.users,
            min_value=AXES["users"].least,
            max_value=AXES["users"].most,
            help=tr("How many send a question at the very same moment."),
        )
        hint = tr("The most memory that the model may take on this machine.")
        memory = limit("memory_gb", tr("Memory to spare (GB)"), 1.0, hint)
    return Needs(percent / 100, wait, pace, memory, users, whole)


def search_switch() -> bool:
    return st.toggle(
        tr("Try faster settings too, and skip what cannot win"),
        True,
        help=tr(
            "A model that is too slow or too large is tried on other engines and with fewer bits. "
            "Each such copy is converted once, and takes room on the disk."
        ),
        key="choose-search",
        persist_state="session",
    )
