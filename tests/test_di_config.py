"""`di_config.json` in and out."""

import copy
import json
import os
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as some

from backends.dashinfer import conversion, runtime
from catalog.di_config.importing import read_import
from catalog.di_config.keys import KEYS
from catalog.di_config.meaning import Host
from catalog.fields import nested, value_in
from catalog.schema import Entry
from common.errors import UserError
from common.jobs import Job
from manage.models import transfer
from manage.workspace import Workspace
from tests.asking import abreast, reply
from tests.checkpoints import described, write_catalog
from tests.di_configs import USUAL, changed, encoded
from weights.checkpoint import Checkpoint

HOST = Host(has_bfloat16=True, is_arm=False, cpus=8, nodes={0: {0, 1, 2, 3}, 1: {4, 5, 6, 7}})


def imported(host=HOST, **changes):
    return read_import(encoded(changed(**changes)), host)


@pytest.mark.parametrize(
    ("changes", "setting", "value"),
    [
        ({"matmul_precision": "high"}, "precision", "float32"),
        ({"matmul_precision": "highest"}, "precision", "float32"),
        ({"matmul_precision": None}, "precision", "bfloat16"),
        ({"top_p": 0}, "top_p", 1),
        ({"top_p": None}, "top_p", 0.8),
        ({"top_p": "0.5"}, "top_p", 0.5),
        ({"top_k": 0}, "top_k", 0),
        ({"top_k": None}, "top_k", 1024),
        ({"max_length": 1536}, "max_new_tokens", 1536),
        ({"max_length": 9000}, "max_new_tokens", 1536),
        ({"max_length": 1000}, "max_new_tokens", 872),
        ({"max_length": 100}, "max_new_tokens", 50),
        ({"num_threads": 0}, "threads", "auto"),
        ({"num_threads": 3}, "threads", 3),
        ({"device_ids": [1]}, "cpus", "4-7"),
        ({"device_ids": [0]}, "cpus", None),
        ({"device_ids": [5]}, "cpus", None),
        ({"seed": 7}, "seed", None),
        ({"early_stopping": False}, "ignore_eos", False),
        ({"early_stopping": False, "stop_words_ids": []}, "ignore_eos", True),
        ({"temperature": 9}, "temperature", 2),
        ({"generation_config": None, "quantization_config": None}, "repetition_penalty", 1.1),
    ],
    ids=str,
)
def test_the_meaning_carries_over(changes, setting, value):
    assert value_in(imported(**changes).values, setting) == value


def test_every_key_is_explained():
    rows = {row.key: row for row in imported(top_k=None).rows}
    assert {
        "team_note",
        "generation_config.house_rule",
        "quantization_config.GroupSize",
    } < rows.keys()
    assert "default: 1024" in str(rows["generation_config.top_k"].value)
    assert "not where the model comes from" in str(rows["model_path"].meaning)
    assert "replaces it for each request" in str(rows["generation_config.seed"].outcome)
    assert "“Context length” becomes 1536" in str(rows["engine_config.engine_max_length"].outcome)
    assert "set its precision to q8_0" in str(rows["quantization_config.GroupSize"].outcome)
    assert not rows["team_note"].used and "kept" in str(rows["team_note"].outcome)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"max_length": 9000}, "above engine_max_length"),
        ({"top_k": 1}, "temperature and top_p do nothing"),
        ({"data_type": "bfloat16"}, "crashes"),
        ({"device_ids": [0, 1]}, "numactl"),
        ({"device_ids": [5]}, "not core numbers"),
        ({"num_threads": 64}, "8 CPUs"),
        ({"do_dynamic_quantize_convert": True}, "Arm"),
        ({"model_type": "ChatGLM_v4"}, "transformers"),
        ({"temperature": 9}, "out of range"),
        ({"min_length": 5}, "does not carry over"),
        ({"host": Host(False, False, 8, {0: {0}})}, "needs a CPU with bfloat16"),
    ],
    ids=str,
)
def test_a_fault_is_pointed_out(changes, words):
    assert imported().warnings == []
    (warning,) = imported(**changes).warnings
    assert words in str(warning)


