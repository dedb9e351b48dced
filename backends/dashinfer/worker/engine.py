"""DashInfer 1.3.0. It aborts or corrupts memory on bad arguments, so each is bounded here."""

import importlib.machinery
import importlib.util
import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from backends.contract import GREEDY_BELOW
from backends.local.predictions import Likeliest
from backends.prompts.prompter import MIN_ANSWER_ROOM, Prompter, read_tokenizer
from backends.worker import channel
from backends.worker.serving import RequestLoop
from backends.worker.steps import Detokenized
from catalog.settings import Generation
from common.errors import UserError
from common.jobs import Job
from weights.checkpoint import Checkpoint, Shape

MODEL = "model"

_never_destroyed: list[Any] = []  # The engine's destructor races its own loop, and aborts.


def _extension() -> Any:
    """Loaded by file, as importing the package would import torch: seconds, and 200 MB."""
    package = importlib.util.find_spec("dashinfer")
    assert package and package.submodule_search_locations
    folders = [str(Path(folder, "allspark")) for folder in package.submodule_search_locations]
    spec = importlib.machinery.PathFinder.find_spec("_allspark", folders)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _require_success(status: Any) -> None:
    if int(status) not in (0, 200):  # 200 is ALLSPARK_STREAMING.
        raise UserError(
            "DashInfer refused the work ({status}). Try a smaller context_length or "
            "max_batch, or the transformers backend.",
            status=status,
        )


class DashInferEngine:
    def __init__(self, spec: dict[str, Any], end_token: int | None = None) -> None:
        shape = Shape.of(Checkpoint(Path(spec["checkpoint"])).config)
        self.vocabulary, self._end_token = shape.vocabulary, end_token
        allspark, converted = _extension(), Path(spec["converted"])
        # Warm-up needs ten tokens more than the batch, and sampling borrows the attention
        # workspace, which must therefore hold the vocabulary.
        least = max(spec["max_batch"] + 10, math.isqrt(shape.vocabulary // shape.heads) + 1)
        config = allspark.AsModelConfig(
            model_name=MODEL,
            model_path=str(converted / f"{MODEL}.dimodel"),
            weights_path=str(converted / f"{MODEL}.ditensors"),
            engine_max_length=max(spec["context_length"], least),
            engine_max_batch=spec["max_batch"],
        )
        config.compute_unit = "CPU:0"
        config.num_threads = spec["threads"]
        config.matmul_precision = "medium" if spec["precision"] == "bfloat16" else "highest"
        self._engine = allspark.AsEngine()
        _never_destroyed.append(self._engine)
        self._engine._build_model_from_as_model_config(config)
        _require_success(self._engine._start_model(MODEL))

    def generate(
        self, prompt: list[int], limit: int, settings: Generation, job: Job
    ) -> Generator[list[int], None, None]:
        with self._request(prompt, limit, settings) as results:
            for result in results:
                if tokens := result.ids_from_generate:
                    yield tokens

    def predictions(
        self, prompt: list[int], count: int, settings: Generation
    ) -> tuple[list[int], list[Likeliest]]:
        """Writes that many tokens, and returns them with the ten likeliest in each one's place."""
        tokens: list[int] = []
        likeliest: list[Likeliest] = []
        with self._request(prompt, count, settings, logprobs=True, top_logprobs=10) as results:
            for result in results:
                tokens += result.ids_from_generate
                likeliest += map(list, result.log_probs_list)
        return tokens[:count], likeliest[:count]

    @contextmanager
    def _request(
        self, prompt: list[int], limit: int, settings: Generation, **extra: object
    ) -> Iterator[Iterator[Any]]:
        greedy = settings.temperature < GREEDY_BELOW
        config = {
            "max_length": len(prompt) + max(limit, MIN_ANSWER_ROOM),
            "top_k": 1 if greedy else min(settings.top_k, self.vocabulary),  # 0 is off.
            "top_p": 0.0 if greedy or settings.top_p == 1 else settings.top_p,  # 0 is off.
            "temperature": 1.0 if greedy else settings.temperature,
            "repetition_penalty": settings.repetition_penalty,
            "presence_penalty": settings.presence_penalty,
            "seed": settings.seed,
            # It takes one end token. The caller watches for any others.
            "eos_token_id": self._end_token or 0,
            "early_stopping": self._end_token is not None and not settings.ignore_eos,
            **extra,
        }
        ids = np.array([prompt], dtype=np.int64)
        status, handle, results = self._engine._start_request(
            MODEL, {"input_ids": ids.__dlpack__()}, config
        )
        _require_success(status)
        elements = iter(results.Get, None)
        try:
            yield elements
        finally:
            self._engine._stop_request(MODEL, handle)
            for _ in elements:  # The queue is freed on release, so it is drained first.
                pass
            self._engine._release_request(MODEL, handle)


def serve(spec: dict[str, Any], parent: channel.Channel) -> NoReturn:
    checkpoint = Checkpoint(Path(spec["checkpoint"]))
    prompter = Prompter(checkpoint, read_tokenizer(checkpoint), spec["chat_format"])
    vocabulary = Shape.of(checkpoint.config).vocabulary
    valid = sorted(token for token in prompter.end_tokens if 0 <= token < vocabulary)
    engine = DashInferEngine(spec, valid[-1] if valid else None)
    RequestLoop(Detokenized(engine, prompter), prompter, spec, parent).serve()


if __name__ == "__main__":
    channel.run(serve)
