"""From an uploaded spreadsheet to a verdict, on scripted models of two sizes."""

import io
import threading
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from backends.events import Chunk
from scoring.case import Case
from tests.checkpoints import write_catalog
from tests.evaluating import begin, reply_with, spec_for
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
    page.shows("Answers to get: 8. Speed tests: 2. Takes about")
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
    verdict.shows("Medium differs from Small by too few right answers to tell")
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
