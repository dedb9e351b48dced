"""Checkpoints as GGUF files: each precision, its check, and what is chosen when."""

import shutil
import struct
from contextlib import closing

import gguf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backends.gguf import conversion, recipe, selfcheck
from backends.gguf.worker.tensors import encoded
from backends.host import machine
from backends.llamacpp import support
from backends.llamacpp.backend import LlamaCppBackend
from backends.registry import Registry
from catalog.settings import EngineSettings
from common.jobs import Job
from common.units import GB, MB
from manage.models.space import free_space, model_files
from manage.workspace import Workspace
from tests.asking import reply
from tests.checkpoints import described, entry, write_catalog
from tests.test_first_use import QWEN_7B
from tests.test_llamacpp import at
from tests.test_right_answers import GREEDY, PROMPTS, seen
from weights.checkpoint import Checkpoint
from weights.gguf.header import read_header

ONE_THREAD = machine.placement(EngineSettings(threads=1))


def test_precisions_are_kept_together_checked_and_freed_one_by_one(
    models, tmp_path, own_conversions
):
    entries = {
        "m": described(models.llama3, "llamacpp", engine={"precision": "q8_0"}),
        "twin": described(models.llama3, "dashinfer", engine={"precision": "q4_k_m"}),
    }
    with closing(Workspace(write_catalog(tmp_path, entries))) as workspace:
        catalog, manager = workspace.catalog(), workspace.model_manager
        gaps, model = [], catalog.entry("m")
        for precision in ("float16", "q8_0", "q4_k_m", "q4_0"):
            variant = model.with_values({"engine": {"precision": precision}})
            record = reply(workspace.registry, variant, max_new_tokens=2)
            assert (record.backend, record.precision, record.notices) == ("llamacpp", precision, [])
            gaps.append(LlamaCppBackend(variant)._checked().gap)
        assert gaps == sorted(gaps)
        copies = {one.stored.precision: one for one in model_files(model, catalog, manager)}
        assert list(copies) == ["float16", "q8_0", "q4_k_m", "q4_0"]
        config = Checkpoint(models.llama3).config
        for precision, copy in copies.items():  # The rest is the vocabulary.
            assert 0 < copy.size - recipe.converted_size(config, precision) < 3.5 * MB
        best, worst = (copies[name].stored.agreement for name in ("float16", "q4_0"))
        assert min(best.english, best.chinese) > 0.95 > max(worst.english, worst.chinese)
        kinds = gguf.GGUFReader(copies["q4_k_m"].stored.folder / "model.gguf").tensors
        assert {tensor.tensor_type.name for tensor in kinds} == {
            "F32",
            "Q4_K",
            "Q5_0",
            "Q6_K",
            "Q8_0",
        }

        def needed_by():
            found = model_files(model, catalog, manager)
            return {one.stored.precision: one.needed_by for one in found}

        only = copies["q8_0"]
        assert free_space(model, catalog, manager, only=only.stored.folder) == only.size
        assert needed_by() == {"float16": [], "q4_k_m": ["twin"], "q4_0": []}
        twin = catalog.entry("twin")
        workspace.registry.load(twin.with_values({"engine": {"precision": "q4_0"}}), Job())
        assert needed_by()["q4_0"] == ["twin"]  # As for a chat column, while it is loaded.
        manager.unload(twin)
        assert free_space(model, catalog, manager) == copies["float16"].size + copies["q4_0"].size
        assert needed_by() == {"q4_k_m": ["twin"]}


def lose_the_rope_base(content, starts):
    value = content.index(b"freq_base") + len(b"freq_base") + 4  # After the key and its type.
    struct.pack_into("<f", content, value, 10_000)


def swap_two_tensors(content, starts):
    first, second = (starts[f"blk.1.ffn_{name}.weight"] for name in ("up", "gate"))
    size = min(start for start in starts.values() if start > first) - first
    up, gate = slice(first, first + size), slice(second, second + size)
    content[up], content[gate] = content[gate], content[up]


@pytest.mark.parametrize("damage", [lose_the_rope_base, swap_two_tensors])
@pytest.mark.parametrize(
    ("name", "precision"),
    [("sharded", "float16"), ("large_biases", "q8_0"), ("large_biases", "q4_0")],
)
def test_the_check_catches_a_broken_file(models, tmp_path, name, precision, damage):
    checkpoint = Checkpoint(getattr(models, name))
    copy = conversion.GgufCopy(checkpoint, precision, Job())
    with copy.held_for(at(checkpoint.folder, precision), Job()):
        copy.make_whole(lambda: copy.convert(ONE_THREAD, Job()), Job())
    content, broken = bytearray(copy.file.read_bytes()), tmp_path / "broken.gguf"
    damage(content, read_header(copy.file).starts)
    broken.write_bytes(content)
    probe = LlamaCppBackend(at(checkpoint.folder, precision)).probe()
    assert not selfcheck.measure(probe, checkpoint, broken, precision, ONE_THREAD, Job()).passed


def test_a_failed_check_is_remembered_and_an_explicit_precision_is_not_swapped(
    models, empty_cache, registry, monkeypatch, started, unforked
):
    monkeypatch.setitem(selfcheck.LIMITS, "q8_0", -1)
    refusal = str(reply(registry, at(models.tiny, "q8_0")).error)
    assert "8-bit copy for llama.cpp failed its check" in refusal and "another backend" in refusal
    assert not list(empty_cache.glob("converted/*/model.gguf"))
    started.clear()
    assert registry.preview(at(models.tiny, "auto"), Job()).variant.backend == "transformers"
    assert not started


