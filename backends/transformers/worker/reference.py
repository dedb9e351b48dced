"""transformers' half of the self-check."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM

from backends.worker import channel


@torch.inference_mode()
def top_three(spec: dict[str, Any], parent: channel.Channel) -> list[list[tuple[int, float]]]:
    torch.set_num_threads(spec["threads"])
    model = AutoModelForCausalLM.from_pretrained(
        spec["checkpoint"], dtype=torch.float32, trust_remote_code=False
    )
    tops: list[list[tuple[int, float]]] = []
    for prompt in spec["prompts"]:
        parent.progress(len(tops), len(spec["prompts"]))
        logits = model(torch.tensor([prompt]), logits_to_keep=1, use_cache=False).logits[0, -1]
        top = logits.log_softmax(-1).topk(3)
        tops.append(list(zip(top.indices.tolist(), top.values.tolist(), strict=True)))
    return tops


if __name__ == "__main__":
    channel.run(top_three)
