"""The API, through the official client: `abreast serve` on a real engine, and scripted faults."""

import json
import socket
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx2
import openai
import pytest
import uvicorn
from starlette.applications import Starlette

from api import completion, routes
from backends.events import Chunk, Started
from backends.host import activity
from common.errors import UserError
from common.i18n import msg
from common.jobs import Job
from compare.speed import rounds
from compare.speed.grid import Grid
from tests.asking import abreast, user
from tests.browser import ABREAST, dashboard, free_port, wait_for
from tests.checkpoints import described, write_catalog
from tests.speed import run_to_end

HELLO = {"model": "tiny", "messages": [user("Hello")], "seed": 1, "max_tokens": 12}


def client_for(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0)


def is_up(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/health").status_code == 200


@pytest.fixture(scope="module")
def served(models, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("served"), free_port()
    catalog = write_catalog(folder, {"tiny": described(models.tiny)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABREAST_HOME", str(folder))
        server = subprocess.Popen([ABREAST, "serve", "--port", str(port), "--catalog", catalog])
    with server:
        try:
            wait_for(lambda: is_up(f"http://127.0.0.1:{port}"))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def test_the_official_client_streaming_and_not(served):
    create = (client := client_for(served)).chat.completions.create
    assert [model.id for model in client.models.list()] == [client.models.retrieve("tiny").id]
    whole = create(**HELLO)
    text, counts = whole.choices[0].message.content, whole.usage
    assert (whole.choices[0].finish_reason, counts.completion_tokens) == ("length", 12)
    assert counts.total_tokens == counts.prompt_tokens + 12
    parts = [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]
    asked = HELLO | {"messages": parts, "max_tokens": None, "max_completion_tokens": 12}
    *chunks, last = create(**asked, stream=True, stream_options={"include_usage": True})
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text
    assert (chunks[-1].choices[0].finish_reason, last.choices, last.usage) == ("length", [], counts)
    stopped = create(**HELLO, stop=text[10:20]).choices[0]
    assert (stopped.message.content, stopped.finish_reason) == (text[:10], "stop")
    greedy = create(**HELLO, temperature=0).choices[0].message.content
    assert text != greedy == create(**HELLO, extra_body={"top_k": 1}).choices[0].message.content
    raw = httpx2.post(f"{served}/v1/chat/completions", json=HELLO | {"stream": True})
    assert raw.text.endswith("data: [DONE]\n\n") and "usage" not in raw.text


IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
TOOLS = [{"type": "function", "function": {"name": "search", "parameters": {}}}]
LONG = [user("word " * 150), {"role": "assistant", "content": "word " * 150}, user("Hi")]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"model": "other"}, 404, "no model"),
        ({"messages": []}, 400, "one or more"),
        ({"messages": LONG}, 400, "the limit is 254"),
        ({"messages": [{"role": "user", "content": [IMAGE]}]}, 400, "Images"),
        ({"messages": [user("\ud800")]}, 400, "text only"),
        ({"messages": [user("")] * 10_001}, 400, "the limit is 10000"),
        ({"messages": [user([0] * 500_000)]}, 400, "messages[0].content[0] must be an object"),
        ({"messages": [user("Hi"), {"role": "function"}]}, 400, "messages[1].role"),
        ({"messages": [user(None)]}, 400, "messages[0].content must be text"),
        ({"tool_choice": "required"}, 400, "a function that is not in tools"),
        ({"functions": TOOLS, "function_call": {"name": "f"}}, 400, "offer function_call"),
        ({"stop": list(range(200))}, 400, "stop cannot be"),
        ({"stop": json.loads("[" * 400 + "]" * 400)}, 400, "stop cannot be"),
        ({"stream_options": {"include_usage": 7}}, 400, "stream_options.include_usage"),
        ({"max_completion_tokens": -2}, 400, "max_completion_tokens cannot be"),
        ({"n": 2}, 400, "does not offer n"),
        ({"temperature": 3}, 400, "The most is 2"),
        ({"max_tokens": 0}, 400, "max_tokens cannot be “0”. The least is 1"),
    ],
    ids=range(18),
)
def test_errors_have_openais_shape(served, change, status, words, stream):
    body = json.dumps(HELLO | change | {"stream": stream})
    response = httpx2.post(f"{served}/v1/chat/completions", content=body, timeout=120)
    error = response.json()["error"]
    assert (response.status_code, error["type"]) == (status, "invalid_request_error")
    assert words in error["message"] and error.keys() == {"message", "type", "param", "code"}


