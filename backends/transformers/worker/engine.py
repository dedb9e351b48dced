"""transformers, on the CPU or CUDA. Requests take turns, one step each."""

import inspect
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

import torch
import transformers

from backends.contract import GREEDY_BELOW
from backends.prompts.prompter import Prompter, read_tokenizer
from backends.worker import channel
from backends.worker.pretrained import load_pretrained
from backends.worker.serving import RequestLoop
from backends.worker.steps import Detokenized
from catalog.settings import Generation
from common.errors import UserError
from common.jobs import Cancelled, Job
from weights.checkpoint import Checkpoint


class Sampler:
    """Penalties, top-k, temperature, top-p: DashInfer's order, so a setting means one thing."""

    def __init__(self, prompt: list[int], settings: Generation, vocabulary: int) -> None:
        self._settings = settings
        self._random = torch.Generator().manual_seed(settings.seed or 0)
        self._seen = torch.zeros(vocabulary, dtype=torch.bool)
        self._seen[prompt] = True
        self._uses = torch.zeros(vocabulary)

    def choose(self, logits: torch.Tensor) -> int:
        settings, repeat = self._settings, self._settings.repetition_penalty
        penalised = torch.where(logits > 0, logits / repeat, logits * repeat)
        logits = torch.where(self._seen, penalised - settings.presence_penalty, logits)
        logits = logits - settings.frequency_penalty * self._uses
        token = int(logits.argmax()) if settings.temperature < GREEDY_BELOW else self._draw(logits)
        self._seen[token] = True
        self._uses[token] += 1
        return token

    def _draw(self, logits: torch.Tensor) -> int:
        top = logits.topk(min(self._settings.top_k or len(logits), len(logits)))
        chances = (top.values / self._settings.temperature).softmax(-1)
        if self._settings.top_p < 1:
            chances[chances.cumsum(-1) - chances >= self._settings.top_p] = 0
        return int(top.indices[torch.multinomial(chances, 1, generator=self._random)])


class TransformersEngine:
    def __init__(self, spec: dict[str, Any]) -> None:
        if spec["device"] == "cuda" and not torch.cuda.is_available():
            raise UserError(
                "engine.device is cuda, but torch finds no NVIDIA card. "
                "Install a CUDA build of torch and its driver, or set device to cpu."
            )
        self._model = load_pretrained(
            transformers.AutoModelForCausalLM, spec, dtype=spec["precision"]
        )
        self._model.to(spec["device"]).eval()
        self.vocabulary: int = self._model.get_input_embeddings().num_embeddings
        accepted = inspect.signature(self._model.forward).parameters
        self._options = {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}
        # One thread computes, as each would start its own pool of OpenMP threads.
        self._computer = ThreadPoolExecutor(1, "compute", torch.set_num_threads, (spec["threads"],))
        self._current = Job()
        for module in self._model.modules():  # Stop acts between layers, even in a long prompt.
            if type(module).__name__ in (self._model._no_split_modules or ()):
                module.register_forward_pre_hook(lambda *_: self._current.check())
        # Warm up, off the first reply's clock.
        list(self.generate([0] * 8, 2, Generation(), Job()))

    def generate(
        self, prompt: list[int], limit: int, settings: Generation, job: Job
    ) -> Generator[list[int], None, None]:
        cache, sampler = None, None

        @torch.inference_mode()
        def step(tokens: list[int]) -> list[int]:
            nonlocal cache, sampler
            self._current = job
            ids = torch.tensor([tokens], device=self._model.device)
            output = self._model(ids, past_key_values=cache, use_cache=True, **self._options)
            cache, logits = output.past_key_values, output.logits[0, -1].float().cpu()
            sampler = sampler or Sampler(prompt, settings, len(logits))
            return [sampler.choose(logits)]

        tokens = prompt
        try:
            for _ in range(limit):
                tokens = self._computer.submit(step, tokens).result()
                yield tokens
        except Cancelled:
            return


def serve(spec: dict[str, Any], parent: channel.Channel) -> NoReturn:
    checkpoint = Checkpoint(Path(spec["checkpoint"]))
    tokenizer: Any
    if checkpoint.has("tokenizer.json"):
        tokenizer = read_tokenizer(checkpoint)
    else:
        loaded = load_pretrained(transformers.AutoTokenizer, spec)
        if (tokenizer := getattr(loaded, "backend_tokenizer", None)) is None:
            raise UserError(
                "This model's tokenizer exists only as Python code. Run it on a server instead."
            )
    prompter = Prompter(checkpoint, tokenizer, spec["chat_format"])
    RequestLoop(Detokenized(TransformersEngine(spec), prompter), prompter, spec, parent).serve()


if __name__ == "__main__":
    channel.run(serve)
