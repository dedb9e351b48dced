"""Lengths of time in words."""

from common.i18n import Message, msg


def duration_text(seconds: float) -> Message:
    """Rounds the time as suits an estimate, and gives it in seconds, minutes or hours."""
    if seconds < 88:
        return msg("{number} s", number=max(5, round(seconds / 5) * 5))
    if seconds < 90 * 60:
        return msg("{number} min", number=max(2, round(seconds / 60)))
    return msg("{number:.1f} h", number=seconds / 3600)


def per_minute_text(rate: float) -> str:
    """Rounds a count a minute to two figures, as no machine repeats a third."""
    rounded = float(f"{rate:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:g}"
