"""From an uploaded spreadsheet to a verdict, on scripted models of two sizes."""

import io
import re
import threading
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from access.roles import User
from backends.events import Chunk
from compare.verdict.needs import Needs
from scoring.case import Case
from tests.checkpoints import write_catalog
from tests.evaluating import begin, reply_with, spec_for
from tests.teaching import as_csv, tickets
from tests.test_question_files import workbook

pytestmark = pytest.mark.slow

ROWS = [
    ("Capitals, <b>first</b> try",),
    (),
    ("Question", "Answer"),
    ("What is the capital of France?", "Paris"),
    ("What is the capital of Japan?", "Tokyo"),
    ("What is the capital of Germany?", "Berlin"),
    ("What is my secret number? ![x](http://127.0.0.1:9/x)", "007"),
]


@pytest.fixture
def may_answer(varied):
    """The models know the capitals and not the secret, and answer once this is set."""
    event, timed_script = threading.Event(), varied.backend.script
    known = dict(ROWS[3:-1])

    def script(self, request, job):
        event.wait(120)
        answer = known.get(request.messages[-1]["content"], "I cannot know.")
        for step in timed_script(self, request, job):
            yield replace(step, text=answer) if isinstance(step, Chunk) and step.text else step

    varied.backend.script = script
    yield event
    event.set()


def test_from_a_spreadsheet_to_a_verdict(open_app, varied, may_answer, tmp_path):
    entries = {
        size: {"backend": "scripted", "source": {"path": size}, "label": size.title()}
        for size in ("medium", "small")
    }
    write_catalog(tmp_path, entries)
    page = open_app(varied, "choose")
    page.choose("Upload a file")
    page.upload("capitals.xlsx", workbook(Sheet=ROWS))
    page.shows("Answers to get: 8. Takes about")
    page.fill("Right answers", 70)
    page.fill("First word within", 600)
    page.expand("More settings")
    page.fill("Speed, at least", 0.01)
    page.click("Measure")
    page.part("measuring").shows("Warming up Small")
    page.part("measuring").shows("Model 1 of 2: Small")  # It is listed second, and tried first.
    page.reload()
    may_answer.set()

    verdict = page.part("verdict")
    verdict.shows("Provisional: Run Small, the smallest")
    verdict.shows("It gets 75 right in 100, and gives about")
    verdict.shows("Medium is too close to Small to tell from 4 questions which is better")
    assert "30–95%" not in page.text and "backend=" not in page.text
    page.expand("Answers and details")
    page.shows("✓ 75% (3/4; 30–95%)")
    page.shows("Medium: Meets every need too, but is no smaller.")
    page.shows("All is measured")
    traces = page.charts()["chart-trade-offs"]
    assert [trace["y"] for trace in traces if "markers" in trace["mode"]] == [[75], [75]]

    page.fill("Right answers", 90)
    verdict.shows("would if you accept 75% right answers.")
    page.open_tab("Answers")
    secret = page.part("line-case-3")
    secret.shows("![x](http://127.0.0.1:9/x)")
    secret.open_popover("Fail")
    page.click("Mark as right")
    verdict.shows("Run Medium")
    verdict.shows("Small | ✗ 75%")
    page.choose("Models disagree")
    assert len(page.containers("line-case-.*")) == 1

    grid = load_workbook(io.BytesIO(page.download("Answers (Excel)")))
    last = [cell.value for cell in grid["Answers"][5]]
    assert last[1] == "007" and last[5].startswith("Pass · marked by a person")

    page.go("history")
    page.open_tab("Evaluations")
    page.click("Open")
    verdict.shows("Provisional: Run Small")


def test_changed_settings_are_pointed_out_only_for_the_same_questions(
    open_app, varied, may_answer, tmp_path
):
    may_answer.set()
    small = {"backend": "scripted", "source": {"path": "small"}}
    write_catalog(tmp_path, {"small": small})
    page = open_app(varied, "choose")
    page.upload("capitals.xlsx", workbook(Sheet=ROWS))
    page.click("Measure")
    page.part("verdict").shows("right in 100")

    write_catalog(tmp_path, {"small": small | {"generation": {"top_k": 7}}})
    page.reload()
    page.shows("The settings, weights or machine of small have changed.")

    page.upload("other.xlsx", workbook(Sheet=[ROWS[2], ("Who wrote Emma?", "Austen")]))
    page.shows("Answers to get: 1.")
    assert "have changed" not in page.text


def test_the_judge_is_not_counted_among_the_models(open_app, scripted_workspace, scripted):
    may_answer = {model: threading.Event() for model in "abc"}

    def say_when_allowed(model, prompt):
        may_answer[model].wait(120)
        return f"{model} says so."

    reply_with(scripted, say_when_allowed)
    begin(scripted_workspace, spec_for(scripted_workspace, [Case("Why?")], "ab", judge="c"))
    page = open_app(scripted_workspace, "choose")
    for heading in ("Model 1 of 2: a", "Model 2 of 2: b", "The judge: c"):
        page.part("measuring").shows(heading)
        may_answer[heading[-1]].set()


def test_each_models_figures_show_while_the_next_one_runs(open_app, scripted_workspace, scripted):
    may_answer = threading.Event()
    reply_with(scripted, lambda model, _: "Paris" if model == "a" or may_answer.wait(120) else "")
    page = open_app(scripted_workspace, "choose")
    page.choose("Type or paste")
    page.fill("Your questions", "question\tanswer\nThe capital of France?\tParis\n")
    page.fill("First word within", None)
    page.fill("Right answers", 100)
    page.click("Measure")
    page.part("measuring").shows(re.compile(r"First results\n.*\na \| ✓ 100%.*\nb \| –"))
    may_answer.set()
    page.part("verdict").shows("Use this")


def test_a_need_that_the_job_lacks_does_not_apply(open_app, scripted_workspace, scripted):
    reply_with(scripted, lambda *_: "billing")
    stored = scripted_workspace.evaluations.store.evaluations
    spec = spec_for(scripted_workspace, [Case("Why?")], "a")
    begin(scripted_workspace, replace(spec, needs=Needs(0.3, wait_s=77))).job.wait(120)
    page = open_app(scripted_workspace, "choose")
    page.choose("Type or paste")
    page.fill("Your questions", "How?")
    assert page.widget("First word within").value == 77 and not page.labelled("Rows an hour")
    page.expand("More settings")
    page.fill("People at once", 4)
    page.reload()
    page.shows("People at once: 4")

    page.choose("Upload a file")
    page.upload("past.csv", as_csv(tickets(9), ("question", "answer")).encode())
    page.fill("Rows an hour", 2)
    assert "First word" not in page.text and "People at once" not in page.text
    page.click("Measure")
    page.shows("Ask again")
    assert Needs(**stored.last_by(User().id).needs) == Needs(0.3, rows_an_hour=2)
    assert "First word" not in page.part("verdict").text
