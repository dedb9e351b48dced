"""Testing a key where chat will use it, as many servers list their models to anyone."""

from typing import Any

from backends.remote.connection import Connection
from backends.remote.failures import KeyRefused, TooManyRequests
from common.errors import UserError
from common.jobs import Job

WAIT_S = 5  # A key is refused at once. Silence means that the model is at work.

_accepted: set[tuple[str, str]] = set()


def run(connection: Connection, route: str, whole: dict[str, Any] | None, job: Job) -> None:
    """An empty request costs nothing, but some servers turn it down before they look at the key.

    So a `whole` one follows, and only until the key has passed, as its token may be paid for.
    """
    _ask(connection, route, {}, job)
    if whole and connection.identity not in _accepted:
        _ask(connection, route, whole, job)
        _accepted.add(connection.identity)


def forget(connection: Connection) -> None:
    _accepted.discard(connection.identity)


def _ask(connection: Connection, route: str, body: dict[str, Any], job: Job) -> None:
    events = connection.events(route, body, job, retry=False, idle_s=WAIT_S)
    try:
        next(events, None)
    except (KeyRefused, TooManyRequests):
        raise
    except UserError:
        pass
    finally:
        events.close()
