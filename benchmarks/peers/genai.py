"""OpenVINO's own pipeline on Abreast's converted file, with no registry, pipe or text."""

from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import openvino_genai as genai

from backends.openvino import memory
from backends.openvino.worker.network import properties
from benchmarks.peers.serving import SAMPLING, Answer, Timed, serve
from common import clock
from weights.checkpoint import Checkpoint


def pipeline_for(spec: dict[str, Any], **more: object) -> genai.ContinuousBatchingPipeline:
    """Returns a pipeline with Abreast's arithmetic, or with its own if the spec says "stock"."""
    config = Checkpoint(Path(spec["checkpoint"])).config
    scheduler = genai.SchedulerConfig()
    scheduler.enable_prefix_caching = True
    scheduler.max_num_batched_tokens = 512
    scheduler.num_kv_blocks = memory.cache_blocks(
        config, spec["precision"], spec["context_length"], spec["max_batch"]
    )
    given = properties(spec, config)
    if spec.get("stock"):
        given = {"INFERENCE_NUM_THREADS": spec["threads"]}
    return genai.ContinuousBatchingPipeline(spec["file"], scheduler, "CPU", given | more)


def load(spec: dict[str, Any]) -> Answer:
    pipeline = pipeline_for(spec)

    def answer(prompts: list[list[int]], limit: int) -> list[Timed]:
        settings = genai.GenerationConfig(
            **SAMPLING, do_sample=True, ignore_eos=True, max_new_tokens=limit
        )
        waiting, ended = list(enumerate(prompts)), []
        running: dict[genai.GenerationHandle, list[float]] = {}  # When sent, and each token's time.
        while waiting or running:
            while waiting and len(running) < spec["max_batch"]:
                number, prompt = waiting.pop(0)
                submitted, ids = clock.now(), ov.Tensor(np.array([prompt], np.int64))
                running[pipeline.add_request(number, ids, settings)] = [submitted]
            pipeline.step()
            for handle, times in list(running.items()):
                while handle.can_read():
                    for output in handle.read().values():
                        times += [clock.now()] * len(output.generated_ids)
                if handle.get_status() != genai.GenerationStatus.RUNNING:
                    assert len(times) == 1 + limit, handle.get_status()
                    ended.append(Timed(times[0], times[1], times[-1], limit))
                    del running[handle]
        return ended

    return answer


if __name__ == "__main__":
    serve(load)
