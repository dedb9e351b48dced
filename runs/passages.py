"""Passages of documents, as they stand in a request.

A stored request is the one place where an answer's passages are kept. So what is shown is what was
sent, and whoever may not see the request does not see them either.
"""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from backends.contract import ChatMessage
from common.i18n import Message, msg

# These are said to a model, or in its place, so they follow the question's language.
_ADVICE = {
    "en": "Answer from these passages. If they do not have the answer, say that the documents "
    "do not cover it.",
    "zh": "请根据以上段落回答。如果其中没有答案，请说明文档未涉及这个问题。",
}
_NOT_COVERED = {"en": "The documents do not cover this.", "zh": "文档未涉及这个问题。"}

_CHINESE = re.compile("[\u4e00-\u9fff]")
_BLOCK = re.compile(r"<passages>\n(.*?)</passages>\n\n", re.DOTALL)
_END_OF_A_PASSAGE = "\n</passage>\n"
_PASSAGE = re.compile(r'<passage file="([^"]*)"(?: page="(\d{1,9})")?>\n(.*)', re.DOTALL)
_START_OF_OUR_TAG = re.compile("<(?=/?passage)")


class Passage(NamedTuple):
    file: str
    page: int | None  # Only a PDF has pages.
    text: str

    @property
    def place(self) -> Message | str:
        if self.page is None:
            return self.file
        return msg("{file}, page {page}", file=self.file, page=self.page)


class Lookup(Protocol):
    """One question's search for passages, which is made only when they are needed."""

    @property
    def key(self) -> str:
        """Stands for the documents, the room and the question."""

    @property
    def room(self) -> int:
        """About how many tokens the passages may take."""

    def passages(self) -> Sequence[Passage]:
        """Returns those that match, the best first."""


def ahead_of(question: str, passages: Sequence[Passage], is_forced: bool = False) -> str:
    """Returns a user's message with the passages first. A forced answer is given no advice."""
    block = f"<passages>\n{''.join(map(_tagged, passages))}</passages>"
    advice = [] if is_forced else [_ADVICE[_language_of(question)]]
    return "\n\n".join([block, *advice, question])


def _tagged(passage: Passage) -> str:
    page = f' page="{passage.page}"' if passage.page else ""
    text = _START_OF_OUR_TAG.sub("&lt;", passage.text)
    return f'<passage file="{html.escape(passage.file)}"{page}>\n{text}{_END_OF_A_PASSAGE}'


def passages_in(messages: Sequence[ChatMessage]) -> list[Passage] | None:
    """Returns the passages that were sent, or None if none were looked for."""
    block = _BLOCK.match(_last_question(messages))
    if block is None:
        return None
    # A user may have typed the block, and searching all of it would take quadratic time.
    matches = map(_PASSAGE.match, block[1].split(_END_OF_A_PASSAGE)[:-1])
    return [
        Passage(html.unescape(file), int(page) if page else None, text)
        for file, page, text in (match.groups() for match in matches if match)
    ]


def passages_as_json(messages: Sequence[ChatMessage]) -> list[dict[str, object]] | None:
    passages = passages_in(messages)
    return None if passages is None else [passage._asdict() for passage in passages]


def not_covered(messages: Sequence[ChatMessage]) -> str | None:
    """Returns the reply to a question that no passage matched, and None for any other."""
    question = _last_question(messages)
    for language, reply in _NOT_COVERED.items():
        if question.startswith(f"<passages>\n</passages>\n\n{_ADVICE[language]}"):
            return reply
    return None


def _last_question(messages: Sequence[ChatMessage]) -> str:
    asked = (message["content"] for message in reversed(messages) if message["role"] == "user")
    return next(asked, "")


def _language_of(question: str) -> str:
    return "zh" if _CHINESE.search(question) else "en"
