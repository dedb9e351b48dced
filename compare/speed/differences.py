"""The conditions under which a speed test ran, and those that differ between two tests."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from common.i18n import tr
from history.speed_tests import SpeedTest

ABSENT = "–"


def flat(values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yields the name and text of every value that is set, however deeply it is nested."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flat(value)
        elif isinstance(value, list | tuple):
            yield name, ", ".join(map(str, value))
        elif value is not None:
            yield name, str(value)


def conditions(run: SpeedTest, left_out: Collection[str] = ()) -> dict[tuple[str, str], str]:
    """Returns the run's conditions by topic and name, without the variants that are `left_out`."""
    # The plan's overrides show in each variant's settings.
    plan = {name: run.plan[name] for name in run.plan if name not in ("overrides", "variants")}
    topics: list[tuple[str, Mapping[str, Any]]] = [
        (tr("Test"), plan),
        (tr("Machine"), run.machine),
        (tr("Versions"), run.versions),
    ]
    for variant_id, variant in run.models.items():
        if variant_id not in left_out:
            # The topic names the model already, and a key tells a reader nothing.
            topics.append((variant_id, variant.model_dump(exclude={"model", "speed_key"})))
    return {(topic, name): text for topic, values in topics for name, text in flat(values)}


def differences(first: SpeedTest, second: SpeedTest) -> list[tuple[str, str, str, str]]:
    """Lists the conditions that differ, each as its topic, its name and both runs' values."""
    # That only one run has a model shows once, in the test's list of models.
    not_in_both = first.models.keys() ^ second.models.keys()
    of_first, of_second = conditions(first, not_in_both), conditions(second, not_in_both)
    return [
        (*key, of_first.get(key, ABSENT), of_second.get(key, ABSENT))
        for key in of_first | of_second
        if of_first.get(key) != of_second.get(key)
    ]
