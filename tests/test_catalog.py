import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as some

from backends.kinds import backend_rules
from catalog.overrides import parse_assignments, with_overrides
from catalog.reading import SHIPPED, BrokenCatalog, find_catalog, parse_catalog, read_catalog
from catalog.settings import EngineSettings, Generation
from common.errors import UserError

CLEAN = """\
version: 1
defaults:
  system_prompt: 你是一个助手。
  generation: {max_new_tokens: 64, temperature: 0.2}
models:
  small:
    backend: dashinfer
    source:
      huggingface: owner/name
      modelscope: owner/name
    generation:
      temperature: 0.7
"""
FILE = Path("/catalogues/models.yaml")


def read(text):
    content = text.encode() if isinstance(text, str) else text
    return parse_catalog(content, FILE, backend_rules()).models


def problems(text):
    with pytest.raises(BrokenCatalog) as failure:
        read(text)
    return [(line, str(message)) for line, message in failure.value.problems]


def test_the_shipped_catalogue():
    models = read_catalog(SHIPPED, backend_rules()).models
    qwens = [f"qwen2.5-{size}b" for size in (0.5, 1.5, 3, 7)] + ["qwen2-7b"]
    qwens += (qwen3 := [f"qwen3-{size}b" for size in (0.6, 1.7, 4, 8)])
    qwens += [f"qwen3.5-{size}b" for size in (0.8, 2, 4)]
    assert {models[qwen].backend for qwen in qwen3} == {"llamacpp"}
    smols = [f"smollm2-{size}" for size in ("135m", "360m", "1.7b")]
    encoders = [f"{language}-encoder" for language in ("english", "multilingual", "chinese")]
    assert list(models) == qwens + smols + encoders
    assert all(list(models[qwen].source) == ["modelscope", "huggingface"] for qwen in qwens)
    assert "Research" in models["qwen2.5-3b"].licence


def test_an_entry_wins_over_the_defaults_setting_by_setting():
    entry = read(CLEAN)["small"]
    assert entry.generation.given() == {"max_new_tokens": 64, "temperature": 0.7}
    assert (entry.name, entry.system_prompt) == ("small", "你是一个助手。")
    assert list(entry.source) == ["huggingface", "modelscope"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "---\n" + CLEAN,
        CLEAN.replace("0.7", '"0.7"'),
        CLEAN.replace("0.7", ".70"),
        CLEAN.replace("dashinfer", "DashInfer").replace("modelscope", "ModelScope"),
        CLEAN + "      top_k:\n    engine:\n",
        CLEAN.replace("    backend: dashinfer", "    <<: {backend: dashinfer}"),
    ],
    ids=range(9),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert read(saved)["small"].to_json() == read(CLEAN)["small"].to_json()


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("temperature: 0.7", "temprature: 0.7", 12, "Did you mean “temperature”"),
        ("temperature: 0.7", "temperature: 0,7", 12, "with a point"),
        ("temperature: 0.2", "temperature: 0,2", 4, "with a point"),
        ("temperature: 0.7", "temperature: .nan", 12, "Write a number"),
        ("temperature: 0.7", "temperature: nan", 12, "Write a number"),
        ("temperature: 0.7", "temperature: true", 12, "Write a number"),
        ("temperature: 0.7", "temperature: 7", 12, "The most is 2"),
        ("temperature: 0.7", "top_k: 1.5", 12, "whole number"),
        ("temperature: 0.7", "context_length: 99", 12, "belongs under “engine”"),
        ("temperature: 0.7", "top_p: 1\n      top_p: 0.5", 13, "already on line 12"),
        ("temperature: 0.7", "temperature：0.7", 12, "colon"),
        ("backend: dashinfer", "backend：dashinfer", 7, "full-width colon"),
        ("    backend", "\tbackend", 7, "tab"),
        ("backend: dashinfer", "backend:\u00a0dashinfer", 7, "no-break space"),
        ("version: 1", "```yaml\nversion: 1", 1, "code fence"),
        ("backend: dashinfer", "backend: vllm", 7, "dashinfer, llamacpp, openvino, transformers"),
        ("backend: dashinfer", "label: x", 6, "“backend” is missing"),
        ("backend: dashinfer", 'backend: "dashinfer', 7, "not valid YAML"),
        ("huggingface:", "hugginface:", 9, "Did you mean “huggingface”"),
        ("huggingface: owner/name", "path: here", 8, "not both"),
        ("huggingface: owner/name", "huggingface: ../../etc", 8, "not a hub id"),
        ("version: 1", "version: 2", 1, "Upgrade Abreast"),
        ("defaults:", "default:", 2, "Did you mean “defaults”"),
        ("你是一个助手。", '"\\ud83d"', 3, "broken character"),
    ],
)
def test_a_mistake_gets_its_line_and_remedy(old, new, line, words):
    ((found_line, message),) = problems(CLEAN.replace(old, new))
    assert (found_line, words in message) == (line, True), message


