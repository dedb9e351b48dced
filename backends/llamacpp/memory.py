"""The memory that llama.cpp takes. It sets aside all that it keeps of conversations at once."""

from typing import Any

from backends.gguf import recipe
from catalog.settings import EngineSettings
from common.units import MB
from weights.architecture import LinearAttention
from weights.checkpoint import Shape

LIBRARIES = 110 * MB
FOR_EACH_WORD = 400  # Bytes, for each token of the vocabulary, in both tokenizers and the sampler.
CHEAP_POOL = 64 * MB  # A pool this small is set aside from the start, and spares a restart.
# What a file that is still to be downloaded is assumed to need, beside its own size.
UNKNOWN_SHAPE = {"vocab_size": 152_000}
UNKNOWN_SHARE_FOR_EACH_TOKEN = 4e-5
# llama.cpp notices a cancel only between batches. Larger ones read no faster, smaller ones slower.
BATCH = 64
# A recurrent state cannot be wound back, so llama.cpp keeps snapshots of it to go back to. It takes
# two near the end of each prompt, and one more is for the end of a shared beginning.
SNAPSHOTS = 3


def has_float32_keys(config: dict[str, Any], precision: str) -> bool:
    """Whether the engine keeps the tokens' keys in 32 bits, which rules out flash attention."""
    return precision == "float32" or recipe.has_large_key_biases(config)


def _each_token(config: dict[str, Any], precision: str) -> int:
    """Its keys and values, in bytes. Layers with a recurrent state have none."""
    shape, linear = Shape.of(config), LinearAttention.of(config)
    values = shape.kv_values(1)
    if linear and len(linear.layers) < shape.layers:  # Where all have a state, they may have both.
        values -= values * len(linear.layers) // shape.layers
    if not has_float32_keys(config, precision):
        return 2 * values
    scores = 4 * BATCH * shape.heads  # Only flash attention does without them.
    width = 4 if precision == "float32" else 3  # 3 is the mean of a key's 4 bytes and a value's 2.
    return width * values + scores


def recurrent_states(config: dict[str, Any], engine: EngineSettings) -> int:
    """Returns the bytes of every slot's states, as even conversations in turn come to fill all."""
    linear = LinearAttention.of(config)
    copies = 1 + SNAPSHOTS + (0 if engine.speculation == "none" else 1)  # To undo a wrong guess.
    return 4 * linear.state_values * copies * engine.max_batch if linear else 0


def first_pool(config: dict[str, Any], precision: str, context: int, max_batch: int) -> int:
    """How many tokens the engine holds for all its requests, until they need more."""
    each = _each_token(config, precision)
    return max(context, min(context * max_batch, CHEAP_POOL // each if each else 0))


def peak_memory(config: dict[str, Any], precision: str, file: int, tokens: int) -> int:
    vocabulary = Shape.of(UNKNOWN_SHAPE | config).vocabulary
    each = _each_token(config, precision) or file * UNKNOWN_SHARE_FOR_EACH_TOKEN
    return int(LIBRARIES + FOR_EACH_WORD * vocabulary + file + each * tokens)
