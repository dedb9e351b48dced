"""Merges a LoRA into its base model with peft, and saves the result in float32."""

import pickle
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file

from backends.worker import channel
from backends.worker.pretrained import load_pretrained
from common.errors import UserError
from weights.checkpoint import damaged, read_json

PREFIX = "base_model.model."


def _tensors(file: Path) -> dict[str, torch.Tensor]:
    """Under peft's names. SWIFT leaves out the prefix, and keeps the adapter's name."""
    try:
        pickled = file.suffix == ".bin"
        saved = torch.load(file, "cpu", weights_only=True) if pickled else load_file(file)
    except (SafetensorError, RuntimeError, EOFError, pickle.UnpicklingError):
        raise damaged(file) from None

    def renamed(name: str) -> str:
        name = re.sub(r"(\.modules_to_save)?\.default(?=\.|$)", "", name)
        return PREFIX + name.removeprefix(PREFIX).removeprefix("base_model.")

    return {renamed(name): tensor for name, tensor in saved.items()}


def _config(file: Path) -> peft.LoraConfig:
    known = {field.name for field in fields(peft.LoraConfig) if field.init}
    known -= {"peft_type", "base_model_name_or_path"}
    values = {key: value for key, value in read_json(file).items() if key in known}
    return peft.LoraConfig(**values)


def _mismatch(detail: object) -> UserError:
    return UserError(
        "The adapter does not fit this base model ({detail}). "
        "Name the model that it was trained on under source.",
        detail=" ".join(str(detail).split())[:200],
    )


def merge(spec: dict[str, Any], _: channel.Channel) -> None:
    tensors = _tensors(Path(spec["weights"]))
    model = load_pretrained(transformers.AutoModelForCausalLM, spec, dtype="float32")
    if any(re.search("lm_head|embed_tokens", name) for name in tensors):
        head = model.get_output_embeddings()  # Or a change to one of the two would change both.
        head.weight = torch.nn.Parameter(head.weight.clone())
        model.config.tie_word_embeddings = False
    try:
        adapted: Any = peft.get_peft_model(model, _config(Path(spec["config"])))
        outcome: Any = peft.set_peft_model_state_dict(adapted, tensors)
    except (ValueError, RuntimeError, KeyError) as error:
        raise _mismatch(error) from None
    # peft passes over both in silence, which would leave the base model under another name.
    if stray := [*outcome.unexpected_keys, *(k for k in outcome.missing_keys if "lora_" in k)]:
        raise _mismatch(stray[0])
    adapted.merge_and_unload().save_pretrained(spec["merged"], max_shard_size="1GB")


if __name__ == "__main__":
    channel.run(merge)
