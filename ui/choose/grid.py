"""Questions by models, a page at a time, with the full answers and a way to overrule a check."""

import math
from collections.abc import Callable
from functools import partial

import streamlit as st

from assistants.passages.blame import blame
from common.i18n import tr
from compare.reports.answers import in_one_line, reply_text
from compare.reports.tables import expectation, mark_text, marked_by
from compare.verdict.evidence import Evidence
from compare.verdict.marks import Mark, criterion
from compare.wording import remarks
from runs.passages import passages_in
from scoring.case import Case
from ui import session
from ui.choose.draft import ChooseDraft
from ui.documents import draw_passages
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain, rich
from ui.widgets import PAGE_SIZE, show_error, side_by_side

PREVIEW = 160  # Characters.
# A mark's colour and icon, by whether it passed.
LOOKS = {True: ("green", "check"), False: ("red", "close"), None: ("gray", "remove")}
UNSTEADY = "orange", "contrast"


def _short(text: str) -> str:
    line = " ".join(text[: 4 * PREVIEW].split())
    return plain(line if len(line) <= PREVIEW else f"{line[:PREVIEW]}…")


def draw_grid(evidence: Evidence) -> None:
    draft, numbers = draft_of(ChooseDraft), _draw_filter_and_page(evidence)
    if not numbers:
        st.caption(tr("There are no such questions."))
        return
    marks = (card.marks[number] for card in evidence.cards for number in numbers)
    # A vote on an answer that was seen beside its model's name is not blind.
    draft.answers_seen = sorted({*draft.answers_seen, *(mark.record.id for mark in marks if mark)})
    widths = [1.2] + [1] * len(evidence.cards)
    headings = [tr("Question"), *(card.label for card in evidence.cards)]
    top = st.container(key="grid-headings")
    for column, heading in zip(top.columns(widths), headings, strict=True):
        column.markdown(f"**{plain(heading.strip())}**")
    for number in numbers:
        case = evidence.evaluation.cases[number]
        with st.container(key=f"line-case-{number}"):
            question, *cells = st.columns(widths)
            check = _short(in_one_line(case, expectation(case)))
            numbered = f"{evidence.evaluation.number_of(number)}\\. {_short(case.prompt)}"
            question.markdown(f"{numbered}  \n:gray[:small[{check}]]")
            for place, (cell, card) in enumerate(zip(cells, evidence.cards, strict=True)):
                with cell, st.container(gap=None, key=f"grid-cell-{number}-{place}"):
                    st.markdown(f"**{plain(card.label.strip())}**")  # Shown on a phone.
                    _cell(case, card.marks[number], f"{number}-{place}")


def _draw_filter_and_page(evidence: Evidence) -> list[int]:
    """Draws the filter and the page's number, and returns the numbers of the questions to show."""
    draft, filters = draft_of(ChooseDraft), _filters(evidence)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = {key: name for key, (name, _) in filters.items()}
        chosen = inputs.segments(tr("Show"), inputs.field(draft, "answers_filter"), names)
        _, is_shown = filters[chosen]
        numbers = list(filter(is_shown, range(len(evidence.evaluation.cases))))
        page_count = max(1, math.ceil(len(numbers) / PAGE_SIZE))
        page = draft.answers_pages[chosen] = min(page_count, draft.answers_pages.get(chosen, 1))
        if page_count > 1:
            inputs.number(
                tr("Page (of {count})", count=page_count),
                inputs.entry(draft.answers_pages, chosen, default=1),
                min_value=1,
                max_value=page_count,
                width=170,
            )
    return numbers[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]


def _filters(evidence: Evidence) -> dict[str, tuple[str, Callable[[int], bool]]]:
    """Returns each filter's name, and its test of a question's number."""

    def where_any(holds: Callable[[Mark], bool]) -> Callable[[int], bool]:
        def test(number: int) -> bool:
            firsts = filter(None, (card.marks[number] for card in evidence.cards))
            return any(holds(mark) for first in firsts for mark in (first, *first.repeats))

        return test

    filters: dict[str, tuple[str, Callable[[int], bool]]] = {
        "all": (tr("All"), lambda _: True),
        "disagree": (tr("Models disagree"), evidence.disagree),
        "failed": (tr("Some model failed"), where_any(lambda mark: mark.passed is False)),
        "flagged": (tr("Worth a look"), where_any(lambda mark: mark.flagged)),
        "cut": (tr("Cut off"), where_any(lambda mark: mark.cut_off)),
    }
    if evidence.evaluation.task.repeats > 1:
        filters["unsteady"] = tr("Unsteady"), where_any(lambda mark: mark.unsteady)
    if any(card.variant.is_taught for card in evidence.cards):
        filters["marked"] = tr("Check this"), where_any(lambda mark: bool(mark.record.check_this))
    return filters


def _cell(case: Case, mark: Mark | None, key: str) -> None:
    if mark is None:
        st.caption(mark_text(mark))
        return
    colour, icon = UNSTEADY if mark.unsteady else LOOKS[mark.passed]
    label = f":{colour}[:material/{icon}: {mark_text(mark)}]"
    view = st.popover(label, type="tertiary", key=f"answer-{key}", on_change="rerun")
    st.caption(_short(in_one_line(case, reply_text(case, mark.reply))))
    if mark.passed is False and (whose_fault := blame(passages_in(mark.record.messages), case)):
        st.caption(f":material/search: {plain(whose_fault)}")
    if view.open:
        with view:
            st.text(case.transcript)
            st.caption("  \n".join(map(plain, expectation(case).splitlines())))
            for number, repeat in enumerate(mark.each_answer):
                _whole_answer(case, repeat, f"{key}-{number}" if number else key)


def _whole_answer(case: Case, mark: Mark, key: str) -> None:
    record = mark.record
    if record.reasoning:
        st.expander(tr("Reasoning, which is not scored")).text(record.reasoning)
    as_fields = reply_text(case, record.text)
    if as_fields == record.text:
        st.container(border=True).markdown(rich(record.text), anchors=False)
    else:
        st.container(border=True).text(as_fields)
        st.expander(tr("As the model wrote it")).text(record.text)
    if mark.problem:
        show_error(mark.problem)
    elif mark.reason:
        st.markdown(plain(mark.reason))
    if by := marked_by(mark):
        st.caption(f":material/person: {plain(by)}")
    for remark in remarks(record):
        st.caption(f":material/info: {plain(remark)}")
    if passages := passages_in(record.messages):
        with st.expander(tr("Passages ({count})", count=len(passages))):
            draw_passages(passages)
    labels = {True: tr("Mark as right"), False: tr("Mark as wrong"), None: tr("Remove the mark")}
    with side_by_side():
        for passed in _marks_to_offer(mark):
            action, button_key = partial(_overrule, passed=passed), f"mark-{key}-{passed}"
            inputs.button(labels[passed], action, record.id, criterion(case), key=button_key)
        if not case.check:
            st.caption(tr("An open question counts once it is marked for every model."))


def _marks_to_offer(mark: Mark) -> list[bool | None]:
    """Returns what a user may mark the answer as. None takes their own mark back."""
    if mark.passed is None:
        return [True, False]
    if mark.overruled is not None:
        return [None]
    return [not mark.passed]


def _overrule(record_id: str, criterion_key: str, passed: bool | None) -> None:
    answers = session.workspace().evaluations.store.answers
    answers.overrule(record_id, criterion_key, passed, user().id)
