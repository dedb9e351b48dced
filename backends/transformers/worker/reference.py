"""transformers' half of DashInfer's self-check."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM

from backends.local.predictions import Likeliest
from backends.worker import channel


@torch.inference_mode()
def top_three(spec: dict[str, Any], parent: channel.Channel) -> dict[str, list[Likeliest]]:
    """Returns, for each group of texts, the three likeliest next tokens at each wanted place.

    A text comes as its tokens, and the number of places at its end that are wanted.
    """
    torch.set_num_threads(spec["threads"])
    model = AutoModelForCausalLM.from_pretrained(
        spec["checkpoint"], dtype=torch.float32, trust_remote_code=False
    )
    texts = [(group, *text) for group, in_group in spec["texts"].items() for text in in_group]
    found: dict[str, list[Likeliest]] = {group: [] for group in spec["texts"]}
    for done, (group, tokens, places) in enumerate(texts):
        parent.progress(done, len(texts))
        logits = model(torch.tensor([tokens]), logits_to_keep=places, use_cache=False).logits[0]
        top = logits.log_softmax(-1).topk(3)
        for ids, values in zip(top.indices.tolist(), top.values.tolist(), strict=True):
            found[group].append(list(zip(ids, values, strict=True)))
    return found


if __name__ == "__main__":
    channel.run(top_three)
