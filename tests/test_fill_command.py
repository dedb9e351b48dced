"""`abreast fill`, and what all commands that write a file have in common."""

import errno
import json
import os
from pathlib import Path

import pytest

from cli import outputs
from runs.asking import Asker
from tests import test_eval_command

abreast, server = test_eval_command.abreast, test_eval_command.server
pytestmark = pytest.mark.usefixtures("server")
CALL = ("fill", "in.csv", "-m", "big", "-o", "out.csv")
ROWS = "message\n" + "".join(f"say w{number}\n" for number in range(6))
WHOLE = "message,Model's answer\n" + "".join(f"say w{number},w{number}\n" for number in range(6))


@pytest.fixture(autouse=True)
def rows(tmp_path):
    (tmp_path / "in.csv").write_text(ROWS)


@pytest.mark.parametrize("command", [("fill", "-o"), ("eval", "--export")])
@pytest.mark.parametrize("flag", ["--examples", "--instructions", "--document", "--catalog"])
def test_no_output_replaces_an_input_by_any_name(abreast, server, command, flag):
    content = Path("models.yaml").read_text() if flag == "--catalog" else "question,answer\na,b\n"
    Path("own.csv").write_text(content)
    os.link("own.csv", "link.csv")
    for output in ("own.csv", "link.csv", "./in.csv"):
        done = abreast(command[0], "in.csv", "-m", "big", flag, "own.csv", command[1], output)
        assert done.returncode == 2 and "is read by this command" in done.stderr
    assert Path("own.csv").read_text() == content and not server.bodies


def test_a_speed_test_is_not_exported_over_the_catalogue(abreast):
    os.link("models.yaml", "models.json")
    done = abreast("bench", "-m", "big", "--export", "models.json")
    assert done.returncode == 2 and "is read by this command" in done.stderr


@pytest.mark.parametrize("call", [CALL, ("eval", "in.csv", "-m", "big", "--export", "out.csv")])
def test_a_stopped_run_leaves_a_whole_result(abreast, server, monkeypatch, call):
    assert abreast(*call).returncode == 0
    whole, ask_all = Path("out.csv").read_bytes(), Asker.ask_all

    def ask_two_and_stop(asker, indexes, at_once, job):
        ask_all(asker, indexes[:2], at_once, job)
        job.cancel()
        job.check()

    with monkeypatch.context() as patch:
        patch.setattr(Asker, "ask_all", ask_two_and_stop)
        stopped = abreast(*call)
        assert stopped.returncode == 130 and "out.csv was left as it is" in stopped.stderr
        assert Path("out.csv").read_bytes() == whole
        assert abreast(*call[:-1], "part.csv").returncode == 130 and Path("part.csv").exists()
    assert abreast(*call).returncode == 0 and len(server.bodies) == 12


def test_after_a_failed_write_the_stored_answers_are_written(abreast, server, monkeypatch):
    def refuse(file, content):
        raise PermissionError(errno.EACCES, "Permission denied", str(file))

    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write_atomically", refuse)
        failed = abreast(*CALL)
    assert failed.returncode == 2 and "The same command carries on" in failed.stderr
    again = abreast(*CALL)
    assert again.returncode == 0 and "kept from before: 6" in again.stderr
    assert Path("out.csv").read_text() == WHOLE and len(server.bodies) == 6
    assert abreast(*CALL, "--reuse").returncode == 0 and len(server.bodies) == 6
    assert abreast(*CALL, "--fresh").returncode == 0 and len(server.bodies) == 12


def test_json_lines_come_back_as_they_are_or_as_csv(abreast):
    Path("in.jsonl").write_text('{"message": "say a"}\n{"message": "say b"}\n')
    for output in ("out.jsonl", "out.csv"):
        assert abreast("fill", "in.jsonl", "-m", "big", "-o", output).returncode == 0
    first = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert first == {"message": "say a", "Model's answer": "a"}
    assert Path("out.csv").read_text("utf-8-sig").splitlines()[1:] == ["say a,a", "say b,b"]


def test_a_guessed_encoding_is_shown_and_can_be_corrected(abreast, server):
    Path("in.csv").write_text("question,answer\n說 退貨,退貨\n", "big5")
    Path("shown.csv").write_text("question,answer\n謝謝,不客氣\n", "big5")
    for call in (CALL, ("eval", "in.csv", "-m", "big")):
        guessed = abreast(*call, "--examples", "shown.csv")
        assert "in.csv is not UTF-8" in guessed.stderr and "shown.csv is not" in guessed.stderr
        named = abreast(*call, "--examples", "shown.csv", "--encoding", "big5")
        sent = [message["content"] for message in server.bodies[-1]["messages"]]
        assert sent == ["謝謝", "不客氣", "說 退貨"] and "not UTF-8" not in named.stderr
    assert Path("out.csv").read_text("big5").splitlines()[1] == "說 退貨,退貨,退貨"


def test_the_prompt_column_is_also_that_of_the_examples(abreast, server):
    Path("in.csv").write_text("Betreff,Ort\nsay hi,Oslo\n")
    Path("shown.csv").write_text("Ort,Betreff,answer\nRom,say yes,yes\n")
    unclear = abreast(*CALL, "--examples", "shown.csv")
    assert unclear.returncode == 2 and "In shown.csv, head the examples" in unclear.stderr
    named = abreast(*CALL, "--examples", "shown.csv", "--prompt-column", "Betreff")
    assert named.returncode == 0
    sent = [message["content"] for message in server.bodies[-1]["messages"]]
    assert sent == ["say yes", "yes", "say hi"]
