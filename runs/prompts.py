"""What a model is asked for one row, once the task has been applied to it."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from backends.contract import ChatMessage
from catalog.schema import QUESTION, Entry
from catalog.settings import MAX_SEED
from runs import passages
from scoring.case import transcript_of


class ModelRequest(NamedTuple):
    """All that a model is sent."""

    entry: Entry  # With the settings to answer with, the seed among them.
    messages: list[ChatMessage]


@dataclass(frozen=True)
class Prompt:
    """A question as the model sees it, and so without its expected answer."""

    text: str
    system_prompt: str | None = None  # None leaves the model's own.
    earlier_turns: tuple[tuple[str, str], ...] = ()  # Each is a role and a text.
    repeat: int = 0  # How many times the same question is asked before this one.
    lookup: passages.Lookup | None = None  # Finds the passages that go before the question.

    @property
    def passage_tokens(self) -> int:
        return self.lookup.room if self.lookup else 0

    @property
    def transcript(self) -> str:
        return transcript_of(self.earlier_turns, self.text)

    def seed(self, run_seed: int) -> int:
        """Returns the seed to answer with, which is another for each repeat."""
        return (run_seed + self.repeat) % (MAX_SEED + 1) if self.repeat else run_seed

    def key(self, run_seed: int) -> str:
        """Returns the key that its answer is stored under.

        That is `digest(text, system_prompt, seed, *earlier_turns)`. It is worked out in parts, as
        encoding a document anew for each of thousands of rows would take seconds.
        """
        hashed = hashlib.sha256(f"[{json.dumps(self.text)}, ".encode())
        hashed.update(_as_json(self.system_prompt))
        rest = json.dumps([self.seed(run_seed), *self.earlier_turns]).removeprefix("[")
        hashed.update(f", {rest}".encode())
        if self.lookup:
            hashed.update(self.lookup.key.encode())
        return hashed.hexdigest()[:32]

    def request(self, entry: Entry, run_seed: int | None = None) -> ModelRequest:
        """Returns the settings and messages to send, with the entry's own examples and format.

        Those two are in the variant's answer key, and so not in this prompt's.
        """
        values: dict[str, Any] = {}
        if run_seed is not None:
            values["generation"] = {"seed": self.seed(run_seed)}
        if self.system_prompt is not None:
            values["system_prompt"] = self.system_prompt
        entry = entry.with_values(values) if values else entry
        turns = [("system", entry.system_prompt)] if entry.system_prompt.strip() else []
        for example in entry.examples:
            turns += [("user", example.question), ("assistant", example.answer)]
        messages: list[ChatMessage] = []
        for role, text in (*turns, *self.earlier_turns, ("user", self.text)):
            if role == "user" and entry.question_format:
                text = entry.question_format.replace(QUESTION, text)
            messages.append({"role": role, "content": text})
        if self.lookup:  # They come last, so that an engine can reuse all that is before them.
            question, is_forced = messages[-1]["content"], bool(entry.generation.form)
            messages[-1]["content"] = passages.ahead_of(question, self.lookup.passages(), is_forced)
        return ModelRequest(entry, messages)


@lru_cache(maxsize=4)  # Each entry may hold two copies of a whole document.
def _as_json(system_prompt: str | None) -> bytes:
    return json.dumps(system_prompt).encode()
