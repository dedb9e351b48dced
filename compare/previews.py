"""Previews of models for the pages, which are found in the background so that no page waits."""

import math
import threading
from dataclasses import dataclass
from enum import IntEnum

from backends.preview import Preview
from backends.registry import Registry
from backends.variant import load_keys
from catalog.schema import SOURCES, Entry
from common import clock
from common.i18n import msg
from common.jobs import Job
from weights.encoders import names_a_shipped_encoder

# How old a preview may be before it is found anew. In a list of all models it is kept for longer,
# as finding so many would disturb timings.
FRESH_S = 30
LISTED_FRESH_S = 3600


class Readiness(IntEnum):
    """How near a model is to answering. The more promising sort first."""

    READY = 0
    TO_DOWNLOAD = 1
    UNKNOWN = 2
    TOO_LARGE = 3
    UNREACHABLE = 4


READINESS_NAMES = {
    Readiness.READY: msg("ready"),
    Readiness.TO_DOWNLOAD: msg("needs a download"),
    Readiness.TOO_LARGE: msg("will not fit"),
    Readiness.UNREACHABLE: msg("cannot be reached"),
}


@dataclass
class _Inquiry:
    """A job that finds one entry's preview."""

    weights: str
    job: Job
    asked_at: float
    preview: Preview | None  # Until the job ends, that of the inquiry before it.

    def is_outdated(self, fresh_s: float) -> bool:
        return self.job.finished and clock.now() - self.asked_at > fresh_s


def _weights_of(entry: Entry) -> str:
    """Returns a text that is equal for entries with the same weights."""
    return entry.model_dump_json(include={*SOURCES, "gguf", "revision", "url"})


class Previews:
    """The latest preview of each entry that a page has asked about."""

    def __init__(self, registry: Registry) -> None:
        self.asked = 0  # How many inquiries were ever started.
        self._registry = registry
        self._lock = threading.Lock()
        self._inquiries: dict[tuple[str, ...], _Inquiry] = {}  # The latest, by load keys.

    def get(self, entry: Entry, fresh_s: float = FRESH_S) -> Preview | None:
        """Returns the latest preview at once, and starts finding a new one if that is too old.

        It is None until the first has been found, which may take a hub some seconds.
        """
        key = load_keys(entry)
        with self._lock:
            latest = self._inquiries.get(key)
            if latest is None or latest.is_outdated(fresh_s):
                latest = self._start_inquiry(entry, meanwhile=latest.preview if latest else None)
                self._inquiries[key] = latest
            return latest.preview

    def inspected(self, entry: Entry) -> Preview | None:
        """Returns what `get` does, but None if the model's files could not be read."""
        preview = self.get(entry)
        return preview if preview and preview.inspected else None

    def known(self, entry: Entry) -> Preview | None:
        """Returns any preview of these weights, whatever its settings, and starts no inquiry."""
        weights = _weights_of(entry)
        with self._lock:
            for inquiry in self._inquiries.values():
                if inquiry.weights == weights and inquiry.preview and inquiry.preview.inspected:
                    return inquiry.preview
        return None

    def is_encoder(self, entry: Entry) -> bool:
        """Returns whether it is known to be a sentence encoder, and starts no inquiry."""
        if names_a_shipped_encoder(entry):
            return True
        preview = self.known(entry)
        return preview is not None and preview.is_encoder

    def readiness(self, entry: Entry) -> Readiness:
        """Sums up the entry's preview, for a list of all models."""
        if self._registry.loaded(entry):
            return Readiness.READY
        preview = self.get(entry, fresh_s=LISTED_FRESH_S)
        if preview is None:
            return Readiness.UNKNOWN
        if preview.problem:
            return Readiness.TOO_LARGE if preview.inspected else Readiness.UNREACHABLE
        return Readiness.TO_DOWNLOAD if preview.footprint.download else Readiness.READY

    def refresh(self) -> None:
        """Marks all previews as old, after a change on disk. Each stands until it is found anew."""
        with self._lock:
            for inquiry in self._inquiries.values():
                inquiry.asked_at = -math.inf

    def answered(self) -> int:
        """Counts the inquiries that have ended, of all that were `asked`."""
        with self._lock:
            running = sum(not inquiry.job.finished for inquiry in self._inquiries.values())
            return self.asked - running

    def _start_inquiry(self, entry: Entry, meanwhile: Preview | None) -> _Inquiry:
        inquiry = _Inquiry(_weights_of(entry), Job(), clock.now(), meanwhile)

        def find_preview(job: Job) -> None:
            inquiry.preview = self._registry.preview(entry, job)

        self.asked += 1
        inquiry.job.start(find_preview)
        return inquiry
