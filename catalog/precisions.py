"""The precisions that a catalogue may name, in plain words."""

from typing import NamedTuple

from common.i18n import Message, msg


class Precision(NamedTuple):
    width: float  # About how many bytes a weight takes.
    name: Message
    explanation: Message


# The most faithful first.
PRECISIONS = {
    "float32": Precision(4, msg("32-bit"), msg("Exactly the original, and the slowest.")),
    "float16": Precision(2, msg("16-bit"), msg("Answers like the original, on any CPU.")),
    "bfloat16": Precision(
        2, msg("16-bit bfloat"), msg("Answers like the original. Fast only on recent CPUs.")
    ),
    "q8_0": Precision(1.07, msg("8-bit"), msg("Much faster. A word changes now and then.")),
    "q4_k_m": Precision(
        0.65, msg("4-bit"), msg("For large models. Answers are worded differently.")
    ),
    "q4_0": Precision(0.6, msg("4-bit fast"), msg("The fastest. Small models make more mistakes.")),
}
UNQUANTISED = ("float32", "float16", "bfloat16")


def precision_name(precision: str) -> Message:
    """A ready-made file may have one that Abreast does not make."""
    known = PRECISIONS.get(precision)
    return known.name if known else msg("{text}", text=precision.upper())
