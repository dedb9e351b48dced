"""What to expect of a model before its first reply, found in the background for pages."""

import math
import threading
from dataclasses import dataclass

from backends.preview import DoesNotFit, Preview, require_fit
from backends.registry import Registry, engine_key
from catalog.schema import Entry
from common import clock
from common.errors import explain
from common.i18n import Message
from common.jobs import Job

FRESH_S = 30


@dataclass(frozen=True)
class Outlook:
    preview: Preview | None = None
    problem: Message | None = None
    lighter_fits: bool = False


def outlook_of(registry: Registry, entry: Entry, job: Job) -> Outlook:
    seen = None
    try:
        seen = registry.preview(entry, job)
        require_fit(entry, seen, job)
    except Exception as error:
        return Outlook(seen, explain(error), isinstance(error, DoesNotFit) and error.lighter_fits)
    return Outlook(seen)


@dataclass
class _Inquiry:
    weights: str
    job: Job
    asked_at: float
    outlook: Outlook | None


def _weights(entry: Entry) -> str:
    return entry.model_dump_json(include={"source", "revision", "adapter", "url"})


class Outlooks:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._lock = threading.Lock()
        self.asked = 0
        self._inquiries: dict[str, _Inquiry] = {}

    def get(self, entry: Entry) -> Outlook | None:
        """The latest known, at once. None until the first answer, which may take a hub seconds."""
        with self._lock:
            known = self._inquiries.get(key := engine_key(entry))
            if not known or (known.job.finished and clock.now() - known.asked_at > FRESH_S):
                inquiry = _Inquiry(
                    _weights(entry), Job(), clock.now(), known.outlook if known else None
                )
                self.asked += 1
                inquiry.job.start(lambda _: self._inquire(entry, inquiry))
                known = self._inquiries[key] = inquiry
            return known.outlook

    def refresh(self) -> None:
        """Something on disk has changed. What is known stands until the new answers come."""
        with self._lock:
            for inquiry in self._inquiries.values():
                inquiry.asked_at = -math.inf

    def known(self, entry: Entry) -> Preview | None:
        """Of these weights, with whatever engine settings. It asks nobody."""
        with self._lock:
            alike = (i.outlook for i in self._inquiries.values() if i.weights == _weights(entry))
            return next((outlook.preview for outlook in alike if outlook and outlook.preview), None)

    def answered(self) -> int:
        """How many of those `asked`."""
        with self._lock:
            return self.asked - sum(not known.job.finished for known in self._inquiries.values())

    def _inquire(self, entry: Entry, inquiry: _Inquiry) -> None:
        inquiry.outlook = outlook_of(self._registry, entry, inquiry.job)
