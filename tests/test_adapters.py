"""LoRA adapters, made here with peft and compared with peft's own answers."""

import json
import shutil
from contextlib import closing

import pytest

from backends.dashinfer import selfcheck
from backends.registry import Registry
from manage.models.space import free_space, model_files
from manage.workspace import Workspace
from tests.asking import reply, user
from tests.checkpoints import edit_json, entry, write_catalog
from tests.hub_server import MODEL, files_in
from weights.adapters import Adapter

pytestmark = pytest.mark.filterwarnings("ignore:Model has `tie_word_embeddings")  # As meant.

PROMPT, TOKENS = "Tell me about Paris.", 16
GREEDY = {"temperature": 0, "max_new_tokens": TOKENS, "ignore_eos": True}


def trained(base, folder, spread, **config):
    """Saves a random LoRA, and returns peft's answer with it, unmerged."""
    import peft
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32)
    model = peft.get_peft_model(model, peft.LoraConfig(r=4, lora_alpha=8, **config)).eval()
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=spread)
    model.save_pretrained(folder, save_embedding_layers=False)
    tokenizer = AutoTokenizer.from_pretrained(base)
    ids = tokenizer.apply_chat_template(
        [user(PROMPT)], add_generation_prompt=True, return_tensors="pt"
    )
    output = model.generate(**ids, max_new_tokens=TOKENS, do_sample=False, eos_token_id=None)
    return tokenizer.decode(output[0, -TOKENS:], skip_special_tokens=True)


def workspace_with(tmp_path, **more):
    engine = {"context_length": 128, "precision": "float32", "threads": 1}
    entries = {"tuned": {"backend": "dashinfer", "engine": engine, **more}}
    return closing(Workspace(write_catalog(tmp_path, entries)))


def answer(workspace):
    return reply(workspace.registry, workspace.catalog().entry("tuned"), PROMPT, **GREEDY)


def test_a_lora_matches_peft_on_dashinfer_and_differs_from_its_base(models, tmp_path):
    expected = trained(models.sharded, tmp_path / "我的 lora", 0.1, target_modules="all-linear")
    expected = expected.replace("\ufffd", "")  # Bytes that form no character are dropped.
    with workspace_with(tmp_path, adapter="我的 lora") as workspace:
        record, tuned = answer(workspace), workspace.catalog().entry("tuned")
        assert (record.error, record.backend, record.text) == (None, "dashinfer", expected)
        assert reply(workspace.registry, entry(models.sharded), PROMPT, **GREEDY).text != expected
        copies = model_files(tuned, workspace.catalog(), workspace.model_manager)
        assert len(copies) == 2  # Merged, and converted.
        in_float32 = 4 * 2 * 49152 * 128  # Its input and output layers alone.
        assert free_space(tuned, workspace.catalog(), workspace.model_manager) > 2 * in_float32
    assert (tmp_path / "我的 lora" / "adapter_model.safetensors").exists()


@pytest.fixture(scope="module")
def tiny_lora(models, tmp_path_factory):
    """It changes the output layer, which the base model ties to its input."""
    folder = tmp_path_factory.mktemp("lora")
    return folder, trained(models.tiny, folder, 0.3, target_modules=["q_proj", "v_proj", "lm_head"])


def test_a_lora_matches_peft_on_llamacpp(tiny_lora, tmp_path, unforked):
    with workspace_with(tmp_path, adapter=str(tiny_lora[0]), backend="llamacpp") as workspace:
        record = answer(workspace)
    assert (record.error, record.backend, record.text) == (None, "llamacpp", tiny_lora[1])


