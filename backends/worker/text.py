"""From a stream of token ids to a stream of whole characters."""

from collections.abc import Sequence

from tokenizers import Tokenizer

BROKEN = "\ufffd"


class Detokenizer:
    """Holds back a character until its last byte arrives. Bytes that never form one are dropped."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._decode = tokenizer.decode
        # The tokens of the last piece stay, as spacing can depend on what came before.
        self._window: list[int] = []
        self._settled = 0
        self._shown = 0

    def push(self, token: int) -> str:
        self._window.append(token)
        text = self._decode(self._window)
        whole = text.rstrip(BROKEN)
        new, self._shown = whole[self._shown :], max(self._shown, len(whole))
        if new and whole == text:
            self._window = self._window[self._settled :]
            self._settled = len(self._window)
            self._shown = len(self._decode(self._window))
        return new.replace(BROKEN, "")


class StopTexts:
    """Cuts at the first stop text, and holds back an ending that may become one."""

    def __init__(self, stops: Sequence[str]) -> None:
        self._stops = stops
        self.held = ""
        self.found = ""  # The stop text, once one has come.

    def push(self, text: str) -> str:
        text = self.held + text
        if places := [(place, stop) for stop in self._stops if (place := text.find(stop)) >= 0]:
            (first, self.found), self.held = min(places), ""
            return text[:first]
        starts = (n for n in range(len(text)) if any(s.startswith(text[n:]) for s in self._stops))
        keep = next(starts, len(text))
        self.held = text[keep:]
        return text[:keep]
