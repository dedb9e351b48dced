"""What a model is asked for one row, once the task has been applied to it."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache

from backends.contract import ChatMessage
from catalog.schema import Entry
from catalog.settings import MAX_SEED
from runs.replies import prompted
from scoring.case import transcript_of


@dataclass(frozen=True)
class Prompt:
    """A question as the model sees it, and so without its expected answer."""

    text: str
    system_prompt: str | None = None  # None leaves the model's own.
    earlier_turns: tuple[tuple[str, str], ...] = ()  # Each is a role and a text.
    repeat: int = 0  # How many times the same question is asked before this one.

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
        return hashed.hexdigest()[:32]

    def messages(self, entry: Entry) -> list[ChatMessage]:
        """Returns the messages to send, with the entry's own examples and question format."""
        if self.system_prompt is not None:
            entry = entry.model_copy(update={"system_prompt": self.system_prompt})
        turns = (*self.earlier_turns, ("user", self.text))
        return prompted(entry, [{"role": role, "content": text} for role, text in turns])


@lru_cache(maxsize=8)
def _as_json(system_prompt: str | None) -> bytes:
    return json.dumps(system_prompt).encode()
