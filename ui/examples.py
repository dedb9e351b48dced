"""Typing examples: pairs of a question and its answer."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from catalog.schema import MAX_EXAMPLES
from common.i18n import tr
from ui.widgets import if_changed, key_showing

Pair = Mapping[str, str]
PARTS = ("question", "answer")


def examples_editor(
    pairs: Sequence[Pair],
    key: str,
    on_change: Callable[[list[Pair]], None],
    label: str = "",
    disabled: bool = False,
) -> None:
    """It always shows `pairs`."""
    boxes: dict[tuple[int, str], str] = {}  # Their keys.

    def change(without: int | None = None, more: Sequence[Pair] = ()) -> None:
        """From the boxes, as several may have changed since they were drawn."""
        kept = (place for place in range(len(pairs)) if place != without)
        typed = [{part: st.session_state[boxes[n, part]] for part in PARTS} for n in kept]
        on_change([*typed, *more])

    if label:
        st.markdown(label)
    for place, pair in enumerate(pairs):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            for part, name in zip(PARTS, (tr("Question"), tr("Answer")), strict=True):
                box = key_showing(f"{key}-{place}-{part}", pair[part])
                boxes[place, part] = box
                st.text_area(
                    tr("Example {number}: {part}", number=place + 1, part=name),
                    pair[part],
                    placeholder=name,
                    height=68,
                    label_visibility="collapsed",
                    disabled=disabled,
                    key=box,
                    on_change=if_changed(box, pair[part], change),
                )
            st.button(
                "",
                icon=":material/close:",
                type="tertiary",
                help=tr("Remove this example"),
                disabled=disabled,
                key=f"{key}-{place}-remove",
                on_click=change,
                args=(place,),
            )
    st.button(
        tr("Add an example"),
        icon=":material/add:",
        type="tertiary",
        disabled=disabled or len(pairs) >= MAX_EXAMPLES,
        key=f"{key}-add",
        on_click=change,
        args=(None, [dict.fromkeys(PARTS, "")]),
    )
