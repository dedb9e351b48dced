"""The remote backends, against loopback stand-ins."""

import json
from contextlib import closing

import pytest

from access.roles import User
from backends.remote import connection
from backends.remote.discovery import discover
from common.errors import UserError
from common.jobs import Job
from compare import metrics, wording
from compare.chat.columns import Column
from compare.chat.exports import conversation_json
from compare.speed.cells import Limits, cells_of
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from manage.workspace import Workspace
from tests.asking import abreast, finish, reply, start
from tests.browser import free_port, wait_for
from tests.checkpoints import write_catalog
from tests.servers import (
    CUT,
    HANG,
    KINDS,
    WORDS,
    LightLlm,
    LightLlmAsTgi,
    OpenAi,
    Tgi,
    delta,
    described,
    on,
    usage,
)
from ui.speed.report import report

KEY = "sk-very-secret-0123456789"
SAMPLERS = {"samplers": ["penalties", "top_k", "temperature", "top_p"], "min_p": 0}
SAMPLERS |= {"repeat_last_n": 2**18}
every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def patient(monkeypatch):
    """Keeps connections alive however busy the machine is, for tests that count them."""
    monkeypatch.setattr(connection, "KEEP_ALIVE_S", 60)
    monkeypatch.setattr(connection, "BODY_END_S", 60)


@every_kind
def test_text_counts_and_endings_are_the_servers(serve, registry, kind, patient):
    (server := serve(kind)).step_s = 0.05
    whole = reply(registry, on(server))
    assert (whole.text, whole.output_tokens, whole.finish_reason) == ("".join(WORDS), 6, "stop")
    assert whole.prompt_tokens == (8 if kind is OpenAi else 11) and whole.ignored == []
    timed, writing = 4 if kind is OpenAi else 5, whole.last_token_at - whole.first_token_at
    assert metrics.decode_tokens_per_s(whole) == timed / writing
    assert (metrics.queue_s(whole), whole.rss_mb, whole.contended) == (None, None, False)
    short = reply(registry, on(server), max_new_tokens=3)
    assert (short.text, short.output_tokens, short.finish_reason) == ("One two 三", 3, "length")
    assert len(server.connections) == 1
    if kind is not OpenAi:
        prompt = "<|im_start|>user\nHello<|im_end|>\n<|im_start|>assistant\n"
        assert whole.sent_prompt == server.bodies[0]["inputs"] == prompt


@every_kind
def test_a_load_asks_the_server_about_itself_once(serve, registry, kind):
    server, asked = serve(kind), []
    server.describe = lambda path: asked.append(path) or kind.describe(server, path)
    assert reply(registry, on(server)).finish_reason == "stop" and len(asked) == 1


@every_kind
@pytest.mark.parametrize(
    "edge",
    [{"temperature": 0}, {"top_p": 1, "top_k": 0}, {"temperature": 1, "top_k": 10**12}],
    ids=str,
)
def test_edge_values_are_translated(serve, registry, kind, edge):
    record = reply(registry, on(server := serve(kind)), **edge)
    assert record.error is None and server.sampled == (edge.get("temperature") != 0)


@every_kind
@pytest.mark.parametrize("others", [0, 15])
def test_a_stop_text_is_cut_even_past_the_servers_limit(serve, registry, kind, others):
    record = reply(registry, on(serve(kind)), stop=[*map(str, range(others)), "wo 三"])
    assert (record.text, record.finish_reason) == ("One t", "stop")


@pytest.mark.parametrize(
    ("kind", "ignored"),
    [
        (OpenAi, []),
        (Tgi, ["ignore_eos", "presence_penalty", "thinking"]),
        (LightLlm, ["presence_penalty", "repetition_penalty", "thinking"]),
        (LightLlmAsTgi, ["presence_penalty", "repetition_penalty", "seed", "thinking"]),
    ],
)
def test_what_a_server_would_drop_is_listed(serve, registry, kind, ignored):
    odd = {"presence_penalty": -1, "repetition_penalty": 0.5, "ignore_eos": True, "thinking": True}
    record = reply(registry, on(serve(kind)), seed=3, max_new_tokens=4, **odd)
    assert (record.error, sorted(record.ignored)) == (None, ignored)
    assert record.seed == (None if "seed" in ignored else 3)


