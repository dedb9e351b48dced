"""The turns of a conversation, and the history that each column has in them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from backends.contract import ChatMessage
from common.i18n import Message, msg
from common.jobs import Job
from compare.votes.casting import is_whole
from history.conversations import Blind, StoredConversation
from history.records import Record


@dataclass
class Reply:
    """One column's answer in a turn."""

    record: Record
    job: Job | None = None  # None when it comes from the history.
    failed_retry: Record | None = None  # A later try that gave no whole answer, so this one stands.

    def after_retry(self, retry: "Reply") -> "Reply":
        """Returns the reply to show: the retry, unless that failed and would wipe out this one."""
        earlier, later = self.record, retry.record
        retry_failed = later.finish_reason and not is_whole(later)
        would_lose = is_whole(earlier) or earlier.text or (earlier.reasoning and not later.text)
        if retry_failed and would_lose:
            return Reply(earlier, retry.job, failed_retry=later)
        return retry

    @property
    def running(self) -> bool:
        """Whether this process is still writing it."""
        return self.job is not None and not self.job.finished

    @property
    def elsewhere(self) -> bool:
        """Whether another process was writing it when it was read."""
        return self.job is None and self.record.finish_reason is None


@dataclass
class Turn:
    """A prompt, and each column's reply to it."""

    prompt: str
    replies: dict[str, Reply] = field(default_factory=dict)  # By column id.
    blind: Blind | None = None
    job: Job | None = None  # Lasts as long as any reply. Its progress tells nothing of a model.
    # By column id, how a reply's history differs from the one that its model would have written.
    unequal: dict[str, Message] = field(default_factory=dict)
    regrouped: bool = False  # Whether a column was added or given another model since turn one.

    @property
    def unfinished(self) -> bool:
        return any(reply.running or reply.elsewhere for reply in self.replies.values())

    @property
    def names_hidden(self) -> bool:
        """Whether its models' names are hidden. They show by themselves if no vote is possible."""
        if self.blind is None or self.blind.revealed:
            return False
        return self.unfinished or len(self.to_vote_on()) > 1

    def by_side(self) -> dict[str, tuple[str, Reply]]:
        """Returns each column's letter and reply, from left to right, by the column's id.

        The letter is empty unless the turn is blind.
        """
        if self.blind is None:
            return {column_id: ("", reply) for column_id, reply in self.replies.items()}
        return {
            column_id: (letter, self.replies[column_id])
            for column_id, letter in zip(self.blind.sides, ascii_uppercase, strict=False)
            if column_id in self.replies
        }

    def whole_answers(self) -> list[Record]:
        """Returns the replies that ran to their end, from left to right."""
        return [reply.record for _, reply in self.by_side().values() if is_whole(reply.record)]

    def to_vote_on(self) -> list[Record]:
        """Returns the whole answers, or none while a vote would be early or unfair."""
        return [] if self.unfinished or self.regrouped else self.whole_answers()


def turns_from(
    stored: StoredConversation, records: Sequence[Record], blind: Mapping[int, Blind]
) -> list[Turn]:
    """Rebuilds a conversation's turns from its records, and from its blind turns by number."""
    places = {column["id"]: place for place, column in enumerate(stored.columns)}

    def turn_then_column(record: Record) -> tuple[int, int]:
        # The replies of a column that was removed since come last.
        return record.turn or 0, places.get(record.column_id or "", len(places))

    turns: list[Turn] = []
    for record in sorted(records, key=turn_then_column):
        while len(turns) <= (record.turn or 0):  # A turn that could not be stored stays empty.
            turns.append(Turn(record.prompt, blind=blind.get(len(turns))))
        replies, column_id = turns[-1].replies, record.column_id or ""
        if column_id in replies:
            replies[column_id] = replies[column_id].after_retry(Reply(record))
        else:
            replies[column_id] = Reply(record)
    compare_histories(turns)
    return turns


def messages_for(column_id: str, turns: Sequence[Turn]) -> list[ChatMessage]:
    """Returns what a column is sent: the earlier turns that it answered, and the last prompt."""
    messages: list[ChatMessage] = []
    for turn in turns[:-1]:
        reply = turn.replies.get(column_id)
        if reply and reply.record.text:
            messages.append({"role": "user", "content": turn.prompt})
            messages.append({"role": "assistant", "content": reply.record.text})
    return [*messages, {"role": "user", "content": turns[-1].prompt}]


def questions_in(turns: Sequence[Turn]) -> Iterator[tuple[str, tuple[tuple[str, str], ...]]]:
    """Yields each prompt with the turns before it, in which the leftmost whole answer stands."""
    earlier: list[tuple[str, str]] = []  # Each as its role and its text.
    for turn in turns:
        yield turn.prompt, tuple(earlier)
        texts = [record.text for record in turn.whole_answers() if record.text]
        if texts:
            earlier += [("user", turn.prompt), ("assistant", texts[0])]


def compare_histories(turns: Sequence[Turn]) -> None:
    """Fills in each turn's `unequal` and `regrouped`, from what happened in the turns before it."""
    answered_turns = 0  # Those in which any column wrote text. No history holds the others.
    # Both are by column id. A column that was asked and failed has missed that turn by its own
    # doing, so its later answers may still be voted on.
    times_asked = Counter[str]()
    histories = defaultdict[str, list[Record]](list)
    for turn in turns:
        records = {column_id: reply.record for column_id, reply in turn.replies.items()}
        unequal, regrouped = {}, False
        for column_id, record in records.items():
            history = histories[column_id]
            by_other_models = [earlier for earlier in history if earlier.model != record.model]
            if by_other_models:
                unequal[column_id] = msg(
                    "It was given the earlier answers of {model} as its own.",
                    model=by_other_models[0].label,
                )
            elif len(history) < answered_turns:
                unequal[column_id] = msg(
                    "Earlier turns that this column has no answer to, and did not see: {count}.",
                    count=answered_turns - len(history),
                )
            if by_other_models or times_asked[column_id] < answered_turns:
                regrouped = True
        turn.unequal, turn.regrouped = unequal, regrouped  # At once, as a page may be drawing it.
        if any(record.text for record in records.values()):
            answered_turns += 1
            for column_id, record in records.items():
                times_asked[column_id] += 1
                if record.text:
                    histories[column_id].append(record)
