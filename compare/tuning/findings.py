"""A tuning's outcome in words: one sentence, what to know beside it, and a table of all tried."""

from collections.abc import Iterator

from common.i18n import Message, joined, msg, tr
from common.wording import figure_text
from compare import metrics
from compare.speed.wording import UNFINISHED_RUNS
from compare.tuning.outcome import Outcome, VariantResult

OUTDATED = msg(
    "The model's settings or weights, the software or the machine have changed since. "
    "Tune it again for figures that hold now."
)


def sentence(outcome: Outcome, outdated: bool = False) -> Message:
    """Says what the better settings gain, or why there are none.

    In an `outdated` tuning, the settings that it began with may no longer be the current ones.
    """
    if outcome.run.status in UNFINISHED_RUNS:
        no_claim = msg("No gain is claimed until the finalists are measured again.")
        return joined(UNFINISHED_RUNS[outcome.run.status], no_claim)
    better = outcome.better
    if better is None:
        if outcome.current and outcome.current.variant.over_limit:
            return msg("No settings were found that keep within your memory limit.")
        if outdated:
            return msg("The settings that the model had then were the best found.")
        return msg("The current settings are already the best found.")
    speed_goal = "users" if outcome.plan.goal == "users" else "speed"
    gains = msg(
        "{label}: {speed}, in {memory:.0%} of the memory",
        label=better.variant.label,
        speed=_speed_text(outcome.gain_of(better, speed_goal)),
        memory=1 / outcome.gain_of(better, "memory"),
    )
    if better.same_top_token is None:
        return msg("{said}.", said=gains)
    return msg(
        "{said}. It picks the same next word as the original model {count:.0f} times in 100.",
        said=gains,
        count=100 * better.same_top_token,
    )


def _speed_text(times: float) -> Message:
    if times < 1:
        return msg("{share:.0%} of the speed", share=times)
    if times < 1.2:
        return msg("{share:.0%} faster", share=times - 1)
    return msg("{times:.1f} times as fast", times=times)


def cautions(outcome: Outcome) -> Iterator[Message]:
    """Yields what to know before trusting the figures, or applying the better settings."""
    if outcome.run.problem:
        yield outcome.run.problem
    if any(result.cell.contended for result in outcome.results if result.measured_again):
        yield msg("Other programs kept the machine busy, so the figures may be too slow.")
    changes = outcome.better.variant.changes if outcome.better else {}
    if "max_batch" in changes:
        yield msg(
            "Answers written at a time: {count}. Further people queue.", count=changes["max_batch"]
        )
    if changes.get("speculation") == "lookup":
        yield msg("Guessing ahead gains only where answers repeat words. Try it on your own text.")


def table(outcome: Outcome, outdated: bool = False) -> list[dict[str, str]]:
    """Returns a row for each variant that was tried, with the columns' headings as its keys."""
    return [_row(result, outcome, outdated) for result in outcome.results]


def _row(result: VariantResult, outcome: Outcome, outdated: bool) -> dict[str, str]:
    cell = result.cell
    return {
        tr("Settings"): result.variant.label,
        tr("Whole answer (s)"): figure_text(cell.spread(metrics.total_s).p50, 2),
        tr("First token (s)"): figure_text(cell.spread(metrics.ttft_s).p50, 2),
        tr("Tokens/s each"): figure_text(cell.spread(metrics.decode_tokens_per_s).p50, 1),
        tr("Memory (MB)"): figure_text(cell.peak_rss_mb, 0),
        tr("Same next word"): _faithfulness_text(result),
        tr("Note"): _note(result, outcome, outdated),
    }


def _faithfulness_text(result: VariantResult) -> str:
    if result.same_top_token is None:
        return tr("not measured") if result.cell.rounds else "–"
    return f"{result.same_top_token:.0%}"


def _note(result: VariantResult, outcome: Outcome, outdated: bool) -> str:
    """Names the part that the variant has in the outcome, and says why it was skipped."""
    notes = []
    if result is outcome.current:
        notes.append(tr("in use then") if outdated else tr("current"))
    if result is outcome.better:
        notes.append(tr("best"))
    if result.measured_again:
        notes.append(tr("measured again"))
    if result.variant.skipped:
        notes.append(str(result.variant.skipped))
    return ", ".join(notes)
