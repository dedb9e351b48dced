"""Running the replies of one turn, one after another or together."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from backends.contract import ChatMessage
from backends.host.other_load import wait_for_quiet
from backends.kinds import BACKENDS
from backends.registry import Registry
from catalog.schema import Entry
from common.i18n import msg
from common.jobs import POLL_S, Job, Progress
from history.records import Record
from runs.forcing import require_forcing_before_a_load
from runs.replies import answer, outcome_in

DRAWN_WITHIN_S = 0.7
KEEP_EVERY_S = 5


@dataclass(eq=False)
class Asked:
    entry: Entry
    messages: list[ChatMessage]
    record: Record
    job: Job
    loaded: threading.Event = field(default_factory=threading.Event)


@dataclass
class Answering:
    registry: Registry
    replies: Sequence[Asked]
    together: bool
    drawn: threading.Event | None  # A page sets it, once it has drawn the turn.
    keep: Callable[[list[Record]], None]  # Called now and then, with the text so far.
    finish: Callable[[Record], None]

    def start(self, watching: Job) -> None:
        local = [one for one in self.replies if BACKENDS[one.entry.backend].local]
        for one in self.replies:
            one.job.start(partial(self._reply, one, local if one in local else [one]))
        watching.start(self._watch)

    def _reply(self, one: Asked, peers: list[Asked], job: Job) -> None:
        with outcome_in(one.record):
            if self.together:
                self._load_with(one, peers)
            else:
                wait_for_turn(job, [peer.job for peer in peers[: peers.index(one)]])
            require_forcing_before_a_load(one.entry, self.registry, job)
            with self.registry.use(one.entry, job) as loaded:
                if self.drawn and loaded.backend.local and not self.together:
                    # A browser on this machine would otherwise draw on the first token's time.
                    self.drawn.wait(DRAWN_WITHIN_S)
                    wait_for_quiet(job, lasting_s=0.1, at_most_s=DRAWN_WITHIN_S)
                answer(loaded, one.entry, one.messages, one.record, job)
        self.finish(one.record)

    def _load_with(self, one: Asked, peers: list[Asked]) -> None:
        """All load before any starts. None holds its engine meanwhile, in case not all fit."""
        try:
            require_forcing_before_a_load(one.entry, self.registry, one.job)
            self.registry.load(one.entry, one.job)
        finally:
            one.loaded.set()
        for peer in peers:
            while not peer.loaded.wait(POLL_S):
                one.job.report(msg("Waiting for another model to load"))
                one.job.check()

    def _watch(self, job: Job) -> None:
        """In a thread of its own, so that the disk never delays a timed reply."""
        kept_at = time.monotonic()
        while running := [one for one in self.replies if not one.job.finished]:
            job.progress = nameless([one.job.progress for one in running])
            if running[0].job.cancelled:
                job.cancel()  # Which the page shows as stopping.
            if time.monotonic() - kept_at > KEEP_EVERY_S:
                kept_at = time.monotonic()
                self.keep([t.record for t in running if t.record.text or t.record.reasoning])
            running[0].job.wait(POLL_S)


def nameless(reports: Sequence[Progress | None]) -> Progress:
    """Only what is no model's doing: a queue, or bytes to fetch."""
    for report in filter(None, reports):
        if report.queued:
            return report
        if report.in_bytes:
            return replace(report, step=msg("Getting a model ready"), detail=None)
    return Progress(msg("The models are at work. Their answers will appear together"))


def wait_for_turn(job: Job, earlier: list[Job]) -> None:
    for other in earlier:
        job.report(msg("Waiting for its turn, so that the figures are fair"))
        while not other.wait(POLL_S):
            job.check()
    job.check()
