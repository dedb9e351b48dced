"""Continuous batching: each call of the model moves all running answers on, and reads prompts."""

import math
import queue
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from backends.events import Reused
from backends.openvino.memory import BLOCK, DRAFTED, TOKENS_AT_ONCE
from backends.openvino.worker.cache import Cache, Chain
from backends.openvino.worker.guessing import Guesser
from backends.openvino.worker.pieces import Logits, Network, Piece
from backends.worker.tokens import in_common
from common import clock
from common.errors import UserError


class Written(NamedTuple):
    at: float
    token: int


class Paused:
    """The answer has given up its place in the cache, and goes on once there is room."""


@dataclass(eq=False)
class Answer:
    """One request. Other threads only read its `outbox`, and call `end`."""

    tokens: list[int]  # The prompt, and then what has been written.
    left: int  # How many more it may write.
    choose: Callable[[Logits], int]
    end_tokens: Collection[int] = ()
    may_reuse: bool = True
    guesser: Guesser | None = None
    draft: Callable[[list[int]], list[int]] | None = None  # Asked if the guesser has no guess.
    # None comes last.
    outbox: queue.SimpleQueue[Reused | Written | Paused | Exception | None] = field(
        default_factory=queue.SimpleQueue
    )
    is_over: bool = False
    has_begun: bool = False
    chain: Chain = field(default_factory=list)
    read: int = 0  # How many of its tokens the chain holds.

    def end(self, error: Exception | None = None) -> None:
        self.is_over = True
        self.outbox.put(error)


class Batch:
    """The cache must hold any one answer. Where it cannot hold all, the latest ones wait."""

    def __init__(self, network: Network, blocks: int, unpacked_blocks: float = math.inf) -> None:
        self._unpacked_blocks = unpacked_blocks  # See `memory.unpacked_blocks`.
        self._network, self._cache = network, Cache(blocks, network.copy_block)
        self._running: list[Answer] = []  # Both in the order of arrival.
        self._waiting: list[Answer] = []

    @property
    def is_idle(self) -> bool:
        return not (self._running or self._waiting)

    def add(self, answer: Answer) -> None:
        self._waiting.append(answer)

    def step(self) -> None:
        self._drop_ended()
        self._make_room_for_next_tokens()
        self._admit()
        pieces = self._pieces()
        if not pieces:
            return
        try:
            logits = iter(self._network.read([piece for own in pieces.values() for piece in own]))
        except Exception as error:  # Such as too little memory. Those who wait may fare better.
            for answer in pieces:
                answer.end(error)
            return
        for answer, own in pieces.items():
            self._go_on(answer, own, [row for _ in own for row in next(logits)])

    def _drop_ended(self) -> None:
        self._waiting = [answer for answer in self._waiting if not answer.is_over]
        for answer in [answer for answer in self._running if answer.is_over]:
            self._running.remove(answer)
            self._cache.release(answer.chain)

    def _make_room_for_next_tokens(self) -> None:
        """Where the cache is full, the latest answer gives up its blocks, and goes on later."""
        while not all(self._cache.extend(a.chain, len(a.tokens)) for a in self._running):
            latest = self._running.pop()
            self._cache.release(latest.chain)
            self._waiting.insert(0, latest)
            latest.outbox.put(Paused())

    def _admit(self) -> None:
        while self._waiting and self._unread() < TOKENS_AT_ONCE:
            answer = self._waiting[0]
            if answer.may_reuse and self._is_about_to_be_read(answer.tokens):
                return
            # The last token is always read, for the logits that follow it.
            known = answer.tokens[:-1] if answer.may_reuse else []
            taken = self._cache.take(known, len(answer.tokens), spare=len(self._running))
            if taken is None:
                return
            answer.chain, answer.read = taken
            if not answer.has_begun:
                answer.has_begun = True
                answer.outbox.put(Reused(answer.read))
            self._running.append(self._waiting.pop(0))

    def _unread(self) -> int:
        return sum(len(answer.tokens) - answer.read - 1 for answer in self._running)

    def _is_about_to_be_read(self, tokens: list[int]) -> bool:
        """Whether a running request is about to read a part of these that is worth a wait."""
        readers = (other for other in self._running if len(other.tokens) - other.read >= BLOCK)
        return any(in_common(tokens, other.tokens) - other.read >= BLOCK for other in readers)

    def _pieces(self) -> dict[Answer, list[Piece]]:
        """Each answer gets one token read. The earliest get more, as far as one call allows."""
        pieces, allowance = {}, TOKENS_AT_ONCE
        unpacked: list[int] = []  # The count of blocks of each piece that has several tokens.
        for answer in self._running:
            piece = _unread_piece(answer, 1 + allowance)
            if len(piece.tokens) > 1:
                counts = [*unpacked, len(piece.blocks)]
                # OpenVINO gives each of them as much room as the longest needs.
                if len(counts) * max(counts) <= self._unpacked_blocks:
                    unpacked = counts
                else:
                    piece = _unread_piece(answer, 1)
            allowance -= len(piece.tokens) - 1
            pieces[answer] = [piece, *(self._guesses(answer) if piece.wanted else [])]
        return pieces

    def _guesses(self, answer: Answer) -> list[Piece]:
        """Returns a piece for each guessed token.

        In one piece they would go through the kernel for prompts, which unpacks the cache and
        rounds differently. OpenVINO stores all of a call's keys and values before it reads any.
        """
        guesses = answer.guesser.guess(answer.tokens) if answer.guesser else []
        # With several answers the cores are kept busy already, and drafts would slow them all.
        is_alone = len(self._running) == 1
        is_writing = answer.read == len(answer.tokens) - 1  # The first token waits for no draft.
        if answer.draft and not guesses and is_alone and is_writing and answer.left > DRAFTED:
            guesses = answer.draft(answer.tokens)
        guesses = guesses[: answer.left - 1]
        if not self._cache.extend(answer.chain, len(answer.tokens) + len(guesses)):
            return []
        places = enumerate(guesses, len(answer.tokens))
        return [Piece([guess], place, _blocks(answer, place + 1), 1) for place, guess in places]

    def _go_on(self, answer: Answer, pieces: list[Piece], rows: list[Logits]) -> None:
        """Chooses a token from each row of logits, for as long as that is the guessed one."""
        guesses = [piece.tokens[0] for piece in pieces[1:]]
        try:
            for row, guess in zip(rows, [*guesses, None], strict=False):
                answer.tokens.append(token := answer.choose(row))
                answer.left -= 1
                answer.outbox.put(Written(clock.now(), token))
                if token in answer.end_tokens or not answer.left:
                    answer.end()
                if answer.is_over or token != guess:
                    break
        except UserError as error:
            answer.end(error)
        answer.read = min(pieces[-1].start + len(pieces[-1].tokens), len(answer.tokens) - 1)
        self._cache.note(answer.chain, answer.tokens, pieces[0].start, answer.read)


def _unread_piece(answer: Answer, most: int) -> Piece:
    """Returns its next unread tokens. Logits are wanted only after the last of all."""
    tokens = answer.tokens[answer.read : answer.read + most]
    end = answer.read + len(tokens)
    return Piece(tokens, answer.read, _blocks(answer, end), int(end == len(answer.tokens)))


def _blocks(answer: Answer, length: int) -> list[int]:
    return [block.number for block in answer.chain[: math.ceil(length / BLOCK)]]
