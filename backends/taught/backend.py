"""A taught model: transformers reads a text, and what was learned turns that into an answer.

One engine serves everything that was taught on the same weights. It always computes in float32, so
that an answer depends neither on the machine nor on the other texts in its batch.
"""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import astuple
from typing import Any

from backends.contract import Backend, ChatMessage, Footprint, Request, Room, require_room
from backends.events import Chunk, Done, Doubt, Event, Started
from backends.host import machine
from backends.local import merging
from backends.local.backend import LocalBackend
from backends.local.process import QUIET
from backends.local.worker_link import WorkerLink
from backends.taught import sizes
from backends.taught.answers import Guesses, TaughtAnswer, answer_from
from backends.taught.features import FeatureStore
from backends.taught.learned import Learned, hash_of, unpacked
from catalog.schema import Entry
from catalog.settings import EngineSettings, Generation
from common import clock
from common.digests import digest
from common.errors import BadRequest, UserError
from common.i18n import Message
from common.jobs import Job
from weights import fingerprints
from weights.checkpoint import quantisation_of, tokenizer_names
from weights.encoders import holds_an_encoder
from weights.hubs import sources
from weights.hubs.sources import WeightsInfo
from weights.pooling import Pooling

STEP_S = 1.0  # About how long the worker takes over the texts of one call.
MOST_IN_A_STEP = 500

# It asks a chat model's entry about the texts, and returns their answers with its fields added.
AddFields = Callable[[Entry, Sequence[str], Sequence[TaughtAnswer], Job], list[TaughtAnswer]]


def require_readable(text: str) -> None:
    if len(text) > sizes.LONGEST_TEXT:
        raise BadRequest(
            "A text has {count} characters, and a taught model reads {most} at most. Shorten it.",
            count=len(text),
            most=sizes.LONGEST_TEXT,
        )


