"""The loop that asks a taught model's rows, which it answers many at a time."""

from collections.abc import Iterator, Sequence
from time import perf_counter

from backends.registry import Registry
from backends.variant import Variant
from common.jobs import Job
from history.records import Record
from runs.taught_replies import answer_many

FEWEST_AT_ONCE = 16
MOST_AT_ONCE = 512
SECONDS_A_GROUP = 3  # A cancel loses the group at work, and progress moves once for each.


def answer_in_groups(
    registry: Registry, variant: Variant, texts: Sequence[str], job: Job
) -> Iterator[list[Record]]:
    """Yields the texts' records in their order, in groups that grow with the model's speed."""
    start, size = 0, FEWEST_AT_ONCE
    while start < len(texts):
        job.check()
        # It is let go between groups, so that another model can have its turn in the memory.
        with registry.use(variant, job) as loaded:
            began = perf_counter()
            records = answer_many(loaded, variant.entry, texts[start : start + size], job)
            seconds_each = (perf_counter() - began) / len(records)
        yield records
        start += len(records)
        size = max(FEWEST_AT_ONCE, min(MOST_AT_ONCE, round(SECONDS_A_GROUP / seconds_each)))
