"""transformers' own `generate`, in bfloat16."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM

from benchmarks.peers.serving import SAMPLING, Answer, Timed, serve
from common import clock


class Stopwatch:
    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, _: object) -> None:
        self.times.append(clock.now())

    def end(self) -> None:
        del self.times[0]  # That was the prompt.


def load(spec: dict[str, Any]) -> Answer:
    torch.set_num_threads(spec["threads"])
    model: Any = AutoModelForCausalLM.from_pretrained(spec["checkpoint"], dtype=torch.bfloat16)

    def answer(prompts: list[list[int]], limit: int) -> list[Timed]:
        watch, submitted = Stopwatch(), clock.now()
        length = {"min_new_tokens": limit, "max_new_tokens": limit}
        model.generate(torch.tensor(prompts), do_sample=True, streamer=watch, **SAMPLING, **length)
        return [Timed(submitted, watch.times[0], watch.times[-1], len(watch.times))] * len(prompts)

    return answer


if __name__ == "__main__":
    serve(load)
