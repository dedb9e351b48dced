"""How a model with a recurrent state comes to reuse the beginning that its prompts share.

Such a state cannot be wound back, so llama.cpp goes on only from a snapshot of it. It takes
snapshots near the end of each prompt, and keeps a slot's earliest one for as long as that fits the
prompts. So the start of a prompt is first sent alone, cut where that puts a snapshot at the end of
the shared beginning.
"""

from typing import Any

from backends.worker.tokens import in_common

WORTH_A_SNAPSHOT = 128  # A new snapshot must save later prompts this many more tokens.
# A snapshot is put this many tokens before the point where two prompts part, as their questions
# may begin with the same few words, and a third with others.
MARGIN = 16


class Snapshots:
    def __init__(self, turn_end: int | None, tail: int) -> None:
        """llama.cpp takes its first snapshot `tail` tokens before a prompt's end."""
        self._turn_end, self._tail = turn_end, tail
        # Each slot's last prompt, and the place of its earliest snapshot.
        self._last: dict[int, tuple[list[int], int]] = {}

    def first_request(self, prompt: list[int], slot: int) -> dict[str, Any] | None:
        """Returns the request for a part of this prompt that the slot is to get first, if any."""
        previous, snapshot = self._last.get(slot, ([], 0))
        common = in_common(previous, prompt)
        if snapshot > common:  # It holds tokens that this prompt does not have.
            snapshot = 0
        self._last[slot] = prompt, snapshot
        if previous and common >= max(len(previous) - self._tail, len(previous) / 2):
            return None  # As in a follow-up, llama.cpp's own snapshots are the best.
        shared = max(self._before_the_question(prompt), common - MARGIN)
        wanted = min(shared, len(prompt) - self._tail)
        if wanted - snapshot >= WORTH_A_SNAPSHOT:
            self._last[slot] = prompt, wanted
            # From the start, as an earlier snapshot would be kept in place of this one.
            return {"prompt": prompt[: wanted + self._tail], "cache_prompt": False}
        if snapshot and snapshot + self._tail < len(prompt):
            # This takes it again, in case a crowded batch has pushed it out.
            return {"prompt": prompt[: snapshot + self._tail], "cache_prompt": True}
        return None

    def _before_the_question(self, prompt: list[int]) -> int:
        """Returns where the turn before the last one ends, or 0 if there is only one turn."""
        ends = [place for place, token in enumerate(prompt) if token == self._turn_end]
        return ends[-2] if len(ends) > 1 else 0
