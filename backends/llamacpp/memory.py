"""The memory that llama.cpp takes. It sets aside all that it keeps of conversations at once."""

from typing import Any

from common.units import MB
from weights.checkpoint import Shape

LIBRARIES = 110 * MB
FOR_EACH_WORD = 400  # Bytes, for each token of the vocabulary, in both tokenizers and the sampler.
CHEAP_POOL = 64 * MB  # A pool this small is set aside from the start, and spares a restart.
# What a file that is still to be downloaded is assumed to need, beside its own size.
UNKNOWN_SHAPE = {"vocab_size": 152_000}
UNKNOWN_SHARE_FOR_EACH_TOKEN = 4e-5


def _each_token(config: dict[str, Any], precision: str) -> int:
    """Its keys and values, in bytes. In some architectures only every nth layer has them."""
    values = Shape.of(config).kv_values(1) // int(config.get("full_attention_interval") or 1)
    return values * (4 if precision == "float32" else 2)


def first_pool(config: dict[str, Any], precision: str, context: int, max_batch: int) -> int:
    """How many tokens the engine holds for all its requests, until they need more."""
    each = _each_token(config, precision)
    return max(context, min(context * max_batch, CHEAP_POOL // each if each else 0))


def peak_memory(config: dict[str, Any], precision: str, file: int, tokens: int) -> int:
    vocabulary = Shape.of(UNKNOWN_SHAPE | config).vocabulary
    each = _each_token(config, precision) or file * UNKNOWN_SHARE_FOR_EACH_TOKEN
    return int(LIBRARIES + FOR_EACH_WORD * vocabulary + file + each * tokens)
