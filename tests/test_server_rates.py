"""A server writes 50 tokens a second. However they arrive, that is the rate, or there is none."""

import random
from contextlib import closing

import pytest

from backends.events import Usage
from backends.remote.pieces import Piece, most_tokens
from backends.remote.timing import AT_ONCE, UNSENT, untimed_tokens
from compare import metrics, wording
from compare.speed.cells import Limits, cells_of
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from history.records import Record
from manage.workspace import Workspace
from tests.asking import reply
from tests.checkpoints import write_catalog
from tests.servers import OpenAi, delta, described, on, usage
from ui.speed.report import report

WORDS = [" the", " capital", " of", " Norway", " is", " Oslo", ","]


def timed(visible, hidden=0, told=True, per_chunk=1, held=1, summary="", words=WORDS, step=0.02):
    """The rate and the reason, on a known clock. A proxy passes on `held` chunks at a time."""
    tokens = [words[n % len(words)] for n in range(visible)]
    texts = ["".join(tokens[n : n + per_chunk]) for n in range(0, visible, per_chunk)]
    arrivals = [(0.3, Piece(reasoning=summary))] * bool(summary)
    for n, text in enumerate(texts):
        written = min(visible, (n // held + 1) * held * per_chunk)
        arrivals.append((0.3 + step * (hidden + written) + 1e-4 * (n % held), Piece(text)))
    counts = Usage(9, visible + hidden, hidden if told else None)
    untimed, reason = untimed_tokens(counts, arrivals, 0, most_tokens)
    record = Record("a", "a", "openai", output_tokens=visible + hidden, untimed_tokens=untimed)
    record.first_token_at, record.last_token_at = arrivals[0][0], arrivals[-1][0]
    record.chunks = len(arrivals)
    return metrics.decode_tokens_per_s(record), reason


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ({}, 50),
        ({"hidden": 550}, 50),
        ({"per_chunk": 25}, 50),
        ({"held": 20}, 50),
        ({"hidden": 550, "per_chunk": 5, "words": list("挪威的首都")}, 50),
        ({"step": 0.0008, "visible": 500}, 1250),
        ({"held": 999}, AT_ONCE),
        ({"per_chunk": 999}, AT_ONCE),
        ({"hidden": 550, "told": False}, UNSENT),
        ({"hidden": 550, "summary": "I thought about it."}, UNSENT),
        ({"visible": 2, "per_chunk": 2}, None),
    ],
    ids=str,
)
def test_the_rate_or_the_reason(how, expected):
    found = timed(**{"visible": 50} | how)
    is_rate = isinstance(expected, int)
    assert found == ((pytest.approx(expected, rel=0.05), None) if is_rate else (None, expected))


def test_any_mix_gives_the_rate_or_a_reason():
    draw = random.Random(0).choice
    for _ in range(300):
        how = {"hidden": draw([0, 7, 900]), "per_chunk": draw([1, 3, 25]), "held": draw([1, 4, 99])}
        rate, reason = timed(draw([100, 133, 700]), **how)
        assert reason is AT_ONCE if rate is None else rate == pytest.approx(50, rel=0.1), how


@pytest.mark.parametrize("beside", [False, True])
def test_reasoning_that_is_counted_and_not_sent(serve, registry, beside):
    counts = {"prompt_tokens": 9, "completion_tokens": 4 if beside else 404, "total_tokens": 413}
    counts["completion_tokens_details"] = {"reasoning_tokens": 400}
    (server := serve(OpenAi)).step_s = 0.05
    server.scripts = [[*(delta(content=w) for w in WORDS[:4]), delta("stop"), {"usage": counts}]]
    record = reply(registry, on(server))
    assert (record.output_tokens, record.reasoning_tokens) == (404, 400)
    assert metrics.decode_tokens_per_s(record) == 3 / (record.last_token_at - record.first_token_at)


def test_behind_a_buffering_proxy_chat_and_speed_tests_give_the_reason(serve, registry, tmp_path):
    (server := serve(OpenAi)).held, server.step_s = 999, 0.02
    server.scripts = [[*[delta(content=" word")] * 20, delta("length"), usage(9, 20), "[DONE]"]] * 9
    record = reply(registry, on(server))
    assert (metrics.decode_tokens_per_s(record), list(wording.remarks(record))) == (None, [AT_ONCE])
    with closing(Workspace(write_catalog(tmp_path, {"far": described(server)}))) as workspace:
        plan = Plan(("far",), Grid((40,), (20,), (1,), rounds=1))
        test = workspace.runner.start(workspace.speed_tests.prepare(plan, workspace.catalog()))
        assert test.job.wait(60)
        stored = workspace.speed_tests.store.get(test.result.id)
    for run in (test.result, stored):
        assert cells_of(run)[0].row(Limits())["decode_tokens_per_s"] is None
        assert b"arrived all at once" in report(run, Limits(), ["far"])
