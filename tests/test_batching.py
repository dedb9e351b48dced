"""OpenVINO's batch and cache, on a model whose logits tell exactly what its cache held."""

import random
import zlib
from collections import Counter
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from backends.events import Reused
from backends.openvino.memory import BLOCK
from backends.openvino.worker.batch import Answer, Batch, Written
from backends.openvino.worker.drafting import Drafter
from backends.openvino.worker.guessing import Guesser
from backends.openvino.worker.sampler import Sampler
from catalog.settings import Generation
from common.errors import UserError

WORDS = 3  # So few that texts repeat themselves, and guesses are sometimes right.


def state_after(state, token):
    return zlib.crc32(bytes([token]), state)


class Checksums:
    """Keeps, for each token, a checksum of the text so far. A wrong block changes what follows."""

    def __init__(self, blocks):
        self.cache, self.tokens_read, self.calls = np.zeros((blocks, BLOCK), np.int64), 0, 0
        self.most_unpacked = 0

    def copy_block(self, source, target):
        self.cache[target] = self.cache[source]

    def read(self, pieces):
        self.calls += 1
        counts = [len(piece.blocks) for piece in pieces if len(piece.tokens) > 1]
        self.most_unpacked = max(self.most_unpacked, len(counts) * max(counts, default=0))
        return [self._read(piece) for piece in pieces]

    def _read(self, piece):
        held = self.cache[piece.blocks].ravel()
        for place, token in enumerate(piece.tokens, piece.start):
            held[place] = state_after(int(held[:place].sum() % 2**32), token)
        self.cache[piece.blocks] = held.reshape(-1, BLOCK)
        self.tokens_read += len(piece.tokens)
        end = piece.start + len(piece.tokens)
        return np.eye(WORDS)[held[end - piece.wanted : end] % WORDS]


def right_answer(prompt, length):
    tokens, total = list(prompt), 0
    for place in range(len(prompt) + length - 1):
        state = state_after(total % 2**32, tokens[place])
        total += state
        if place >= len(prompt) - 1:
            tokens.append(state % WORDS)
    return tokens[len(prompt) :]


def asked(batch, prompt, length, **more):
    batch.add(answer := Answer(list(prompt), length, lambda row: int(row.argmax()), **more))
    return answer


def finish(batch):
    for _ in range(10_000):
        batch.step()
        if batch.is_idle:
            return
    raise AssertionError("It never ends.")


def outcome(answer):
    """Returns how many tokens it reused, and those that it wrote."""
    items = list(iter(answer.outbox.get_nowait, None))
    reused = [item.tokens for item in items if isinstance(item, Reused)]
    assert len(reused) <= 1
    return sum(reused), [item.token for item in items if isinstance(item, Written)]


def text(seed, length):
    return random.Random(seed).choices(range(WORDS), k=length)


@examples(max_examples=60)
@given(st.integers(0, 2**32), st.integers(13, 40), st.integers(13, 60))
def test_reuse_guesses_cancels_and_a_full_cache_change_no_answer(seed, blocks, unpacked):
    network = Checksums(blocks)
    chance, batch = random.Random(seed), Batch(network, blocks, unpacked)
    answers, cancelled = [], set()
    for _ in range(14):
        earlier = chance.choice(answers)[0].tokens if answers else text(seed, 300)
        prompt = earlier[: chance.randint(0, 300)] + text(chance.random(), chance.randint(1, 40))
        ways = {"may_reuse": chance.random() < 0.8, "guesser": chance.choice([None, Guesser()])}
        length = chance.randint(1, 70)
        answers.append((asked(batch, prompt, length, **ways), prompt, length))
        for _ in range(chance.choice([0, 0, 1, 3, 30])):
            batch.step()
        if chance.random() < 0.2:
            cancelled.add(victim := chance.choice(answers)[0])
            victim.end()
    finish(batch)
    for answer, prompt, length in answers:
        reused, written = outcome(answer)
        assert written == right_answer(prompt, length)[: len(written)]
        assert len(written) == length or answer in cancelled
        assert reused < len(prompt) and (answer.may_reuse or not reused)
    assert network.most_unpacked <= unpacked
    whole_cache = asked(batch, text(0, blocks * BLOCK - 1), 1)  # No block has been lost.
    finish(batch)
    assert len(outcome(whole_cache)[1]) == 1


def test_requests_that_arrive_together_read_their_beginning_once():
    network = Checksums(64)
    batch = Batch(network, 64)
    answers = [asked(batch, text(0, 400) + [10 + n] * 30, 5) for n in range(8)]
    finish(batch)
    assert [outcome(answer)[0] for answer in answers] == [0] + [400] * 7
    assert network.tokens_read == 400 + 8 * (30 + 4) and network.calls < 10


def test_a_right_guess_spares_a_call():
    network = Checksums(16)
    batch = Batch(network, 16)
    answer = asked(batch, text(0, 100), 300, guesser=Guesser())
    finish(batch)
    assert len(outcome(answer)[1]) == 300 and network.calls < 250


