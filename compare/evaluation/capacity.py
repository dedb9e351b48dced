"""How many people the winner serves, and a short run with random arrivals that tests that."""

import math
import random
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from backends.host import activity, environment
from backends.variant import Variant
from common import clock
from common.digests import digest
from common.i18n import Message, joined, msg
from common.jobs import Job, Progress
from compare import metrics
from compare.reports.sentences import amount, number
from compare.speed.cells import Spread, successes
from compare.speed.run import SpeedTests
from compare.verdict.assessment import Assessment, whole_answer_s
from compare.verdict.marks import question_key
from compare.verdict.needs import Needs
from history.records import Record
from history.speed_tests import Round, SpeedTest, Status, Workload
from runs.asking import Asker
from runs.runner import Run
from scoring.case import Case

BUSY_SHARE = 0.5  # With random arrivals, a queue grows quickly beyond this.
USUAL_MINUTES = 10
ARRIVALS, FEWEST_ARRIVALS, ABOUT_S = 40, 12, 90
KEPT_UP = 6  # At that share, 19 in 20 take at most this many times the time of one alone.


@dataclass(frozen=True)
class Capacity:
    one: Assessment
    users: int
    answer_s: float  # In the median, with that many at once.

    @classmethod
    def of(cls, one: Assessment | None) -> "Capacity | None":
        if not (one and one.speed and one.card.answered):
            return None
        seconds = one.speed.cell.spread(partial(whole_answer_s, tokens=one.answer_tokens)).p50
        return cls(one, one.speed.cell.workload.users, seconds) if seconds else None

    @property
    def per_hour(self) -> float:
        return 3600 * self.users / self.answer_s

    def colleagues(self, every_minutes: float) -> int:
        return math.floor(BUSY_SHARE * self.per_hour * every_minutes / 60)

    @property
    def key(self) -> str:
        """Of the runs that test it."""
        variant, asked = self.one.variant, [question_key(c, 0) for c in self.one.card.first_asked]
        return digest(variant.speed_key, variant.answer_key, self.users, asked)

    def sentence(self, every_minutes: float) -> Message:
        return msg(
            "It writes about {answers} answers an hour. That serves about {people} colleagues who "
            "each ask once every {minutes:g} min.",
            answers=number(float(f"{self.per_hour:.2g}")),
            people=number(float(f"{self.colleagues(every_minutes):.2g}")),
            minutes=every_minutes,
        )

    def assumptions(self) -> Message:
        return msg(
            "This assumes questions like yours, answers of about {tokens:.0f} tokens, people who "
            "ask independently of each other, and a machine with no other work. The model is then "
            "busy half of the time, which keeps queues short.",
            tokens=self.one.answer_tokens,
        )

    def tested(self, run: SpeedTest, needs: Needs) -> tuple[bool, Message]:
        """Whether that run confirms it."""
        records = run.rounds[0].records
        good = successes(records)
        wait, whole = (Spread.of(map(m, good)).p95 or 0 for m in (metrics.ttft_s, metrics.total_s))
        said = msg(
            "{count} of your questions arrived at random, at that rate. 19 in 20 began within "
            "{wait}, and were whole within {whole}.",
            count=len(records),
            wait=amount("wait_s", wait),
            whole=amount("answer_s", whole),
        )
        kept_up = len(good) == len(records) and whole <= KEPT_UP * self.answer_s
        within = wait <= (needs.wait_s or math.inf) and whole <= (needs.answer_s or math.inf)
        if kept_up and within:
            return True, joined(msg("Confirmed."), said)
        reason = msg("That misses your needs.") if kept_up else msg("It did not keep up.")
        return False, joined(msg("Not confirmed."), said, reason, msg("Plan for fewer people."))


def arrival_times(per_s: float, seed: int) -> Iterator[float]:
    """Random moments at just that mean rate, as so short a run could miss it by a third."""
    count = min(ARRIVALS, max(FEWEST_ARRIVALS, round(ABOUT_S * per_s)))
    chance = random.Random(seed)
    return iter(sorted(chance.uniform(0, count / per_s) for _ in range(count)))


class ArrivalRun(Run[SpeedTest]):
    busy = msg("A speed test is running. Wait for it, or cancel it.")

    def __init__(
        self, tests: SpeedTests, capacity: Capacity, variant: Variant, seed: int, owner: str
    ) -> None:
        self._tests, self._variant, self._seed = tests, variant, seed
        self._cases, self._id = capacity.one.card.first_asked, capacity.one.variant.id
        self._per_s = BUSY_SHARE * capacity.per_hour / 3600
        plan = {"arrivals": {"key": capacity.key, "per_s": self._per_s}}
        models = {self._id: {"label": capacity.one.variant.label, "backend": variant.backend}}
        facts = environment.hardware(), environment.versions()
        super().__init__(SpeedTest(owner, plan, *facts, models, kind="arrivals"))

    def save(self) -> None:
        self._tests.store.save(self.result)

    def measure(self, job: Job) -> Status:
        registry, records = self._tests.registry, list[Record]()
        asker = Asker(registry, self._variant, self._seed, lambda *_: None)
        times = list(arrival_times(self._per_s, self._seed))
        cases = cycle(random.Random(self._seed).sample(self._cases, len(self._cases)))

        def ask(case: Case, user: Job) -> None:
            with job.on_cancel(user.cancel):
                records.append(asker.answer(case, user).record)

        with ExitStack() as held:
            if self._variant.kind.local:
                held.enter_context(activity.alone(job))
            held.callback(registry.release, self._variant.entry)
            asker.answer(next(cases), job)  # Loads it, and warms it up.
            started, users = clock.now(), []
            for place, moment in enumerate(times):
                job.progress = Progress(msg("Questions arrive at random"), place, len(times))
                job.pause(max(0, started + moment - clock.now()))
                users.append(Job(job.team).start(partial(ask, next(cases))))
            for user in users:
                user.wait()
        job.check()
        self.result.rounds.append(Round(self._id, Workload(0, 0, len(records)), records))
        return "finished"