def test_too_little_memory_for_the_check_is_said(models, empty_cache, monkeypatch, started):
    monkeypatch.setattr(selfcheck, "peak_memory", lambda _: 2 * GB)
    with closing(Registry(budget=1 * GB)) as registry:
        record = reply(registry, at(models.tiny, "q8_0"), max_new_tokens=2)
    assert record.backend == "llamacpp" and "unchecked" in str(record.notices[0])
    assert started == ["gguf convert", "llamacpp engine"]


@pytest.mark.parametrize(
    ("name", "backend", "asked", "runs"),
    [
        ("tiny", "llamacpp", "auto", ("llamacpp", "q8_0")),
        ("qwen3", "dashinfer", "auto", ("llamacpp", "float16")),  # Never quantised unasked.
        ("qwen3", "dashinfer", "bfloat16", ("llamacpp", "bfloat16")),
        ("tiny", "dashinfer", "q4_0", ("llamacpp", "q4_0")),
        ("tiny", "dashinfer", "float16", ("llamacpp", "float16")),
        ("qwen3_5", "dashinfer", "float32", ("llamacpp", "float32")),
        ("qwen3_5", "llamacpp", "q8_0", ("llamacpp", "q8_0")),
        ("tiny", "transformers", "q8_0", "transformers has no precision q8_0. Choose another"),
    ],
)
def test_which_engine_and_precision_a_model_gets(models, registry, name, backend, asked, runs):
    found = registry.preview(
        entry(getattr(models, name), backend, engine={"precision": asked}), Job()
    )
    if isinstance(runs, str):
        assert runs in str(found.problem)
    else:
        assert (found.variant.backend, found.variant.precision, found.problem) == (*runs, None)


@pytest.mark.parametrize("lacking", ["libgomp1", "AVX2"])
def test_a_machine_that_cannot_run_it_is_told_why(models, registry, monkeypatch, lacking):
    if lacking == "AVX2":
        monkeypatch.setattr(
            machine, "cpu_flags", lambda: frozenset({"sse2", "fma", "f16c", "bmi2"})
        )
    else:
        monkeypatch.setattr(support, "OPENMP", "libabsent.so")
    found = registry.preview(at(models.tiny, "auto"), Job())
    assert found.variant.backend == "transformers" and lacking in str(found.notices[0])
    assert lacking in str(LlamaCppBackend.diagnose()[0].remedy)


def test_what_only_transformers_can_do_still_reaches_it(models, registry, tmp_path):
    from safetensors.torch import load_file, save_file

    assert registry.preview(entry(models.qwen3), Job()).variant.backend == "llamacpp"
    on_a_card = entry(models.qwen3, engine={"device": "cuda"})
    assert registry.preview(on_a_card, Job()).variant.backend == "transformers"
    assert registry.fallbacks.expected(entry(models.qwen3)).backend == "llamacpp"
    file = shutil.copytree(models.qwen3, tmp_path / "with a value head") / "model.safetensors"
    tensors = load_file(file)
    save_file(
        tensors | {"v_head.bias": tensors["model.norm.weight"].clone()}, file, {"format": "pt"}
    )
    record = reply(registry, entry(file.parent), max_new_tokens=2)
    assert (record.backend, record.output_tokens) == ("transformers", 2)
    assert "cannot convert this model's tensor v_head.bias" in str(record.notices[0])


def test_a_sentencepiece_vocabulary_is_spelt_out_rightly(models, registry, tmp_path):
    """Llama 2's and Mistral's kind, with ▁ for a space, and single bytes for the rest."""
    from tokenizers import Tokenizer, decoders, normalizers
    from tokenizers.models import BPE

    folder = shutil.copytree(models.tiny, tmp_path / "pieces")
    words = ["<unk>", "<|im_start|>", "<|im_end|>", *(f"<0x{n:02X}>" for n in range(256)), "▁"]
    words += [f"▁w{n}" if n % 3 else f"词{n}" for n in range(49152 - len(words))]
    tokenizer = Tokenizer(BPE(dict(zip(words, range(49152), strict=True)), [], byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    tokenizer.add_special_tokens(words[:3])
    tokenizer.save(str(folder / "tokenizer.json"))
    ours, theirs = (
        seen([reply(registry, entry(folder, backend), prompt, **GREEDY) for prompt in PROMPTS])
        for backend in ("llamacpp", "dashinfer")
    )
    assert ours == theirs and all(" w" in text and "词" in text for *_, text in ours)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({}, None),
        ({"model_type": "qwen3", "head_dim": 64}, None),
        ({"head_dim": 64}, "head_dim"),
        ({"rope_scaling": {"type": "yarn", "factor": 4}}, "rope_scaling"),
        ({"model_type": "mistral"}, "sliding_window"),
        ({"model_type": "qwen3", "attention_bias": True}, "attention_bias"),
        ({"model_type": "gemma3"}, "gemma3"),
    ],
)
def test_the_config_decides(change, named):
    obstacle = recipe.obstacle(QWEN_7B | change, "q8_0")
    assert obstacle is None if named is None else named in str(obstacle)


@given(st.sampled_from(sorted(recipe.MAIN_TYPES)), st.integers(1, 40), st.integers(0, 27))
def test_any_row_gets_a_type_that_holds_it_and_reads_back(precision, sixteens, layer):
    rows = np.random.default_rng(layer).normal(size=(2, 16 * sixteens)).astype(np.float32)
    kind = recipe.matrix_type(precision, "ffn_down", layer, 28, rows.shape[1])
    data, stored = encoded(rows, kind), gguf.GGMLQuantizationType[kind]
    assert recipe.BLOCKS[kind] == gguf.GGML_QUANT_SIZES[stored]
    back = gguf.dequantize(data.view(np.uint8).reshape(2, -1), stored)
    assert np.abs(back - rows).mean() < {"Q4": 0.12, "Q5": 0.06, "Q6": 0.03}.get(kind[:2], 0.01)
