"""Workloads, and runs that measure them, in plain words."""

from common.i18n import Message, joined, msg
from common.wording import ABOUT_TOKENS, moment_text
from history.speed_tests import SpeedTest, Workload

UNFINISHED_RUNS = {  # By status.
    "running": msg("Still running."),
    "cancelled": msg("Cancelled. The finished rounds are kept."),
    "interrupted": msg("Abreast was closed during this test. The finished rounds are kept."),
    "failed": msg("This test broke off. The finished rounds are kept."),
}


def users_text(users: int) -> Message:
    return msg("1 user") if users == 1 else msg("{count} users", count=users)


def workload_text(workload: Workload) -> Message:
    return msg(
        "questions of {sent} tokens from {users}, and answers of {out}",
        sent=workload.input_tokens,
        out=workload.output_tokens,
        users=users_text(workload.users),
    )


def focus_text(focus: Workload) -> Message:
    """Says what the figures of a page or a report are for, and what their unit is."""
    return joined(msg("For {workload}.", workload=workload_text(focus)), ABOUT_TOKENS)


def run_text(run: SpeedTest) -> str:
    """Names a speed test by its time and its variants."""
    labels = [variant.label for variant in run.models.values()]
    separator = "; " if any("," in label for label in labels) else ", "
    return f"{moment_text(run.created_at)} · {separator.join(labels)}"
