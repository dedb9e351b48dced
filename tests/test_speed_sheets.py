"""The speed test of a sheet's rows."""

import pytest

from common.errors import UserError
from compare.speed.cells import Limits
from compare.speed.estimate import Pace, SpeedEstimate
from compare.speed.exports import run_summary
from compare.speed.findings import findings
from compare.speed.grid import PRESETS, Grid
from compare.speed.plan import Plan
from compare.speed.series import series_of
from compare.speed.table import table
from history.speed_tests import Workload
from tests.speed import made_round, made_run, run_to_end
from ui.speed.charts import charts

SHEET = PRESETS["sheet"].grid
[ROWS] = SHEET.workloads


def sheet_run(**waits):
    """A round lasts its wait and one second more."""
    run = made_run([made_round(model, ROWS, wait, 4) for model in waits for wait in waits[model]])
    run.plan["grid"]["shared_tokens"] = SHEET.shared_tokens
    return run


def test_a_sheet_is_told_charted_and_exported_in_rows_a_minute():
    run = sheet_run(slow=(3, 4, 5), fast=(0.4, 0.5, 0.6), near=(0.3, 0.6, 0.9))
    for round_ in run.rounds[3:]:
        round_.records[0].cached_tokens = SHEET.shared_tokens
    series = series_of(run)
    assert list(map(str, findings(series, ROWS, Limits()))) == [
        "The difference between fast and near is too small to tell.",
        "near answers rows 3.1 times as fast as slow.",
        "fast answers 320 rows a minute, so 10,000 rows take about 31 min.",
        "near answers 300 rows a minute, so 10,000 rows take about 33 min.",
        "slow answers 96 rows a minute, so 10,000 rows take about 1.7 h. "
        "It reads the instructions again for each row.",
    ]
    first = charts(series, ROWS, Limits(), list(run.models))[0]
    rates = pytest.approx([96, 320, 300])
    assert first.title == "Rows a minute" and list(first.figure.data[0].x) == rates
    assert [row["rows_a_minute"] for row in run_summary(run, Limits())["rows"]] == rates
    assert [row["Rows a minute"] for row in table(series, Limits())] == ["96.0", "320.0", "300.0"]


def test_a_larger_size_costs_rows_a_minute():
    series = series_of(sheet_run(**{"q-3b": (3, 3), "q-1b": (1, 1)}))
    assert str(findings(series, ROWS, Limits())[0]) == (
        "q-3b answers rows at 50% of the speed of q-1b. The larger takes 1.0 times the memory."
    )


def test_a_failed_row_counts_for_nothing_and_one_round_proves_nothing():
    run = sheet_run(a=(1,), b=(1,))
    run.rounds[1] = made_round("b", ROWS, 1, 4, failed=2)
    assert [row["rows_a_minute"] for row in run_summary(run, Limits())["rows"]] == [240, 180]
    told = findings(series_of(run), ROWS, Limits())[0]
    assert str(told) == "One round cannot tell whether a is really faster than b."


def test_only_a_sheet_lets_the_engine_reuse_and_its_plan_is_stored(scripted_workspace, scripted):
    usual = run_to_end(scripted_workspace)
    assert all(request.measuring for _, request in scripted.requests)
    assert "shared_tokens" not in usual.plan["grid"]  # So it is as an earlier release stored it.
    scripted.requests.clear()
    sheet = run_to_end(scripted_workspace, grid=SHEET)
    assert not any(request.measuring for _, request in scripted.requests)
    assert len(scripted.requests) == 1 + 8 + 5 * 8  # The warm-up fills the batch once.
    stored = scripted_workspace.speed_tests.store.get(sheet.id)
    assert Plan.of(stored).grid == SHEET and len(stored.rounds) == 5
    assert "Within limits" in table(series_of(usual, stored), Limits())[-1]


def test_the_estimate_leaves_out_what_the_engine_reuses():
    workload = Workload(100, 0, 2)
    assert SpeedEstimate(Pace(1, 0)).round_s(workload, 90) == 200
    assert SpeedEstimate(Pace(1, 0), reuses_prompts=True).round_s(workload, 90) == 20


@pytest.mark.parametrize("shared", [-1, 64])
def test_the_shared_beginning_must_be_shorter_than_every_prompt(shared):
    with pytest.raises(UserError, match="Make it shorter than every prompt"):
        Grid((64, 512), (5,), (8,), 1, shared)
