"""What a tuning found. A gain is only ever taken from the finalists' second measurement."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from common.i18n import Message, joined, msg, tr
from compare import metrics
from compare.alternatives import Changes, bits_of
from compare.speed.cells import Cell, Limits, Spread, wall_s
from compare.tuning import search
from compare.tuning.plan import TuningPlan
from compare.wording import UNFINISHED_RUNS
from history.speed_tests import Round, SpeedTest

FIGURES = ("ttft_p50_s", "decode_tokens_per_s", "total_p50_s", "output_tokens_per_s", "peak_rss_mb")


def cost_of(one: Round, goal: str) -> float:
    """The time to a whole answer: a user's own, or until all have theirs. Or the memory."""
    if goal == "memory":
        return max(record.peak_rss_mb or 0 for record in one.records)
    return wall_s(one) if goal == "users" else Spread.of(map(metrics.total_s, one.records)).p50 or 0


@dataclass
class Tried:
    id: str
    facts: dict[str, Any]
    cell: Cell  # A finalist's has only its second measurement.
    is_final: bool

    @property
    def label(self) -> str:
        return str(self.facts["label"])

    @property
    def changes(self) -> Changes:
        return dict(self.facts["changes"])

    @property
    def skipped(self) -> Message | None:
        return Message.from_json(self.facts["skipped"]) if "skipped" in self.facts else None

    @property
    def same_top_token(self) -> float | None:
        """Of English and Chinese, the lower. Unquantised weights count as the original."""
        if agreement := self.facts.get("agreement"):
            return float(min(agreement.values()))
        return (
            1.0
            if self.cell.rounds and bits_of(self.facts["engine"].get("precision")) == 16
            else None
        )

    @property
    def faithfulness(self) -> str:
        if not self.facts.get("agreement"):
            return tr("not quantised") if self.same_top_token else "–"
        return f"{self.same_top_token:.0%}"

    def costs(self, goal: str) -> list[float]:
        return [cost_of(one, goal) for one in self.cell.rounds]

    def to_json(self) -> dict[str, Any]:
        row = self.cell.row(Limits())
        return {
            "variant": self.id,
            **{key: self.facts[key] for key in ("label", "backend", "engine")},
            **{name: row[name] for name in FIGURES},
            "same_top_token": self.same_top_token,
            "measured_again": self.is_final,
            "skipped": self.skipped and str(self.skipped),
        }


class Outcome:
    def __init__(self, run: SpeedTest) -> None:
        self.run, self.plan = run, TuningPlan.from_json(run.plan)
        self.tried = [self._tried(id_, facts) for id_, facts in run.models.items()]

    def _tried(self, id_: str, facts: dict[str, Any]) -> Tried:
        own = [one for one in self.run.rounds if one.variant == id_]
        again = own[facts["searched"] :] if "final" in facts else []
        return Tried(
            id_, facts, Cell(id_, facts["backend"], self.plan.workload, again or own), bool(again)
        )

    @property
    def current(self) -> Tried | None:
        return next(iter(self.tried), None)

    @cached_property
    def better(self) -> Tried | None:
        """None where the run is unfinished, or the current settings are the best found."""
        if self.run.status != "finished" or not (current := self.current):
            return None
        goal, finalists = self.plan.goal, [one for one in self.tried[1:] if one.is_final]
        old = current.costs(goal)
        real = [
            one
            for one in finalists
            if not one.skipped
            and (
                current.facts.get("over_limit")
                or search.is_real(old, one.costs(goal), len(finalists))
            )
        ]
        gains = [search.gain(old, one.costs(goal)) for one in real]
        # Between two that are as good, the more faithful one, and then the one with fewer changes.
        near = (
            one
            for one, gain in zip(real, gains, strict=True)
            if gain * search.LEAST_GAIN >= max(gains)
        )
        return min(
            near,
            key=lambda one: (-(one.same_top_token or 0) // 0.01, len(one.changes)),
            default=None,
        )

    def times(self, goal: str) -> float:
        """How many times better the better one is."""
        assert self.current and self.better
        return search.gain(self.current.costs(goal), self.better.costs(goal))

    def sentence(self) -> Message:
        if unfinished := UNFINISHED_RUNS.get(self.run.status):
            return joined(
                unfinished, msg("No gain is claimed until the finalists are measured again.")
            )
        if not (better := self.better):
            if self.current and self.current.facts.get("over_limit"):
                return msg("No settings were found that keep within your memory limit.")
            return msg("The current settings are already the best found.")
        speed = self.times("users" if self.plan.goal == "users" else "speed")
        said = msg(
            "{label}: {speed}, in {memory:.0%} of the memory",
            label=better.label,
            speed=msg("{times:.1f} times as fast", times=speed)
            if speed >= 1.2
            else _percent(speed),
            memory=1 / self.times("memory"),
        )
        if (same := better.same_top_token) is None or not better.facts.get("agreement"):
            return msg("{said}.", said=said)
        return msg(
            "{said}; the same next word {count:.0f} times in 100.", said=said, count=100 * same
        )

    def cautions(self) -> Iterator[Message]:
        if self.run.problem:
            yield self.run.problem
        if any(one.cell.contended for one in self.tried if one.is_final):
            yield msg("Other programs used the CPU meanwhile, so the figures may be too slow.")
        if self.better and (places := self.better.changes.get("max_batch")):
            yield msg("Answers written at a time: {count}. Further people queue.", count=places)
        if self.better and self.better.changes.get("speculation") == "lookup":
            yield msg(
                "Guessing ahead gains only where answers repeat words. Try it on your own text."
            )

    def to_json(self) -> dict[str, Any]:
        """What `abreast tune --json` prints."""
        best = self.better or self.current
        return {
            "run_id": self.run.id,
            "status": self.run.status,
            "plan": self.run.plan["tuning"],
            "current": self.current and self.current.to_json(),
            "best": best.to_json() if best and self.run.status == "finished" else None,
            "gain": self.times(self.plan.goal) if self.better else None,
            "sentence": str(self.sentence()),
            "variants": [one.to_json() for one in self.tried],
        }


def _percent(speed: float) -> Message:
    if speed < 1:
        return msg("{share:.0%} of the speed", share=speed)
    return msg("{share:.0%} faster", share=speed - 1)


def table(outcome: Outcome) -> list[dict[str, str]]:
    def number(value: float | None, form: str) -> str:
        return "–" if value is None else format(value, form)

    def note(one: Tried) -> str:
        parts = [tr("current")] * (one is outcome.current) + [tr("best")] * (one is outcome.better)
        parts += [tr("measured again")] * one.is_final
        return ", ".join(parts) or str(one.skipped or "")

    return [
        {
            tr("Settings"): one.label,
            tr("Whole answer (s)"): number(row["total_p50_s"], ".2f"),
            tr("First token (s)"): number(row["ttft_p50_s"], ".2f"),
            tr("Tokens/s each"): number(row["decode_tokens_per_s"], ".1f"),
            tr("Memory (MB)"): number(row["peak_rss_mb"], ".0f"),
            tr("Same next word"): one.faithfulness,
            tr("Note"): note(one),
        }
        for one in outcome.tried
        if (row := one.to_json())
    ]
