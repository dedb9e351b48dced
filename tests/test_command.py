"""The installed `abreast` command, as a script would call it."""

import json
import signal
import subprocess

import pytest

from cli import terminal
from common.i18n import msg
from common.jobs import Job
from tests.asking import abreast
from tests.browser import ABREAST, free_port
from tests.checkpoints import described, write_catalog

FIELDS = {"model", "backend", "text", "reasoning", "finish_reason", "prompt_tokens", "error"}
FIELDS |= {"output_tokens", "ttft_s", "first_answer_s", "decode_tokens_per_s", "total_s"}
FIELDS |= {"contended", "ignored"}


@pytest.fixture(autouse=True)
def catalog(models, tmp_path, monkeypatch):
    entries = {
        "tiny": described(models.tiny, context=4096),
        "sharded": described(models.sharded),
        "qwen3": described(models.qwen3),
        "lost": described("没有 folder"),
        "far": {"backend": "dashinfer", "source": {"huggingface": "owner/name"}},
    }
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    return write_catalog(tmp_path, entries, defaults={"generation": {"max_new_tokens": 8}})


def test_ask_reports_every_model_though_some_fail():
    done = abreast(
        "ask",
        "你好",
        *["-m", "lost", "-m", "tiny", "-m", "far", "-m", "qwen3", "--set", "seed=3", "--json"],
    )
    lost, tiny, far, qwen3 = results = json.loads(done.stdout)
    assert done.returncode == 1 and all(result.keys() >= FIELDS for result in results)
    assert "没有 folder does not exist" in lost["error"] and "did not answer" in far["error"]
    assert (lost["finish_reason"], lost["ttft_s"]) == ("error", None)
    assert (tiny["backend"], tiny["output_tokens"], tiny["seed"]) == ("dashinfer", 8, 3)
    assert tiny["decode_tokens_per_s"] == pytest.approx(7 / (tiny["total_s"] - tiny["ttft_s"]))
    assert (tiny["contended"], tiny["error"], tiny["ignored"]) == (False, None, [])
    ran = [(one["precision"], one["cached_tokens"]) for one in (lost, tiny, qwen3)]
    assert ran == [(None, None), ("float32", None), ("float32", 0)]
    assert qwen3["backend"] == "llamacpp" and "qwen3 architecture" in done.stderr


def test_ask_together_is_marked():
    done = abreast(
        "ask", "Hi", *["-m", "tiny", "-m", "sharded", "--together", "--set", "max_new_tokens=150"]
    )
    assert done.returncode == 0 and done.stdout.count("Slowed by other work") == 2
    assert "== sharded (dashinfer) ==" in done.stdout and "\x1b" not in done.stdout


def test_ctrl_c_keeps_the_text_so_far():
    settings = ["--set", "max_new_tokens=4000", "--set", "ignore_eos=true"]
    command = [ABREAST, "ask", "Hi", "-m", "tiny", *settings]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("== tiny")
        process.send_signal(signal.SIGINT)
        assert "Stopped" in process.stdout.read()
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ask Hi -m tinny", "Try one of: tiny"),
        ("ask Hi -m tiny --set temperature=hot", "Write a number"),
        ("ask Hi", "--model"),
        ("check --catalog absent.yaml", "no catalogue at"),
        ("--catalog absent.yaml check", "no catalogue at"),
        ("setup -m tinny", "no model “tinny”"),
        ("ui --host 0.0.0.0", "ABREAST_PASSWORD"),
    ],
)
def test_a_bad_call_exits_with_2(arguments, words):
    done = abreast(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_check_applies_defaults_and_names_mistakes(catalog):
    entry = json.loads(abreast("check", "--json").stdout)["models"]["far"]
    assert entry["generation"] == {"max_new_tokens": 8} and entry["engine"]["max_batch"] == 8
    catalog.write_text("models:\n  a:\n    backend: dashinfer\n    sorce: {path: x}\n")
    done = abreast("check")
    assert done.returncode == 2 and "Line 4: “sorce” is not a setting" in done.stderr


def test_after_setup_nothing_is_left_to_prepare(empty_cache, monkeypatch):
    done = abreast("setup", "-m", "tiny", "-m", "lost")
    assert done.returncode == 1 and "tiny is ready, on dashinfer" in done.stdout
    assert "Converting" in done.stderr and "does not exist" in done.stderr
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    done = abreast("ask", "Hi", "-m", "tiny")
    assert done.returncode == 0 and "(dashinfer)" in done.stdout
    assert not any(step in done.stderr for step in ("Installing", "Converting", "Checking"))


def test_doctor_names_each_models_engine_and_each_remedy():
    found = {
        row["topic"]: row for row in json.loads(abreast("doctor", "--json").stdout)["findings"]
    }
    assert found.keys() >= {"Python", "CPU", "Memory", "Disk", "DashInfer"}
    assert "Gets dashinfer" in found["tiny"]["status"] and found["tiny"]["remedy"] is None
    assert "Running on llamacpp" in found["qwen3"]["status"]
    assert "source.path" in found["lost"]["remedy"]
    assert "HF_ENDPOINT" in found["Hugging Face"]["remedy"]


def test_a_progress_bar_does_not_pass_on_a_labels_escape_codes(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    (job := Job()).report(msg("Warming up {model}", model="a\x1b]0;title\x07"))
    terminal.watch({"b\x1b]0;other\x07": job}, until=iter([False, True]).__next__)
    drawn = capsys.readouterr().err
    assert "\\x1b]0;title" in drawn and "\x1b]" not in drawn
