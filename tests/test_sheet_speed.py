"""A sheet's batch, its estimate, and its rows a minute."""

import pytest

from assistants.task import Task
from common.durations import per_minute_text
from common.i18n import msg
from common.jobs import Job
from compare.evaluation import sheets
from compare.evaluation.sheet_speed import rate_sentence, sheet_estimate
from compare.metrics import rows_a_minute
from files.sheets import Sheet
from history.records import Record
from runs import progress
from runs.asking import batch_size
from tests.checkpoints import entry


def answered(start, seconds, **more):
    """Each run of Abreast has a clock with its own zero, so only `created_at` is comparable."""
    times = {"created_at": start, "submitted_at": 7 * start, "ended_at": 7 * start + seconds}
    return Record("a", "A", "scripted", **times, **more)


def test_rows_a_minute_count_a_batch_once_and_leave_out_pauses_and_failures():
    batch = [answered(100, 4) for _ in range(8)]
    assert rows_a_minute(batch) == rows_a_minute(batch + batch) == 120
    after_storing = [answered(105, 3) for _ in range(8)]
    next_day = [answered(90_000, 4) for _ in range(8)]
    failed = answered(108, 60, error=msg("The load was stopped. Try again."))
    assert rows_a_minute([*next_day, failed, *after_storing, *batch]) == 24 * 60 / 12
    assert str(rate_sentence(batch)) == "That was 120 rows a minute."
    assert rate_sentence([failed] * 8) is rate_sentence(batch[:2]) is None


@pytest.mark.parametrize(
    ("rate", "text"), [(0.237, "0.24"), (7.04, "7"), (9.99, "10"), (331, "330"), (5449, "5,400")]
)
def test_a_rate_has_two_figures(rate, text):
    assert per_minute_text(rate) == text


def test_the_progress_gives_the_rate_once_there_are_enough_answers(monkeypatch):
    now, job = [0.0], Job()
    monkeypatch.setattr(progress, "perf_counter", lambda: now[0])
    counter = progress.AnswerCounter("A", 1000, 200, job)
    for _ in range(25):  # They end eight at a time, each four seconds.
        now[0] += 4
        for _ in range(8):
            counter.count()
    assert str(job.progress.step) == (
        "A: 400 of 1000 answered. 120 rows a minute. About 5 min left for this model."
    )


def test_a_sheet_is_estimated_in_time_and_in_rows_a_minute(scripted_workspace):
    evaluations, model = scripted_workspace.evaluations, scripted_workspace.catalog().entry("a")
    rows = "\n".join(["question", *(f"q{number}" for number in range(400))])
    spec = sheets.spec_for(Sheet("rows.csv", rows.encode(), {}), model, Task())
    evidence = evaluations.store.evidence(evaluations.evaluation_for(spec, "local", {}))
    previews = [scripted_workspace.registry.preview(model, Job())]
    assert str(sheet_estimate(spec, evidence, previews, evaluations)) == (
        "Takes about 2 min, at about 230 rows a minute."
    )


def test_an_engine_whose_batch_shares_a_beginning_gets_a_full_one(models, registry):
    def at_once(backend):
        model = entry(models.tiny, backend, engine={"precision": "q8_0"})
        return batch_size(registry.preview(model, Job()), questions=20, shared_tokens=400)

    assert (at_once("openvino"), at_once("llamacpp")) == (8, 1)