@pytest.mark.parametrize(
    ("changes", "first"),
    [
        ({"model_name": "Qwen2.5-7B-Instruct"}, "Qwen/Qwen2.5-7B-Instruct"),
        ({"model_name": "Qwen2-0.5B"}, "Qwen/Qwen2-0.5B-Instruct"),
        ({"model_name": "Qwen1.5-1.8B"}, "Qwen/Qwen1.5-1.8B-Chat"),
        ({"model_name": "tuned", "model_space": "team"}, "team/tuned"),
        ({"model_name": "YOUR-MODEL-NAME", "model_space": "YOUR-NAME-SPACE"}, None),
        ({"model_name": "tuned"}, None),
        ({"model_name": None}, None),
    ],
    ids=str,
)
def test_the_source_is_suggested_or_asked_for(changes, first):
    assert next(iter(imported(**changes).suggestion.source.values()), None) == first


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(encoding):
    saved = encoded(USUAL).decode().replace("\n", "\r\n").encode(encoding)
    assert read_import(saved, HOST) == imported()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{\n  "model_name": "a",\n}', "line 3, column 1"),
        ('{\n "model_name"： "a"}'.encode(), "line 2, column 14"),
        (b"", "line 1, column 1"),
        (b'{"model_type": "qwen2", "hidden_size": 896}', "not DashInfer's"),
        (b"[" * 30_000, "not DashInfer's"),
        (b" " * 40_000, "larger than 32 KB"),
        ('{"model_name": "模型"}'.encode("gbk"), "as UTF-8"),
        (b'{"engine_config": 3}', "in braces"),
        (b'{"generation_config": {"top_p": NaN}}', "top_p cannot be “NaN”"),
        (b'{"generation_config": {"top_k": true}}', "top_k cannot be “true”"),
        (b'{"engine_config": {"matmul_precision": "low"}}', "medium, high, highest"),
    ],
    ids=range(11),
)
def test_a_bad_file_gets_its_cause(content, words):
    with pytest.raises(UserError, match=words):
        read_import(content, HOST)


def as_entry(data, **values):
    located = {"source": {"path": "/model"}}
    entry = Entry.model_validate(
        transfer.imported_values(transfer.read_import(encoded(data)), located)
    )
    return entry.with_values(values)


ANYTHING = some.sampled_from(
    [None, True, False, -1, 0, 1, 0.5, 10**30, 1e300, "", "7", "x", [], [1], {}]
)


@given(
    some.dictionaries(some.sampled_from([key.split(".")[-1] for key in KEYS]), ANYTHING, max_size=4)
)
def test_whatever_imports_is_a_valid_entry_and_exports_unchanged(changes):
    data = changed(**changes)
    try:
        entry = as_entry(data)
    except UserError as error:
        assert any(key in str(error) for key in changes)
    else:
        assert json.loads(transfer.export(entry, None).content) == data


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        ({"generation": {"temperature": 0.2}}, {"temperature": 0.2}),
        ({"generation": {"temperature": 0}}, {"temperature": 1.0, "top_k": 1}),
        ({"generation": {"top_p": 1}}, {"top_p": 0}),
        ({"generation": {"seed": 5, "max_new_tokens": 300}}, {"seed": 5, "max_length": 428}),
        ({"generation": {"ignore_eos": True}}, {"early_stopping": False, "stop_words_ids": []}),
        (
            {"engine": {"precision": "float32", "threads": 2}},
            {"matmul_precision": "highest", "num_threads": 2},
        ),
        ({"engine": {"context_length": 512}}, {"engine_max_length": 512, "max_length": 512}),
        ({"engine": {"context_length": 4096}}, {"engine_max_length": 4096, "max_length": 4096}),
        ({"label": "Other", "generation": {"stop": "END"}}, {}),
    ],
    ids=str,
)
def test_an_export_changes_only_the_edited_keys(values, keys):
    made = transfer.export(as_entry(copy.deepcopy(USUAL), **values), None)
    assert json.dumps(json.loads(made.content)) == json.dumps(changed(**keys)).replace(
        '"top_p": 0,', '"top_p": 0.0,'
    )
    assert ("Stop texts" in str(made.notes)) == ("label" in values)
    as_they_are = [{"temperature": 0.2}, {"matmul_precision": "highest", "num_threads": 2}]
    assert bool(made.notes) == (keys not in as_they_are)


