"""DashInfer as it comes: its EngineHelper, and no tuning. It gets Abreast's converted file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dashinfer.helper import EngineHelper

from benchmarks.peers.serving import SAMPLING, Answer, one_thread_each, serve


def load(spec: dict[str, Any]) -> Answer:
    engine = {
        "engine_max_length": spec["context_length"],
        "engine_max_batch": spec["max_batch"],
        "matmul_precision": "medium" if spec["precision"] == "bfloat16" else "highest",
    }
    names = {"model_name": "stock", "model_type": "Qwen_v20", "model_path": spec["scratch"]}
    helper = EngineHelper({**names, "engine_config": engine})
    for file in Path(spec["converted"]).glob("model.*"):
        Path(spec["scratch"], helper.model_name + file.suffix).symlink_to(file)
    helper.init_tokenizer(spec["checkpoint"])
    helper.init_engine()

    def counts(prompt: list[int], limit: int) -> Iterator[int]:
        forced = {"max_length": len(prompt) + limit, "early_stopping": False, "eos_token_id": 2}
        (request,) = helper.create_request([prompt], [helper.default_gen_cfg | SAMPLING | forced])
        seen = 0
        for _ in helper.process_one_request_stream(request):
            yield request.out_tokens_len - seen
            seen = request.out_tokens_len

    return one_thread_each(counts)


if __name__ == "__main__":
    serve(load)
