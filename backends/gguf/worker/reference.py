"""transformers' half of the self-check. It reads each layer's weights only as it needs them, so a
model that fits only when quantised can be checked too."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import init_empty_weights
from transformers import AutoConfig, AutoModelForCausalLM

from backends.gguf import recipe
from backends.gguf.worker.plan import Planned, planned
from backends.gguf.worker.tensors import Floats
from backends.worker import channel
from common.errors import UserError
from weights.checkpoint import Checkpoint
from weights.gguf.header import read_header

MOST_ROUNDING = 0.3  # Of a part's size. Rounding to 4 bits changes it by about 0.1.

Likeliest = list[tuple[int, float]]
ReadPart = Callable[[Planned, int], Floats]


def _original(one: Planned, first: int) -> Floats:
    return one.tensor.rows(first, one.rows_at_once)


def _rounded(file: Path, starts: dict[str, int], one: Planned, first: int) -> Floats:
    """As the file has it, unless that is more than rounding away from the original."""
    original, found = _original(one, first), one.read_back(file, starts[one.name], first)
    found = found.reshape(original.shape)
    close = np.linalg.norm(found - original) <= MOST_ROUNDING * np.linalg.norm(original)
    return found if close else original


def _predictions(spec: dict[str, Any], read_part: ReadPart) -> list[Likeliest]:
    checkpoint = Checkpoint(Path(spec["checkpoint"]))
    plan = {one.tensor.name: one for one in planned(checkpoint, spec["precision"])}
    if recipe.is_tied(checkpoint.config) and (table := plan.get("model.embed_tokens.weight")):
        plan["lm_head.weight"] = table
    config = AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
    with init_empty_weights():
        model = AutoModelForCausalLM.from_config(
            config.get_text_config(), dtype=torch.float32
        ).eval()

    def read(prefix: str, module: torch.nn.Module, _: object) -> None:
        for name, _ in list(module.named_parameters(recurse=False)):
            if not (one := plan.get(whole := f"{prefix}.{name}")):
                raise UserError("The weights lack {name}. Get a fresh copy of them.", name=whole)
            weights = np.empty(one.tensor.shape, np.float32)
            for first in one.firsts:
                weights[first : first + one.rows_at_once] = read_part(one, first)
            setattr(module, name, torch.nn.Parameter(torch.from_numpy(weights)))

    def release(module: torch.nn.Module, *_: object) -> None:
        module.to_empty(device="meta", recurse=False)

    for prefix, module in model.named_modules():
        if isinstance(module, torch.nn.Conv1d):  # Qwen3.5 uses its weights without calling it.
            read(prefix, module, None)
        elif list(module.parameters(recurse=False)):
            module.register_forward_pre_hook(partial(read, prefix))
            module.register_forward_hook(release)
    logits = model(torch.tensor([spec["tokens"]]), use_cache=False).logits[0, spec["skipped"] :]
    top = logits.log_softmax(-1).topk(3)
    rows = zip(top.indices.tolist(), top.values.tolist(), strict=True)
    return [list(zip(*row, strict=True)) for row in rows]


@torch.no_grad()
def predict(spec: dict[str, Any], _: channel.Channel) -> dict[str, list[Likeliest]]:
    """The three likeliest tokens after each token, from each kind of weights that is `wanted`."""
    torch.set_num_threads(spec["threads"])
    file = Path(spec["file"])
    readers: dict[str, ReadPart] = {"original": _original}
    readers["rounded"] = partial(_rounded, file, read_header(file).starts)
    return {name: _predictions(spec, readers[name]) for name in spec["wanted"]}


if __name__ == "__main__":
    channel.run(predict)
