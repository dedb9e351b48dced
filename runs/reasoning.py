"""Telling reasoning in `<think>` tags from the answer, however the chunks cut the tags."""

from typing import Literal

OPEN, CLOSE = "<think>", "</think>"


class ReasoningSplitter:
    """Only a tag at the very start opens reasoning. Later ones are part of the answer."""

    def __init__(self, prompt: str = "") -> None:
        opened = prompt.rstrip().endswith(OPEN)  # Some templates write the tag themselves.
        self._state: Literal["start", "inside", "after", "answer"] = "inside" if opened else "start"
        self.saw_tags, self._held, self._said = opened, "", False

    def push(self, text: str) -> tuple[str, str]:
        """The new reasoning, and the new answer."""
        text, self._held, reasoning = self._held + text, "", ""
        if self._state == "start":
            if text.lstrip().startswith(OPEN):
                self._state, self.saw_tags, text = "inside", True, text.lstrip()[len(OPEN) :]
            elif OPEN.startswith(text.lstrip()):
                self._held = text
                return "", ""
            else:
                self._state = "answer"
        if self._state == "inside":
            reasoning, closed, text = (text if self._said else text.lstrip()).partition(CLOSE)
            if closed:
                self._state, reasoning = "after", reasoning.rstrip()
            else:
                begun = next(n for n in range(len(CLOSE))[::-1] if reasoning.endswith(CLOSE[:n]))
                sure = reasoning[: len(reasoning) - begun].rstrip()
                reasoning, self._held = sure, reasoning[len(sure) :]
            self._said |= bool(reasoning)
        if self._state == "after" and (text := text.lstrip()):
            self._state = "answer"
        return reasoning, text

    def finish(self) -> tuple[str, str]:
        """What was held back in case it became a tag."""
        held, self._held = self._held, ""
        return (held.rstrip(), "") if self._state == "inside" else ("", held)
