"""The xllamacpp wheel as Abreast sets it up, with no registry, pipe, text or stream."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from backends.llamacpp.worker.engine import sampling
from backends.llamacpp.worker.server import LlamaServer, private_folder
from benchmarks.peers.serving import SAMPLING, Answer, Timed, serve
from catalog.settings import Generation
from common import clock

kept = ExitStack()


def load(spec: dict[str, Any]) -> Answer:
    kept.enter_context(private_folder())
    server, pool = LlamaServer(spec, spec["context_length"]), ThreadPoolExecutor(spec["max_batch"])
    settings = Generation(**SAMPLING, ignore_eos=True, seed=0)

    def timed(slot: int, prompt: list[int], limit: int) -> Timed:
        body = sampling(settings, len(prompt) + limit) | {"cache_prompt": False, "id_slot": slot}
        submitted = clock.now()
        timings = server.complete(body | {"prompt": prompt, "n_predict": limit})["timings"]
        last = clock.now()
        return Timed(submitted, last - timings["predicted_ms"] / 1000, last, timings["predicted_n"])

    return lambda prompts, limit: list(
        pool.map(lambda pair: timed(*pair, limit), enumerate(prompts))
    )


if __name__ == "__main__":
    serve(load)
