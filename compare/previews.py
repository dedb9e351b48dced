"""What to expect of a model before its first reply, found in the background for pages."""

import math
import threading
from dataclasses import dataclass
from enum import IntEnum

from backends.preview import Preview
from backends.registry import Registry
from backends.variant import load_keys
from catalog.schema import Entry
from common import clock
from common.jobs import Job

FRESH_S, LISTED_FRESH_S = 30, 3600


class Readiness(IntEnum):
    """The more promising first."""

    READY = 0
    TO_DOWNLOAD = 1
    UNKNOWN = 2
    TOO_LARGE = 3
    UNREACHABLE = 4


@dataclass
class _Inquiry:
    weights: str
    job: Job
    asked_at: float
    preview: Preview | None


def _weights(entry: Entry) -> str:
    return entry.model_dump_json(include={"source", "gguf", "revision", "adapter", "url"})


class Previews:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._lock = threading.Lock()
        self.asked = 0
        self._inquiries: dict[tuple[str, ...], _Inquiry] = {}

    def get(self, entry: Entry, fresh_s: float = FRESH_S) -> Preview | None:
        """The latest known, at once. None until the first answer, which may take a hub seconds."""
        with self._lock:
            known = self._inquiries.get(key := load_keys(entry))
            if not known or (known.job.finished and clock.now() - known.asked_at > fresh_s):
                meanwhile = known.preview if known else None
                inquiry = _Inquiry(_weights(entry), Job(), clock.now(), meanwhile)
                self.asked += 1
                inquiry.job.start(lambda _: self._inquire(entry, inquiry))
                known = self._inquiries[key] = inquiry
            return known.preview

    def readiness(self, entry: Entry) -> Readiness:
        """For lists of all models. It seldom asks again, as that would disturb timings."""
        if self._registry.loaded(entry):
            return Readiness.READY
        if (seen := self.get(entry, fresh_s=LISTED_FRESH_S)) is None:
            return Readiness.UNKNOWN
        if seen.problem:
            return Readiness.TOO_LARGE if seen.inspected else Readiness.UNREACHABLE
        return Readiness.TO_DOWNLOAD if seen.footprint.download else Readiness.READY

    def inspected(self, entry: Entry) -> Preview | None:
        """None also where the model's files cannot be read."""
        return seen if (seen := self.get(entry)) and seen.inspected else None

    def refresh(self) -> None:
        """Something on disk has changed. What is known stands until the new answers come."""
        with self._lock:
            for inquiry in self._inquiries.values():
                inquiry.asked_at = -math.inf

    def known(self, entry: Entry) -> Preview | None:
        """Of these weights, with whatever engine settings. It asks nobody."""
        with self._lock:
            alike = (i.preview for i in self._inquiries.values() if i.weights == _weights(entry))
            return next((seen for seen in alike if seen and seen.inspected), None)

    def answered(self) -> int:
        """How many of those `asked`."""
        with self._lock:
            return self.asked - sum(not known.job.finished for known in self._inquiries.values())

    def _inquire(self, entry: Entry, inquiry: _Inquiry) -> None:
        inquiry.preview = self._registry.preview(entry, inquiry.job)
