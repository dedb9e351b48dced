"""Ready-made GGUF files: in a folder, on a hub, and kept by other programs."""

import hashlib
import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import gguf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from access.roles import AT_THE_MACHINE
from backends.kinds import BACKENDS
from catalog.addresses import locate
from catalog.schema import Entry
from common.errors import UserError
from common.jobs import Job
from common.units import GB, MB
from manage.models import gguf_files
from manage.models.space import free_space
from manage.workspace import Workspace
from tests.asking import reply
from tests.browser import free_port
from tests.checkpoints import write_catalog
from tests.ggufs import publish
from tests.hub_server import MODEL
from tests.reference import expected
from tests.test_downloads import either_hub
from tests.test_right_answers import GREEDY, PROMPTS, seen
from weights.gguf import names, other_programs
from weights.gguf.header import read_header


def model_at(source, **more):
    engine = {"context_length": 256, "threads": 1, **more.pop("engine", {})}
    source = source if isinstance(source, dict) else {"path": str(source)}
    return Entry(**{"id": "m", "backend": "llamacpp", "source": source, "engine": engine, **more})


@pytest.fixture(scope="module")
def published(models, tmp_path_factory):
    """One whole file, and the same model in two parts."""
    folder = tmp_path_factory.mktemp("已发布 files")
    [whole] = publish(models.tiny, folder / "Tiny-Q8_0.gguf", general__sampling__temp=0.6)
    return whole, publish(models.tiny, folder / "split" / "tiny-fp32.gguf", parts=2, kind="F32")


def test_its_template_tokenizer_and_shape_come_from_the_file(models, published, registry):
    model = model_at(published[1][1], backend="dashinfer")  # Any part names them all.
    records = [reply(registry, model, prompt, **GREEDY) for prompt in PROMPTS]
    assert seen(records) == expected(models.tiny, PROMPTS)
    assert (records[0].backend, records[0].precision) == ("llamacpp", "float32")
    footprint = registry.preview(model, Job()).footprint
    assert (footprint.parameters, footprint.longest_context) == (6_587_520, 4096)
    plain, typed = (reply(registry, model, text, max_new_tokens=1) for text in ("a", "<|im_end|>"))
    assert typed.prompt_tokens > plain.prompt_tokens + 2  # It stays text.
    exact = registry.loaded(model).exact_prompt(77, seed=0, number=3)
    assert reply(registry, model, exact, max_new_tokens=1).prompt_tokens == 77


@pytest.mark.quick
def test_a_file_has_its_own_precision_and_sampling(published, registry, tmp_path):
    blob = shutil.copy(published[0], tmp_path / f"sha256-{'a' * 64}")
    record = reply(registry, model_at(blob, engine={"precision": "q4_0"}), max_new_tokens=3)
    assert (record.output_tokens, record.precision, record.ignored) == (3, "q8_0", ["precision"])
    assert record.settings["temperature"] == 0.6


SERVE = """
import sys, xllamacpp
given = xllamacpp.CommonParams()
given.model.path, given.port, given.n_ctx = sys.argv[1], int(sys.argv[2]), 512
given.cpuparams.n_threads = given.cpuparams_batch.n_threads = 1
given.cache_type_k = given.cache_type_v = xllamacpp.ggml_type.GGML_TYPE_F32
given.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
server = xllamacpp.Server(given)
print(flush=True), input()
"""


