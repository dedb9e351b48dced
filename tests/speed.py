"""Speed tests on a known clock."""

import threading
from itertools import count

from backends.events import Chunk, Done, Started
from common import clock
from common.errors import UserError
from common.i18n import msg
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from history.records import Record
from history.run_variants import MeasuredVariant
from history.speed_tests import Round, SpeedTest, Workload


def run_to_end(workspace, models="a", grid=None, **plan):
    grid = grid or Grid((20,), (4,), (1,), rounds=2)
    test = workspace.runner.start(
        workspace.speed_tests.prepare(Plan(tuple(models), grid, **plan), workspace.catalog())
    )
    assert test.job.wait(600) and test.job.error is None
    return test.result


def variants_in_order(run):
    """Lists the variant of each round."""
    return [round_.variant for round_ in run.rounds]


def play(scripted, monkeypatch, scripts):
    """Prompt n follows `scripts[n]`: its start, its (time, tokens) chunks, and when it fails.

    All is submitted at 1000. Only the thread of a request that fails sees time pass.
    """
    own = threading.local()
    monkeypatch.setattr(clock, "now", lambda: 1000 + getattr(own, "passed", 0))

    def script(self, request, job):
        tokens, number = map(int, request.messages[-1]["content"].split())
        started, chunks, *failure = scripts[number]
        yield Started(1000 + started, tokens, request.generation.max_new_tokens)
        yield from (Chunk(1000 + at, size, "x" * size) for at, size in chunks)
        if failure:
            own.passed = failure[0]
            raise UserError(msg("The engine fell over."))
        yield Done("length")

    scripted.script = script


def made_round(model, workload, wait, pace, failed=0):
    """Every user waits `wait` seconds, and then gets `pace` tokens a second."""
    sent, out, users = workload = Workload(*workload)
    records = [Record(model, model, "scripted", submitted_at=0, ended_at=0) for _ in range(users)]
    for record in records[:failed]:
        record.finish_reason, record.error = "error", msg("The engine fell over.")
    for record in records[failed:]:
        record.finish_reason, record.started_at, record.first_token_at = "length", 0, wait
        record.prompt_tokens, record.output_tokens, record.chunks = sent, out, out
        record.last_token_at, record.load_s = wait + (out - 1) / pace, 2.0
        record.rss_mb, record.peak_rss_mb = 500.0, 700.0
    return Round(model, workload, records)


_moments = count(1_700_000_000, 3600)


def made_run(rounds, labels=None, **fields):
    """Returns a finished speed test of these rounds, with one variant of each model."""
    labels = labels or {}
    models = {
        model: MeasuredVariant(model=model, label=labels.get(model, model), backend="scripted")
        for model in (round_.variant for round_ in rounds)
    }
    grid = {
        axis: sorted({getattr(round_.workload, axis) for round_ in rounds})
        for axis in Workload._fields
    }
    plan = {"models": list(models), "grid": {**grid, "rounds": 1}}
    fields = {"machine": {"cpu": "One"}, "versions": {"torch": "2"}, "status": "finished"} | fields
    return SpeedTest(
        "local", plan, models=models, rounds=rounds, created_at=next(_moments), **fields
    )
