"""From an empty cache to a filled sheet: python -m benchmarks.first_verdict PAST.csv NEW.csv

Both files have a column of texts and then one of labels. An encoder and two SmolLM2 sizes are
measured on the first as Choose does it, and the best is saved and fills the second, with its labels
taken out. Downloads are not timed.
"""

import argparse
import csv
import io
import os
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter

from access.roles import User
from assistants.task import Task
from assistants.temperature import at_usual_temperature
from backends.dashinfer.runtime import PACKAGES as DASHINFER
from backends.openvino.backend import RUNTIME as OPENVINO
from backends.taught.entries import taught_entry
from benchmarks.targets import Target, conclude
from catalog.reading import SHIPPED
from cli import tasks, teaching
from common.folders import cache_folder
from common.jobs import Job
from compare.evaluation.estimate import estimate
from compare.evaluation.run import EvaluationRun
from compare.evaluation.saving import save_scored
from compare.evaluation.spec import USUAL_MINUTES_TO_MEASURE, EvaluationSpec
from compare.picking.picker import EnginePicker
from compare.questions.sets import QuestionSet
from compare.verdict.advice import candidates
from compare.verdict.needs import Needs
from compare.verdict.verdict import Verdict
from files.questions.reading import read_cases
from files.sheets import Sheet
from manage.workspace import Workspace
from weights.encoders import names_a_shipped_encoder

MODELS = ["smollm2-135m", "smollm2-360m", "english-encoder"]
USER = User()


class Phases:
    """Prints how long each phase took."""

    def __init__(self) -> None:
        self._began = self._last = perf_counter()

    def end(self, name: str) -> None:
        now = perf_counter()
        seconds, self._last = now - self._last, now
        print(f"{seconds:6.1f} s  {name}", flush=True)

    @property
    def minutes(self) -> float:
        return (self._last - self._began) / 60


def download_and_empty_the_cache(models: list[str], cache: Path) -> None:
    """The weights stay in the hub's own cache. The engines' libraries are downloads too."""
    with closing(Workspace(SHIPPED)) as workspace:
        for entry in map(workspace.catalog().entry, models):
            as_run = taught_entry(entry) if names_a_shipped_encoder(entry) else entry
            workspace.registry.fetch(workspace.registry.preview(as_run, Job()).variant, Job())
    for runtime in (DASHINFER, OPENVINO):
        runtime.install(Job())
    cache.mkdir()
    for name in ("runtime", "downloads"):
        (cache / name).symlink_to(cache_folder(name))
    os.environ["ABREAST_CACHE"] = str(cache)


def spec_for(workspace: Workspace, file: Path, models: list[str], minutes: float) -> EvaluationSpec:
    """Returns what Choose measures if nothing on the page is changed."""
    cases = read_cases(
        file.name, file.read_bytes(), {"prompt": "1", "expected": "2", "header": "1"}
    )
    chosen = list(map(workspace.catalog().entry, models))
    task = teaching.with_default_task(workspace, chosen, cases, Task(), picks_engines=True)
    entries = [at_usual_temperature(entry, task, cases) for entry in chosen]
    entries = teaching.with_taught(workspace, entries, cases, task, minutes)
    questions = QuestionSet(file.name, cases)
    spec = EvaluationSpec(
        questions, tuple(entries), Needs(), search=True, task=task, minutes=minutes
    )
    return tasks.with_room(workspace, spec)


def measure(workspace: Workspace, asked: EvaluationSpec, phases: Phases) -> Verdict:
    evaluations, preview_of = workspace.evaluations, partial(workspace.registry.preview, job=Job())
    picker, store = EnginePicker(evaluations, asked, workspace.catalog()), evaluations.store
    spec = picker.picked(preview_of).spec
    evaluation = evaluations.evaluation_for(spec, USER.id, {})
    previews = list(map(preview_of, spec.everyone))
    print(
        estimate(
            spec, store.evidence(evaluation), previews, store, workspace.speed_tests
        ).describe()
    )
    phases.end("Reading the file, and proposing the job")
    run, shown = workspace.runner.start(EvaluationRun(evaluations, spec, evaluation, picker)), 0
    at_work, has_ended = run.at_work, False
    while not has_ended:
        has_ended = run.job.wait(0.1)
        if run.finished > shown:
            shown = run.finished
            phases.end(at_work.label)
        at_work = run.at_work
    verdict = Verdict.of(store.evidence(evaluation, linked_only=True), spec.needs, store)
    phases.end("The verdict")
    return verdict


def fill(workspace: Workspace, name: str, file: Path) -> list[bool]:
    """Has the assistant fill the file without its labels, and returns which rows are right."""
    header, *rows = csv.reader(io.StringIO(file.read_text("utf-8-sig")))
    unlabelled = io.StringIO()
    csv.writer(unlabelled).writerows([header, *([text, ""] for text, _ in rows)])
    saved, sheets = workspace.assistants.get(name), workspace.sheets
    assert saved
    run = sheets.start(
        sheets.spec_for(saved, Sheet(file.name, unlabelled.getvalue().encode(), {})), USER
    )
    run.job.wait()
    filled = sheets.filled(run.result.id, sheets.rows_of(run.result.id))
    _, *answered = csv.reader(io.StringIO(filled.content.decode("utf-8-sig")))
    return [given[1] == expected[1] for given, expected in zip(answered, rows, strict=True)]


def main(folder: Path, given: argparse.Namespace) -> None:
    os.environ["ABREAST_HOME"] = str(folder)
    download_and_empty_the_cache(given.models, folder / "cache")
    phases = Phases()
    with closing(Workspace(SHIPPED)) as workspace:
        verdict = measure(
            workspace, spec_for(workspace, given.past, given.models, given.minutes), phases
        )
        best = candidates(verdict)[0]
        save_scored(
            workspace.assistants,
            "sorter",
            best,
            verdict.evidence.evaluation,
            workspace.catalog(),
            USER,
        )
        phases.end(f"Saving {best.label}")
        are_right = fill(workspace, "sorter", given.new)
        phases.end(f"Filling {len(are_right)} rows, of which {fmean(are_right):.1%} are right")
    for assessment in verdict.assessments:
        figures = ", ".join(f"{name} {one.value:.4g}" for name, one in assessment.figures.items())
        where = f"on {assessment.variant.runs_on}, {len(assessment.card.answered)} rows"
        print(f"{assessment.label} {where}: {assessment.problem or figures}")
    unmeasured = sum(not assessment.measured for assessment in verdict.assessments)
    conclude(
        [Target("Minutes", phases.minutes, most=10), Target("Not measured", unmeasured, most=0)]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("past", type=Path, help="the labelled rows")
    parser.add_argument("new", type=Path, help="the rows to fill")
    parser.add_argument("--models", nargs="+", default=MODELS, help="of the shipped catalogue")
    parser.add_argument("--minutes", type=float, default=USUAL_MINUTES_TO_MEASURE)
    with TemporaryDirectory() as home:
        main(Path(home), parser.parse_args())