def test_llamacpps_own_server_takes_settings_as_the_local_engine_does(published, registry):
    file, port = published[1][0], free_port()
    far = Entry(id="far", backend="openai", url=f"http://127.0.0.1:{port}/v1")
    command = [sys.executable, "-c", SERVE, file, str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        sampling = {"temperature": 0.3, "top_k": 40, "top_p": 0.8, "repetition_penalty": 1.5}
        near, remote = (
            reply(registry, model, seed=1, max_new_tokens=120, **sampling)
            for model in (model_at(file), far)
        )
        server.kill()
    assert (remote.error, remote.ignored, remote.settings["dialect"]) == (None, [], "llama.cpp")
    assert (remote.prompt_tokens, remote.text) == (near.prompt_tokens, near.text)


@either_hub
def test_only_the_picked_file_is_fetched_mended_and_freed(hubs, published, place, tmp_path):
    hub, (whole, parts) = hubs[place], published
    hub.files.clear()
    for name, file in {whole.name: whole, **{f"big/{part.name}": part for part in parts}}.items():
        hub.replace(name, file.read_bytes())
    hub.replace("mmproj-f16.gguf", b"x")
    hub.replace("half-q2_k-00001-of-00002.gguf", b"x")
    entries = {"m": model_at({place: MODEL}, gguf=f"big/{parts[0].name}").given()}
    entries["other"] = entries["m"] | {"gguf": whole.name}
    with closing(Workspace(write_catalog(tmp_path, json.loads(json.dumps(entries))))) as workspace:
        catalog, located, registry = (
            workspace.catalog(),
            {"source": {place: MODEL}},
            workspace.registry,
        )
        if place == "huggingface":
            with pytest.raises(UserError, match="paste the file's own address"):
                gguf_files.picks_in(located, catalog, GB, AT_THE_MACHINE)
        hub.lists = True
        picks = gguf_files.picks_in(located, catalog, 185 * MB, AT_THE_MACHINE)
        size = sum(part.stat().st_size for part in parts)
        assert [(p.file.size, p.file.precision, p.fits) for p in picks] == [
            (size, "float32", False),
            (whole.stat().st_size, "q8_0", True),
        ]
        assert gguf_files.suggested(picks).located["gguf"] == whole.name

        model = catalog.entry("m")
        assert registry.preview(model, Job()).footprint.download == size and not hub.sent
        right = reply(registry, model, **GREEDY).text
        assert right and sorted(hub.sent) == [(f"big/{part.name}", 0) for part in parts]

        before = hub.requests
        registry.unload(model)
        assert reply(registry, model, **GREEDY).text == right and hub.requests == before

        workspace.model_manager.download(other := catalog.entry("other")).wait(60)
        assert free_space(model, catalog, workspace.model_manager) >= size
        assert [BACKENDS["llamacpp"](one).present() for one in (model, other)] == [False, True]

        assert reply(registry, model, **GREEDY).text == right
        hub.sent.clear()
        with BACKENDS["llamacpp"](model).weights.ready().weight_files[1].open("r+b") as file:
            file.truncate(1000)
        assert reply(registry, model, **GREEDY).text == right and len(hub.sent) == 1

        lost = model.with_values({"gguf": "other.gguf"})
        assert "has no file other.gguf" in str(registry.preview(lost, Job()).problem)


@either_hub
def test_a_403_is_called_a_refusal(hubs, registry, place):
    hubs[place].refuses = True
    problem = str(registry.preview(model_at({place: MODEL}), Job()).problem)
    assert "refused to send" in problem and "no public model" not in problem


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content[:-100], "cut short"),
        (lambda content: content[:5000], "cut short"),
        (lambda content: b"", "cut short"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", "not a GGUF model"),
        (lambda content: b"tjgg" + content[4:], "no longer reads"),
        (lambda content: b"GGUF\x04" + content[5:], "version 4, which is too new"),
        (lambda content: content.replace(b"qwen2", b"qwen9"), "too new.*architecture: 'qwen9'"),
        (lambda content: content.replace(b"smollm", b"smoll9", 1), "too new.*pre-tokenizer"),
        (lambda content: content.replace(b"blk.1.ffn_up", b"blk.1.ffn_ux"), "cannot load.*ffn_up"),
        (lambda content: content.replace(b"ggml.tokens", b"ggml.tokenz"), "holds no chat model"),
    ],
)
def test_a_bad_file_gets_its_cause(published, registry, tmp_path, change, cause):
    (file := tmp_path / "model.gguf").write_bytes(change(published[0].read_bytes()))
    with pytest.raises(UserError, match=cause):
        registry.load(model_at(file), Job())


