"""Figures against values worked out by hand, and the sentences and files made from them."""

import csv
import io
import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as some

from common.errors import UserError
from compare import metrics
from compare.speed.cells import Limits, Spread, cells_of
from compare.speed.differences import differences
from compare.speed.exports import run_csv, run_json
from compare.speed.findings import cautions, findings
from compare.speed.grid import AXES, PRESETS, Grid
from compare.speed.noise import differ
from compare.speed.series import plainest, series_of
from compare.speed.table import table
from files.tables.writing import as_csv
from tests.speed import made_round, made_run, play, run_to_end
from ui.charting import PALETTE
from ui.speed.charts import charts
from ui.speed.report import report

WARM_UP = (0, [(50, 1), (99, 7)])  # So slow that it would show in any figure.


def test_every_figure_equals_its_value_by_hand(scripted_workspace, scripted, monkeypatch):
    scripts = [
        WARM_UP,
        (0, [(1, 1), (2, 2), (3, 2)]),  # Waits 1, writes 4 in 2 s, ends at 3.
        (0, [(2, 1), (3, 4)]),  # Waits 2, writes 4 in 1 s, ends at 3.
        (3, [(4, 2), (12, 3)]),  # Queues 3, waits 4, writes 4 in 8 s, ends at 12.
        (0, [(0.5, 1), (1, 4)]),  # Waits 0.5, writes 4 in 0.5 s, ends at 1.
        (1, [(1.5, 5)]),  # Queues 1, waits 1.5, and comes in one chunk: no pace.
        (0, [(0.1, 1), (0.2, 2)], 8),  # Quick, and then fails at 8.
    ]
    play(scripted, monkeypatch, scripts)
    run = run_to_end(scripted_workspace, grid=Grid((20,), (5,), (3,), rounds=2))
    (cell,) = cells_of(scripted_workspace.speed_tests.store.get(run.id))
    assert cell.row(Limits(ttft_s=2, tokens_per_s=3)) == pytest.approx(
        {
            "model": "a",
            "variant": "a",
            "backend": "scripted",
            "input_tokens": 20,
            "output_tokens": 5,
            "users": 3,
            "requests": 6,
            "errors": 1,
            "ttft_p50_s": 1.5,  # Of 0.5, 1, 1.5, 2 and 4.
            "ttft_p95_s": 2 + 0.8 * (4 - 2),
            "queue_p50_s": 0,
            "total_p50_s": 3,  # Of 1, 1.5, 3, 3 and 12.
            "total_p95_s": 3 + 0.8 * (12 - 3),
            "decode_tokens_per_s": (2 + 4) / 2,  # Of 0.5, 2, 4 and 8.
            "output_tokens_per_s": 25 / (12 + 8),
            "goodput_per_s": 3 / (12 + 8),  # The second, fourth and fifth.
            "rss_mb": 10,
            "peak_rss_mb": 10,
            "load_s": None,
            "contended": False,
            "other_load_cores": None,
            "exact": True,
            "error": "The engine fell over.",
            "precision": None,
        }
    )
    assert [metrics.queue_s(record) for record in cell.good] == [0, 0, 3, 0, 1]


def test_one_token_answers_have_a_wait_and_no_pace(scripted_workspace, scripted, monkeypatch):
    play(scripted, monkeypatch, [WARM_UP, (0, [(2, 1)]), (0, [(3, 1)])])
    run = run_to_end(scripted_workspace, grid=Grid((20,), (1,), (1,), rounds=2))
    row = cells_of(run)[0].row(Limits())
    figures = ("ttft_p50_s", "ttft_p95_s", "decode_tokens_per_s", "output_tokens_per_s")
    assert [row[name] for name in figures] == pytest.approx([2.5, 2.95, None, 2 / 5])
    series = series_of(run)
    assert charts(series, plainest(series), Limits(), [])
    assert "keeps your limits" in said(run)


def test_a_cell_of_failures_has_no_figures():
    run = made_run([made_round("a", (20, 5, 2), 1, 10, failed=2)])
    row = cells_of(run)[0].row(Limits())
    assert (row["errors"], row["ttft_p50_s"], row["output_tokens_per_s"]) == (2, None, None)
    assert said(run) == ""
    assert "2 of 2 requests failed" in str(next(cautions(series_of(run))))


def said(*runs, limits=None):
    series = series_of(*runs)
    return "\n".join(map(str, findings(series, plainest(series), limits or Limits())))


def paces(**by_model):
    rounds = (made_round(m, (20, 5, 1), 0.5, pace) for m, all_ in by_model.items() for pace in all_)
    return made_run(list(rounds))


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ([19, 20, 21], [49, 50, 52], "b writes 2.5 times as fast as a: 50.0 against 20.0"),
        ([24, 24, 24], [20, 20.1, 19.9], "a writes 20% faster than b"),
        ([18, 22, 27], [17, 20, 25], "between a and b is too small to tell"),
        ([20.1] * 3, [20] * 3, "too small to tell"),
        ([30], [20], "One round cannot tell"),
        ([2], [20], "a begins after 0.50 s, and writes more slowly than people read (40%"),
        ([5], [20], "b begins after 0.50 s, and writes 4.0 times as fast as people read"),
    ],
)
def test_sentences_follow_the_data(a, b, words):
    assert words in said(paces(a=a, b=b))


