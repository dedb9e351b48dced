"""The conditions of a run as flat facts, and those that differ between two runs."""

from collections.abc import Iterator, Mapping
from typing import Any

from common.i18n import tr
from history.speed_tests import SpeedTest

ABSENT = "–"


def flat(values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flat(value)
        elif isinstance(value, list | tuple):
            yield key, ", ".join(map(str, value))
        elif value is not None and key != "speed_key":  # A fingerprint tells a reader nothing.
            yield key, str(value)


def conditions(
    run: SpeedTest, models: Mapping[str, object] | None = None
) -> dict[tuple[str, str], str]:
    """Each value, by its topic and name."""
    topics = [
        (tr("Test"), run.plan | {"overrides": None, "variants": None}),
        (tr("Machine"), run.machine),
        (tr("Versions"), run.versions),
        *((model, facts) for model, facts in run.models.items() if not models or model in models),
    ]
    return {(topic, key): value for topic, values in topics for key, value in flat(values)}


def differences(first: SpeedTest, second: SpeedTest) -> list[tuple[str, str, str, str]]:
    """Topic, name and both values. A model that only one run has shows under the test's models."""
    one, other = conditions(first, second.models), conditions(second, first.models)
    differing = (key for key in one | other if one.get(key) != other.get(key))
    return [(*key, one.get(key, ABSENT), other.get(key, ABSENT)) for key in differing]
