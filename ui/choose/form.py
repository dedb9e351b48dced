"""Choose's three steps: the questions, the models and the needs."""

from contextlib import suppress
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import tr
from compare.speed.grid import AXES
from compare.speed.plan import MAX_MODELS
from compare.verdict.needs import Needs
from ui import session
from ui.choose.draft import NEW_RUN, ChooseDraft
from ui.choose.engine import draw_engine
from ui.choose.questions.picker import draw_questions
from ui.choose.spec import (
    can_search,
    can_use_a_judge,
    chosen_entries,
    chosen_task,
    usable_questions,
)
from ui.choose.task.form import draw_task
from ui.choose.teaching import draw_sure, draw_teaching_switch, teaches
from ui.pickers import model_names
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.inputs import Binding


def draw_steps(draft: ChooseDraft, catalog: Catalog) -> None:
    _start_like_last_run(draft, catalog)
    st.subheader(tr("Which model should I run?"), anchor=False)
    _heading(1, tr("Your questions"))
    with st.container():
        draw_questions(draft)
    place_for_task = st.container()  # It is drawn once the models are known.
    _heading(2, tr("The models to try"))
    row = _draw_models(draft, catalog)
    task, entries = chosen_task(draft), chosen_entries(draft, catalog)
    if task.is_on:
        questions = usable_questions(draft)
        with place_for_task:
            draw_task(task, questions.cases if questions else (), entries)
    with row, suppress(UserError):  # The same fault is told beside Measure.
        draw_engine(draft, task.in_use(), entries)
    with st.container():
        draw_teaching_switch(draft, catalog, entries, task.in_use())
    _heading(3, tr("What you need"))
    needs_row = draw_needs(draft, NEW_RUN, draft.first_needs)
    if teaches(draft, catalog):
        with needs_row:
            draw_sure(draft)
    if can_search(entries):
        inputs.toggle(
            tr("Try faster settings too, and skip what cannot win"),
            inputs.field(draft, "search"),
            help=tr(
                "A model that is too slow or too large is tried on other engines and with fewer "
                "bits. Each such copy is converted once, and takes room on the disk."
            ),
        )


def _start_like_last_run(draft: ChooseDraft, catalog: Catalog) -> None:
    last = session.workspace().evaluations.store.evaluations.last_by(user().id)
    if last is None:
        draft.start_with(models=session.usual_models(catalog), first_needs=draft.first_needs)
        return
    draft.start_with(
        models=[variant.id for variant in last.variants if variant.id in catalog.models],
        judge=last.judge.id if last.judge else "",
        first_needs=Needs(**last.needs),
    )


def _heading(number: int, text: str) -> None:
    st.markdown(f"**{number}\\. {text}**")


def _draw_models(draft: ChooseDraft, catalog: Catalog) -> DeltaGenerator:
    """Draws the lists of models and judges, and returns their row."""
    with (row := st.container(horizontal=True)):
        inputs.multiselect(
            tr("Models"),
            inputs.field(draft, "models"),
            model_names(catalog, with_encoders=teaches(draft, catalog)),
            max_selections=MAX_MODELS,
            placeholder=tr("Choose the models to compare"),
        )
        if can_use_a_judge(draft, catalog):
            inputs.select(
                tr("Judge for open questions"),
                inputs.field(draft, "judge"),
                {"": tr("No judge")} | catalog.names(),
                help=tr(
                    "A model compares the answers that no check can score. Pick your strongest. "
                    "Its opinion is shown apart, and never decides the verdict."
                ),
                width=280,
            )
    return row


def draw_needs(draft: ChooseDraft, run_id: str, first: Needs) -> DeltaGenerator:
    """Draws a run's needs, and returns their row. Those not changed are as in `first`."""
    typed = draft.typed_needs(run_id, first)

    def need(name: str, kind: type) -> Binding[Any]:
        def change(value: float | None) -> None:
            draft.needs.setdefault(run_id, {})[name] = value

        value = typed[name]
        return Binding(f"need-{run_id}-{name}", None if value is None else kind(value), change)

    def limit(name: str, label: str, step: float, hint: str) -> None:
        look = {"step": step, "format": "%g", "help": hint, "placeholder": tr("No limit")}
        inputs.optional_number(label, need(name, float), min_value=0.0, **look)

    with (row := st.container(horizontal=True, vertical_alignment="bottom", key="needs")):
        inputs.number(
            tr("Right answers, at least (%)"),
            need("pass_rate", float),
            min_value=0.0,
            max_value=100.0,
            step=5.0,
            format="%g",
            help=tr("The share of your questions that a model must pass."),
        )
        hint = tr("Your limit on the time to the first token. 19 requests in 20 must keep it.")
        limit("wait_s", tr("First word within (s)"), 0.5, hint)
        hint = tr("Your limit on each user's speed. People read about 5 tokens a second.")
        limit("tokens_per_s", tr("Speed, at least (tokens/s)"), 1.0, hint)
        hint = tr("Your limit on the time to a whole answer, as long as those to your questions.")
        limit("answer_s", tr("Whole answer within (s)"), 1.0, hint)
        inputs.number(
            tr("People at once"),
            need("users", int),
            min_value=AXES["users"].least,
            max_value=AXES["users"].most,
            help=tr("How many send a question at the very same moment."),
        )
        hint = tr("The most memory that the model may take on this machine.")
        limit("memory_gb", tr("Memory to spare (GB)"), 1.0, hint)
    return row
