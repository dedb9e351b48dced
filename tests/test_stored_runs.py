"""The shapes of speed tests and tunings in the history, and their migration from schema 11."""

import json
import sqlite3
from contextlib import closing

import pytest

from common.i18n import joined, msg
from compare.speed.cells import Limits
from compare.speed.exports import run_json
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from compare.speed.series import series_of
from compare.tuning.plan import TuningPlan
from history.database import MIGRATIONS, Database
from history.run_variants import MeasuredVariant, TriedVariant
from history.speed_tests import SpeedTestStore, Tuning
from tests.speed import made_round, made_run
from weights.stored import Agreement

RELEASED_SCHEMA = 11
REASON = joined(msg("It takes {size}.", size=3), msg("Too large."))
AS_RELEASED = {  # By run id: whether it was listed, its plan, and its variants.
    "speed": (
        True,
        {
            "models": ["模型"],
            "grid": {"input_tokens": [20], "output_tokens": [4], "users": [1], "rounds": 2},
        },
        {
            "模型": {"label": "M", "backend": "b", "setup": "key", "settings": {"top_k": None}},
            "模型#2": {"label": "M, 8-bit", "backend": "b"},
        },
    ),
    "tuning": (
        False,
        {"tuning": {"model": "m", "goal": "memory", "minutes": 0.5}, "settings": "key"},
        {
            "m": {
                "label": "M",
                "backend": "b",
                "changes": {},
                "engine": {"threads": 2},
                "made": [],
                "agreement": None,
                "over_limit": True,
                "searched": 0,
                "final": 4,
            },
            "m#2": {
                "label": "M, 8-bit",
                "backend": "b",
                "changes": {"precision": "q8_0"},
                "engine": {},
                "made": ["/缓存/a"],
                "agreement": {"english": 1, "chinese": 0.5},
            },
            "m#10": {
                "label": "M, 4-bit",
                "backend": "b",
                "changes": {"precision": "q4_0"},
                "engine": {},
                "skipped": REASON.to_json(),
            },
        },
    ),
    "tuning that never began": (False, {"tuning": {"model": "n"}, "settings": "other"}, {}),
    "arrivals": (
        False,
        {"arrivals": {"key": "asked", "per_s": 0.25}},
        {"m#3": {"label": "M", "backend": "b"}},
    ),
}


@pytest.fixture
def store(tmp_path):
    return SpeedTestStore(Database(tmp_path / "history.sqlite3"))


@pytest.fixture
def migrated(store, tmp_path):
    """The store, on a file that holds `AS_RELEASED` in the released schema."""
    with closing(sqlite3.connect(tmp_path / "history.sqlite3")) as connection, connection:
        schema = ";".join(MIGRATIONS[:RELEASED_SCHEMA])
        connection.executescript(f"BEGIN; {schema}; PRAGMA user_version = {RELEASED_SCHEMA}")
        for run_id, (listed, plan, models) in AS_RELEASED.items():
            connection.execute(
                """INSERT INTO runs
                VALUES (?, 'local', 0, 'finished', '', 'null', ?, '{}', '{}', ?, ?)""",
                (run_id, json.dumps(plan), json.dumps(models), listed),
            )
    return store


def test_a_released_speed_tests_variants_get_their_model(migrated):
    (run,) = migrated.latest(9)
    assert Plan.of(run) == Plan(("模型",), Grid((20,), (4,), (1,), rounds=2))
    assert run.plan["variants"] == {}
    assert list(run.models.items()) == [
        (
            "模型",
            MeasuredVariant(
                model="模型", label="M", backend="b", speed_key="key", settings={"top_k": None}
            ),
        ),
        ("模型#2", MeasuredVariant(model="模型", label="M, 8-bit", backend="b")),
    ]


def test_a_released_tuning_keeps_every_fact(migrated):
    (run,) = migrated.tunings(9, model="m")
    assert TuningPlan.of(run) == TuningPlan("m", "memory", minutes=0.5)
    assert run.starting_speed_key == "key" and list(run.models) == ["m", "m#2", "m#10"]

    def tried(label, changes, **facts):
        facts = {"engine": {}} | facts
        return TriedVariant(model="m", label=label, backend="b", changes=changes, **facts)

    assert list(run.models.values()) == [
        tried("M", {}, engine={"threads": 2}, over_limit=True, search_rounds=0, final_rounds=4),
        tried(
            "M, 8-bit",
            {"precision": "q8_0"},
            converted_folders=["/缓存/a"],
            agreement=Agreement(1, 0.5),
        ),
        tried("M, 4-bit", {"precision": "q4_0"}, skipped=REASON),
    ]
    assert migrated.get_tuning("tuning that never began").models == {}


def test_released_arrivals_are_still_found_by_their_key(migrated):
    run = migrated.arrivals("asked")
    assert (run.plan, run.models["m#3"].model) == ({"key": "asked", "per_s": 0.25}, "m")
    assert migrated.arrivals("other") is None and migrated.get_tuning(run.id) is None


def test_a_tuning_comes_back_as_it_was_stored(store):
    variant = TriedVariant(
        model="m",
        label="M",
        backend="b",
        changes={"threads": 2},
        engine={"cpus": [0, 1]},
        agreement=Agreement(0.9, 0.8),
        skipped=REASON,
    )
    run = Tuning("local", {"model": "m"}, {}, {}, {"m": variant}, problem=REASON)
    run.starting_speed_key = "key"
    run.rounds.append(made_round("m", (20, 4, 2), wait=1, pace=10))
    store.save(run)
    assert store.get(run.id) == run
    assert str(store.get(run.id).models["m"].skipped) == "It takes 3. Too large."


def test_a_variants_model_is_stored_and_not_read_from_its_id(store):
    run = made_run([made_round(variant_id, (20, 4, 1), 1, 10) for variant_id in ("x", "y#7")])
    for variant in run.models.values():
        variant.model = "m"
    store.save(run)
    stored = store.get(run.id)
    exported = json.loads(run_json(stored, Limits()))
    assert [part["model"] for part in (*exported["rows"], *exported["rounds"])] == ["m"] * 4
    numbered = [(series.model, series.variant_number) for series in series_of(stored)]
    assert numbered == [("m", 1), ("m", 2)]
