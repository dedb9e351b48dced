"""How many people the winner serves, and a short run with random arrivals that tests that."""

import math
import random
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
from compare.reports.sentences import amount, rough_number
from compare.speed.cells import Spread, successes
from compare.speed.run import SpeedTests
from compare.speed.wording import users_text
from compare.verdict.assessment import Assessment, whole_answer_s
from compare.verdict.needs import Needs
from history.records import Record
from history.run_variants import MeasuredVariant
from history.speed_tests import Round, SpeedTest, Status, Workload
from runs.asking import ask
from runs.runner import Run

BUSY_SHARE = 0.5  # With random arrivals, a queue grows quickly if the model is busier than this.
USUAL_MINUTES = 10  # Between one colleague's questions.
MOST_ARRIVALS = 40
FEWEST_ARRIVALS = 12
TEST_SECONDS = 90
# At that share, 19 answers in 20 take at most this many times as long as one that does not queue.
MOST_SLOWDOWN = 6


@dataclass(frozen=True)
class Capacity:
    assessment: Assessment
    users: int
    answer_s: float  # The median time for a whole answer, with that many users at once.

    @classmethod
    def of(cls, assessment: Assessment | None) -> "Capacity | None":
        """Returns None unless both its speed and the length of its answers are known."""
        if not (assessment and assessment.speed and assessment.card.answered):
            return None
        cell = assessment.speed.cell
        answer_s = cell.spread(partial(whole_answer_s, tokens=assessment.answer_tokens)).p50
        return cls(assessment, cell.workload.users, answer_s) if answer_s else None

    @property
    def per_hour(self) -> float:
        """How many answers it writes in an hour, if it is never idle."""
        return 3600 * self.users / self.answer_s

    def colleagues(self, every_minutes: float) -> int:
        """Returns how many people it serves, if each asks once in that many minutes."""
        return math.floor(BUSY_SHARE * self.per_hour * every_minutes / 60)

    @property
    def key(self) -> str:
        """The key under which a run that tests this capacity is stored."""
        variant, prompts = self.assessment.variant, self.assessment.card.prompts.without_repeats()
        prompt_keys = [prompt.key(0) for prompt in prompts]
        return digest(variant.speed_key, variant.answer_key, self.users, prompt_keys)

    def sentence(self, every_minutes: float) -> Message:
        return msg(
            "It writes about {answers} answers an hour. That serves about {people} colleagues who "
            "each ask once every {minutes:g} min.",
            answers=rough_number(self.per_hour),
            people=rough_number(self.colleagues(every_minutes)),
            minutes=every_minutes,
        )

    def assumptions(self) -> Message:
        """Says where the figure comes from, as the verdict has another, and what it assumes."""
        source = msg(
            "This figure comes from the speed test, with {users} at once. The verdict's table may "
            "have another, as that was timed on your own questions, often several at a time.",
            users=users_text(self.users),
        )
        assumed = msg(
            "This assumes questions like yours, answers of about {tokens:.0f} tokens, people who "
            "ask independently of each other, and a machine with no other work. The model is then "
            "busy half of the time, which keeps queues short.",
            tokens=self.assessment.answer_tokens,
        )
        return joined(source, assumed)

    def tested(self, run: SpeedTest, needs: Needs) -> tuple[bool, Message]:
        """Returns whether a run of random arrivals confirms the capacity, and sentences on that."""
        records = run.rounds[0].records
        answered = successes(records)
        wait_s = Spread.of(map(metrics.ttft_s, answered)).p95 or 0
        answer_s = Spread.of(map(metrics.total_s, answered)).p95 or 0
        figures = msg(
            "{count} of your questions arrived at random, at that rate. 19 in 20 began within "
            "{wait}, and were whole within {whole}.",
            count=len(records),
            wait=amount("wait_s", wait_s),
            whole=amount("answer_s", answer_s),
        )
        kept_up = len(answered) == len(records) and answer_s <= MOST_SLOWDOWN * self.answer_s
        in_time = wait_s <= (needs.wait_s or math.inf) and answer_s <= (needs.answer_s or math.inf)
        if kept_up and in_time:
            return True, joined(msg("Confirmed."), figures)
        reason = msg("That misses your needs.") if kept_up else msg("It did not keep up.")
        return False, joined(msg("Not confirmed."), figures, reason, msg("Plan for fewer people."))


def arrival_times(per_s: float, seed: int) -> list[float]:
    """Returns random moments, in order, at exactly that mean rate.

    With random gaps instead, so short a run could miss the rate by a third.
    """
    count = min(MOST_ARRIVALS, max(FEWEST_ARRIVALS, round(TEST_SECONDS * per_s)))
    generator = random.Random(seed)
    return sorted(generator.uniform(0, count / per_s) for _ in range(count))


class ArrivalRun(Run[SpeedTest]):
    """Sends the evaluation's questions at random moments, at the rate that the capacity claims."""

    busy = msg("A speed test is running. Wait for it, or cancel it.")

    def __init__(
        self, speed_tests: SpeedTests, capacity: Capacity, variant: Variant, seed: int, owner: str
    ) -> None:
        evaluated = capacity.assessment.variant
        self._speed_tests = speed_tests
        self._variant = variant
        self._variant_id = evaluated.id
        self._seed = seed
        self._prompts = capacity.assessment.card.prompts.without_repeats()
        self._per_s = BUSY_SHARE * capacity.per_hour / 3600
        plan = {"key": capacity.key, "per_s": self._per_s}
        timed = MeasuredVariant(
            model=evaluated.model, label=evaluated.label, backend=variant.backend
        )
        models = {evaluated.id: timed}
        machine, versions = environment.hardware(), environment.versions()
        super().__init__(SpeedTest(owner, plan, machine, versions, models, kind="arrivals"))

    def save(self) -> None:
        self._speed_tests.store.save(self.result)

    def measure(self, job: Job) -> Status:
        registry, variant, seed = self._speed_tests.registry, self._variant, self._seed
        moments = arrival_times(self._per_s, seed)
        questions = len(self._prompts)
        shuffled = cycle(random.Random(seed).sample(range(questions), questions))
        records: list[Record] = []

        def ask_as_user(index: int, user: Job) -> None:
            with job.on_cancel(user.cancel):
                records.append(ask(registry, variant, self._prompts[index], seed, user).record)

        with ExitStack() as held:
            if variant.kind.local:
                held.enter_context(activity.alone(job))
            held.callback(registry.release, variant.entry)
            ask(registry, variant, self._prompts[next(shuffled)], seed, job)  # This warms it up.
            started, users = clock.now(), []
            for arrived, moment in enumerate(moments):
                job.progress = Progress(msg("Questions arrive at random"), arrived, len(moments))
                job.pause(max(0, started + moment - clock.now()))
                users.append(Job(job.team).start(partial(ask_as_user, next(shuffled))))
            for user in users:
                user.wait()
        job.check()
        self.result.rounds.append(Round(self._variant_id, Workload(0, 0, len(records)), records))
        return "finished"