class TaughtBackend(LocalBackend):
    name = "transformers"
    honours = frozenset({"source", "revision", "adapter", "trust_remote_code", "threads", "cpus"})
    precisions = ("float32",)
    libraries = ("scikit-learn", "tokenizers", "torch", "transformers")

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.weights_hash = ""  # Known after `fetch`.
        self._read_learned: Callable[[str], bytes | None] = lambda _: None
        self._add_fields: AddFields | None = None
        self._described: dict[str, Learned] = {}  # By hash.

    def answering_as(
        self,
        entry: Entry,
        read_learned: Callable[[str], bytes | None],
        add_fields: AddFields | None,
    ) -> "TaughtBackend":
        """Returns this same loaded engine, as it answers with what that entry has learned."""
        view = copy(self)
        view.entry, view._read_learned, view._add_fields = entry, read_learned, add_fields
        return view

    def precision(self, engine: EngineSettings) -> str:
        return "float32"

    def inspect(self, job: Job) -> WeightsInfo:
        self.inspected = model = self.weights.inspect(job)
        if quantisation_of(model.config):
            raise UserError("A quantised model cannot be taught. Name the original under source.")
        if model.config.get("is_encoder_decoder"):
            raise UserError("Only a sentence encoder or a chat model can be taught.")
        return model

    def footprint(self, job: Job) -> Footprint:
        return self.footprint_of(self.inspect(job))

    def memory_with(self, engine: EngineSettings, requests: int) -> int:
        assert self.inspected
        return sizes.peak_memory(self.inspected)

    def fetch(self, job: Job, detail: Message) -> None:
        super().fetch(job, detail)
        base, adapter = self.weights.base, self.weights.adapter
        if holds_an_encoder(base.folder):
            sources.add_pooling_files(self.entry, base.folder, job)
        files = [base.folder / name for name in tokenizer_names(base.has)]
        if adapter and adapter.weights:
            files += [adapter.weights, adapter.config_file]
        hashes = [base.digest(job), *(fingerprints.sha256(file, job) for file in files)]
        self.weights_hash = digest(hashes, astuple(self.pooling))

    @property
    def pooling(self) -> Pooling:
        return Pooling.of(self.weights.base.folder)

    @property
    def revision(self) -> str | None:
        """The commit on the hub, where the cache names it."""
        folder = self.weights.base.folder
        return folder.name if folder.parent.name == "snapshots" else self.entry.revision

    def load(self, job: Job, room: Room) -> None:
        self.checkpoint = merging.prepare(self.weights, job, room)
        require_room(self.footprint(job).peak_memory, room, job)
        self.built_with = self.decided() | {"cpus": machine.placement(self.entry.engine).cpus}
        spec = self.built_with | {
            "checkpoint": str(self.checkpoint.folder),
            "trust_remote_code": self.entry.trust_remote_code,
            "pooling": vars(self.pooling),
        }
        started = clock.now()
        self._worker = WorkerLink("backends.taught.worker.engine", spec, QUIET, job)
        self.load_s = clock.now() - started

    def keep_features(
        self, texts: Sequence[str], keys: Sequence[str], with_words: bool, job: Job
    ) -> Iterator[int]:
        """Reads texts into the `FeatureStore`, and yields how many more are kept at each step."""
        assert self._worker
        file = str(FeatureStore.of(self.entry).file)
        for step in self._steps(texts):
            rows = {"texts": [texts[i] for i in step], "keys": [keys[i] for i in step]}
            self._worker.ask(job, keep_in=file, with_words=with_words, **rows)
            yield len(step)

    def answer_many(self, texts: Sequence[str], job: Job) -> list[TaughtAnswer]:
        """Returns the answer for each text. This is many times quicker than asking one by one."""
        assert self._worker
        for text in texts:
            require_readable(text)
        answers: dict[int, TaughtAnswer] = {}
        for step in self._steps(texts):
            found = self._guesses([texts[index] for index in step], job)
            learned = self._described[self.entry.learned or ""]
            for index, guesses in zip(step, map(Guesses.from_json, found), strict=True):
                answers[index] = answer_from(
                    guesses, texts[index], learned.outputs, learned.marking
                )
        taught = [answers[index] for index in range(len(texts))]
        if texts and (other := self.entry.other_fields_entry):
            assert self._add_fields
            return self._add_fields(other, texts, taught, job)
        return taught

    def _steps(self, texts: Sequence[str]) -> Iterator[list[int]]:
        """Yields the texts' indexes in groups of like length, as those need the least padding."""
        assert self.inspected
        most_tokens = STEP_S * sizes.tokens_a_second(self.inspected, self.built_with["threads"])
        step: list[int] = []
        tokens = 0.0
        for index in sorted(range(len(texts)), key=lambda index: len(texts[index])):
            step.append(index)
            tokens += sizes.tokens_in(texts[index])
            if tokens >= max(most_tokens, sizes.TOKENS_AT_ONCE / 2) or len(step) == MOST_IN_A_STEP:
                yield step
                step, tokens = [], 0.0
        if step:
            yield step

    def _guesses(self, texts: list[str], job: Job) -> Any:
        """Asks the worker, and sends it what was learned if it does not hold that."""
        assert self._worker
        name = self.entry.learned or ""
        reply = self._worker.ask(job, learned=name, texts=texts)
        if "guesses" not in reply:
            content = b64encode(self._content(name)).decode()
            reply = self._worker.ask(job, learned=name, texts=texts, content=content)
        return reply["guesses"]

    def _content(self, name: str) -> bytes:
        content = self._read_learned(name)
        if content is None or hash_of(content) != name:
            raise UserError(
                "What {model} learned is missing or damaged. Teach it again from its rows.",
                model=self.entry.name,
            )
        learned, _ = unpacked(content)
        if learned.weights != self.weights_hash:
            raise UserError(
                "{model} was taught on other weights (revision {revision}) than those that are "
                "here now. Teach it again from its rows, or put those weights back.",
                model=self.entry.name,
                revision=learned.revision or learned.weights[:12],
            )
        self._described[name] = learned
        return content

    def stream(self, request: Request, job: Job) -> Iterator[Event]:
        asked = [message["content"] for message in request.messages if message["role"] == "user"]
        text = asked[-1] if asked else ""
        yield Started(clock.now(), None, request.generation.max_new_tokens, prompt=text)
        [answer] = self.answer_many([text], job)
        yield Chunk(clock.now(), None, answer.text)
        yield Doubt(answer.confidence, answer.check_this, answer.second_guess)
        yield Done("stop")

    def exact_prompt(self, tokens: int, seed: int, number: int) -> list[ChatMessage]:
        raise UserError("A taught model writes no text, so it has no speed test.")

    def defaults_for(self, entry: Entry) -> dict[str, Any]:
        return {}

    def answers_depend_on(self) -> list[object]:
        return []

    def caveats(self, entry: Entry) -> dict[str, Message]:
        return Backend.caveats(self, entry)

    def notices_for(self, entry: Entry) -> list[Message]:
        return []

    def ignored(self, entry: Entry, generation: Generation) -> list[str]:
        return []

    def settings_used(self, generation: Generation) -> dict[str, Any]:
        return dict(self.built_with)
