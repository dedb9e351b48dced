"""Tiny checkpoints that are laid out, and end their turns, as Qwen's are."""

import hashlib
import json
import shutil
from pathlib import Path

from tests.checkpoints import TOKENIZER_FILES, edit_json

TURNS = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant{{ '\\n' }}"
)
# It opens the reasoning itself, unless that is switched off.
REASONS_BY_DEFAULT = (
    TURNS + "<think>{{ '\\n\\n</think>\\n\\n' if enable_thinking is false else '\\n' }}"
)
ALWAYS_REASONS = TURNS + "<think>{{ '\\n' }}"


def qwen3_5(models):
    """With two value heads for each key head, as from 4B up, and norms that are not neutral."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    return models._kept(f"qwen3_5-{version}", lambda folder: _write_qwen3_5(folder, models.small))


def _write_qwen3_5(folder, tokenizer):
    import torch
    from safetensors.torch import load_file, save_file
    from transformers import Qwen3_5Config, Qwen3_5ForConditionalGeneration

    torch.manual_seed(0)
    rope = {"rope_type": "default", "rope_theta": 1e7, "partial_rotary_factor": 0.25}
    text = {"num_hidden_layers": 4, "hidden_size": 64, "intermediate_size": 128, "head_dim": 256}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 1, "vocab_size": 49152}
    text |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4, "initializer_range": 0.1}
    text |= {"rope_parameters": rope, "tie_word_embeddings": True}
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2}
    config = Qwen3_5Config(
        text_config=text, vision_config=vision | {"out_hidden_size": 64}, tie_word_embeddings=True
    )
    model = Qwen3_5ForConditionalGeneration(config)
    for name, weights in model.named_parameters():
        if weights.ndim == 1:
            weights.data += 0.3 * torch.randn_like(weights)
        if name.endswith("A_log"):  # So that its state remembers further back than a few tokens.
            weights.data -= 5
    model.bfloat16().save_pretrained(folder)
    tensors = load_file(folder / "model.safetensors") | {"mtp.fc.weight": torch.ones(64, 128)}
    save_file(tensors, folder / "with-head", metadata={"format": "pt"})
    (folder / "with-head").replace(folder / "model.safetensors")
    (folder / "generation_config.json").unlink()
    for file in TOKENIZER_FILES:
        shutil.copyfile(tokenizer / file, folder / file)
    edit_json(folder / "tokenizer_config.json", chat_template=REASONS_BY_DEFAULT)


def with_two_endings(checkpoint, folder):
    """A copy that lists <|endoftext|> as an ending too, with a lower id than <|im_end|>."""
    folder.mkdir()
    for file in checkpoint.iterdir():
        if file.name != "generation_config.json":
            (folder / file.name).symlink_to(file.resolve())
    sampling = {"eos_token_id": [2, 0], "temperature": 0.5, "top_k": 20}
    (folder / "generation_config.json").write_text(json.dumps(sampling))
    return folder
