"""What a model's answers to rows that it had not seen say about it, and about those rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from assistants.learning.doubt import decide
from assistants.learning.folds import FOLDS, text_key
from assistants.learning.lesson import Findings
from assistants.learning.targets import Targets
from backends.taught.answers import EMPTY, Guess, Guesses, TaughtAnswer, answer_from
from scoring.values import is_same, text_of

SHARES = (0.125, 0.25, 0.5)  # Of the rows, for the score against their number.
FEWEST_IN_A_SHARE = 10
SUSPECT_CONFIDENCE = 0.9  # A row looks wrong if the model is this sure of another answer.


def shares_to_try(rows: int) -> list[float]:
    """Returns the parts of the rows from which to learn. The last is all of them."""
    return [*(share for share in SHARES if _learned_from(rows, share) >= FEWEST_IN_A_SHARE), 1]


def _learned_from(rows: int, share: float) -> int:
    return round(share * rows * (FOLDS - 1) / FOLDS)


class Review:
    """Scores the worker's guesses, and decides from them which answers to mark.

    `guesses` is by share of `shares_to_try`, then by row, and then by output.
    """

    def __init__(
        self, targets: Targets, guesses: Sequence[Any], resemblances: Sequence[float], sure: float
    ) -> None:
        self._targets, self._sure = targets, sure
        self._right_by_share = [
            [self._is_right(row, by_output) for row, by_output in enumerate(of_share)]
            for of_share in guesses
        ]
        self._guesses = list(map(Guesses.from_json, zip(guesses[-1], resemblances, strict=True)))
        # A text that has two answers is two rows, and still only one piece of evidence.
        self._rows_by_text: dict[str, list[int]] = {}
        for row, case in enumerate(targets.cases):
            self._rows_by_text.setdefault(text_key(case.prompt), []).append(row)
        right, by_text = self._right_by_share[-1], self._rows_by_text.values()
        self.marking, self._promise, self._no_promise = decide(
            [self._guesses[rows[0]] for rows in by_text],
            [all(right[row] for row in rows) for rows in by_text],
            sure,
        )
        self._answers = [
            answer_from(found, case.prompt, targets.outputs, self.marking)
            for found, case in zip(self._guesses, targets.cases, strict=True)
        ]

    def _is_right(self, row: int, guesses: Sequence[Any]) -> bool:
        targets = self._targets
        for index, output in enumerate(targets.outputs):
            best = Guess(*guesses[index]).best
            if output.kind == "copied":
                given = targets.cases[row].prompt[best[0] : best[1]] if best else ""
                wanted = targets.values[index][row]
                if given != text_of(wanted) and not is_same(wanted, given):
                    return False
            elif best != targets.targets[index][row]:
                return False
        return True

    def answers(self) -> tuple[TaughtAnswer, ...]:
        """Returns the answer for each case. One that could not be learned from gets none."""
        none = TaughtAnswer("", 0.0, EMPTY, None)
        return tuple(
            none if row is None else self._answers[row] for row in self._targets.row_of_case
        )

    def findings(self) -> Findings:
        rows = len(self._targets.cases)
        curve = tuple(
            (_learned_from(rows, share), sum(right) / rows)
            for share, right in zip(shares_to_try(rows), self._right_by_share, strict=True)
        )
        return Findings(
            rows=len(self._rows_by_text),
            sure=self._sure,
            promise=self._promise,
            no_promise=self._no_promise,
            curve=curve,
            rare_labels=tuple(self._targets.rare_labels()),
            suspect_rows=tuple(self._suspect_rows()),
            untaught_fields=self._targets.untaught_fields,
        )

    def _suspect_rows(self) -> Iterator[tuple[int, str]]:
        """Returns the cases whose answer looks wrong, most suspect first, with the model's own."""
        right = self._right_by_share[-1]
        suspects = []
        for index, row in enumerate(self._targets.row_of_case):
            if row is not None and not right[row]:
                answer = self._answers[row]
                if answer.confidence >= SUSPECT_CONFIDENCE and not answer.check_this:
                    suspects.append((-answer.confidence, index, answer.text))
        return ((index, text) for _, index, text in sorted(suspects))
