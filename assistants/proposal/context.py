"""How much of a model's context a prompt may take, and how much its texts do take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from assistants.room import CONTEXT_MULTIPLE, MOST_RAISED
from assistants.tokens import cautious_tokens
from backends.kinds import BACKENDS
from backends.preview import Preview
from backends.prompts.prompter import read_tokenizer
from catalog.schema import Entry
from weights.checkpoint import Checkpoint

CONTEXT_OF_A_SERVER = 2048  # It does not say, and few have less.


@dataclass(frozen=True)
class Context:
    """One model's context, in tokens."""

    size: int
    largest: int  # The size that it may be raised to without asking the user.
    longest_reply: int
    tokenizer_folder: Path | None

    @classmethod
    def of(cls, entry: Entry, preview: Preview | None) -> "Context":
        if "context_length" not in BACKENDS[entry.backend].honours:
            # A server may refuse a prompt that leaves less than the answer length, forced or not.
            longest_reply = entry.generation.max_new_tokens
            return cls(CONTEXT_OF_A_SERVER, CONTEXT_OF_A_SERVER, longest_reply, None)
        folder, longest = None, 0
        # A GGUF file tells nothing before its download, which must not change the proposal.
        if preview and not entry.gguf:
            folder, longest = preview.footprint.folder, preview.footprint.longest_context
        size = min(entry.engine.context_length, longest or entry.engine.context_length)
        largest = max(size, min(MOST_RAISED, longest or MOST_RAISED))
        has_tokenizer = folder and Checkpoint(folder).has("tokenizer.json")
        return cls(
            size, largest, entry.generation.longest_answer, folder if has_tokenizer else None
        )

    def room(self, answer_tokens: int, raised_to: int = 0) -> int:
        """Returns how long a prompt may be. Beyond that, the worker would drop its examples."""
        size = max(self.size, min(raised_to, self.largest))
        return size - max(min(self.longest_reply, size // 4), answer_tokens)

    def size_for(self, prompt_tokens: int, answer_tokens: int) -> int:
        """Returns the size to raise it to for such a prompt, or 0 if none is needed or helps."""
        if self.room(answer_tokens) >= prompt_tokens:
            return 0
        sizes = range(CONTEXT_MULTIPLE, self.largest + 1, CONTEXT_MULTIPLE)
        return next((size for size in sizes if self.room(answer_tokens, size) >= prompt_tokens), 0)

    def tokens(self, texts: Sequence[str]) -> tuple[int, ...]:
        """Counts each text's tokens. Without a tokenizer, it errs on the high side."""
        if self.tokenizer_folder is None:
            return tuple(map(cautious_tokens, texts))
        return _counted(self.tokenizer_folder, tuple(texts))


@lru_cache(maxsize=32)
def _counted(folder: Path, texts: tuple[str, ...]) -> tuple[int, ...]:
    tokenizer = read_tokenizer(Checkpoint(folder))
    tokenizer.no_truncation()
    return tuple(len(tokenizer.encode(text, add_special_tokens=False)) for text in texts)
