"""The OpenAI-compatible routes, for `abreast serve` and the dashboard alike."""

import asyncio
import json
import threading
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from api import chat_completions, responses
from api.asking import Asked
from api.callers import Callers
from api.completion import Completion
from api.errors import ApiError
from assistants.assistant import Assistant
from assistants.saved import SavedAssistant
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import Message, msg
from common.units import MB
from manage.workspace import Workspace

MAX_BODY = 8 * MB
MAX_WAITING = 64  # For each model, beyond its `max_batch`.

Endpoint = Callable[[Request], Awaitable[Response]]


class Format(Protocol):
    """A module that reads one kind of request, and words its reply."""

    def read_request(self, sent: object) -> Asked: ...

    def whole(self, completion: Completion) -> dict[str, Any]: ...

    def events(self, completion: Completion) -> AsyncIterator[str]: ...


class Api:
    def __init__(self, workspace: Callable[[], Workspace], on_dashboard: bool = False) -> None:
        self._workspace, self._callers = workspace, Callers(on_dashboard)
        self._lock, self._at_work = threading.Lock(), Counter[str]()

    def routes(self) -> list[Route]:
        chat, respond = (partial(self._complete, kind) for kind in (chat_completions, responses))
        return [
            Route("/health", self._health),
            Route("/v1/models", self._guarded(self._models)),
            Route("/v1/models/{model:path}", self._guarded(self._models)),
            Route("/v1/chat/completions", self._guarded(chat), methods=["POST"]),
            Route("/v1/responses", self._guarded(respond), methods=["POST"]),
            Route("/v1/{other:path}", self._guarded(_not_found), methods=["GET", "POST"]),
        ]

    def _guarded(self, endpoint: Endpoint) -> Endpoint:
        async def respond(request: Request) -> Response:
            try:
                await self._callers.admit(request)
                return await endpoint(request)
            except ClientDisconnect:
                return Response(status_code=400)
            except Exception as error:
                return ApiError.of(error).response()

        return respond

    async def _health(self, _: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def _models(self, request: Request) -> Response:
        listed = await run_in_threadpool(self._listed)
        named = request.path_params.get("model")
        if not named:
            return JSONResponse({"object": "list", "data": list(listed.values())})
        if named not in listed:
            raise _unknown(named)
        return JSONResponse(listed[named])

    def _listed(self) -> dict[str, dict[str, Any]]:
        """Returns the assistants, and then the catalogue's models that write text."""
        saved: list[SavedAssistant] = []
        with suppress(UserError):  # The catalogue's models answer without a history.
            saved = self._workspace().assistants.all()
        listed = {one.name: {"created": int(one.saved_at), "version": one.version} for one in saved}
        for entry in self._catalog().models.values():
            if not self._workspace().previews.is_encoder(entry):
                listed.setdefault(entry.id, {"created": 0})
        about = {"object": "model", "owned_by": "abreast"}
        return {name: {"id": name, **about, **more} for name, more in listed.items()}

    def _assistant_named(self, name: str) -> tuple[Assistant, Message | None]:
        """Returns it with any warning that its score may no longer hold."""
        try:
            saved = self._workspace().assistants.get(name)
        except UserError:
            if name not in self._catalog().models:
                raise
            saved = None
        if saved:
            return saved.assistant, saved.change_since_scoring()
        entry = self._catalog().models.get(name)
        if entry is None:
            raise _unknown(name)
        return Assistant(entry), None

    async def _complete(self, kind: Format, request: Request) -> Response:
        asked = await run_in_threadpool(kind.read_request, await _json_of(request))
        assistant, warning = await run_in_threadpool(self._assistant_named, asked.model)
        self._start(assistant.entry, completion := Completion(assistant, asked, warning))
        watcher = asyncio.create_task(_cancel_on_disconnect(request, completion))
        try:
            await completion.ready()
        except BaseException:
            completion.job.cancel()
            raise
        finally:
            watcher.cancel()
        if asked.stream:
            return _Stream(completion, kind.events(completion))
        return JSONResponse(kind.whole(completion))

    def _catalog(self) -> Catalog:
        catalog_store = self._workspace().catalog_store
        try:
            return catalog_store.read()
        except UserError:
            if catalog_store.last_good is None:
                raise
            return catalog_store.last_good

    def _start(self, entry: Entry, completion: Completion) -> None:
        with self._lock:
            if self._at_work[entry.id] >= entry.engine.max_batch + MAX_WAITING:
                raise ApiError(429, msg("This model's queue is full. Try again shortly."))
            self._at_work[entry.id] += 1

        def work() -> None:
            completion.run(self._workspace().registry)
            with self._lock:
                self._at_work[entry.id] -= 1

        threading.Thread(target=work, daemon=True).start()


class _Stream(StreamingResponse):
    def __init__(self, completion: Completion, events: AsyncIterator[str]) -> None:
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(events, headers=headers, media_type="text/event-stream")
        self._completion = completion

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._completion.job.cancel()  # It ends early when the client has gone.


async def _cancel_on_disconnect(request: Request, completion: Completion) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    completion.job.cancel()


def _unknown(model: str) -> ApiError:
    said = msg("There is no model “{model}”. /v1/models lists them.", model=model[:100])
    return ApiError(404, said, param="model", code="model_not_found")


async def _json_of(request: Request) -> object:
    body = bytearray()
    async for block in request.stream():
        body += block
        if len(body) > MAX_BODY:
            large = msg("The body is larger than {limit} MB. Shorten it.", limit=MAX_BODY // MB)
            raise ApiError(413, large)
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    return None


async def _not_found(_: Request) -> Response:
    said = msg("Abreast offers GET /v1/models, POST /v1/chat/completions and POST /v1/responses.")
    raise ApiError(404, said)
