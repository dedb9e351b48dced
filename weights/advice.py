"""The settings that a model's makers advise, for families whose files do not carry them."""

from pathlib import Path
from typing import Any

from catalog.schema import Entry
from weights.chat_template import can_switch_thinking, format_for
from weights.checkpoint import Checkpoint, generation_defaults

# By `model_type`, and by the architecture's name in a GGUF file.
QWEN3_5 = ("qwen3_5", "qwen3_5_text", "qwen3_5_moe", "qwen3_5_moe_text", "qwen35", "qwen35moe")
# Qwen advises a presence penalty of 1.5 too, for servers that count only the answer's tokens. The
# engines here count the prompt's as well, where it would keep a model from quoting a document.
ANSWERING = {"temperature": 0.7, "top_p": 0.8, "top_k": 20}
REASONING = {"temperature": 1.0, "top_p": 0.95, "top_k": 20}


def advice_for(folder: Path, entry: Entry) -> dict[str, Any]:
    """Returns the generation settings that are advised for the model's family, if any are."""
    advice: dict[str, Any] = {}
    if Checkpoint(folder).config.get("model_type") in QWEN3_5:
        reasons = entry.generation.thinking and not entry.generation.form
        advice |= REASONING if reasons else ANSWERING
        if can_switch_thinking(format_for(entry.chat_format, folder)):
            advice["thinking"] = False  # From 4B up it would reason, for minutes on a CPU.
    return advice


def defaults_with_advice(folder: Path, entry: Entry) -> dict[str, Any]:
    """Returns the generation settings in the model's files, over any advice for its family."""
    return advice_for(folder, entry) | generation_defaults(folder)