def test_a_missing_part_or_name_is_named(models, published, registry, tmp_path):
    def problem(source, **more):
        return str(registry.preview(model_at(source, **more), Job()).problem)

    first = shutil.copy(published[1][0], tmp_path)
    assert f"lacks {published[1][1].name}" in problem(first)
    assert "one of 2 parts" in problem(shutil.move(first, tmp_path / "renamed.gguf"))
    assert "such as renamed.gguf" in problem(tmp_path)
    assert "lacks nowhere.gguf" in problem(tmp_path / "nowhere.gguf")
    assert "transformers cannot run a GGUF" in problem(published[0], backend="transformers")
    [embedder] = publish(models.tiny, tmp_path / "e.gguf", qwen2__pooling_type=3)
    assert "embedding model" in problem(embedder)


@pytest.fixture(scope="module")
def small_file(tmp_path_factory):
    import numpy as np

    writer = gguf.GGUFWriter(file := tmp_path_factory.mktemp("small") / "small.gguf", "qwen2")
    writer.add_token_list(["a", "词"])
    writer.add_token_types([1, 3])
    writer.add_rope_freq_base(0.5)
    writer.add_tensor("weights", np.ones((4, 8), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return file


@given(place=st.integers(0, 300), byte=st.integers(0, 255))
def test_a_header_reads_as_the_librarys_and_any_damage_is_a_plain_error(small_file, place, byte):
    fields = gguf.GGUFReader(small_file).fields
    theirs = {name: field.contents() for name, field in fields.items() if "GGUF." not in name}
    assert (read_header(small_file).values, read_header(small_file).parameters) == (theirs, 32)
    content = bytearray(small_file.read_bytes())
    content[place] = byte
    (damaged := small_file.with_name("damaged.gguf")).write_bytes(content)
    try:
        assert read_header(damaged).parameters < len(content) or place > 200
    except UserError as error:
        assert "damaged.gguf" in str(error)


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        ("qwen2.5-7b-instruct-q4_k_m-00001-of-00002.gguf", "q4_k_m"),
        ("Qwen3-4B-Q8_0.gguf", "q8_0"),
        ("qwen2-0_5b-instruct-fp16.gguf", "float16"),
        ("Q4_0/Llama-3.2-1B-Instruct.BF16.gguf", "bfloat16"),
        ("Qwen3-8B-UD-IQ2_XXS.gguf", "iq2_xxs"),
        ("mistral_7b_q5_k_s_imat.gguf", "q5_k_s"),
        ("qwq2-32b.gguf", None),
    ],
)
def test_a_name_tells_its_precision(name, precision):
    assert names.precision_in(name) == precision


@pytest.mark.parametrize(
    ("address", "more"),
    [
        ("https://huggingface.co/Qwen/Q-GGUF", {}),
        ("https://huggingface.co/Qwen/Q-GGUF/blob/main/q-q8_0.gguf", {"gguf": "q-q8_0.gguf"}),
        (
            "hf.co/Qwen/Q-GGUF/resolve/v2/big/q.gguf?download=true",
            {"gguf": "big/q.gguf", "revision": "v2"},
        ),
        (
            "https://modelscope.cn/models/Qwen/Q-GGUF/file/view/master/q.gguf?status=2",
            {"gguf": "q.gguf"},
        ),
    ],
)
def test_an_address_names_a_repository_or_a_file(address, more, tmp_path):
    located = locate(address, tmp_path)
    assert gguf_files.holds_gguf_files(located) == (not more)
    assert (list(located.pop("source").values()), located) == (["Qwen/Q-GGUF"], more)


def keep_as_other_programs_do(home, file):
    digest = "sha256:" + "b" * 64
    ollama, studio = home / ".ollama/models", home / "elsewhere/Qwen/Tiny-GGUF"
    tags = ollama / "manifests/registry.ollama.ai/library/tiny"
    for folder in (tags, ollama / "blobs", studio, home / ".lmstudio"):
        folder.mkdir(parents=True)
    layers = [{"mediaType": "application/vnd.ollama.image.model", "digest": digest}]
    layers.append({"mediaType": "application/vnd.ollama.image.template", "digest": "sha256:0"})
    (tags / "0.5b").write_text(json.dumps({"layers": layers}))
    (tags / "cloud").write_text('{"layers": null}')
    (home / ".lmstudio/settings.json").write_text(
        json.dumps({"downloadsFolder": str(home / "elsewhere")})
    )
    shutil.copy(file, studio / "mmproj-F16.gguf")
    return shutil.copy(file, studio / file.name), shutil.copy(
        file, ollama / "blobs" / digest.replace(":", "-")
    )