def sampled(prompt, seed, drafter=None):
    """Returns an answer of 90 tokens, and the number of calls that it took."""
    network = Checksums(32)
    batch, sampler = Batch(network, 32), Sampler(prompt, Generation(seed=seed), None)
    draft = partial(drafter.draft, sampler) if drafter else None
    batch.add(answer := Answer(list(prompt), 90, sampler.choose, draft=draft))
    finish(batch)
    return outcome(answer)[1], network.calls


def test_a_drafter_that_agrees_draws_the_same_tokens_and_spares_two_calls_in_three():
    drafter = Drafter(Checksums(32), WORDS, WORDS)
    for seed, prompt in enumerate([text(0, 600), text(0, 100) + text(1, 9), text(2, 40)]):
        written, calls = sampled(prompt, seed, drafter)
        assert written == sampled(prompt, seed)[0] and calls <= 36


def test_a_drafter_with_a_shorter_vocabulary_changes_no_answer():
    drafter = Drafter(Checksums(32), WORDS - 1, WORDS)
    assert sampled(text(0, 50), 1, drafter)[0] == sampled(text(0, 50), 1)[0]


def test_nothing_is_drafted_for_several_answers_at_once():
    small, batch = Checksums(32), Batch(Checksums(32), 32)
    draft = partial(Drafter(small, WORDS, WORDS).draft, Sampler([], Generation(), None))
    answers = [asked(batch, text(seed, 20), 30, draft=draft) for seed in range(2)]
    finish(batch)
    assert [len(outcome(answer)[1]) for answer in answers] == [30, 30] and small.calls == 0


def test_a_cancelled_prompt_is_read_no_further():
    network = Checksums(64)
    batch = Batch(network, 64)
    answer = asked(batch, text(0, 2000), 5)
    batch.step()
    answer.end()
    finish(batch)
    assert network.calls == 1 and network.tokens_read < 300


def test_an_answer_that_fails_takes_no_other_with_it():
    def refuse(_):
        raise UserError("Try again.")

    batch = Batch(Checksums(8), 8)
    batch.add(failing := Answer(text(0, 10), 5, refuse))
    sound = asked(batch, text(1, 10), 5)
    finish(batch)
    assert outcome(sound)[1] == right_answer(text(1, 10), 5)
    assert [type(failing.outbox.get_nowait()) for _ in "ab"] == [Reused, UserError]


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 0.7, "top_k": 20, "top_p": 0.8, "repetition_penalty": 1.3},
        {"temperature": 2, "top_k": 0, "top_p": 0.7, "presence_penalty": 1.5},
        {"temperature": 0.5, "top_k": 0, "top_p": 0.9, "frequency_penalty": 0.4},
        {"temperature": 1, "top_k": 10**9, "top_p": 1},
    ],
    ids=str,
)
def test_a_token_is_drawn_as_transformers_would(settings):
    import torch

    from backends.transformers.worker.engine import Sampler as Reference

    logits, prompt = np.random.default_rng(0).normal(0, 1, 12).astype(np.float32), [0, 3, 7, 8]
    ours, theirs = Counter(), Counter()
    for seed in range(1000):
        generation = Generation(seed=seed, **settings)
        sampler, reference = Sampler(prompt, generation, None), Reference(prompt, generation, 12)
        for turn in range(3):
            ours[turn, sampler.choose(logits.copy())] += 1
            theirs[turn, reference.choose(torch.tensor(logits))] += 1
    assert max(abs(ours[key] - theirs[key]) for key in ours | theirs) < 70
    assert {key for key in ours if not key[0]} == {key for key in theirs if not key[0]}


@pytest.mark.parametrize("allowed", [3, 40, 20_000])
@pytest.mark.parametrize("top_k", [1, 5, 20])
def test_top_k_draws_just_the_likeliest_allowed_tokens_of_a_large_vocabulary(allowed, top_k):
    chance, logits = np.random.default_rng(allowed), np.full(20_000, -np.inf, np.float32)
    logits[chance.choice(len(logits), allowed, replace=False)] = chance.normal(0, 0.1, allowed)
    settings = Generation(temperature=1, top_k=top_k, top_p=1, repetition_penalty=1)
    sampler = Sampler([], settings, None)
    drawn = {sampler.choose(logits.copy()) for _ in range(300)}
    assert drawn == set(logits.argsort()[-min(top_k, allowed) :])


def test_top_p_reaches_as_far_as_it_must_and_broken_logits_are_refused():
    sampler = Sampler([], Generation(temperature=1, top_k=0, top_p=0.5), None)
    drawn = [sampler.choose(np.linspace(1e-3, 0, 8000, dtype=np.float32)) for _ in range(200)]
    assert 3500 < max(drawn) <= 4000
    with pytest.raises(UserError, match="overflowed"):
        sampler.choose(np.array([0, np.nan], np.float32))
