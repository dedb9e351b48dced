"""The worker that reads texts: to keep their features, or to answer with what was learned."""

from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import safetensors.numpy
import torch
from threadpoolctl import threadpool_limits

from backends.taught.features import FeatureStore
from backends.taught.learned import unpacked
from backends.taught.worker.guessing import Guesser
from backends.taught.worker.reading import Reader
from backends.worker import channel
from backends.worker.memory import MemoryTrimmer
from common.jobs import Cancelled, Job

GUESSERS_HELD = 8  # The parent sends any other again.


class TaughtEngine:
    def __init__(self, spec: dict[str, Any], parent: channel.Channel) -> None:
        self._parent = parent
        self._reader = Reader(spec)
        self._guessers: dict[str, Guesser] = {}  # By hash. The least recently used is first.
        self._jobs: dict[int, Job] = {}
        self._trimmer = MemoryTrimmer()
        # One thread computes, so that the other is free to hear of a cancel.
        self._computer = ThreadPoolExecutor(1, "compute", torch.set_num_threads, (spec["threads"],))

    def serve(self) -> NoReturn:
        self._parent.send({"result": {}})
        while True:
            message = self._parent.inbox.get()
            if not message.get("cancel"):
                self._jobs[message["id"]] = Job()
                self._computer.submit(self._reply, message)
            elif job := self._jobs.get(message["id"]):
                job.cancel()

    def _reply(self, message: dict[str, Any]) -> None:
        work = self._keep if "keep_in" in message else self._guess
        try:
            with suppress(Cancelled), self._trimmer.request():
                self._parent.send({"id": message["id"], **work(message, self._jobs[message["id"]])})
        except Exception as error:
            self._parent.send({"id": message["id"], **channel.told(error)})
        del self._jobs[message["id"]]

    def _keep(self, message: dict[str, Any], job: Job) -> dict[str, Any]:
        states = self._reader.read(message["texts"], message["with_words"], job)
        store = FeatureStore(Path(message["keep_in"]))
        store.add(message["keys"], [one.to_bytes() for one in states])
        return {}

    def _guess(self, message: dict[str, Any], job: Job) -> dict[str, Any]:
        """Returns nothing if it needs to be sent what was learned."""
        guesser = self._guessers.pop(message["learned"], None)
        if guesser is None:
            if "content" not in message:
                return {}
            learned, numbers = unpacked(b64decode(message["content"]))
            guesser = Guesser(learned.outputs, safetensors.numpy.load(numbers))
        self._guessers[message["learned"]] = guesser
        if len(self._guessers) > GUESSERS_HELD:
            del self._guessers[next(iter(self._guessers))]
        states = self._reader.read(message["texts"], guesser.needs_words, job)
        return {"guesses": guesser.guesses(message["texts"], states)}


def serve(spec: dict[str, Any], parent: channel.Channel) -> NoReturn:
    # NumPy has little to do here, and its idle threads would spin on torch's cores.
    threadpool_limits(1, user_api="blas")
    TaughtEngine(spec, parent).serve()


if __name__ == "__main__":
    channel.run(serve)
