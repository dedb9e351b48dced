"""`abreast eval` and its files, against loopback servers."""

import csv
import json
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from openpyxl import load_workbook

from cli import app
from tests.browser import ABREAST, open_page, wait_for
from tests.checkpoints import described, write_catalog
from tests.documents import pdf
from tests.servers import HANG, OpenAi, delta, usage

NASTY = '=HYPERLINK("x") <img src=x onerror=document.title=1> \x07 _x0041_'


class Knowing(OpenAi):
    """Its model `big` repeats a question's last word. `small` says something else."""

    models, hang_on = ("big", "small"), ()

    def answer(self, body):
        word = body["messages"][-1]["content"].split()[-1]
        if body.get("ignore_eos"):
            return super().answer(body)
        text = word if body["model"] == "big" else NASTY
        return [HANG] * (word in self.hang_on) + [
            delta("stop", content=text),
            usage(9, 2),
            "[DONE]",
        ]

    @property
    def asked(self):
        return [body["messages"][-1]["content"] for body in self.bodies]


@pytest.fixture
def abreast(monkeypatch, capsys):
    """Runs the command in this process, which spares each call a second of imports."""
    monkeypatch.setattr(app, "log_to_file", lambda: None)  # Both would outlast the test.
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["abreast", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            app.run()
        printed = capsys.readouterr()
        assert "Traceback" not in printed.err
        return subprocess.CompletedProcess(arguments, ended.value.code, printed.out, printed.err)

    return call


@pytest.fixture
def server(tmp_path, monkeypatch):
    with closing(Knowing()) as running:
        remote = {"backend": "openai", "url": running.url}
        write_catalog(tmp_path, {name: remote | {"remote_model": name} for name in running.models})
        rows = "".join(f"说 {number:03};{number:03};数字\r\n" for number in range(1, 21))
        (tmp_path / "题.csv").write_text(f"测验\r\n问题;答案;类别\r\n{rows}", "gbk")
        monkeypatch.chdir(tmp_path)
        yield running


def test_a_dry_run_prints_the_cases_and_asks_nobody(abreast, server):
    cases = json.loads(abreast("eval", "题.csv", "--dry-run", "--json").stdout)
    assert len(cases) == 20 and server.bodies == []
    assert cases[6].items() >= {"prompt": "说 007", "expected": "007", "check": "contains"}.items()
    assert "7. 说 007\n" in abreast("eval", "题.csv", "--dry-run").stdout


def test_scores_a_verdict_and_files_in_which_text_stays_text(abreast, server, tmp_path, browser):
    files = [f"--export=out.{suffix}" for suffix in ("csv", "xlsx", "html", "json")]
    done = abreast("eval", "题.csv", "-m", "small", "-m", "big", "--max-wait=60", "--json", *files)
    out = json.loads(done.stdout)
    assert done.returncode == 0 and out == json.loads((tmp_path / "out.json").read_bytes())
    assert [(s["model"], s["passed"], s["scored"], s["memory_gb"]) for s in out["summary"]] == [
        ("small", 0, 20, None),
        ("big", 20, 20, None),
    ]
    assert out["verdict"]["model"] == "big" and not out["comparisons"][0]["too_close_to_call"]
    assert [(r["case"], r["model"], r["passed"]) for r in out["results"][:2]] == [
        (1, "small", False),
        (1, "big", True),
    ]

    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["small: reply"] == f"'{NASTY}"
    cells = load_workbook(tmp_path / "out.xlsx")["Answers"][8]
    assert {cell.data_type for cell in cells if cell.value} == {"s"} and cells[1].value == "007"
    assert cells[6].value.startswith("=HYPERLINK") and "_x0007_" in cells[6].value
    read = [abreast("eval", f, "--dry-run", "--json").stdout for f in ("题.csv", "out.xlsx")]
    assert read[0] == read[1]

    page = open_page(browser, (tmp_path / "out.html").as_uri(), offline=True)
    page.locator(".chart .point").first.wait_for()
    assert page.locator(".verdict").inner_text() == out["verdict"]["sentence"]
    assert out["size_steps"][0]["sentence"].startswith("big gets 100 more right in 100 than small")
    assert page.locator("img").count() == 0 and "<img src=x" in page.text_content("body")
    page.context.close()


def test_it_can_fail_below_a_pass_rate(abreast, server):
    passing = abreast("eval", "题.csv", "-m", "big", "--fail-under", "100%")
    assert passing.returncode == 0 and "100% (20/20; 84–100%)" in passing.stdout
    failing = abreast(
        "eval", "题.csv", "-m", "big", "-m", "small", "--fail-under", "0.5", "--reuse"
    )
    assert failing.returncode == 1 and "small is below --fail-under" in failing.stderr
    assert len(server.bodies) == 40


@pytest.mark.slow
def test_after_a_kill_the_same_command_asks_only_what_is_missing(abreast, server):
    server.hang_on = ("011", "012", "013", "014")
    call = ["eval", "题.csv", "-m", "big", "--json"]
    with subprocess.Popen([ABREAST, *call]) as process:
        wait_for(lambda: len(server.bodies) == 14)
        process.kill()
    server.hang_on, server.bodies[:] = (), []
    done = abreast(*call)
    assert sorted(server.asked) == [f"说 {number:03}" for number in range(11, 21)]
    assert json.loads(done.stdout)["summary"][0]["passed"] == 20
    assert "Answers kept from before: 10." in done.stderr


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ([], "Name a model with -m"),
        (["-m", "big", "--fail-under", "nan"], "such as 80% or 0.8"),
        (["-m", "big", "--max-wait", "-1"], "numbers above 0"),
        (["-m", "big", "--judge", "big"], "A judge needs two models"),
        (["-m", "big", "--export", "题.csv"], "Export to another file"),
    ],
)
def test_a_bad_call_is_refused_before_anything_is_asked(abreast, server, arguments, remedy):
    done = abreast("eval", "题.csv", *arguments)
    assert (done.returncode, done.stdout, server.bodies) == (2, "", []) and remedy in done.stderr


