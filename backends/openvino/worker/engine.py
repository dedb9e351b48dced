"""OpenVINO's answers. One thread runs the batch, and each request has one for its text."""

import os
import queue
import threading
import traceback
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from backends.contract import Request
from backends.events import Reused
from backends.openvino.worker.batch import Answer, Batch, Paused, Written
from backends.openvino.worker.drafting import Drafter
from backends.openvino.worker.forcing import Forcers
from backends.openvino.worker.guessing import Guesser
from backends.openvino.worker.network import OpenVinoNetwork
from backends.openvino.worker.sampler import Sampler
from backends.prompts.prompter import Prompter, read_tokenizer
from backends.worker import channel
from backends.worker.serving import RequestLoop
from backends.worker.steps import Engine, Step, Steps
from backends.worker.text import Detokenizer
from common.jobs import Job
from weights.checkpoint import Checkpoint, Shape


class OpenVinoEngine(Engine):
    def __init__(self, spec: dict[str, Any], prompter: Prompter) -> None:
        self.vocabulary = Shape.of(Checkpoint(Path(spec["checkpoint"])).config).vocabulary
        self._prompter, self._forcers = prompter, Forcers(prompter, self.vocabulary)
        self._guesses_ahead = spec["speculation"] == "lookup"
        blocks = spec["blocks"]
        network = OpenVinoNetwork(spec, blocks)
        self._batch = Batch(network, blocks, spec["unpacked_blocks"])
        self._drafter = self._load_drafter(spec | spec["draft"]) if spec["draft"] else None
        self._arrivals = queue.SimpleQueue[Answer]()
        threading.Thread(target=self._run_batch, daemon=True).start()

    def _load_drafter(self, spec: dict[str, Any]) -> Drafter:
        vocabulary = Shape.of(Checkpoint(Path(spec["checkpoint"])).config).vocabulary
        return Drafter(OpenVinoNetwork(spec, spec["blocks"]), vocabulary, self.vocabulary)

    def _run_batch(self) -> NoReturn:
        try:
            while True:
                while self._batch.is_idle or not self._arrivals.empty():
                    self._batch.add(self._arrivals.get())
                self._batch.step()
        except Exception:  # Without this thread all would hang. The parent reports a crash.
            traceback.print_exc()
            os._exit(1)

    def write(self, prompt: list[int], limit: int, request: Request, job: Job) -> Steps:
        settings = request.generation
        forcer = self._forcers.for_form(settings) if settings.form else None
        ends = set() if settings.ignore_eos else self._prompter.end_tokens
        sampler = Sampler(prompt, settings, forcer)
        answer = Answer(
            list(prompt),
            limit,
            sampler.choose,
            end_tokens={forcer.end_token} if forcer else ends,
            may_reuse=not request.measuring,
            guesser=Guesser() if self._guesses_ahead else None,
            # The draft model knows nothing of a forced form, so most of its work would be lost.
            draft=partial(self._drafter.draft, sampler) if self._drafter and not forcer else None,
        )
        self._arrivals.put(answer)
        try:
            with job.on_cancel(answer.end):
                yield from self._steps(answer)
        finally:
            answer.end()

    def _steps(self, answer: Answer) -> Steps:
        characters = Detokenizer(self._prompter.tokenizer)
        last_at: float | None = None
        for item in iter(answer.outbox.get, None):
            match item:
                case Exception():
                    raise item
                case Reused():
                    yield item
                case Written(at, token):
                    last_at, ended = at, token in answer.end_tokens
                    yield Step(at, 1, "" if ended else characters.push(token), ended)
                case Paused() if last_at is not None:
                    # After a step of no tokens, the watchdog allows the time to read a prompt.
                    yield Step(last_at, 0, "")


def serve(spec: dict[str, Any], parent: channel.Channel) -> NoReturn:
    checkpoint = Checkpoint(Path(spec["checkpoint"]))
    prompter = Prompter(checkpoint, read_tokenizer(checkpoint), spec["chat_format"])
    RequestLoop(OpenVinoEngine(spec, prompter), prompter, spec, parent).serve()


if __name__ == "__main__":
    channel.run(serve)
