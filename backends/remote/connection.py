"""HTTP to one server: pooled connections, timeouts, retries, and errors in plain words.

It runs on an event loop, as only a cancelled task can close a connection that is waiting.
"""

import asyncio
import json
import os
import queue
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

from backends.remote import failures
from common import clock
from common.addresses import is_loopback
from common.errors import UserError
from common.i18n import msg
from common.jobs import Cancelled, Job

CONNECT_S = 5
DESCRIBE_S = 10
IDLE_S = 120
KEEP_ALIVE_S = 5.0  # Many servers close an unused connection after so long.
BODY_END_S = 0.1  # The wait for a body's end after its last event, so that the connection lives on.
RETRY_WAITS_S = (0.5, 1, 2)
MAX_BODY = 4 * 2**20
MAX_UNREAD = 10_000  # Events. Beyond that, a flood has to wait.

Send = Callable[[Any], Awaitable[None]]


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


_loop_lock = threading.Lock()


def _submit(work: Coroutine[Any, Any, None]) -> Any:
    with _loop_lock:
        return asyncio.run_coroutine_threadsafe(work, _loop())


def key_in(variable: str | None) -> str:
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not (key and key.isascii() and key.isprintable()):
        raise UserError(
            "The environment variable {name} holds no usable key. "
            "Set it to the server's key, and start Abreast again.",
            name=variable,
        )
    return key


class Connection:
    def __init__(self, url: str, key_variable: str | None, idle_s: float | None = None) -> None:
        self.url, self.idle_s = url, idle_s or IDLE_S
        key = key_in(key_variable)
        self.identity = url, key
        self.explain = failures.Explainer(url, key_variable, key)
        self._options: dict[str, Any] = {
            "headers": {"Authorization": f"Bearer {key}"} if key else {},
            "follow_redirects": False,  # The key would go along.
            "trust_env": not is_loopback(urlsplit(url).hostname),  # A proxy's loopback is another.
            "verify": _certificates(),
            "limits": httpx2.Limits(keepalive_expiry=KEEP_ALIVE_S),
        }
        # One client for each request at a time: a shared pool's work grows with its size squared.
        self._idle: list[httpx2.AsyncClient] = []
        self._closed = False

    def describe(self, path: str, job: Job, at_root: bool = False) -> Any:
        """The JSON of a small GET. A server's own routes are `at_root`, beside /v1."""
        url = (self.url.removesuffix("/v1") if at_root else self.url) + path

        async def get(client: httpx2.AsyncClient, send: Send) -> None:
            timeout = httpx2.Timeout(DESCRIBE_S, connect=CONNECT_S)
            request = client.stream("GET", url, timeout=timeout)
            async with asyncio.timeout(DESCRIBE_S), request as response:
                body = await _body(response)
                if response.status_code != 200:
                    raise self.explain.status(response, body)
                await send(self._parsed(body))

        (described,) = self._run(get, job)
        return described

    def events(
        self, path: str, body: dict[str, Any], job: Job, retry: bool, idle_s: float = 0
    ) -> Generator[tuple[float, Any], None, None]:
        """Each event's JSON, with the time of its arrival."""
        idle_s = idle_s or self.idle_s

        async def post(client: httpx2.AsyncClient, send: Send) -> None:
            timeout = httpx2.Timeout(idle_s, connect=CONNECT_S)
            async with (
                asyncio.timeout(idle_s) as idle,  # Keep-alive comments do not put it off.
                client.stream("POST", self.url + path, json=body, timeout=timeout) as response,
            ):
                if response.status_code != 200:
                    raise self.explain.status(response, await _body(response))
                if "text/event-stream" not in response.headers.get("content-type", ""):
                    self.explain.require_no_error(self._parsed(await _body(response)))
                    raise self.explain.stranger()
                async for event in httpx2.EventSource(response):
                    at, data = clock.now(), event.data.strip()
                    if data:
                        idle.reschedule(asyncio.get_running_loop().time() + idle_s)
                        await send((at, None if data == "[DONE]" else self._event(data)))

        for wait_s in (*(RETRY_WAITS_S if retry else ()), None):
            begun = False
            try:
                with closing(self._run(post, job)) as arrivals:
                    for arrival in arrivals:
                        begun = True
                        yield arrival
                return
            except failures.Busy:
                if begun or wait_s is None:
                    raise
                job.report(msg("The server is busy. Trying again"))
                job.pause(wait_s)

    def close(self) -> None:
        self._closed = True
        while self._idle:
            _submit(self._idle.pop().aclose())

    def _event(self, data: str) -> dict[str, Any]:
        return self.explain.require_no_error(self._parsed(data))

    def _parsed(self, text: str | bytes) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise self.explain.stranger() from None

    def _run(
        self, exchange: Callable[[httpx2.AsyncClient, Send], Coroutine[Any, Any, None]], job: Job
    ) -> Generator[Any, None, None]:
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

        async def send(arrival: Any) -> None:
            inbox.put(arrival)
            while inbox.qsize() > MAX_UNREAD:
                await asyncio.sleep(0.01)

        async def work() -> None:
            client = self._idle.pop() if self._idle else httpx2.AsyncClient(**self._options)
            try:
                with self._explained():
                    await exchange(client, send)
            finally:
                self._idle.append(client)
                if self._closed:
                    self.close()

        future = _submit(work())
        future.add_done_callback(inbox.put)
        try:
            with job.on_cancel(future.cancel):
                for arrival in iter(inbox.get, future):
                    job.check()
                    yield arrival
            future.result()
        except CancelledError:
            raise Cancelled from None
        finally:
            if not job.cancelled:
                with suppress(Exception):
                    future.exception(timeout=BODY_END_S)
            future.cancel()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            raise self.explain.transport(error) from None


@cache
def _certificates() -> Any:
    """Once, as reading them takes longer than a first token does."""
    return httpx2.create_ssl_context()


async def _body(response: httpx2.Response) -> bytes:
    body = bytearray()
    async for block in response.aiter_bytes():
        body += block
        if len(body) > MAX_BODY:
            break
    return bytes(body)
