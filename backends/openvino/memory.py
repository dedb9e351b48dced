"""The memory that OpenVINO takes. Its cache of keys and values never grows."""

import math
from typing import Any

from backends.gguf import recipe
from common.units import MB
from weights.checkpoint import Shape

BLOCK = 32  # The cache is given out in blocks of this many tokens. OpenVINO fixes the number.
TOKENS_AT_ONCE = 256  # Of prompts, in one call. Running answers wait for it, so more would stutter.
USUAL_CACHE, CACHE_SHARE = 128 * MB, 0.25  # It gets this share of its file's size, if that is more.
USUAL_UNPACKED = 128 * MB
GUESSED = 6  # Tokens that one answer may guess ahead.
DRAFTED = 2  # Tokens that a draft model writes ahead. More only help where nearly all are kept.
LIBRARIES = 170 * MB
FOR_EACH_WORD = 700  # Bytes, for each token of the vocabulary, in the tokenizer and for forcing.
FOR_EACH_LAYER = 2 * MB
# The weights' size against their file's. The scale of a quantised block takes 4 bytes, not 2.
WIDENED = {"float16": 1, "q8_0": 36 / 34, "q4_0": 20 / 18}


def cache_type(config: dict[str, Any]) -> str:
    """OpenVINO's own choice is 8 bits, which changes answers."""
    return "f32" if recipe.has_large_key_biases(config) else "f16"


def _block_size(config: dict[str, Any]) -> int:
    return Shape.of(config).kv_values(BLOCK) * (4 if cache_type(config) == "f32" else 2)


def cache_blocks(config: dict[str, Any], precision: str, context: int, max_batch: int) -> int:
    """Returns the cache's size: at least one full context, and at most one for each request."""
    one_context = math.ceil(context / BLOCK)
    affordable = max(USUAL_CACHE, int(CACHE_SHARE * recipe.converted_size(config, precision)))
    return max(one_context, min(one_context * max_batch, affordable // _block_size(config)))


def _unpacked_block_size(config: dict[str, Any]) -> int:
    shape = Shape.of(config)
    return 4 * shape.kv_values(BLOCK) // shape.layers


def unpacked_blocks(config: dict[str, Any], context: int, max_batch: int) -> int:
    """Returns how many blocks one call may unpack: at least one full context.

    To read several tokens of a request, OpenVINO unpacks one layer of all its blocks to float32.
    It does so for each such request, even where they share blocks, and keeps that memory.
    """
    one_context = math.ceil(context / BLOCK)
    affordable = USUAL_UNPACKED // _unpacked_block_size(config)
    return max(one_context, min(one_context * max_batch, affordable))


def weights_size(config: dict[str, Any], precision: str) -> int:
    """Returns what the weights take in memory."""
    shape, size = Shape.of(config), recipe.converted_size(config, precision)
    if recipe.is_tied(config):  # The output layer is a rearranged copy of the table of tokens.
        kind = recipe.matrix_type(precision, "output", 0, shape.layers, shape.hidden)
        weights, length = recipe.BLOCKS[kind]
        size += shape.vocabulary * shape.hidden // weights * length
    return int(size * WIDENED[precision])


def peak_memory(
    config: dict[str, Any], precision: str, context: int, max_batch: int, guesses_ahead: bool
) -> int:
    shape = Shape.of(config)
    weights = weights_size(config, precision)
    cache = cache_blocks(config, precision, context, max_batch) * _block_size(config)
    unpacked = unpacked_blocks(config, context, max_batch) * _unpacked_block_size(config)
    rows_of_logits = max_batch * (1 + GUESSED if guesses_ahead else 1)
    working = 4 * (TOKENS_AT_ONCE * 4 * shape.intermediate + rows_of_logits * shape.vocabulary)
    fixed = LIBRARIES + FOR_EACH_WORD * shape.vocabulary + FOR_EACH_LAYER * shape.layers
    return fixed + weights + cache + unpacked + working


def draft_memory(config: dict[str, Any], precision: str, context: int) -> int:
    """Returns what a draft model adds. It shares the libraries and the tokenizer."""
    shared = LIBRARIES + FOR_EACH_WORD * Shape.of(config).vocabulary
    return peak_memory(config, precision, context, 1, guesses_ahead=False) - shared
