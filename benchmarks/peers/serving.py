"""What the engines that Abreast is compared with share. Each runs in a process of its own."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, NoReturn

from backends.worker import channel
from common import clock

# Qwen2.5's own.
SAMPLING: dict[str, Any] = {
    "temperature": 0.7,
    "top_k": 20,
    "top_p": 0.8,
    "repetition_penalty": 1.1,
}


class Timed(NamedTuple):
    submitted: float
    first: float
    last: float
    tokens: int

    @property
    def wait(self) -> float:
        return self.first - self.submitted


Answer = Callable[[list[list[int]], int], list[Timed]]


def one_thread_each(counts: Callable[[list[int], int], Iterable[int]]) -> Answer:
    """For an engine that streams one request, given as the count of each step's new tokens."""

    def timed(prompt: list[int], limit: int) -> Timed:
        submitted = clock.now()
        steps = [(clock.now(), count) for count in counts(prompt, limit)]
        return Timed(submitted, steps[0][0], steps[-1][0], sum(count for _, count in steps))

    pool = ThreadPoolExecutor(8)
    return lambda prompts, limit: list(pool.map(timed, prompts, [limit] * len(prompts)))


def serve(load: Callable[[dict[str, Any]], Answer]) -> NoReturn:
    def main(spec: dict[str, Any], parent: channel.Channel) -> None:
        answer = load(spec)
        parent.send({"result": None})
        while True:
            parent.send({"result": answer(**parent.inbox.get())})

    channel.run(main)
