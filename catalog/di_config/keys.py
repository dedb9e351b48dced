"""The keys of DashInfer's `di_config.json`: its helper's default for each, and its meaning."""

from dataclasses import dataclass
from typing import Any

from catalog.fields import FIELDS
from common.i18n import Message, msg


@dataclass(frozen=True)
class Key:
    default: Any
    meaning: Message
    setting: str | None = None  # Abreast's name for it.
    instead: Message | None = None  # Why it has no effect here.


def _like(setting: str, default: Any) -> Key:
    return Key(default, msg(FIELDS[setting].description or ""), setting)


_BY_PRECISION = msg(
    "DashInfer can quantise only on Arm CPUs. To shrink the model here, set its precision to "
    "q8_0 or q4_k_m in Settings, which runs it on llama.cpp."
)
_FROM_THE_MODEL = msg("Abreast reads it from the model's own files.")
_NO_SUCH_SETTING = msg("Abreast has no such setting.")

KEYS = {
    "model_name": Key(
        "", msg("The model's name. DashInfer's demo downloads the model by it."), "label"
    ),
    "model_space": Key(None, msg("The model's owner on ModelScope, in some demos."), "source"),
    "model_type": Key("", msg("The family of the model's design."), instead=_FROM_THE_MODEL),
    "model_path": Key(
        "~/dashinfer_models/",
        msg("Where converted files are put. It is not where the model comes from."),
        instead=msg("Abreast keeps converted files in its own cache."),
    ),
    "data_type": Key(
        "float32",
        msg("The kind of numbers in the converted file."),
        instead=msg("On a CPU it is always float32."),
    ),
    "device_type": Key(
        "CPU",
        msg("What runs the model: the CPU or a graphics card."),
        instead=msg("DashInfer runs on the CPU here."),
    ),
    "device_ids": Key(
        [0],
        msg("The NUMA nodes to use: groups of cores with memory of their own, not single cores."),
        "cpus",
    ),
    "multinode_mode": Key(
        False,
        msg("Whether one model is spread over several NUMA nodes."),
        instead=msg("Abreast runs each model in one process."),
    ),
    "engine_config.engine_max_length": _like("context_length", 2048),
    "engine_config.engine_max_batch": _like("max_batch", 8),
    "engine_config.do_profiling": Key(
        False,
        msg("Whether DashInfer prints the time that each of its steps took."),
        instead=msg("The Speed page measures instead."),
    ),
    "engine_config.num_threads": Key(
        0, msg("How many CPU cores the model uses. 0 lets DashInfer decide."), "threads"
    ),
    "engine_config.matmul_precision": Key(
        "medium",
        msg("The precision of the arithmetic. medium is bfloat16; high and highest are float32."),
        "precision",
    ),
    "generation_config.temperature": _like("temperature", 1.0),
    "generation_config.early_stopping": Key(
        True, msg("Whether the answer ends when the model says that it has finished."), "ignore_eos"
    ),
    "generation_config.top_k": _like("top_k", 1024),
    "generation_config.top_p": Key(
        0.8,
        msg(
            "Choose only among the likeliest words that together reach this probability. "
            "0 turns it off."
        ),
        "top_p",
    ),
    "generation_config.repetition_penalty": _like("repetition_penalty", 1.1),
    "generation_config.presence_penalty": _like("presence_penalty", 0.0),
    "generation_config.min_length": Key(
        0, msg("The fewest tokens of prompt and answer together."), instead=_NO_SUCH_SETTING
    ),
    "generation_config.max_length": Key(
        2048, msg("The most tokens of prompt and answer together."), "max_new_tokens"
    ),
    "generation_config.no_repeat_ngram_size": Key(
        0,
        msg("Forbids repeating any run of this many tokens. 0 turns it off."),
        instead=_NO_SUCH_SETTING,
    ),
    "generation_config.eos_token_id": Key(
        [], msg("The number of the token that ends an answer."), instead=_FROM_THE_MODEL
    ),
    "generation_config.stop_words_ids": Key(
        [], msg("More tokens that end an answer, by their numbers."), instead=_FROM_THE_MODEL
    ),
    "generation_config.seed": Key(
        1234,
        msg("The starting point for random choices."),
        instead=msg(
            "Left unset: DashInfer's demo replaces it for each request, so answers vary there "
            "too. A fixed seed would give the same answer every time."
        ),
    ),
    "convert_config.do_dynamic_quantize_convert": Key(
        False,
        msg("Whether the weights are shrunk (quantised) in conversion."),
        instead=_BY_PRECISION,
    ),
    "quantization_config.activation_type": Key(
        "bfloat16", msg("When quantising: the precision of the arithmetic."), instead=_BY_PRECISION
    ),
    "quantization_config.weight_type": Key(
        "uint8", msg("When quantising: how small each weight becomes."), instead=_BY_PRECISION
    ),
    "quantization_config.SubChannel": Key(
        True, msg("When quantising: whether weights are scaled in groups."), instead=_BY_PRECISION
    ),
    "quantization_config.GroupSize": Key(
        64, msg("When quantising: how many weights a group has."), instead=_BY_PRECISION
    ),
}
SECTIONS = {name.split(".")[0] for name in KEYS if "." in name}
KEY_FOR = {key.setting: name for name, key in KEYS.items() if key.setting}
