"""What a worker asks of its engine: an answer, step by step."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple, Protocol

from backends.contract import Request
from backends.events import ReasoningCut, Reused
from backends.prompts.prompter import Prompter
from backends.worker.text import Detokenizer
from catalog.settings import Generation
from common import clock
from common.jobs import Job


class Step(NamedTuple):
    at: float
    tokens: int
    text: str  # Whole characters.
    ended: bool = False  # The model has finished its answer.


Steps = Generator[Step | Reused | ReasoningCut, None, None]


class Engine(ABC):
    vocabulary: int

    @abstractmethod
    def write(self, prompt: list[int], limit: int, request: Request, job: Job) -> Steps:
        """Until `limit` tokens, cancellation, or the generator's closing."""

    def reserve(self, tokens: int, keep_prompts: bool) -> None:  # noqa: B027 (optional)
        """See `Backend.reserve`."""


class WritesIds(Protocol):
    vocabulary: int

    def generate(
        self, prompt: list[int], limit: int, settings: Generation, job: Job
    ) -> Generator[list[int], None, None]:
        """Yield new token ids until `limit`, cancellation, or the generator's closing."""


class Detokenized(Engine):
    """For an engine that gives token ids, and knows nothing of text."""

    def __init__(self, engine: WritesIds, prompter: Prompter) -> None:
        self._engine, self._prompter, self.vocabulary = engine, prompter, engine.vocabulary

    def write(self, prompt: list[int], limit: int, request: Request, job: Job) -> Steps:
        characters, settings = Detokenizer(self._prompter.tokenizer), request.generation
        end_tokens = set() if settings.ignore_eos else self._prompter.end_tokens
        with closing(self._engine.generate(prompt, limit, settings, job)) as groups:
            for tokens in groups:
                at = clock.now()
                for token in tokens:
                    ended = token in end_tokens
                    yield Step(at, 1, "" if ended else characters.push(token), ended)
