"""The starter tasks on real models: python -m benchmarks.tasks [--sizes 360M 1.7B] [--reuse-only]

It scores sorting and extraction plain, with examples and forced, and times prompt reuse.
"""

import argparse
import json
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from jsonschema import Draft202012Validator

from assistants import forms
from assistants.task import Task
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


def scored(
    workspace: Workspace, model: str, questions: QuestionSet, task: Task
) -> tuple[Scorecard, float]:
    """And the seconds that it took, on an engine that is loaded and has read nothing."""
    spec = EvaluationSpec(questions, (workspace.catalog().entry(model),), Needs(), task=task)
    workspace.registry.unload(spec.entries[0])
    workspace.registry.load(spec.entries[0], Job())
    draft, started = workspace.evaluations.draft(spec, "local", afresh("answers")), perf_counter()
    workspace.runner.start(EvaluationRun(workspace.evaluations, spec, draft)).job.wait()
    seconds = perf_counter() - started
    [card] = workspace.evaluations.store.evidence(draft, linked_only=True).cards
    assert draft.status == "finished" and card.rate, card.variant.problem
    return card, seconds


def sorting(workspace: Workspace, model: str, key: str) -> Target:
    questions = starter_task(key)
    plain, forced = (
        replace(questions.task, examples=()),
        forms.forced(questions.task, questions.cases),
    )
    ways = {"plain": plain, "examples": questions.task}
    ways |= {"forced": replace(forced, examples=()), "examples, forced": forced}
    validator, invalid = Draft202012Validator(json.loads(forced.json_schema or "")), 0
    for way, task in ways.items():
        card, seconds = scored(workspace, model, questions, task)
        fields = ", ".join(f"{name} {rate.passed}" for name, rate in card.by_field.items())
        print(
            f"{model}, {key}, {way}: {card.rate.passed} of {card.rate.scored} ({fields}); "
            f"{card.counts['cut_off']} cut off; {seconds:.0f} s",
            flush=True,
        )
        for mark in card.answered if task.json_schema else ():
            invalid += not (mark.cut_off or validator.is_valid(json.loads(mark.record.text)))
    return Target(f"{model}, {key}: forced replies that are not valid", invalid, most=0)


def reuse(workspace: Workspace, model: str) -> Target:
    questions = starter_task("policy-en")
    card, warm = scored(workspace, model, questions, questions.task)
    stream = LlamaCppBackend.stream
    LlamaCppBackend.stream = lambda self, asked, job: stream(
        self, replace(asked, measuring=True), job
    )
    try:
        without, cold = scored(workspace, model, questions, questions.task)
    finally:
        LlamaCppBackend.stream = stream
    assert not any(mark.record.cached_tokens for mark in without.answered)
    print(
        f"{model}: {card.rate.passed} of {card.rate.scored} right, on prompts of "
        f"{card.answered[0].record.prompt_tokens} tokens. "
        f"{warm:.0f} s with reuse, {cold:.0f} s without."
    )
    return Target(f"{model}: time with reuse, against without", warm / cold, most=0.25)


def main(folder: Path, sizes: list[str], reuse_only: bool) -> None:
    os.environ["ABREAST_HOME"] = str(folder)
    entries = {
        size: {"backend": "llamacpp", "source": {"path": str(smollm(size))}} for size in sizes
    }
    catalog = write_catalog(folder, entries, defaults={"generation": {"max_new_tokens": 64}})
    with closing(Workspace(catalog)) as workspace:
        targets = [reuse(workspace, sizes[0])]
        for model in () if reuse_only else sizes:
            targets += [sorting(workspace, model, f"messages-{code}") for code in ("en", "zh-CN")]
    conclude(targets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["360M", "1.7B"])
    parser.add_argument("--reuse-only", action="store_true")
    with TemporaryDirectory() as home:
        main(Path(home), **vars(parser.parse_args()))
