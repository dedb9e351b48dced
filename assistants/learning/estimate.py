"""How long teaching will take, and how much memory it needs."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from assistants.learning.targets import Targets, targets_of
from backends.preview import Preview
from backends.taught import sizes
from backends.taught.backend import TaughtBackend
from common.units import MB
from scoring.case import Case
from weights.checkpoint import Shape
from weights.hubs.sources import WeightsInfo
from weights.pooling import Pooling

STARTING_S = 8.0  # For both workers to import their libraries.
LIBRARIES = 200 * MB
TOKENS_ROUND_A_TEXT, TOKENS_ROUND_A_CHAT_MODELS = 2, 14
# For all the fits together.
SECONDS_A_LABEL_WEIGHT = 6e-8  # For each row.
SECONDS_A_WORD, SECONDS_A_WORD_AND_FIELD = 4e-4, 1.5e-4
SECONDS_TO_STORE_A_ROW = 1e-3
BYTES_A_WORD, BYTES_A_ROW = 2200, 4000


class Estimate(NamedTuple):
    """It assumes that no row has been read before, and leaves out any download."""

    seconds: float
    memory: int
    rows_a_minute: float  # Once it is taught.


def estimate(preview: Preview, cases: Sequence[Case]) -> Estimate:
    """Returns the estimate for these rows, given the preview of a taught entry that can be read."""
    assert isinstance(preview.unloaded, TaughtBackend) and preview.unloaded.inspected
    model, targets = preview.unloaded.inspected, targets_of(cases)
    rows, tokens = len(targets.cases), _tokens(targets)
    rate = rows_a_minute(preview, targets.cases)
    # Each output also costs about as much as a few labels do.
    labels = sum(len(output.labels) + 10 for output in targets.outputs if output.labels)
    learning_s = SECONDS_A_LABEL_WEIGHT * rows * _width(model) * labels
    if copied := sum(output.kind == "copied" for output in targets.outputs):
        learning_s += tokens * (SECONDS_A_WORD + copied * SECONDS_A_WORD_AND_FIELD)
    memory = preview.footprint.peak_memory + learning_memory(model, targets)
    return Estimate(STARTING_S + 60 * rows / rate + learning_s, memory, rate)


def rows_a_minute(preview: Preview, cases: Sequence[Case]) -> float:
    """Estimates how fast a taught entry reads such rows, whether to learn or to answer them."""
    assert isinstance(preview.unloaded, TaughtBackend) and preview.unloaded.inspected
    model = preview.unloaded.inspected
    is_chat_model = model.folder is not None and Pooling.of(model.folder).is_chat_model
    tokens = fmean(sizes.tokens_in(case.prompt) for case in cases)
    tokens += TOKENS_ROUND_A_CHAT_MODELS if is_chat_model else TOKENS_ROUND_A_TEXT
    threads = preview.variant.engine["threads"]
    return 60 / (tokens / sizes.tokens_a_second(model, threads) + SECONDS_TO_STORE_A_ROW)


def learning_memory(model: WeightsInfo, targets: Targets) -> int:
    """Returns the peak of the worker that learns, which holds all the rows' features."""
    labels = max(len(output.labels) for output in targets.outputs)
    a_row = BYTES_A_ROW + 16 * _width(model) + 24 * labels
    words = _tokens(targets) if targets.has_copied_fields else 0
    sample = min(words, sizes.WORDS_SAMPLED) * 20 * Shape.of(model.config).hidden
    return int(LIBRARIES + len(targets.cases) * a_row + max(words * BYTES_A_WORD, sample))


def _tokens(targets: Targets) -> float:
    return sum(sizes.tokens_in(case.prompt) for case in targets.cases)


def _width(model: WeightsInfo) -> int:
    """Returns how many numbers stand for a text, with those for its words."""
    vectors = len(Pooling.of(model.folder).modes) if model.folder else 1
    return vectors * (Shape.of(model.config).hidden or 1024) + sizes.COMMON_WORDS
