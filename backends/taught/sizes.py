"""The time and the memory that reading rows takes, as a model's config predicts them."""

from backends.taught.words import word_spans
from common.units import MB
from weights.checkpoint import Shape
from weights.hubs.sources import WeightsInfo

LONGEST_TEXT = 100_000  # In characters. A spreadsheet's cell holds a third of that.
TOKENS_AT_ONCE = 1024
COMMON_WORDS = 512  # Those that a classifier looks for in a text.
WORDS_SAMPLED = 10_000  # To find how best to reduce the states of words.
LIBRARIES = 500 * MB
TOKENS_A_WORD = 1.15
MULTIPLICATIONS_A_SECOND = 35e9  # Of one thread, in float32.


def peak_memory(model: WeightsInfo) -> int:
    """Returns the weights as they are stored, with one batch's states in every layer."""
    shape = Shape.of(model.config)
    stored = sum(size for name, size in model.sizes.items() if name.endswith(".safetensors"))
    states = TOKENS_AT_ONCE * (shape.hidden * (shape.layers + 8) + 4 * shape.intermediate)
    widened_layer = shape.hidden * shape.intermediate
    return LIBRARIES + stored + 4 * (states + widened_layer)


def tokens_a_second(model: WeightsInfo, threads: int) -> float:
    shape = Shape.of(model.config)
    in_layers = max(model.parameters - shape.vocabulary * shape.hidden, 1e6)
    return threads * MULTIPLICATIONS_A_SECOND / in_layers


def tokens_in(text: str) -> float:
    """Returns about how many tokens a text has, without a tokenizer."""
    return TOKENS_A_WORD * len(word_spans(text))