def test_what_chat_programs_send_along_is_accepted(served):
    create = client_for(served).chat.completions.create
    offered = create(**HELLO, tools=TOOLS, tool_choice="auto")
    assert (offered.choices, offered.ignored) == (create(**HELLO).choices, ["tools"])
    assert list(create(**HELLO, tools=TOOLS, stream=True))[-1].ignored == ["tools"]
    messages = [user("Hi"), {"role": "assistant", "content": None}, user("Hello")]
    asked = HELLO | {"messages": messages, "max_tokens": -1}
    assert create(**asked, extra_body={"ignore_eos": True}).usage.total_tokens == 256


def test_other_sites_other_addresses_and_odd_bodies_are_refused(served):
    for headers in ({"Host": "example.org"}, {"Origin": "https://example.org"}, {"Origin": "null"}):
        assert httpx2.get(f"{served}/v1/models", headers=headers).status_code == 403
    assert httpx2.get(f"{served}/v1/models", headers={"Origin": "http://localhost:3000"}).is_success
    for body, status in ((b"{", 400), (b"[" * 99_999, 400), (b" " * 9_000_000, 413)):
        assert httpx2.post(f"{served}/v1/chat/completions", content=body).status_code == status
    assert abreast("serve", "--host", "0.0.0.0").returncode == 2


def test_one_abreast_compares_anothers_model_with_its_own(served, models, tmp_path):
    entries = {"near": described(models.tiny), "far": {"backend": "openai", "url": f"{served}/v1"}}
    catalog = write_catalog(
        tmp_path, entries, defaults={"generation": {"seed": 5, "max_new_tokens": 16}}
    )
    asked = abreast("ask", "你好", "-m", "near", "-m", "far", "--json", "--catalog", catalog)
    near, far = json.loads(asked.stdout)
    same = ("text", "prompt_tokens", "output_tokens", "finish_reason", "error")
    assert [far[key] for key in same] == [near[key] for key in same] and far["backend"] == "openai"
    grid = ("--input-tokens", 64, "--output-tokens", 8, "--users", 2, "--rounds", 1)
    (row,) = json.loads(
        abreast("bench", "-m", "far", *grid, "--json", "--catalog", catalog).stdout
    )["rows"]
    assert (row["errors"], row["exact"]) == (0, True)


def test_the_dashboard_serves_the_same_routes(models, tmp_path):
    with dashboard(write_catalog(tmp_path, {"tiny": described(models.tiny)})) as server:
        chunks = list(client_for(server.url).chat.completions.create(**HELLO, stream=True))
        assert chunks[-1].choices[0].finish_reason == "length" and is_up(server.url)
        assert (
            httpx2.get(f"{server.url}/v1/models", headers={"Host": "example.org"}).status_code
            == 403
        )


@contextmanager
def in_this_process(workspace):
    app = Starlette(routes=routes.Api(lambda: workspace).routes())
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        try:
            yield listening.getsockname()[1]
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def post(port, **more):
    body = json.dumps({"model": "a", "messages": [user("Hi")], **more}).encode()
    connection = socket.create_connection(("127.0.0.1", port))
    head = b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    connection.sendall(head % len(body) + body)
    return connection


@pytest.mark.parametrize("stream", [False, True])
def test_a_full_queue_gives_429_and_a_client_that_leaves_cancels(
    scripted_workspace, scripted, monkeypatch, stream
):
    monkeypatch.setattr(routes, "MAX_WAITING", 2 - 8)  # Two places in all.
    scripted.may_finish.clear()
    jobs, script = [], scripted.script
    scripted.script = lambda self, request, job: jobs.append(job) or script(self, request, job)
    with in_this_process(scripted_workspace) as port:
        create = client_for(f"http://127.0.0.1:{port}").chat.completions.create
        with closing(post(port, stream=stream)), closing(post(port, stream=stream)):
            wait_for(lambda: len(jobs) == 2)
            with pytest.raises(openai.RateLimitError):
                create(model="a", messages=[user("Hi")])
        wait_for(lambda: all(job.cancelled and job.finished for job in jobs))
        scripted.may_finish.set()
        wait_for(lambda: post(port).recv(99).startswith(b"HTTP/1.1 200"))


