"""From files to an engine: what is refused, what is cached, and what falls back."""

import json
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from backends.dashinfer import backend as dashinfer
from backends.dashinfer import conversion, runtime, selfcheck, support
from backends.kinds import backend_rules
from backends.local import process
from backends.registry import Registry
from catalog.overrides import with_overrides
from common.errors import UserError
from common.jobs import Job
from common.units import GB, MB
from tests.asking import finish, reply, start
from tests.browser import wait_for
from tests.checkpoints import edit_json, entry
from weights.checkpoint import Checkpoint, Shape

QWEN_7B = {
    "model_type": "qwen2",
    "hidden_size": 3584,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "intermediate_size": 18944,
    "vocab_size": 152064,
    "sliding_window": 131072,
    "use_sliding_window": False,
    "rope_theta": 1e6,
}


@pytest.fixture
def copy(models, tmp_path):
    return shutil.copytree(models.tiny, tmp_path / "a copy")


def test_conversion_and_check_happen_once_for_each_set_of_weights(
    models, copy, empty_cache, started
):
    with closing(Registry()) as one, closing(Registry()) as other:
        both = [
            start(one, entry(models.tiny), "Hi", max_new_tokens=2),
            start(other, entry(copy), "Hi", max_new_tokens=2),
        ]
        assert [finish(*pair).output_tokens for pair in both] == [2, 2]
        assert (
            started
            == ["dashinfer convert", "dashinfer probe", "transformers reference"]
            + ["dashinfer engine"] * 2
        )

        started.clear()
        with (copy / "model.safetensors").open("r+b") as weights:  # Retrained, at the same size.
            weights.seek(-2, 2)
            weights.write(b"\x80\x3e")
        assert reply(other, entry(copy), max_new_tokens=2).backend == "dashinfer"
        assert started == [
            "dashinfer convert",
            "dashinfer probe",
            "transformers reference",
            "dashinfer engine",
        ]

    assert len(list(empty_cache.glob("converted/*/model.dimodel"))) == 2  # Each is still needed.


def test_a_damaged_conversion_is_made_again(models, empty_cache, started, monkeypatch):
    monkeypatch.setattr(selfcheck, "remembered", lambda _: selfcheck.CheckResult(0))

    def after(change):
        for file in empty_cache.glob("converted/*/model.ditensors"):
            change(file)
        started.clear()
        with closing(Registry()) as registry:
            text = reply(registry, entry(models.tiny), max_new_tokens=8, temperature=0).text
        return text, "dashinfer convert" in started

    def overwrite(file):
        before = file.stat()
        with file.open("r+b") as stream:
            stream.seek(before.st_size // 2)
            stream.write(b"\xff" * 64)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    right, _ = after(Path.touch)
    assert right and after(Path.touch) == (right, False)
    assert after(overwrite) == (right, True)
    assert after(lambda file: os.truncate(file, 1000)) == (right, True)


def test_a_cancelled_conversion_leaves_nothing(models, empty_cache, registry):
    job, record = start(registry, entry(models.small), "Hello")
    wait_for(lambda: list(empty_cache.glob("converted/*.partial/model.ditensors")))
    job.cancel()
    assert finish(job, record).finish_reason == "cancelled"
    wait_for(lambda: not [path for path in empty_cache.glob("converted/*") if path.is_dir()])


def test_a_failed_check_is_remembered(models, empty_cache, monkeypatch, started):
    monkeypatch.setattr(selfcheck, "TOLERANCE", -1)
    first_use = ["dashinfer convert", "dashinfer probe", "transformers reference"]
    first_use += ["gguf convert", "gguf reference", "llamacpp probe"]
    for expected in (first_use, []):
        started.clear()
        with closing(Registry()) as registry:
            record = reply(registry, entry(models.tiny), max_new_tokens=2)
        assert record.backend == "llamacpp" and "self-check" in str(record.notices[0])
        assert started == [*expected, "llamacpp engine"]


def test_too_little_memory_for_the_check_is_said(models, empty_cache, monkeypatch, started):
    monkeypatch.setattr(dashinfer.transformers, "LIBRARIES", 2 * GB)
    with closing(Registry(budget=1 * GB)) as registry:
        record = reply(registry, entry(models.tiny), max_new_tokens=2)
    assert record.backend == "dashinfer" and "unchecked" in str(record.notices[0])
    assert "transformers reference" not in started


def test_where_a_model_does_not_fit_the_most_faithful_precision_that_does_is_offered(models):
    model, offered = entry(models.small, context=2048), []
    for budget in (700, 400, 310, 285):
        with closing(Registry(budget=budget * MB)) as registry:
            offer = registry.preview(model, Job()).lighter
            assert f"precision={offer['precision']}" in str(reply(registry, model).error)
            offered.append(offer["precision"])
    assert offered == ["float16", "q8_0", "q4_k_m", "q4_0"]
    with closing(Registry(budget=400 * MB)) as registry:
        lighter = with_overrides(model, registry.preview(model, Job()).lighter, backend_rules())
        record = reply(registry, lighter, max_new_tokens=2)
    assert record.output_tokens == 2 and record.peak_rss_mb < 400
    with closing(Registry(budget=200 * MB)) as registry:
        refusal = str(reply(registry, model).error)
    assert "200 MB is free" in refusal and "precision" not in refusal


def test_a_full_disk_is_named_before_converting(
    models, empty_cache, registry, monkeypatch, started
):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=MB))
    assert "too full" in str(reply(registry, entry(models.tiny)).error)
    assert not started


