"""Questions by models, a page at a time, with the full answers and a way to overrule a check."""

import math

import streamlit as st

from common.i18n import tr
from compare.reports.tables import expectation, mark_text, marked_by
from compare.verdict.evidence import Evidence
from compare.verdict.marks import Mark, criterion
from compare.wording import remarks
from scoring.case import Case
from ui import session
from ui.notices import guarded
from ui.sign_in.identity import user
from ui.text import plain, rich
from ui.widgets import PAGE_SIZE, show_error, side_by_side

KEPT = "kept-answers-seen"
PREVIEW = 160
LOOKS = {True: ("green", "check"), False: ("red", "close"), None: ("gray", "remove")}
UNSTEADY = "orange", "contrast"


def seen_with_names() -> set[str]:
    """The answers that this grid has shown here. A vote on one of them is not blind."""
    return set(st.session_state.get(KEPT) or ())


def _short(text: str) -> str:
    line = " ".join(text[: 4 * PREVIEW].split())
    return plain(line if len(line) <= PREVIEW else f"{line[:PREVIEW]}…")


def draw_grid(evidence: Evidence) -> None:
    numbers, seen = _page_of(evidence), seen_with_names()
    if not numbers:
        st.caption(tr("There are no such questions."))
        return
    marks = (card.marks[number] for card in evidence.cards for number in numbers)
    st.session_state[KEPT] = sorted(seen | {mark.record.id for mark in marks if mark})
    widths = [1.2] + [1] * len(evidence.cards)
    headings = [tr("Question"), *(card.label for card in evidence.cards)]
    top = st.container(key="grid-headings")
    for column, heading in zip(top.columns(widths), headings, strict=True):
        column.markdown(f"**{plain(heading.strip())}**")
    for number in numbers:
        case = evidence.evaluation.cases[number]
        with st.container(key=f"line-case-{number}"):
            question, *cells = st.columns(widths)
            check = _short(expectation(case))
            question.markdown(f"{number + 1}\\. {_short(case.prompt)}  \n:gray[:small[{check}]]")
            for place, (cell, card) in enumerate(zip(cells, evidence.cards, strict=True)):
                with cell, st.container(gap=None, key=f"grid-cell-{number}-{place}"):
                    st.markdown(f"**{plain(card.label.strip())}**")  # Shown on a phone.
                    _cell(case, card.marks[number], f"{number}-{place}")


def _page_of(evidence: Evidence) -> list[int]:
    cards, everything = evidence.cards, range(len(evidence.evaluation.cases))

    def any_mark(number: int, name: str, value: bool) -> bool:
        marks = (card.marks[number] for card in cards)
        every = (one for mark in marks if mark for one in (mark, *mark.repeats))
        return any(getattr(one, name) is value for one in every)

    filters = {
        "all": (tr("All"), lambda _: True),
        "disagree": (tr("Models disagree"), evidence.disagree),
        "failed": (tr("Some model failed"), lambda n: any_mark(n, "passed", False)),
        "flagged": (tr("Worth a look"), lambda n: any_mark(n, "flagged", True)),
        "cut": (tr("Cut off"), lambda n: any_mark(n, "cut_off", True)),
    }
    if evidence.evaluation.task.repeats > 1:
        filters["unsteady"] = tr("Unsteady"), lambda n: any_mark(n, "unsteady", True)
    if st.session_state.get("grid-filter", "all") not in filters:
        st.session_state["grid-filter"] = "all"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.segmented_control(
            tr("Show"),
            filters,
            format_func=lambda name: filters[name][0],
            default="all",
            required=True,
            key="grid-filter",
            persist_state="session",
        )
        numbers = list(filter(filters[chosen][1], everything))
        pages, page = math.ceil(len(numbers) / PAGE_SIZE), 1
        if pages > 1:
            label, key = tr("Page (of {count})", count=pages), f"grid-page-{chosen}"
            st.session_state[key] = min(pages, st.session_state.get(key, 1))
            page = st.number_input(label, 1, pages, key=key, width=170)
    return numbers[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]


def _cell(case: Case, mark: Mark | None, key: str) -> None:
    if mark is None:
        st.caption(mark_text(mark))
        return
    colour, icon = UNSTEADY if mark.unsteady else LOOKS[mark.passed]
    label = f":{colour}[:material/{icon}: {mark_text(mark)}]"
    view = st.popover(label, type="tertiary", key=f"answer-{key}", on_change="rerun")
    st.caption(_short(mark.reply))
    if view.open:
        with view:
            st.text(case.transcript)
            st.caption(plain(expectation(case)))
            for number, one in enumerate(mark.every):
                _whole(case, one, f"{key}-{number}" if number else key)


def _whole(case: Case, mark: Mark, key: str) -> None:
    @guarded
    def overrule(passed: bool | None) -> None:
        answers = session.workspace().evaluations.store.answers
        answers.overrule(record.id, criterion(case), passed, user().id)

    record = mark.record
    if record.reasoning:
        st.expander(tr("Reasoning, which is not scored")).text(record.reasoning)
    with st.container(border=True):
        st.markdown(rich(record.text), anchors=False)
    if mark.problem:
        show_error(mark.problem)
    elif mark.reason:
        st.markdown(plain(mark.reason))
    if by := marked_by(mark):
        st.caption(f":material/person: {plain(by)}")
    for remark in remarks(record):
        st.caption(f":material/info: {plain(remark)}")
    choices = {True: tr("Mark as right"), False: tr("Mark as wrong"), None: tr("Remove the mark")}
    offered = [None] if mark.overruled is not None else [not mark.passed]
    with side_by_side():
        for passed in [True, False] if mark.passed is None else offered:
            st.button(
                choices[passed], key=f"mark-{key}-{passed}", on_click=overrule, args=(passed,)
            )
        if not case.check:
            st.caption(tr("An open question counts once it is marked for every model."))
