"""The OpenAI-compatible routes, for `abreast serve` and the dashboard alike."""

import asyncio
import json
import threading
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from api.asking import read_request
from api.callers import Callers
from api.completion import Completion
from api.errors import ApiError
from backends.host import activity
from backends.kinds import BACKENDS
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import msg
from common.units import MB
from manage.workspace import Workspace

MAX_BODY = 8 * MB
MAX_WAITING = 64  # For each model, beyond its `max_batch`.

Endpoint = Callable[[Request], Awaitable[Response]]


class Api:
    def __init__(self, workspace: Callable[[], Workspace], on_dashboard: bool = False) -> None:
        self._workspace, self._callers = workspace, Callers(on_dashboard)
        self._lock, self._at_work = threading.Lock(), Counter[str]()

    def routes(self) -> list[Route]:
        return [
            Route("/health", self._health),
            Route("/v1/models", self._guarded(self._models)),
            Route("/v1/models/{model:path}", self._guarded(self._models)),
            Route("/v1/chat/completions", self._guarded(self._complete), methods=["POST"]),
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
        catalog, named = await run_in_threadpool(self._catalog), request.path_params.get("model")
        ids = [_entry(catalog, named).id] if named else catalog.models
        data = [{"id": key, "object": "model", "created": 0, "owned_by": "abreast"} for key in ids]
        return JSONResponse(data[0] if named else {"object": "list", "data": data})

    async def _complete(self, request: Request) -> Response:
        asked = read_request(await _json_of(request))
        entry = _entry(await run_in_threadpool(self._catalog), asked.model)
        self._start(entry, completion := Completion(entry, asked))
        watcher = asyncio.create_task(_cancel_on_disconnect(request, completion))
        try:
            await completion.ready()
        except BaseException:
            completion.job.cancel()
            raise
        finally:
            watcher.cancel()
        return _Stream(completion) if asked.stream else JSONResponse(completion.whole())

    def _catalog(self) -> Catalog:
        catalog_store = self._workspace().catalog_store
        try:
            return catalog_store.read()
        except UserError:
            if catalog_store.last_good is None:
                raise
            return catalog_store.last_good

    def _start(self, entry: Entry, completion: Completion) -> None:
        if BACKENDS[entry.backend].local and activity.held_by_a_speed_test():
            raise ApiError(503, msg("A speed test has this machine to itself. Try again later."))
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
    def __init__(self, completion: Completion) -> None:
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(completion.events(), headers=headers, media_type="text/event-stream")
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


def _entry(catalog: Catalog, model: str) -> Entry:
    if model not in catalog.models:
        unknown = msg("There is no model “{model}”. /v1/models lists them.", model=model[:100])
        raise ApiError(404, unknown, param="model", code="model_not_found")
    return catalog.models[model]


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
    raise ApiError(404, msg("Abreast offers GET /v1/models and POST /v1/chat/completions only."))