def test_swifts_own_layout(models, tiny_lora, tmp_path):
    import torch
    from safetensors.torch import load_file

    (peft_folder, expected), inner = tiny_lora, tmp_path / "swift" / "default"
    inner.mkdir(parents=True)
    saved = load_file(peft_folder / "adapter_model.safetensors")
    renamed = {
        name.removeprefix("base_model.model.").replace(".weight", ".default.weight"): tensor
        for name, tensor in saved.items()
    }
    torch.save(renamed, inner / "adapter_model.bin")
    config = {
        "swift_type": "LORA",
        "r": 4,
        "lora_alpha": 8,
        "use_qa_lora": False,
        "lora_dtype": None,
    }
    config["target_modules"] = ["q_proj", "v_proj", "lm_head"]
    (inner / "adapter_config.json").write_text(json.dumps(config))
    described = {"adapter_cfg": {"tuner_backend": "swift", "model_id_or_path": str(models.tiny)}}
    (inner.parent / "configuration.json").write_text(json.dumps(described))
    with workspace_with(tmp_path, adapter={"path": "swift"}, backend="transformers") as workspace:
        record = answer(workspace)
    assert (record.error, record.text) == (None, expected)


def test_a_retrained_adapter_replaces_what_the_old_one_left(
    models, tmp_path, empty_cache, monkeypatch
):
    monkeypatch.setattr(selfcheck, "remembered", lambda _: selfcheck.CheckResult(0))
    with workspace_with(tmp_path, adapter={"path": "lora"}) as workspace:
        for spread in (0.1, 0.3):
            expected = trained(models.tiny, tmp_path / "lora", spread, target_modules=["v_proj"])
            assert answer(workspace).text == expected.replace("\ufffd", "")
            for kind in ("merged", "converted"):
                assert len(list(empty_cache.glob(f"{kind}/*/"))) == 1


def test_an_adapter_on_a_hub_and_then_with_no_network(hubs, tiny_lora, tmp_path):
    for name, body in files_in(tiny_lora[0]).items():
        hubs["huggingface"].replace(name, body)
    with workspace_with(
        tmp_path, adapter={"huggingface": MODEL}, backend="transformers"
    ) as workspace:
        tuned = workspace.catalog().entry("tuned")
        assert workspace.model_manager.status(tuned).state == "not downloaded"
        assert workspace.model_manager.download(tuned).wait(120)
        hubs["huggingface"].silent = True
        assert workspace.model_manager.status(tuned).state == "ready"
        assert answer(workspace).text == tiny_lora[1]


@pytest.mark.parametrize(
    "named",
    [
        "Qwen/Qwen2.5-7B-Instruct",
        "/data/.cache/modelscope/hub/Qwen/Qwen2___5-7B-Instruct",
        "/data/.cache/modelscope/hub/models/Qwen/Qwen2___5-7B-Instruct/",
        "/data/huggingface/hub/models--Qwen--Qwen2.5-7B-Instruct/snapshots/abc",
    ],
)
def test_the_base_is_found_from_where_it_was_trained(tmp_path, named):
    (tmp_path / "adapter_config.json").write_text("{}")
    (tmp_path / "args.json").write_text(json.dumps({"model": named, "model_revision": None}))
    source = dict.fromkeys(("modelscope", "huggingface"), "Qwen/Qwen2.5-7B-Instruct")
    assert Adapter.at(tmp_path).base() == {"source": source}


def test_what_cannot_be_merged_is_named(models, tiny_lora, tmp_path):
    folder = shutil.copytree(tiny_lora[0], tmp_path / "lora")

    def error(**source):
        model = entry(models.tiny).with_values({"adapter": {"path": str(folder)}, "source": source})
        with closing(Registry()) as registry:
            return str(reply(registry, model).error)

    edit_json(folder / "adapter_config.json", target_modules=["q_proj"])
    assert "does not fit this base model" in error(path=str(models.tiny))
    edit_json(folder / "adapter_config.json", base_model_name_or_path="/gone/base")
    assert "(/gone/base) is neither here nor a hub id" in error()
    edit_json(folder / "adapter_config.json", peft_type="PREFIX_TUNING")
    assert "not a plain LoRA" in error()
    (folder / "adapter_model.safetensors").unlink()
    assert "holds no adapter" in error()
