"""The turns of a conversation, and what a blind turn keeps back until it is voted on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

from common.i18n import Message, msg, tr
from common.jobs import Job
from compare.votes.casting import is_whole
from history.conversations import Blind, StoredConversation
from history.records import Record


@dataclass
class Reply:
    record: Record
    job: Job | None = None  # None when it comes from the history.
    failed_retry: Record | None = None  # A later try that gave no whole answer, so this one stands.

    def after(self, retry: "Reply") -> "Reply":
        """The one to show, now that the other has been asked for in its place."""
        failed = retry.record.finish_reason and not is_whole(retry.record)
        return (
            Reply(self.record, retry.job, retry.record)
            if failed and is_whole(self.record)
            else retry
        )

    @property
    def running(self) -> bool:
        return self.job is not None and not self.job.finished

    @property
    def elsewhere(self) -> bool:
        """Whether another process was writing it when it was read."""
        return self.job is None and self.record.finish_reason is None


@dataclass
class Turn:
    prompt: str
    replies: dict[str, Reply] = field(default_factory=dict)  # By column id.
    blind: Blind | None = None
    job: Job | None = None  # Lasts as long as any reply. Its progress tells nothing of a model.
    # By column id, how a reply's history differs from the one that its model would have written.
    unequal: dict[str, Message] = field(default_factory=dict)
    regrouped: bool = False  # A column was added, or its model swapped, since the first turn.

    @property
    def unfinished(self) -> bool:
        return any(reply.running or reply.elsewhere for reply in self.replies.values())

    @property
    def names_hidden(self) -> bool:
        """Whether its names are hidden. They show by themselves where no vote is possible."""
        if self.blind is None or self.blind.revealed:
            return False
        return self.unfinished or len(self.to_vote_on()) > 1

    def by_side(self) -> dict[str, tuple[str, Reply]]:
        """By column id, from left to right. In a blind turn each has a letter."""
        if self.blind is None:
            return {column: ("", reply) for column, reply in self.replies.items()}
        sides = zip(self.blind.sides, ascii_uppercase, strict=False)
        return {
            column: (side, self.replies[column]) for column, side in sides if column in self.replies
        }

    def to_vote_on(self) -> list[Record]:
        records = (reply.record for _, reply in self.by_side().values())
        return [] if self.unfinished or self.regrouped else list(filter(is_whole, records))


def turns_from(
    stored: StoredConversation, records: Sequence[Record], blind: Mapping[int, Blind]
) -> list[Turn]:
    turns: list[Turn] = []
    order = {column["id"]: place for place, column in enumerate(stored.columns)}
    for record in sorted(records, key=lambda r: (r.turn, order.get(r.column_id or "", len(order)))):
        while len(turns) <= (record.turn or 0):
            turns.append(Turn(record.prompt, blind=blind.get(len(turns))))
        replies, column, new = turns[-1].replies, record.column_id or "", Reply(record)
        replies[column] = replies[column].after(new) if column in replies else new
    compare_histories(turns)
    return turns


def questions_in(turns: Sequence[Turn]) -> Iterator[tuple[str, tuple[tuple[str, str], ...]]]:
    """Each prompt with the turns before it, whose replies are the leftmost whole ones."""
    earlier: list[tuple[str, str]] = []
    for turn in turns:
        yield turn.prompt, tuple(earlier)
        records = (reply.record for _, reply in turn.by_side().values())
        if text := next((one.text for one in records if is_whole(one) and one.text), None):
            earlier += [("user", turn.prompt), ("assistant", text)]


def compare_histories(turns: Sequence[Turn]) -> None:
    """Fills in each turn's `unequal` and `regrouped`."""
    answered, writers = 0, defaultdict[str, list[Record]](list)
    asked = Counter[str]()  # One that was asked and failed has missed that turn by its own doing.
    for turn in turns:
        records = {column: reply.record for column, reply in turn.replies.items()}
        found = ((c, _difference(one, writers[c], answered)) for c, one in records.items())
        turn.unequal = {column: difference for column, difference in found if difference}
        turn.regrouped = any(
            asked[column] < answered or any(one.model != record.model for one in writers[column])
            for column, record in records.items()
        )
        with_text = {column: record for column, record in records.items() if record.text}
        answered += bool(with_text)
        asked.update(list(records) if with_text else ())
        for column, record in with_text.items():
            writers[column].append(record)


def _difference(record: Record, own_history: Sequence[Record], answered: int) -> Message | None:
    if other := next((one for one in own_history if one.model != record.model), None):
        return msg("It was given the earlier answers of {model} as its own.", model=other.label)
    if missed := answered - len(own_history):
        return msg(
            "Earlier turns that this column has no answer to, and did not see: {count}.",
            count=missed,
        )
    return None


def _without_earlier_turns(record: Record) -> Record:
    """What a model was sent holds its earlier answers, so it would name those of a blind turn."""
    system = [message for message in record.messages if message["role"] == "system"]
    return replace(record, sent_prompt="", messages=system)


def disclosed(turns: Sequence[Turn], records: Sequence[Record]) -> list[Record]:
    """The records as an export may show them."""
    names_hidden = {number: turn for number, turn in enumerate(turns) if turn.names_hidden}
    first = min(names_hidden, default=len(turns))
    shown = [
        record if (record.turn or 0) < first else _without_earlier_turns(record)
        for record in records
        if record.turn not in names_hidden
    ]
    for number, turn in names_hidden.items():
        asked_at = min(reply.record.created_at for reply in turn.replies.values())
        whole = turn.to_vote_on()
        shown += [
            Record(
                model="",
                label=tr("Answer {letter}", letter=letter),
                backend=tr("hidden until the vote"),
                id=f"{number}{letter}",
                created_at=asked_at,
                conversation_id=reply.record.conversation_id,
                turn=number,
                prompt=turn.prompt,
                text=reply.record.text if reply.record in whole else "",
                output_tokens=None,
            )
            for letter, reply in turn.by_side().values()
        ]
    return sorted(shown, key=lambda record: record.turn or 0)
