"""The starter tasks on real models: python -m benchmarks.tasks [--sizes 360M 1.7B] [--reuse-only]

It scores sorting and extraction plain, with examples and forced, and times prompt reuse.
"""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

from jsonschema import Draft202012Validator

from assistants import forms
from assistants.task import Task
from backends.contract import Request
from backends.events import Event
from backends.llamacpp.backend import LlamaCppBackend
from benchmarks.models import smollm
from benchmarks.targets import Target, conclude
from common.jobs import Job
from compare.evaluation.evaluations import afresh
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.questions.sets import QuestionSet
from compare.questions.starters import starter_task
from compare.verdict.needs import Needs
from compare.verdict.scorecards import Scorecard
from manage.workspace import Workspace
from tests.checkpoints import write_catalog


def evaluate(
    workspace: Workspace, model: str, questions: QuestionSet, task: Task
) -> tuple[Scorecard, float]:
    """Returns the scorecard, and the seconds that it took on an engine that has just loaded."""
    spec = EvaluationSpec(questions, (workspace.catalog().entry(model),), Needs(), task=task)
    workspace.registry.unload(spec.entries[0])
    workspace.registry.load(spec.entries[0], Job())
    evaluation = workspace.evaluations.evaluation_for(spec, "local", afresh("answers"))
    started = perf_counter()
    workspace.runner.start(EvaluationRun(workspace.evaluations, spec, evaluation)).job.wait()
    seconds = perf_counter() - started
    [card] = workspace.evaluations.store.evidence(evaluation, linked_only=True).cards
    assert evaluation.status == "finished" and card.rate, card.variant.problem
    return card, seconds


def measure_sorting(workspace: Workspace, model: str, starter: str) -> Target:
    """Prints a starter task's scores in four ways, and counts invalid forced replies."""
    questions = starter_task(starter)
    forced = forms.forced(questions.task, questions.cases)
    tasks = {
        "plain": replace(questions.task, examples=()),
        "examples": questions.task,
        "forced": replace(forced, examples=()),
        "examples, forced": forced,
    }
    validator = Draft202012Validator(json.loads(forced.json_schema or ""))
    invalid = 0
    for way, task in tasks.items():
        card, seconds = evaluate(workspace, model, questions, task)
        fields = ", ".join(f"{name} {rate.passed}" for name, rate in card.by_field.items())
        print(
            f"{model}, {starter}, {way}: {card.rate.passed} of {card.rate.scored} ({fields}); "
            f"{card.counts['cut_off']} cut off; {seconds:.0f} s",
            flush=True,
        )
        if task.json_schema:
            replies = (json.loads(mark.record.text) for mark in card.answered if not mark.cut_off)
            invalid += sum(not validator.is_valid(reply) for reply in replies)
    return Target(f"{model}, {starter}: forced replies that are not valid", invalid, most=0)


def measure_reuse(workspace: Workspace, model: str) -> Target:
    """Times the questions about a document with prompt reuse, and without."""
    questions, stream = starter_task("policy-en"), LlamaCppBackend.stream

    def stream_without_reuse(
        backend: LlamaCppBackend, request: Request, job: Job
    ) -> Iterator[Event]:
        return stream(backend, replace(request, measuring=True), job)

    card, with_reuse_s = evaluate(workspace, model, questions, questions.task)
    with patch.object(LlamaCppBackend, "stream", stream_without_reuse):
        card_without, without_reuse_s = evaluate(workspace, model, questions, questions.task)
    assert not any(mark.record.cached_tokens for mark in card_without.answered)
    print(
        f"{model}: {card.rate.passed} of {card.rate.scored} right, on prompts of "
        f"{card.answered[0].record.prompt_tokens} tokens. "
        f"{with_reuse_s:.0f} s with reuse, {without_reuse_s:.0f} s without."
    )
    share = with_reuse_s / without_reuse_s
    return Target(f"{model}: time with reuse, against without", share, most=0.25)


def main(folder: Path, sizes: list[str], reuse_only: bool) -> None:
    os.environ["ABREAST_HOME"] = str(folder)
    entries = {
        size: {"backend": "llamacpp", "source": {"path": str(smollm(size))}} for size in sizes
    }
    catalog = write_catalog(folder, entries, defaults={"generation": {"max_new_tokens": 64}})
    with closing(Workspace(catalog)) as workspace:
        targets = [measure_reuse(workspace, sizes[0])]
        if not reuse_only:
            for model in sizes:
                for starter in ("messages-en", "messages-zh-CN"):
                    targets.append(measure_sorting(workspace, model, starter))
    conclude(targets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["360M", "1.7B"])
    parser.add_argument("--reuse-only", action="store_true")
    with TemporaryDirectory() as home:
        main(Path(home), **vars(parser.parse_args()))