def test_a_speed_test_with_no_gap_gives_503_and_a_failure_reaches_the_client(
    scripted_workspace, scripted, monkeypatch
):
    monkeypatch.setattr(completion, "LONGEST_WAIT_S", 0)

    def fails(*_):
        yield from (Started(0, 5, 512), Chunk(1, 3, "<think>Hm</think>So"))
        raise UserError(msg("It broke."))

    scripted.script = fails
    with in_this_process(scripted_workspace) as port:
        create = client_for(f"http://127.0.0.1:{port}").chat.completions.create
        with activity.alone(Job()), pytest.raises(openai.APIStatusError) as refusal:
            create(model="a", messages=[user("Hi")])
        assert refusal.value.status_code == 503
        with pytest.raises(openai.InternalServerError, match="It broke"):
            create(model="a", messages=[user("Hi")])
        deltas = []
        with pytest.raises(openai.APIError, match="It broke"):
            deltas += (
                c.choices[0].delta for c in create(model="a", messages=[user("Hi")], stream=True)
            )
        assert (deltas[1].reasoning_content, deltas[2].content) == ("Hm", "So")
        client = client_for(f"http://127.0.0.1:{port}")
        with pytest.raises(openai.APIError, match="It broke"):
            list(client.responses.create(model="a", input="Hi", stream=True))


def someone_waits():
    return any(Path(tempfile.gettempdir(), "abreast-activity").glob("waiting.*"))


def test_another_process_answers_in_a_gap_and_only_there(served):
    create, job = client_for(served).chat.completions.create, Job()
    with ThreadPoolExecutor() as pool, activity.alone(job), activity.working(job) as work:
        asking = pool.submit(create, **HELLO)
        wait_for(someone_waits)
        assert not (asking.done() or work.contended)
        wait_for(lambda: activity.let_guests_in(job) and asking.done(), 120)
        assert asking.result().usage.completion_tokens == 12


@pytest.mark.parametrize("shared_tokens", [0, 10])
def test_a_request_is_answered_between_rounds_and_the_test_warms_up_again(
    scripted_workspace, scripted, monkeypatch, shared_tokens
):
    monkeypatch.setattr(activity, "LONGEST_GAP_S", 600)
    monkeypatch.setattr(rounds, "wait_for_quiet", lambda *_, **__: None)
    script, asking = scripted.script, []
    warm_up = [rounds.WARM_UP_TOKENS] + ([4] if shared_tokens else [])  # A sheet's has a round.

    def in_the_first_round_a_caller_comes(self, request, job):
        if len(scripted.requests) == len(warm_up) + 1:
            asking.append(pool.submit(create, model="a", messages=[user("Hi")]))
            wait_for(someone_waits)
        if request.messages[-1]["content"] == "Hi":
            self.size *= 2  # This must not count as the test's peak memory.
        return script(self, request, job)

    scripted.script = in_the_first_round_a_caller_comes
    grid = Grid((20,), (4,), (1,), rounds=2, shared_tokens=shared_tokens)
    with in_this_process(scripted_workspace) as port, ThreadPoolExecutor() as pool:
        create = client_for(f"http://127.0.0.1:{port}").chat.completions.create
        test = run_to_end(scripted_workspace, grid=grid)
        assert asking[0].result().choices[0].message.content == "a says Hi"
    lengths = [request.generation.max_new_tokens for _, request in scripted.requests]
    assert lengths == [*warm_up, 4, 512, *warm_up, 4]
    first, second = (round_.records[0] for round_ in test.rounds)
    assert not (first.contended or second.contended) and first.peak_rss_mb == second.peak_rss_mb