def test_a_disk_that_fills_while_converting_is_named(models, empty_cache, registry, monkeypatch):
    def run_with_no_space(module, spec, *rest):
        (Path(spec["converted"]) / "model.dimodel").symlink_to("/dev/full")
        return process.run_task(module, spec, *rest)

    monkeypatch.setattr(selfcheck, "remembered", lambda _: selfcheck.CheckResult(0))
    with monkeypatch.context() as patch:
        patch.setattr(conversion, "run_task", run_with_no_space)
        assert "disk is full" in str(reply(registry, entry(models.tiny)).error)
    assert not [path for path in empty_cache.glob("converted/*") if path.is_dir()]
    assert reply(registry, entry(models.tiny), max_new_tokens=2).output_tokens == 2


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_truncated_file_is_named(copy, registry, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-20])
    assert f"{name} is cut short" in str(reply(registry, entry(copy)).error)


def test_the_stamp_follows_every_file_that_shapes_an_answer(copy):
    stamp = dashinfer.DashInferBackend(entry(copy)).stamp
    seen = [stamp()]
    Checkpoint(copy).digest(Job())
    assert seen == [stamp()]
    names = ("generation_config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors")
    for name in names:
        (copy / name).write_text("{}")
        seen.append(stamp())
    assert all(seen) and len(set(seen)) == 5
    (copy / "model.safetensors").rename(copy / "model.safetensors.index.json")
    assert stamp() is None


def test_a_missing_folder_file_or_template_is_named(copy, registry, tmp_path):
    assert "nowhere does not exist" in str(reply(registry, entry(tmp_path / "nowhere")).error)
    edit_json(copy / "tokenizer_config.json", chat_template=None)
    assert "format (chatml) is used" in str(
        reply(registry, entry(copy), max_new_tokens=1).notices[0]
    )
    edit_json(copy / "config.json", model_type="mistral")
    assert "no chat template" in str(reply(registry, entry(copy)).error)
    (copy / "model.safetensors").unlink()
    assert "lacks model.safetensors" in str(reply(registry, entry(copy)).error)


def test_a_models_own_code_runs_only_when_trusted(copy, registry, tmp_path):
    (copy / "own.py").write_text(
        "from transformers import Qwen2Config, Qwen2ForCausalLM\n"
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "class Config(Qwen2Config):\n    model_type = 'own'\n"
        "class Model(Qwen2ForCausalLM):\n    config_class = Config\n"
    )
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    edit_json(copy / "config.json", model_type="own", auto_map=classes)
    assert "trust_remote_code: true" in str(reply(registry, entry(copy)).error)
    assert not (tmp_path / "ran").exists()
    assert reply(registry, entry(copy, trust_remote_code=True), max_new_tokens=2).output_tokens == 2


def test_cuda_answers_or_says_what_is_missing(models, registry):
    import torch

    model = entry(models.tiny, "transformers", engine={"device": "cuda"})
    record = reply(registry, model, max_new_tokens=2)
    assert record.output_tokens == 2 if torch.cuda.is_available() else "NVIDIA" in str(record.error)


def test_later_settings_win_over_the_checkpoints(copy, registry):
    edit_json(
        copy / "generation_config.json", temperature=0.3, top_k=7, top_p=9, eos_token_id=[0, 2]
    )
    model = entry(copy, generation={"top_k": 9, "max_new_tokens": 50})
    used = reply(registry, model, max_new_tokens=2).settings
    assert [used[key] for key in ("temperature", "top_k", "top_p", "max_new_tokens")] == [
        0.3,
        9,
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("system", "reason"),
    [
        ({"platform": "darwin"}, "only on Linux"),
        ({"platform": "win32"}, "only on Linux"),
        ({"version_info": (3, 12, 0)}, "needs Python 3.11"),
    ],
)
def test_other_systems_get_llamacpp(models, registry, monkeypatch, system, reason):
    facts = {"platform": sys.platform, "version_info": sys.version_info} | system
    monkeypatch.setattr(support, "sys", SimpleNamespace(**facts))
    seen = registry.preview(entry(models.tiny), Job())
    assert seen.variant.backend == "llamacpp" and reason in str(seen.notices[0])


def test_a_failed_install_falls_back_and_leaves_nothing(models, registry, tmp_path, monkeypatch):
    monkeypatch.setenv("ABREAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    record = reply(registry, entry(models.tiny), max_new_tokens=2)
    assert record.backend == "llamacpp" and "could not be installed" in str(record.notices[0])
    assert not runtime.PACKAGES.installed()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({}, None),
        ({"model_type": "llama", "sliding_window": None, "rope_scaling": None}, None),
        ({"rope_parameters": {"rope_type": "default", "rope_theta": 1e6}}, None),
        ({"model_type": "qwen2_moe"}, "qwen2_moe"),
        ({"rope_scaling": {"type": "yarn", "factor": 4}}, "rope_scaling"),
        ({"rope_parameters": {"rope_type": "llama3"}}, "rope_scaling"),
        ({"use_sliding_window": True}, "sliding_window"),
        ({"model_type": "mistral"}, "sliding_window"),
        ({"head_dim": 64}, "head_dim"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"hidden_size": "large"}, "sizes"),
    ],
)
def test_the_config_decides(change, named):
    obstacle = support.model_obstacle(QWEN_7B | change)
    assert obstacle is None if named is None else named in str(obstacle)


def test_the_converted_size_is_four_bytes_a_parameter():
    assert conversion.converted_size(Shape.of(QWEN_7B)) == pytest.approx(4 * 7.6156e9, rel=1e-4)


def test_an_index_cannot_name_files_elsewhere(copy):
    (copy / "model.safetensors").unlink()
    index = {"weight_map": {"a": "../outside.safetensors"}}
    (copy / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(UserError, match="damaged"):
        Checkpoint(copy).verify()