def test_other_programs_files_are_offered_and_never_deleted(published, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("OLLAMA_MODELS", raising=False)
    monkeypatch.setattr(other_programs, "OLLAMA_SERVICE", tmp_path / "absent")
    files = keep_as_other_programs_do(tmp_path, published[0])
    found = [(f.program, f.label, f.name) for f in other_programs.kept_by_other_programs()]
    assert found == [
        ("LM Studio", "Tiny-Q8_0", str(files[0])),
        ("Ollama", "tiny:0.5b", str(files[1])),
    ]
    entries = {"kept": {"backend": "llamacpp", **locate(str(files[1]), tmp_path)}}
    with closing(Workspace(write_catalog(tmp_path, entries))) as workspace:
        model = workspace.catalog().entry("kept")
        assert workspace.registry.preview(model, Job()).precision == "q8_0"
        assert free_space(model, workspace.catalog(), workspace.model_manager) == 0
    assert files[1].read_bytes() == published[0].read_bytes()


def test_a_draft_head_is_never_offered_as_the_model():
    whole = ["Q-4B-MTP-Q8_0.gguf", "Q-imatrix-GGUF/Q-4B-Q4_K_M.gguf"]
    heads = [f"{kind}-Q-4B-Q8_0.gguf" for kind in ("mtp", "eagle3", "dflash", "dspark", "big/MTP")]
    heads += ["MTP/Q-4B-MTP-Q8_0.gguf", "Q-4B-DFlash-Q8_0.gguf"]
    found = names.models_among(dict.fromkeys(whole + heads, 1))
    assert [file.name for file in found] == whole


def test_a_draft_head_under_any_name_is_called_one(models, registry, tmp_path):
    def problem(file):
        return registry.preview(model_at(file), Job()).problem

    [eagle] = publish(models.tiny, tmp_path / "a.gguf", "eagle3")
    [with_head] = publish(models.tiny, tmp_path / "b.gguf", qwen2__nextn_predict_layers=1)
    (head := tmp_path / "c.gguf").write_bytes(with_head.read_bytes().replace(b"blk.0.", b"blk.2."))
    assert problem(with_head) is None
    assert "draft head" in str(problem(eagle)) and "draft head" in str(problem(head))


def test_current_ollamas_manifests_and_their_lists_are_read(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    monkeypatch.setattr(other_programs, "OLLAMA_SERVICE", tmp_path / "absent")
    (tmp_path / "blobs").mkdir()

    def blob(content):
        name = hashlib.sha256(content.encode()).hexdigest()
        (tmp_path / "blobs" / f"sha256-{name}").write_text(content)
        return {"digest": f"sha256:{name}"}

    def manifest(weights, kind="model"):
        return {"layers": [{"mediaType": f"application/vnd.ollama.image.{kind}", **blob(weights)}]}

    def child(runner, *described):
        return {"runner": runner, **blob(json.dumps(manifest(*described)))}

    def keep(name, content, layout="manifests-v2/ollama.com"):
        (link := tmp_path / layout / "library" / name).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(tmp_path / "blobs" / blob(json.dumps(content))["digest"].replace(":", "-"))

    not_downloaded = {"runner": "llamacpp", "digest": "sha256:0"}
    keep("plain/1b", manifest("outdated"), "manifests/registry.ollama.ai")
    keep("plain/1b", manifest("current"))
    keep("listed/1b", {"manifests": [child("ggml", "own layout"), child("llamacpp", "usual")]})
    keep("inline/1b", {"manifests": [not_downloaded, manifest("inline")]})
    keep("mlx/1b", {"manifests": [not_downloaded, child("mlx", "no GGUF", "tensor")]})
    keep("odd/1b", ["anything"])
    found = {f.label: Path(f.name).read_text() for f in other_programs.kept_by_other_programs()}
    assert found == {"plain:1b": "current", "listed:1b": "usual", "inline:1b": "inline"}