def test_a_capacity_that_cannot_be_tested_says_why(abreast, server, tmp_path):
    catalog = tmp_path / "models.yaml"
    done = abreast("eval", "题.csv", "-m", "big", "--check-capacity", "--catalog", catalog)
    assert "capacity was not tested" in " ".join(done.stderr.split())


def test_a_task_from_files(abreast, server, tmp_path):
    rows = "".join(f"{word},Ada,{word}\n" for word in ("red", "blue") * 3)
    (tmp_path / "rows.csv").write_text(f"complaint,customer,expected\n{rows}")
    (tmp_path / "好.txt").write_text("分类。\r\n\r\n{{customer}} says {{complaint}}", "gbk")
    (tmp_path / "bad.txt").write_text("{{complaint}} from {{customer}}")
    (tmp_path / "shown.csv").write_text("question,answer\ngreen,green\n")
    (tmp_path / "policy.pdf").write_bytes(pdf("Thirty days"))
    task = ("--instructions", "好.txt", "--examples", "shown.csv", "--document", "policy.pdf")
    more = ("--instructions", "bad.txt", "--repeats", 2, "--export", "out.html", "--json")
    done = abreast("eval", "rows.csv", "-m", "big", *task, *more)
    out = json.loads(done.stdout)
    assert "left out" not in done.stderr and "document takes about" in done.stderr
    scores = [(row["wording"], row["passed"], row["scored"]) for row in out["summary"]]
    assert scores == [("好.txt", 6, 6), ("bad.txt", 0, 6)] and out["verdict"]["wording"] == "好.txt"
    assert out["baseline"] == {"share": 0.5, "answer": "red"} and len(out["results"]) == 24
    assert out["results"][2]["reason"] == "Found no answer in the reply, and expected “red”."
    assert [message["content"] for message in server.bodies[0]["messages"]][:3] == [
        "<document>\nThirty days\n</document>\n\n分类。",
        "says green",
        "green",
    ]
    assert "{{customer}} says" in (tmp_path / "out.html").read_text("utf-8")

    done = abreast("fill", "rows.csv", "-m", "big", *task, "-o", "filled.csv")
    lines = (tmp_path / "filled.csv").read_text("utf-8-sig").splitlines()
    assert done.returncode == 0 and "6 of 6 answered" in done.stderr
    assert lines[:2] == ["complaint,customer,expected,Model's answer", "red,Ada,red,red"]


def test_forcing_takes_the_form_from_the_answers_and_needs_an_engine_that_can(
    abreast, models, tmp_path
):
    rows = "".join(f"m{n},{label}\n" for n, label in enumerate(("退货", "billing") * 3))
    file = tmp_path / "rows.csv"
    file.write_text(f"message,label\n{rows}", "utf-8")
    catalog = write_catalog(tmp_path, {"tiny": described(models.tiny)})
    call = ("eval", file, "-m", "tiny", "--force-format", "--json", "--catalog", catalog)
    refused = abreast(*call)
    assert refused.returncode == 2 and "backend=llamacpp" in refused.stderr
    for way in (("--set", "backend=llamacpp"), ("--search", "--min-pass-rate", 0)):
        done = abreast(*call, *way)
        results = json.loads(done.stdout)["results"]
        assert done.returncode == 0 and len(results) == 6
        assert {(row["backend"], row["text"] in ("退货", "billing")) for row in results} == {
            ("llamacpp", True)
        }

    long = tmp_path / "long.md"
    long.write_text("Thirty days. " * 200)
    raised = abreast(*call, "--set", "backend=llamacpp", "--document", long)
    assert raised.returncode == 0 and "The context is raised to 1,024 tokens" in raised.stderr
    assert all(row["passages"] is None for row in json.loads(raised.stdout)["results"])
