"""Telling reasoning in `<think>` tags from the answer, however the chunks cut the tags."""

from typing import Literal

from backends.events import CLOSE, OPEN


class ReasoningSplitter:
    """Splits a reply's chunks into reasoning and answer.

    Only a tag at the very start opens reasoning. Later ones are part of the answer.
    """

    def __init__(self, prompt: str = "") -> None:
        is_open = prompt.rstrip().endswith(OPEN)  # Some templates write the tag themselves.
        self._state: Literal["start", "inside", "after", "answer"] = (
            "inside" if is_open else "start"
        )
        self.saw_tags = is_open
        self._held_back = ""  # It may turn out to be the start of a tag, or space before one.
        self._has_reasoning = False

    def push(self, text: str) -> tuple[str, str]:
        """Takes the next chunk, and returns the new reasoning and the new part of the answer."""
        text, self._held_back = self._held_back + text, ""
        reasoning = ""
        if self._state == "start":
            stripped = text.lstrip()
            if stripped.startswith(OPEN):
                self._state, self.saw_tags = "inside", True
                text = stripped.removeprefix(OPEN)
            elif OPEN.startswith(stripped):
                self._held_back = text
                return "", ""
            else:
                self._state = "answer"
        if self._state == "inside":
            reasoning, text = self._split_at_closing_tag(text)
        if self._state == "after":
            text = text.lstrip()
            if text:
                self._state = "answer"
        return reasoning, text

    def _split_at_closing_tag(self, text: str) -> tuple[str, str]:
        if not self._has_reasoning:
            text = text.lstrip()
        before, closing_tag, after = text.partition(CLOSE)
        if closing_tag:
            self._state = "after"
            reasoning = before.rstrip()
        else:
            partial_tag = max(size for size in range(len(CLOSE)) if before.endswith(CLOSE[:size]))
            reasoning = before[: len(before) - partial_tag].rstrip()
            self._held_back = before[len(reasoning) :]
        if reasoning:
            self._has_reasoning = True
        return reasoning, after

    def finish(self) -> tuple[str, str]:
        """Returns, as `push` does, what was held back in case it became a tag."""
        held_back, self._held_back = self._held_back, ""
        if self._state == "inside":
            return held_back.rstrip(), ""
        return "", held_back