def test_each_step_up_in_size_says_what_it_costs():
    run = paces(**{"q-7b": [9, 10, 11], "q-0.5b": [79, 80, 81], "q-3b": [19, 20, 21], "z": [2, 2]})
    for round_ in run.rounds:
        round_.records[0].peak_rss_mb = {"q-7b": 7500, "q-3b": 3000}.get(round_.variant, 600)
    assert said(run).splitlines()[:3] == [
        "q-3b writes at 25% of the speed of q-0.5b: 20.0 against 80.0 tokens/s. "
        "The larger takes 5.0 times the memory.",
        "q-7b writes at 50% of the speed of q-3b: 10.0 against 20.0 tokens/s. "
        "The larger takes 2.5 times the memory.",
        "q-7b writes 5.0 times as fast as z: 10.0 against 2.0 tokens/s.",
    ]
    run.models["q-3b"].backend = "llamacpp"  # What it costs is then not that of its size alone.
    assert said(run).split(":")[0].endswith("of the speed of q-0.5b (scripted)")
    assert said(run).count("The larger") == 1


def test_a_larger_size_that_is_no_slower_is_not_called_so():
    assert said(paces(**{"q-1b": [18, 22, 27], "q-2b": [17, 20, 25]})).startswith(
        "The difference between q-1b and q-2b is too small to tell: 22.0 against 20.0 tokens/s. "
        "The larger takes 1.0 times the memory."
    )
    assert "q-2b writes 2.0 times as fast" in said(paces(**{"q-1b": [9, 9], "q-2b": [18, 18]}))


@pytest.mark.parametrize(
    ("preset", "first", "count"),
    [
        ("quick", ["speed", "first-token", "memory"], 9),
        ("long-documents", ["speed", "first-token", "memory"], 7),
        ("many-users", ["first-token", "per-user", "throughput"], 9),
    ],
)
def test_the_first_charts_answer_the_test_that_was_run(preset, first, count):
    grid = PRESETS[preset].grid
    series = series_of(made_run([made_round("a", each, 1, 30) for each in grid.workloads]))
    drawn = {c.key: c.figure for c in charts(series, plainest(series), Limits(), ["a"])}
    assert (list(drawn)[:3], len(drawn)) == (first, count)
    along = grid.users if preset == "many-users" else grid.input_tokens
    assert drawn["first-token"].data[0].x == along


def test_equal_models_are_seldom_called_different():
    chance = random.Random(0)

    def rounds():
        return Spread.of(20 * chance.lognormvariate(0, 0.1) for _ in range(3))

    assert sum(differ(rounds(), rounds()) for _ in range(400)) <= 0.06 * 400


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Limits(2.5, 5), "holds 2 simultaneous users within your limits. With 4, the first word"),
        (
            Limits(9, 12),
            "holds 2 simultaneous users within your limits. With 4, the slowest answer",
        ),
        (Limits(9, 5), "holds 4 simultaneous users within your limits. With 8, requests failed"),
        (Limits(1, 5), "holds one user within your limits. With 2, the first word took up to 2"),
        (Limits(0.5, 5), "misses your limits even for one user"),
    ],
)
def test_how_many_users_a_model_holds(limits, words):
    cells = ((1, 1, 30, 0), (2, 2, 20, 0), (4, 3, 10, 0), (8, 1, 30, 1), (16, 1, 30, 0))
    run = made_run([made_round("a", (20, 5, users), *rest) for users, *rest in cells])
    assert words in said(run, limits=limits)


def test_untried_numbers_of_users_are_not_promised():
    run = made_run([made_round("a", (20, 5, users), 1, 30) for users in (1, 4)])
    assert "at least 4 simultaneous users within your limits. More were not tried" in said(run)


def test_two_runs_are_compared_model_by_model():
    old, new = paces(a=[20, 21, 20], b=[5, 5, 5]), paces(a=[40, 41, 40], c=[9, 9, 9])
    old.models["a"].settings, new.models["a"].settings = {"threads": 1}, {"threads": 2}
    new.versions, new.machine = {"torch": "3"}, {"cpu": "Two"}
    assert said(old, new).startswith("a [B] writes 2.0 times as fast as a [A]")
    assert differences(old, new) == [
        ("Test", "models", "a, b", "a, c"),
        ("Machine", "cpu", "One", "Two"),
        ("Versions", "torch", "2", "3"),
        ("a", "threads", "1", "2"),
    ]


