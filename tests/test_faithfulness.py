"""How faithful a variant is gets measured in the arithmetic that runs, and is never assumed."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from backends.dashinfer import selfcheck
from backends.dashinfer.backend import DashInferBackend
from backends.host import machine
from backends.registry import Registry
from common.jobs import Job
from compare.tuning.findings import _faithfulness_text
from compare.tuning.outcome import VariantResult, _most_faithful
from history.run_variants import TriedVariant
from tests.asking import reply
from tests.checkpoints import entry
from weights.stored import Agreement


def test_dashinfer_is_measured_in_the_precision_that_runs(models, registry):
    model = entry(models.tiny, engine={"precision": "auto"})
    record = reply(registry, model, max_new_tokens=1)
    runs_in = "bfloat16" if machine.has_bfloat16() else "float32"
    assert (record.backend, record.precision) == ("dashinfer", runs_in)
    backend = registry.load(model, Job()).backend
    measured = backend._checked().measured[runs_in]
    assert 0 < measured.gap < selfcheck.LIMITS[runs_in]
    assert backend.agreement() == Agreement(measured.english, measured.chinese)


@pytest.fixture
def coarse_bfloat16(monkeypatch, empty_cache):
    """On any CPU, bfloat16 is the real engine in float32 with its `faults` put into the result."""
    run_task, faults = selfcheck.run_task, []

    def run_with_faults(module, spec, *rest):
        if spec.get("precision") != "bfloat16":
            return run_task(module, spec, *rest)
        found = run_task(module, spec | {"precision": "float32"}, *rest)
        for fault in faults:
            fault(found["while_writing"])
        return found

    monkeypatch.setattr(machine, "has_bfloat16", lambda: True)
    monkeypatch.setattr(selfcheck, "run_task", run_with_faults)
    return faults


def test_a_model_that_bfloat16_spoils_is_handed_on_but_still_runs_in_float32(
    models, coarse_bfloat16, started
):
    def lower_every_chance(predictions):
        predictions[:] = [[(token, value - 1) for token, value in listed] for listed in predictions]

    coarse_bfloat16.append(lower_every_chance)
    exact, usual = entry(models.tiny), entry(models.tiny, engine={"precision": "auto"})
    with closing(Registry()) as registry:
        assert reply(registry, exact, max_new_tokens=1).backend == "dashinfer"
        assert registry.preview(usual, Job()).unloaded.self_check() is None
        started.clear()
        record = reply(registry, usual, max_new_tokens=1)
    assert started.count("dashinfer probe") == 1  # float32 is not measured again.
    assert (record.backend, record.precision) == ("llamacpp", "float16")
    assert "In bfloat16, DashInfer changes" in str(record.notices[0])

    started.clear()
    with closing(Registry()) as registry:
        backends = [reply(registry, model, max_new_tokens=1).backend for model in (exact, usual)]
    assert backends == ["dashinfer", "llamacpp"]
    assert started == ["dashinfer engine", "llamacpp engine"]


def test_each_precision_and_language_has_its_own_figure(
    models, coarse_bfloat16, monkeypatch, registry
):
    def swap_the_first_two_in_the_last_twenty(predictions):
        for listed in predictions[-20:]:
            listed[:2] = listed[1::-1]

    coarse_bfloat16.append(swap_the_first_two_in_the_last_twenty)
    monkeypatch.setattr(DashInferBackend, "start_worker", lambda *_: None)
    usual = registry.load(entry(models.tiny, engine={"precision": "auto"}), Job()).backend
    exact = DashInferBackend(entry(models.tiny)).agreement()
    assert min(exact.english, exact.chinese, usual.agreement().english) > 0.98
    assert usual.agreement().chinese == pytest.approx(0.9, abs=0.02)


def result(precision, share, changes=2):
    agreement = None if share is None else Agreement(1, share)
    tried = TriedVariant(
        model="a",
        label="A",
        backend="any",
        changes=dict.fromkeys("abc"[:changes]),
        engine={"precision": precision},
        agreement=agreement,
    )
    return VariantResult(tried, cell=None, measured_again=True)


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        (("float16", 0.99), ("bfloat16", 0.97)),
        (("q8_0", 0.99), ("bfloat16", 0.97)),
        (("float16", 0.986, 1), ("float32", 0.994, 2)),  # Both are shown as 99%.
        (("float16", 0.99, 1), ("bfloat16", None, 2)),
        (("bfloat16", None, 2), ("q4_0", 0.7, 1)),
    ],
)
def test_among_equally_fast_variants_only_a_measurement_or_the_bits_decide(better, worse):
    better, worse = result(*better), result(*worse)
    assert _most_faithful([worse, better]) is better is _most_faithful([better, worse])


def test_what_was_not_measured_has_no_figure():
    unmeasured = replace(result("float32", None), cell=SimpleNamespace(rounds=["timed"]))
    assert unmeasured.same_top_token is None
    assert _faithfulness_text(unmeasured) == "not measured"
