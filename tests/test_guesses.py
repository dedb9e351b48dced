"""How fast a secret can be guessed, on a clock that jumps instead of waiting."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from selectors import DefaultSelector

import pytest

from access import guesses
from access.guesses import Guesses, TooManyGuesses
from access.passwords import matches
from common import clock
from common.secret_names import PASSWORD


class JumpingSelector(DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return super().select(0)


@pytest.fixture
def run(monkeypatch):
    """It gives the results of coroutines that start together, and the seconds that they took."""
    loop = asyncio.SelectorEventLoop(selector := JumpingSelector())
    loop.time = lambda: selector.now
    monkeypatch.setattr(clock, "now", loop.time)
    monkeypatch.setenv(PASSWORD, "right")

    async def together(tries):
        start = selector.now
        return await asyncio.gather(*tries, return_exceptions=True), selector.now - start

    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running in this one.
        yield lambda *tries: thread.submit(loop.run_until_complete, together(tries)).result()
    loop.close()


@pytest.fixture
def check():
    guard = Guesses()

    def check(address, given):
        return guard.check(address, given, [PASSWORD])

    check.guard = guard
    return check


def test_slips_are_free_and_then_even_the_right_one_waits(run, check):
    waits = [run(check("a", f"wrong {number}"))[1] for number in range(11)]
    assert waits == [0, 0, 0, 0, 0.25, 0.5, 1, 2, 4, 5, 5]
    assert run(check("a", "right")) == ([PASSWORD], 5)
    assert run(check("a", "again"), check("a", "more"))[1] == 5  # Being right forgave nothing.
    run(asyncio.sleep(guesses.FORGOTTEN_AFTER_S + 1))
    assert run(check("a", "slip"), check("a", "right")) == ([None, PASSWORD], 0)


@pytest.mark.parametrize(
    ("address", "most"), [("a", 9), ("2001:db8::{:x}", 9), ("10.0.0.{}", 22)], ids=str
)
def test_guesses_sent_at_once_are_not_looked_at(run, check, address, most):
    results, _ = run(*(check(address.format(n), f"wrong {n}") for n in range(250)))
    assert results.count(None) == most
    assert sum(isinstance(result, TooManyGuesses) for result in results) == 250 - most


def test_a_guesser_keeps_nobody_else_out(run, check):
    flood = [check("a", f"wrong {n}") for n in range(100)]
    assert run(*flood, check("b", "right"))[0][-1] == PASSWORD
    check.guard.trust("c")
    flood = [check(f"10.0.0.{n}", f"wrong {n}") for n in range(100)]
    assert run(*flood, check("c", "right"))[0][-1] == PASSWORD


def test_a_script_with_an_old_key_slows_only_itself(run, check):
    assert [run(check("a", "old"))[1] for _ in range(20)][-1] == 5
    assert run(check("a", "right")) == ([PASSWORD], 0)


def test_the_memory_is_bounded(run, check, monkeypatch):
    monkeypatch.setattr(guesses, "MAX_ADDRESSES", 10)
    for number in range(50):
        run(check(str(number), "wrong"))
        check.guard.trust(str(number))
    assert len(check.guard._by_address) == len(check.guard._trusted) == 10


@pytest.mark.parametrize(
    ("secret", "given", "same"),
    [
        ("密码é", "密码e\u0301", True),
        ("pass1\r", " ｐａｓｓ１", True),
        ("pass", "Pass", False),
        ("pass", "\ud800", False),
        (" ", "", False),
    ],
    ids=range(5),
)
def test_a_password_matches_however_it_is_typed(monkeypatch, secret, given, same):
    monkeypatch.setenv(PASSWORD, secret)
    assert matches(given, PASSWORD) == same