def test_all_mistakes_come_at_once():
    broken = (
        CLEAN.replace("64", "0").replace("dashinfer", "x") + "  other:\n    backend: dashinfer\n"
    )
    assert [line for line, _ in problems(broken)] == [4, 7, 13]


def test_text_stays_as_written():
    text = "models:\n  1.10:\n    backend: dashinfer\n    label: 007\n    revision: 2.0\n"
    entry = read(text + "    source: {path: 我的 模型}\n    generation: {stop: no}")["1.10"]
    assert (entry.label, entry.revision, entry.generation.stop) == ("007", "2.0", ("no",))
    assert entry.source == {"path": "/catalogues/我的 模型"}


def test_files_past_a_limit_are_refused():
    bomb = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)
    )
    for text in (bomb, "a: &a [*a]", "[" * 5000):
        assert "fewer aliases" in problems(text)[0][1]
    with pytest.raises(UserError, match="256 KB"):
        read("#" * 300_000)
    assert "as UTF-8" in problems(CLEAN.encode("gbk"))[0][1]


@given(some.data())
def test_no_edit_gives_anything_but_a_catalogue_or_a_message(data):
    text = CLEAN
    for _ in range(data.draw(some.integers(1, 3))):
        place = data.draw(some.integers(0, len(text)))
        typed = data.draw(some.text(" \n\t:-[]{}&*!|>'\"#%@,?<~0a：", max_size=4))
        text = text[:place] + typed + text[place + data.draw(some.integers(0, 12)) :]
    try:
        json.dumps({key: entry.to_json() for key, entry in read(text).items()})
    except UserError as error:
        assert "Line " in str(error)


def test_overrides_take_bare_and_dotted_names():
    typed = [
        "temperature=0",
        "engine.threads=1",
        "stop=a=b",
        "stop=c",
        "cpus=0-2,5",
        "system_prompt=",
    ]
    entry = with_overrides(read(CLEAN)["small"], parse_assignments(typed), backend_rules())
    assert entry.generation.given() == {
        "max_new_tokens": 64,
        "temperature": 0,
        "stop": ("a=b", "c"),
    }
    assert (entry.engine.threads, entry.engine.cpus, entry.system_prompt) == (1, (0, 1, 2, 5), "")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("temperatur=0", "Did you mean “temperature”"),
        ("temperature", "KEY=VALUE"),
        ("top_p=0", "The least is"),
        ("threads=0", "auto"),
        ("cpus=3-1", "0-7,16"),
        ("precision=int8", "bfloat16"),
        ("backend=none", "not a backend"),
        ("engine.temperature=1", "not a setting"),
    ],
)
def test_a_bad_override_is_refused(typed, words):
    with pytest.raises(UserError, match=words):
        with_overrides(read(CLEAN)["small"], parse_assignments([typed]), backend_rules())


def test_where_the_catalogue_is_looked_for(tmp_path, home, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_catalog() == home / "models.yaml"
    assert find_catalog().read_bytes() == SHIPPED.read_bytes()
    (tmp_path / "models.yaml").touch()
    assert find_catalog() == tmp_path / "models.yaml"
    monkeypatch.setenv("ABREAST_CATALOG", "named.yaml")
    assert find_catalog() == tmp_path / "named.yaml"
    assert find_catalog(Path("flag.yaml")) == tmp_path / "flag.yaml"


def test_every_setting_is_explained():
    fields = Generation.model_fields | EngineSettings.model_fields
    assert [name for name, field in fields.items() if not (field.title and field.description)] == []
