"""One prompt with the saved and the proposed settings, on the same seed. Nothing is stored."""

from functools import partial

from access.roles import AT_THE_MACHINE, User
from assistants.assistant import Assistant
from backends.registry import Registry
from catalog.schema import Entry
from common.jobs import Job
from compare.chat.answering import wait_for_turn
from compare.chat.conversation import require_text
from compare.chat.turns import Reply
from compare.cost import require_may_run
from runs.replies import answer, draw_seed, new_record, outcome_in
from scoring.case import Case


class Trial:
    def __init__(
        self,
        registry: Registry,
        saved: Entry,
        proposed: Entry,
        prompt: str,
        user: User = AT_THE_MACHINE,
    ) -> None:
        require_text(prompt)
        require_may_run(user, saved, proposed, registry)
        self._registry, self.prompt, self.entries = registry, prompt, (saved, proposed)
        seeds = (entry.generation.seed for entry in (proposed, saved))
        self.seed = next((seed for seed in seeds if seed is not None), draw_seed())
        self.replies: list[Reply] = []
        for entry in self.entries:
            earlier = [reply.job for reply in self.replies if reply.job]
            reply = Reply(new_record(entry, prompt))
            self.replies.append(reply)
            reply.job = Job(owner=user.id).start(partial(self._reply, entry, reply, earlier))

    def stop(self) -> None:
        for reply in reversed(self.replies):
            if reply.job:
                reply.job.cancel()

    def close(self) -> None:
        """Stops it, and unloads an engine that was loaded only to be tried."""
        self.stop()
        self._registry.release(self.entries[1])

    def _reply(self, entry: Entry, reply: Reply, earlier: list[Job], job: Job) -> None:
        if entry.generation.seed is None:  # Otherwise the seed itself may be what is tried.
            entry = entry.with_values({"generation": {"seed": self.seed}})
        messages = Assistant(entry).request(Case(self.prompt)).messages
        with outcome_in(reply.record):
            wait_for_turn(job, earlier)
            with self._registry.use(entry, job) as loaded:
                answer(loaded, entry, messages, reply.record, job)
