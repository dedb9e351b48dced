"""Running the replies of one turn, one after another or together."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from backends.contract import ChatMessage
from backends.host.other_load import wait_for_quiet
from backends.kinds import BACKENDS
from backends.preview import Preview
from backends.registry import Registry
from catalog.schema import Entry
from common.i18n import msg
from common.jobs import POLL_S, Job, Progress
from history.records import Record
from runs.forcing import require_forcing_before_a_load
from runs.prompts import ModelRequest
from runs.replies import answer, outcome_in, reply_unasked

DRAWN_WITHIN_S = 0.7  # How long a reply waits for a page to be drawn before it starts anyway.
KEEP_EVERY_S = 5  # How often the text of unfinished replies is stored.


@dataclass(eq=False)
class PendingReply:
    """A reply that is to be written: what its model is sent, and the record that it fills."""

    entry: Entry
    messages: list[ChatMessage]
    record: Record
    job: Job
    load_ended: threading.Event = field(default_factory=threading.Event)  # Even if it failed.
    # Gives the request with the conversation's documents. Indexing them may take seconds.
    with_documents: Callable[[Preview], ModelRequest] | None = None


@dataclass
class Answering:
    """Writes each of a turn's replies in a thread of its own."""

    registry: Registry
    replies: Sequence[PendingReply]
    together: bool  # Whether local models answer at the same time, and not in turn.
    drawn: threading.Event | None  # A page sets it, once it has drawn the turn.
    save_unfinished: Callable[[list[Record]], None]  # Called now and then, with the text so far.
    on_finished: Callable[[Record], None]
    on_all_finished: Callable[[], None]

    def start(self, turn_job: Job) -> None:
        """Starts the replies, and the turn's own job, which lasts until all have ended."""
        local = [reply for reply in self.replies if BACKENDS[reply.entry.backend].local]
        for reply in self.replies:
            sharing_the_cpu = local if reply in local else [reply]
            reply.job.start(partial(self._write, reply, sharing_the_cpu))
        turn_job.start(self._watch)

    def _write(self, reply: PendingReply, sharing_the_cpu: list[PendingReply], job: Job) -> None:
        with outcome_in(reply.record):
            self._add_documents(reply)
            if reply_unasked(reply.entry, reply.messages, reply.record):
                reply.load_ended.set()
            else:
                self._ask(reply, sharing_the_cpu, job)
        self.on_finished(reply.record)

    def _ask(self, reply: PendingReply, sharing_the_cpu: list[PendingReply], job: Job) -> None:
        if self.together:
            self._load_and_wait_for(reply, sharing_the_cpu)
        else:
            earlier = sharing_the_cpu[: sharing_the_cpu.index(reply)]
            wait_for_turn(job, [other.job for other in earlier])
        require_forcing_before_a_load(reply.entry, self.registry, job)
        with self.registry.use(reply.entry, job) as loaded:
            if self.drawn and loaded.backend.local and not self.together:
                # A browser on this machine would otherwise draw on the first token's time.
                self.drawn.wait(DRAWN_WITHIN_S)
                wait_for_quiet(job, lasting_s=0.1, at_most_s=DRAWN_WITHIN_S)
            answer(loaded, reply.entry, reply.messages, reply.record, job)

    def _add_documents(self, reply: PendingReply) -> None:
        if reply.with_documents is None:
            return
        reply.job.report(msg("Reading the documents"))
        try:
            preview = self.registry.preview(reply.entry, reply.job)
            reply.entry, reply.messages = reply.with_documents(preview)
        except BaseException:
            reply.load_ended.set()  # Or the other replies would wait for its model.
            raise
        reply.record.messages = reply.messages
        self.save_unfinished([reply.record])

    def _load_and_wait_for(self, reply: PendingReply, others: list[PendingReply]) -> None:
        """Loads the reply's model and waits for the others', so that all can start at once."""
        try:
            require_forcing_before_a_load(reply.entry, self.registry, reply.job)
            # The engine is not held meanwhile, in case not all of them fit in memory.
            self.registry.load(reply.entry, reply.job)
        finally:
            reply.load_ended.set()
        for other in others:
            while not other.load_ended.wait(POLL_S):
                reply.job.report(msg("Waiting for another model to load"))
                reply.job.check()

    def _watch(self, turn_job: Job) -> None:
        """Reports progress and stores unfinished text, so that no timed reply waits for a disk."""
        saved_at = time.monotonic()
        while running := [reply for reply in self.replies if not reply.job.finished]:
            turn_job.progress = progress_without_names([reply.job.progress for reply in running])
            if running[0].job.cancelled:
                turn_job.cancel()  # The page shows that as stopping.
            if time.monotonic() - saved_at > KEEP_EVERY_S:
                saved_at = time.monotonic()
                records = [reply.record for reply in running]
                begun = [record for record in records if record.text or record.reasoning]
                self.save_unfinished(begun)
            running[0].job.wait(POLL_S)
        self.on_all_finished()


def progress_without_names(reports: Sequence[Progress | None]) -> Progress:
    """Sums up the replies' progress for a blind turn, where only a queue or a download may show."""
    queued = [report for report in reports if report and report.queued]
    if queued:  # The replies' threads join a queue in any order.
        return min(queued, key=lambda report: report.place)
    for report in reports:
        if report and report.in_bytes:
            return replace(report, step=msg("Getting a model ready"), detail=None)
    return Progress(msg("The models are at work. Their answers will appear together"))


def wait_for_turn(job: Job, earlier: list[Job]) -> None:
    """Waits until the earlier jobs have ended, unless this one is cancelled."""
    for other in earlier:
        job.report(msg("Waiting for its turn, so that the figures are fair"))
        while not other.wait(POLL_S):
            job.check()
    job.check()
