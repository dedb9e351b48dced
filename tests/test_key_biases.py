"""llama.cpp with key biases as large as Qwen2.5-7B's: norms of 605 and 921, first and last."""

import struct

import pytest

from backends.gguf import conversion, selfcheck
from backends.llamacpp import memory
from backends.llamacpp.backend import LlamaCppBackend
from common.jobs import Job
from common.units import MB
from tests.asking import finish, reply, start
from tests.reference import expected
from tests.test_conversions import ONE_THREAD, lose_the_rope_base
from tests.test_llamacpp import at
from tests.test_right_answers import GREEDY, PROMPTS, seen
from weights.checkpoint import Checkpoint, Shape
from weights.gguf.header import read_header


@pytest.fixture
def huge_biases(models):
    return models.huge_biases


def converted(folder, precision):
    copy = conversion.GgufCopy(Checkpoint(folder), precision, Job())
    with copy.held_for(at(folder, precision), Job()):
        copy.make_whole(lambda: copy.convert(ONE_THREAD, Job()), Job())
    return copy.file


def test_a_right_conversion_passes_and_answers_as_the_original_does(huge_biases, registry):
    """16 bits move a token's lead by about 0.004, and the CPU and the batch decide which way."""
    model, wanted = at(huge_biases, "float16"), expected(huge_biases, PROMPTS, tie=0.02)
    asked = [(prompt, known) for prompt, known in zip(PROMPTS, wanted, strict=True) if known[1]]
    started = [
        start(registry, model, prompt, **GREEDY | {"max_new_tokens": known[1]})
        for prompt, known in asked
    ]
    records = [finish(*pair) for pair in started]
    assert {(record.backend, *record.notices) for record in records} == {("llamacpp",)}
    assert seen(records) == [known for _, known in asked]
    assert sum(record.output_tokens for record in records) >= 32
    # With its keys in 16 bits, the gap is over the limit.
    assert LlamaCppBackend(model)._checked().gap < selfcheck.LIMITS["float16"] / 10


def test_so_does_a_quantised_one(huge_biases, registry):
    record = reply(registry, at(huge_biases, "q4_0"), max_new_tokens=2)
    assert (record.backend, record.error, record.notices) == ("llamacpp", None, [])


def lose_a_layers_key_biases(content, starts):
    struct.pack_into("192f", content, starts["blk.1.attn_k.bias"], *[0] * 192)


@pytest.mark.parametrize(
    ("precision", "damage"), [("float16", lose_the_rope_base), ("q4_0", lose_a_layers_key_biases)]
)
def test_a_wrong_conversion_still_fails(huge_biases, tmp_path, precision, damage):
    file, broken = converted(huge_biases, precision), tmp_path / "broken.gguf"
    content = bytearray(file.read_bytes())
    damage(content, read_header(file).starts)
    broken.write_bytes(content)
    probe = LlamaCppBackend(at(huge_biases, precision)).probe()
    result = selfcheck.measure(probe, Checkpoint(huge_biases), broken, precision, ONE_THREAD, Job())
    assert not result.passed


def test_the_estimate_counts_the_wider_keys(models, registry):
    """The engine fills its room for a context as it loads, so the room shows in its memory."""
    config, grown, estimated = Checkpoint(models.large_biases).config, [], []
    for context in (1024, 8192):
        model = at(models.large_biases, "float16", context=context, max_batch=1)
        grown.append(reply(registry, model, max_new_tokens=1).rss_mb * MB)
        estimated.append(memory.peak_memory(config, "float16", 1, context))
    in_16_bits = 2 * Shape.of(config).kv_values(8192 - 1024)
    assert 1.2 * in_16_bits < grown[1] - grown[0] < estimated[1] - estimated[0]
