"""The engine's half of the self-check: what it expects after prompts, and while it writes."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from backends.dashinfer.worker.engine import DashInferEngine
from backends.local.predictions import Likeliest
from backends.worker import channel
from catalog.settings import Generation

# It samples, as greedy text soon repeats itself, and any engine can tell how that goes on.
SAMPLING = Generation(temperature=1, top_k=40, top_p=1, repetition_penalty=1, seed=0)


def probe(spec: dict[str, Any], parent: channel.Channel) -> dict[str, Any]:
    engine = DashInferEngine(spec)
    after_prompts = [engine.predictions(prompt, 1, SAMPLING)[1][0] for prompt in spec["prompts"]]

    def carry_on(opening: list[int]) -> tuple[list[int], list[Likeliest]]:
        return engine.predictions(opening, spec["written"], SAMPLING)

    texts: list[list[int]] = []
    while_writing: list[Likeliest] = []
    openings = spec["openings"]
    with ThreadPoolExecutor(spec["max_batch"]) as pool:
        continuations = pool.map(carry_on, openings)
        for opening, (written, likeliest) in zip(openings, continuations, strict=True):
            texts.append(opening + written)
            while_writing += likeliest
            parent.progress(len(texts), len(openings))
    return {"after_prompts": after_prompts, "texts": texts, "while_writing": while_writing}


if __name__ == "__main__":
    channel.run(probe)