@pytest.mark.parametrize(
    ("owner", "dialect", "sent", "ignored"),
    [
        ("sglang", None, {"top_k": -1, "repetition_penalty": 1.5, "max_tokens": 512}, []),
        ("llamacpp", None, {"top_k": 0, "repeat_penalty": 1.5, "max_tokens": 512} | SAMPLERS, []),
        ("library", None, {"max_tokens": 512}, ["repetition_penalty", "top_k"]),
        ("vllm", "openai", {"max_completion_tokens": 512}, ["repetition_penalty", "top_k"]),
    ],
)
def test_a_dialect_is_detected_or_named(serve, registry, owner, dialect, sent, ignored):
    (server := serve(OpenAi)).owner = owner
    record = reply(registry, on(server, dialect=dialect), top_k=0, repetition_penalty=1.5)
    usual = {"model", "messages", "stream", "stream_options", "temperature", "top_p", "seed"}
    assert {k: v for k, v in server.bodies[0].items() if k not in usual} == sent
    assert record.ignored == ignored and json.loads(record.sent_prompt) == server.bodies[0]


def test_an_unknown_server_gets_only_standard_keys_until_asked(serve, registry):
    (server := serve(OpenAi)).owner = "somebody"
    assert "top_k" not in reply(registry, on(server)).settings.keys() | server.bodies[0].keys()
    assert reply(registry, on(server), top_k=5).settings["top_k"] == server.bodies[1]["top_k"] == 5


def test_without_counts_the_tokenizer_counts_or_nobody_does(serve, registry, models):
    server = serve(OpenAi)
    script = [delta(content="The capital of"), delta(content=" France"), delta("stop"), "[DONE]"]
    server.scripts = [script, script]
    record = reply(registry, on(server))
    assert (record.output_tokens, metrics.decode_tokens_per_s(record)) == (None, None)
    assert metrics.ttft_s(record) > 0 and "no token counts" in str(next(wording.remarks(record)))
    assert reply(registry, on(server, source={"path": str(models.tiny)})).output_tokens == 4


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ([], "ended the answer early"),
        ([CUT], "ended the answer early"),
        ([delta(content=""), "[DONE]"], "ended the answer early"),
        ([{"error": {"message": "CUDA out of memory"}}], "CUDA out of memory"),
        ([{"error": {"message": "later", "code": 503}}], "busy"),
        ([delta("abort"), "[DONE]"], "abort"),
        (["<html>"], "did not answer as"),
        ([{"choices": 3}], "did not answer as"),
        ([HANG], "timed out"),
    ],
    ids=range(9),
)
def test_a_broken_stream_is_an_error_with_its_text_kept(serve, registry, ending, words):
    (server := serve(OpenAi)).scripts = [[delta(content="So far"), *ending]]
    record = reply(registry, on(server, timeout_s=1))
    assert (record.text, record.finish_reason, len(server.bodies)) == ("So far", "error", 1)
    assert words in str(record.error)
    assert reply(registry, on(server, timeout_s=1)).finish_reason == "stop"


def test_busy_is_retried_a_bounded_number_of_times(serve, registry):
    server = serve(Tgi)
    server.scripts = [(429, {}, {}), (503, {}, {}), [{"error": "full", "error_type": "overloaded"}]]
    assert reply(registry, on(server)).finish_reason == "stop" and len(server.bodies) == 4
    server.scripts = [(429, {"error": "full"}, {})] * 9
    assert (
        "busy (HTTP 429 full)" in str(reply(registry, on(server)).error) and len(server.bodies) == 8
    )


@pytest.mark.parametrize("before", [[], [delta(content="So far")]])
def test_stop_closes_the_connection(serve, registry, before):
    (server := serve(OpenAi)).scripts = [[*before, HANG]]
    job, record = start(registry, on(server), "Hello")
    wait_for(lambda: server.hung.is_set() and bool(record.text) == bool(before))
    job.cancel()
    assert finish(job, record).finish_reason == "cancelled" and server.left.wait(30)


def test_a_remote_column_does_not_wait_for_a_local_one(serve, scripted, tmp_path):
    entries = {
        "near": {"backend": "scripted", "source": {"path": "a"}},
        "far": described(serve(OpenAi)),
    }
    scripted.may_finish.clear()
    with closing(Workspace(write_catalog(tmp_path, entries))) as workspace:
        conversation = workspace.new_conversation([Column("near"), Column("far")])
        near, far = conversation.ask("Hi", workspace.catalog()).replies.values()
        assert far.job.wait(60) and near.running and not far.record.contended