def test_charts_keep_colours_and_show_engines_thinness_and_other_load():
    run = made_run([made_round(m, (20, 5, users), 1, 30) for m in "ab" for users in (1, 20)])
    run.models["b"].backend, run.models["b"].label = "transformers", "<b>b"
    run.rounds[0].disturbed = True
    series = series_of(run)
    drawn = {c.key: c.figure for c in charts(series, plainest(series), Limits(), ["b", "x", "a"])}
    colours = (PALETTE[2], PALETTE[0])
    assert drawn["speed"].data[0].marker.color == drawn["memory"].data[0].marker.color == colours
    assert tuple(trace.line.color for trace in drawn["throughput"].data) == colours
    assert [t.name for t in drawn["per-user"].data] == ["a (scripted)", "&lt;b&gt;b (transformers)"]
    assert drawn["per-user"].data[0].marker.symbol == ("x", "circle")
    dots, _, p95 = drawn["waits"].data[:3]
    assert "times measured: 1" in dots.y[0] and p95.texttemplate.startswith("19 in 20*")
    assert "busy while measuring a (scripted). " in str(next(cautions(series)))
    rows = table(series, Limits())
    assert [(row["First token p95 (s)"], row["Note"]) for row in rows[:2]] == [
        ("1.000*", "other load"),
        ("1.000", ""),
    ]


def test_two_overlaid_runs_share_no_marker_whether_slowed_or_not():
    runs = [made_run([made_round("a", (20, 5, users), 1, 30) for users in (1, 2)]) for _ in "AB"]
    for run in runs:
        run.rounds[0].disturbed = True
    series = series_of(*runs)
    drawn = {c.key: c.figure for c in charts(series, plainest(series), Limits(), ["a"])}
    for key in ("first-token", "throughput", "per-user"):
        assert len({symbol for line in drawn[key].data for symbol in line.marker.symbol}) == 4


@given(some.text(" \t\r\n=+-@＝;,\"'a1模(|", max_size=8))
def test_no_text_in_a_csv_is_a_formula(label):
    content = run_csv(made_run([made_round("a", (20, 5, 1), 1, 8)], {"a": label}), Limits())
    text = content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text, newline=""))
    assert row["label"].replace("'", "") == label.replace("'", "")
    assert float(row["decode_tokens_per_s"]) == 8
    for delimiter in ",;\t":
        cells = (
            c for r in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) for c in r
        )
        for cell in (c.strip(" \t\r\n") for c in cells):
            # Split at another sign, a list's line becomes a cell. It must then call nothing.
            bullet = delimiter != "," and re.match(r"[-+]( [^(|\r\n;\t]*)?([\r\n;\t]|$)", cell)
            assert bullet or not cell.startswith(tuple("=+-@＝"))


@pytest.mark.parametrize(
    ("text", "saved"),
    [
        ("Buy:\n- milk\n- eggs\n+ 2 rolls", "Buy:\n- milk\n- eggs\n+ 2 rolls"),
        ("- milk\n- eggs", "'- milk\n- eggs"),
        ("a\n- cmd|x\n=1+1", "a\n'- cmd|x\n'=1+1"),
    ],
)
def test_a_list_is_saved_as_it_was_written(text, saved):
    content = as_csv([{"reply": text}]).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(content, newline=""))) == [["reply"], [saved]]


def test_the_json_export_holds_every_request():
    run = made_run([made_round("a", (20, 5, 2), 1, 8, failed=1)])
    failed, good = json.loads(run_json(run, Limits()))["rounds"][0]["requests"]
    assert (failed["error"], good["ttft_s"], good["last_token_at"]) == (
        "The engine fell over.",
        1,
        1.5,
    )


@pytest.mark.parametrize(
    "typed", ["128,512", " 512, 128 ,", "１２８，５１２", "128 512 128", "128、512"]
)
def test_lists_are_read_as_people_type_them(typed):
    assert AXES["input_tokens"].parse(typed) == (128, 512)


@pytest.mark.parametrize(
    "typed", ["", "0", "-4", "12o", "1.5", "1e3", "1,200", "10,000", "9" * 5000]
)
def test_a_bad_length_is_refused(typed):
    with pytest.raises(UserError, match=r"Prompt length.*from 10 to 131072"):
        AXES["input_tokens"].parse(typed)


@pytest.mark.parametrize(
    ("grid", "words"),
    [
        (((20,), (5,), (1,), 0), "Rounds"),
        (((20,), (5,), (257,), 1), "Simultaneous users"),
        ((range(10, 5010), range(1, 5001), (1,), 1), "25,000,000 combinations"),
        (((20,), (5,), (256,), 20), "5,120 requests"),
        (((100_000,), (5,), (8,), 10), "tokens for each model"),
    ],
)
def test_a_grid_past_a_limit_is_refused(grid, words):
    with pytest.raises(UserError, match=words):
        Grid(*grid)


def test_the_quick_preset_fits_the_default_engine():
    grid = PRESETS["quick"].grid
    assert grid.context_length <= 2048 and max(grid.users) <= 8


def test_the_report_opens_with_its_findings_their_limits_and_three_charts():
    page = report(made_run([made_round("a", (20, 4, 1), 0.5, 3)]), Limits(), ["a"]).decode()
    opening = page[page.rindex("<h1>") : page.rindex("<summary>More charts")]
    assert "It misses your" in opening and "Your limits are a first word within 3 s" in opening
    assert opening.count('class="chart"') == 3
    assert "the slowest answer came at 3.0 tokens/s, though all were whole within 1.5 s" in page
