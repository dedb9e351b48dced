"""An assistant's card: what it does, how well and how fast."""

from collections.abc import Iterable, Iterator

import streamlit as st

from assistants.assistant import Assistant
from assistants.saved import SavedAssistant
from common.durations import per_minute_text
from common.i18n import Message, msg, tr
from common.wording import moment_text
from compare.reports.sentences import amount
from scoring.words import shortened
from ui.assistants.address import open_assistant
from ui.assistants.draft import CONNECT
from ui.navigation import go_to
from ui.state import inputs
from ui.text import plain
from ui.widgets import show_warning, side_by_side

COLUMNS_NAMED = 6


def draw_card(saved: SavedAssistant, key: int) -> None:
    with st.container(border=True, key=f"assistant-{key}", height="stretch"):
        st.markdown(heading(saved))
        st.markdown(plain(purpose(saved.assistant)))
        st.markdown("  \n".join(f":gray[:small[{plain(fact)}]]" for fact in facts(saved)))
        if changed := saved.change_since_scoring():
            show_warning(changed)
        with side_by_side(gap="xsmall"):
            label = tr("Answer a sheet")
            inputs.button(label, open_assistant, saved.name, key=f"sheet-{key}", type="primary")
            chat_button(saved.name, key=f"chat-{key}")
            label = tr("Connect")
            inputs.button(label, open_assistant, saved.name, CONNECT, key=f"connect-{key}")


def chat_button(name: str, key: str) -> None:
    inputs.button(tr("Try it in Chat"), _open_chat, name, key=key)


def _open_chat(name: str) -> None:
    go_to("chat", model=name)


def heading(saved: SavedAssistant) -> str:
    """Returns the name and the version, as Markdown."""
    version = tr("Version {number}", number=saved.version)
    return f"**{plain(saved.name)}** &nbsp; :gray-badge[{version}]"


def purpose(assistant: Assistant) -> str:
    """Says in one sentence what the assistant does."""
    columns, document = assistant.columns, assistant.task.document
    read, written = _quoted(columns.read), _quoted(columns.written)
    is_sorter = assistant.entry.generation.choices or assistant.method == "taught"
    if is_sorter and columns.answer and not columns.fields:
        return tr("It reads {read} and picks the right {written}.", read=read, written=written)
    if document and not columns.fields:
        return tr("It answers questions from {document}.", document=_quoted([document.name]))
    if written:
        return tr("It reads {read} and fills in {written}.", read=read, written=written)
    return tr("It reads {read} and writes an answer.", read=read)


def _quoted(names: Iterable[str]) -> str:
    quoted = [f"“{shortened(name, 40)}”" for name in names]
    if len(quoted) > COLUMNS_NAMED:
        quoted[COLUMNS_NAMED:] = ["…"]
    return ", ".join(quoted)


def facts(saved: SavedAssistant) -> Iterator[Message]:
    """Yields a version's score, its speed and its model, as a sentence each."""
    score = saved.score
    if score.rate:
        yield msg(
            "{share} right on {count:,} rows, measured on {moment}.",
            share=amount("pass_rate", score.rate.share),
            count=score.rate.scored,
            moment=moment_text(score.measured_at),
        )
    else:
        yield msg("It has no score, as its rows had no expected answers.")
    if score.unmarked:
        yield score.unmarked.sentence()
    if score.rows_a_minute:
        yield msg("About {rate} rows a minute.", rate=per_minute_text(score.rows_a_minute))
    if score.model_label:
        yield msg("It runs on {model}.", model=_model_of(saved))


def _model_of(saved: SavedAssistant) -> Message | str:
    name = saved.score.model_label
    return msg("{model}, taught", model=name) if saved.assistant.method == "taught" else name