@pytest.mark.slow
def test_a_benchmark_is_exact_where_it_can_be_and_never_retries(serve, tmp_path, patient):
    forced, free = serve(OpenAi), serve(Tgi)
    free.scripts = [None, None, (503, {}, {})]  # After the probe and the warm-up.
    entries = {"forced": described(forced), "free": described(free)}
    with closing(Workspace(write_catalog(tmp_path, entries))) as workspace:
        plan = Plan(("forced", "free"), Grid((40,), (8,), (64,), rounds=2))
        test = workspace.runner.start(workspace.speed_tests.prepare(plan, workspace.catalog()))
        assert test.job.wait(120)
    exact, inexact = (cell.row(Limits()) for cell in cells_of(test.result))
    assert (exact["exact"], exact["errors"], exact["rss_mb"]) == (True, 0, None)
    assert (inexact["exact"], inexact["errors"], len(free.bodies)) == (False, 1, 2 + 128)
    assert len({body["messages"][0]["content"] for body in forced.bodies}) == len(forced.bodies)
    assert len(forced.connections) <= 64
    assert b"not of the length asked for" in report(test.result, Limits(), list(entries))


@pytest.mark.slow
def test_the_key_is_sent_and_appears_nowhere_else(serve, tmp_path, home, monkeypatch):
    monkeypatch.setenv("FAR_KEY", f"{KEY}\n")
    server, elsewhere = serve(OpenAi, key=KEY), serve(OpenAi)
    server.scripts = [
        None,
        (500, {"error": {"message": f"bad header Bearer {KEY}"}}, {}),
        (307, {}, {"Location": f"{elsewhere.url}/chat/completions?key={KEY}"}),
    ]
    catalog = write_catalog(tmp_path, {"far": described(server, api_key_env="FAR_KEY")})
    calls = [abreast("ask", "Hi", "-m", "far", "--json", "--catalog", catalog) for _ in range(3)]
    assert [call.returncode for call in calls] == [0, 1, 1] and elsewhere.headers == []
    assert "Bearer ***" in calls[1].stdout and "Redirects are not followed" in calls[2].stdout
    with closing(Workspace(catalog)) as workspace:
        store = workspace.conversations
        files = [conversation_json(c, store.records(c.id, User())) for c in store.latest(User(), 9)]
    files += [file.read_bytes() for file in home.rglob("*") if file.is_file()]
    files += [(call.stdout + call.stderr).encode() for call in calls]
    assert not any(KEY.encode() in content for content in files)
    for pasted in ({"api_key_env": KEY}, {"url": f"http://me:{KEY}@127.0.0.1/v1"}):
        refused = abreast(
            "check", "--catalog", write_catalog(tmp_path, {"far": described(server) | pasted})
        )
        assert refused.returncode == 2 and KEY not in refused.stderr


def test_a_server_is_discovered_and_each_slip_explained(serve, registry, monkeypatch):
    (server := serve(OpenAi)).models = ("a", "b")
    for typed in (server.url, f"{server.url}/chat/completions", f"127.0.0.1:{server.server_port}"):
        found = discover(typed, "", Job())
        assert (found.values, found.models) == (
            {"backend": "openai", "url": server.url},
            ["a", "b"],
        )
    assert "lacked /v1" in str(found.remark)
    assert "remote_model: a, b" in str(reply(registry, on(server)).error)
    bare = on(server, url=server.url.removesuffix("/v1"), remote_model="a")
    assert "ends in /v1" in str(reply(registry, bare).error)
    for kind in (Tgi, LightLlm):
        assert discover(serve(kind).url, "", Job()).values["backend"] == KINDS[kind]
    monkeypatch.setenv("WRONG", "wrong")
    monkeypatch.delenv("UNSET", raising=False)
    locked = serve(OpenAi, key=KEY).url
    for url, variable, words in [
        (locked, "", "wants a key"),
        (locked, "WRONG", "refused the key"),
        (locked, "UNSET", "UNSET holds no usable key"),
        (f"127.0.0.1:{free_port()}", "", "refused or not made"),
        ("ftp://127.0.0.1", "", "server's address"),
    ]:
        with pytest.raises(UserError, match=words):
            discover(url, variable, Job())


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_in_a_field_of_its_own(serve, registry, field):
    thought = [delta(**{field: "Hm."}), delta(content="\n\n"), delta(content="Yes")]
    (server := serve(OpenAi)).scripts = [[*thought, delta("stop"), usage(5, 4), "[DONE]"]]
    record = reply(registry, on(server))
    assert (record.reasoning, record.text) == ("Hm.", "Yes")
    assert record.first_token_at < record.first_answer_at == record.last_token_at


def test_a_server_that_numbers_its_tokens_prices_tagged_reasoning(serve, registry):
    texts = ["<think>", "Hm", "</think>", "Yes"]
    events = [{"index": n, "token": {"text": text}} for n, text in enumerate(texts, 1)]
    events[-1]["details"] = {"finish_reason": "length", "generated_tokens": 4, "input_length": 9}
    (server := serve(Tgi)).scripts = [events]
    record = reply(registry, on(server))
    assert (record.text, record.reasoning_tokens, record.output_tokens) == ("Yes", 3, 4)