@given(*[some.integers(64, 5000)] * 4)
def test_more_room_never_lowers_max_length(context, total, more_context, longer):
    entry = as_entry(changed(engine_max_length=context, max_length=total))
    answer = entry.generation.max_new_tokens + longer
    entry = entry.with_values(
        nested({"context_length": context + more_context, "max_new_tokens": answer})
    )
    written = json.loads(transfer.export(entry, None).content)["generation_config"]["max_length"]
    assert written >= max(total, min(answer, context) + more_context)


def test_the_command_imports_asks_for_a_source_and_exports(tmp_path, models):
    catalog = write_catalog(tmp_path, {"tiny": described(models.tiny)})
    data = changed(model_name="YOUR-MODEL-NAME")
    (tmp_path / "di_config.json").write_bytes(b"\xef\xbb\xbf" + encoded(data))

    def run(*arguments, **env):
        return abreast(*arguments, cwd=tmp_path, stdin=subprocess.DEVNULL, env=os.environ | env)

    before, asked = catalog.read_bytes(), run("import", "di_config.json", ABREAST_LANGUAGE="zh")
    assert (asked.returncode, catalog.read_bytes()) == (2, before)
    assert "--source" in asked.stderr and "占位" in asked.stderr
    arguments = ("import", "di_config.json", "--id", "mine", "--source", models.tiny)
    done = run(*arguments)
    assert done.returncode == 0 and "engine_config.engine_max_length = 1536" in done.stdout
    assert "already" in run(*arguments).stderr
    entry = json.loads(run("check", "--json").stdout)["models"]["mine"]
    assert (entry["engine"]["context_length"], entry["source"]) == (
        1536,
        {"path": str(models.tiny)},
    )
    assert json.loads(run("export", "mine").stdout) == data
    assert run("import", "absent.json").returncode == run("export", "absent").returncode == 2


STOCK = """
import json, os, sys
from pathlib import Path
from dashinfer.helper import ConfigManager, EngineHelper
file, converted, checkpoint, result = sys.argv[1:]
helper = EngineHelper(ConfigManager.get_config_from_json(file))
os.makedirs(helper.model_path, exist_ok=True)
for part in Path(converted).glob("model.*"):
    Path(helper.model_path, helper.model_name + part.suffix).symlink_to(part)
helper.init_tokenizer(checkpoint)
helper.init_engine()
messages = [{"role": "user", "content": "Hello"}]
prompt = helper.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
(request,) = helper.create_request([prompt])
helper.process_one_request(request)
Path(result).write_text(json.dumps([request.out_text, helper.engine_config]))
os._exit(0)
"""


def test_the_stock_helper_loads_an_export_and_answers_alike(models, tmp_path):
    settings = {"generation": {"temperature": 0, "max_new_tokens": 12}, "engine": {"max_batch": 3}}
    catalog = write_catalog(tmp_path, {"tiny": described(models.tiny, **settings)})
    with closing(Workspace(catalog)) as workspace:
        ours = reply(workspace.registry, workspace.catalog().entry("tiny"))
    (file := tmp_path / "out.json").write_text(
        abreast("export", "tiny", "--catalog", catalog).stdout
    )
    converted = conversion.DashInferCopy(Checkpoint(models.tiny).digest(Job())).folder
    command = [sys.executable, "-c", STOCK, file, converted, models.tiny, tmp_path / "result"]
    subprocess.run(
        command, env=os.environ | runtime.environment() | {"HOME": str(tmp_path)}, check=True
    )
    text, engine = json.loads((tmp_path / "result").read_text())
    assert ours.output_tokens == 12 and text.startswith(ours.text)
    assert (engine["engine_max_length"], engine["engine_max_batch"]) == (256, 3)
