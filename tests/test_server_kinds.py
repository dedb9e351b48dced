"""Where servers differ, refuse parameters or misbehave."""

import signal
import subprocess
from contextlib import closing
from itertools import repeat

import pytest

from backends.remote.discovery import discover
from common.errors import UserError
from common.jobs import Job
from compare import wording
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from manage.workspace import Workspace
from tests.asking import reply, user
from tests.browser import ABREAST, wait_for
from tests.checkpoints import write_catalog
from tests.servers import (
    HANG,
    WORDS,
    DashScope,
    LightLlm,
    Ollama,
    OpenAi,
    OpenAiReasoner,
    Tgi,
    TgiChat,
    delta,
    described,
    on,
    refusal,
    usage,
)

WHOLE = "".join(WORDS)


def remarks(record):
    return " ".join(map(str, wording.remarks(record)))


def saying(server, *events, reason="stop"):
    server.scripts = [[*events, delta(reason), usage(9, len(events)), "[DONE]"]]
    return on(server)


@pytest.mark.parametrize("path", ["", "/v1", "/v1/chat/completions"])
def test_tgi_is_not_taken_for_openai(serve, path):
    found = discover((server := serve(Tgi)).url + path, "", Job())
    assert (found.values, found.models) == ({"backend": "tgi", "url": server.url}, ["owner/model"])


@pytest.mark.parametrize("edge", [{"top_p": 1}, {"top_p": 0.5, "temperature": 0}], ids=str)
def test_tgi_that_was_saved_as_openai_answers(serve, registry, edge):
    assert reply(registry, on(server := serve(TgiChat)), **edge).text == WHOLE
    assert server.sampled == ("temperature" not in edge)


def test_refused_parameters_are_renamed_or_dropped_once(serve, registry):
    entry = on(server := serve(OpenAiReasoner))
    for requests in (5, 6):
        record = reply(registry, entry, max_new_tokens=4, stop=["三"])
        assert (record.text, record.ignored) == ("One two ", ["temperature", "top_p"])
        assert len(server.bodies) == requests and server.bodies[-1]["max_completion_tokens"] == 4
        assert "temperature" not in record.sent_prompt


FORBIDDEN = {"type": "extra_forbidden", "loc": ["body", "stream_options"]}
FORBIDDEN |= {"msg": "Extra inputs are not permitted", "input": {"seed": 1}}


@pytest.mark.parametrize(
    "refused",
    [
        refusal("Unrecognized request argument supplied: stream_options"),
        refusal("Unknown parameter: 'stream_options'."),
        (422, {"detail": [FORBIDDEN]}, {}),
        (422, {"object": "error", "message": {"detail": [FORBIDDEN]}}, {}),
    ],
    ids=range(4),
)
def test_stream_options_are_dropped_however_they_are_refused(serve, registry, refused):
    (server := serve(OpenAi)).scripts = [refused]
    record = reply(registry, on(server))
    assert (record.text, record.ignored) == (WHOLE, ["stream_options"])
    assert server.bodies[0].keys() - server.bodies[1].keys() == {"stream_options"}


@pytest.mark.parametrize(
    ("said", "too_long"),
    [
        ("This model's maximum context length is 4096 tokens.", True),
        ("'max_tokens' or 'max_completion_tokens' is too large: 512.", True),
        ("Range of input length should be [1, 30720]", True),
        ("temperature must be at most 1", False),
        ("Unsupported role in messages", False),
    ],
)
def test_shortening_is_advised_only_where_it_helps(serve, registry, said, too_long):
    (server := serve(OpenAi)).scripts = [refusal(said)]
    error = str(reply(registry, on(server)).error)
    assert said in error and ("Shorten" in error, len(server.bodies)) == (too_long, 1)


@pytest.mark.parametrize("kind", [DashScope, Ollama])
@pytest.mark.parametrize("thinking", [False, True])
def test_reasoning_is_switched_in_the_servers_own_way(serve, registry, kind, thinking):
    record = reply(registry, on(serve(kind)), thinking=thinking)
    assert (bool(record.reasoning), record.text, remarks(record)) == (thinking, WHOLE, "")


def test_a_switch_that_does_not_act_is_pointed_out(serve, registry):
    unknown = on(serve(DashScope), dialect="vllm")
    assert "set to off, but" in remarks(reply(registry, unknown, thinking=False))
    (server := serve(Ollama)).can_think = False
    record = reply(registry, on(server), thinking=True)
    assert (record.text, remarks(record)) == (WHOLE, "Not applied here: thinking.")


def test_ollama_with_no_model_yet_is_found(serve):
    (server := serve(Ollama)).describe = {"/v1/models": {"object": "list", "data": None}}.get
    assert discover(server.url, "", Job()).models == []


@pytest.mark.parametrize(
    ("words", "told"),
    [(" word " * 9, ""), (" word " * 45, "dropped"), (" a " * 200, "read only")],
    ids=range(3),
)
def test_turns_that_ollama_drops_are_told_of(serve, registry, words, told):
    messages = [user(words), {"role": "assistant", "content": words}, user("And?")]
    said = remarks(reply(registry, on(serve(Ollama)), messages))
    assert told in said and ("OLLAMA_CONTEXT_LENGTH" in said) == bool(told)


@pytest.mark.parametrize("route", ["/server_info", "/get_server_info"])
@pytest.mark.parametrize("started_for_it", [False, True])
def test_sglang_takes_a_seed_only_if_started_for_it(serve, registry, route, started_for_it):
    (server := serve(OpenAi)).owner = "sglang"
    server.own_routes = {route: {"enable_deterministic_inference": started_for_it}}
    record = reply(registry, on(server), seed=3)
    assert (record.seed, record.ignored) == ((3, []) if started_for_it else (None, ["seed"]))


@pytest.mark.parametrize("reason", ["eos", "end", "STOP"])
def test_other_words_for_a_normal_stop(serve, registry, reason):
    entry = saying(serve(OpenAi), delta(content="Oslo"), reason=reason)
    assert reply(registry, entry).finish_reason == "stop"


THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}


@pytest.mark.parametrize(
    ("contents", "reasoning", "text"),
    [
        (
            [[THOUGHT], [{"type": "text", "text": "Os"}, {"type": "text", "text": "lo"}]],
            "Hm.",
            "Oslo",
        ),
        (["Maybe Bergen.</think>Oslo"], "Maybe Bergen.", "Oslo"),
        (list("也许是卑尔根</think>\n\nOslo"), "也许是卑尔根", "Oslo"),
        (["Maybe Bergen.\n</th", "ink>", " Oslo"], "Maybe Bergen.", "Oslo"),
        (
            ["Close it with `</think>`, or </think> bare."],
            "",
            "Close it with `</think>`, or </think> bare.",
        ),
        (["Write <think>", "x</think>."], "", "Write <think>x</think>."),
    ],
    ids=range(6),
)
def test_the_answer_is_told_from_the_reasoning(serve, registry, contents, reasoning, text):
    record = reply(registry, saying(serve(OpenAi), *(delta(content=one) for one in contents)))
    assert (record.reasoning, record.text) == (reasoning, text)


@pytest.mark.parametrize(
    "event", [delta(content="<think>So. END x"), delta(reasoning="So. ")], ids=range(2)
)
def test_a_stop_text_inside_reasoning_is_explained(serve, registry, event):
    record = reply(registry, saying(serve(OpenAi), event), stop=["END"])
    assert record.text == "" and "probably at a stop text" in remarks(record)


@pytest.mark.parametrize("text", [" word", "字", " word" * 25, " " * 9999], ids=range(4))
def test_a_server_that_ignores_the_length_is_cut_off(serve, registry, text):
    (server := serve(OpenAi)).scripts, server.step_s = [repeat(delta(content=text))], 0
    record = reply(registry, on(server), max_new_tokens=20)
    assert record.finish_reason == "length" and "cut it off" in remarks(record)
    assert len(record.text) <= max(250, len(text))  # Some twice the limit, or one event.


def test_a_letter_at_a_time_is_not_too_long(serve, registry):
    text = "The capital of Norway is Oslo, and it always was."
    entry = saying(serve(OpenAi), *(delta(content=letter) for letter in text))
    assert reply(registry, entry, max_new_tokens=12).text == text


@pytest.mark.parametrize(
    ("event", "step_s"), [(delta(), 0), (delta(content=""), 0.1), (" ", 0.1)], ids=range(3)
)
def test_endless_empty_events_are_cut_off(serve, registry, event, step_s):
    (server := serve(OpenAi)).scripts, server.step_s = [repeat(event)], step_s
    error = str(reply(registry, on(server, timeout_s=1 if step_s else 600)).error)
    assert "no text in them" in error or "silent for too long" in error


@pytest.mark.slow
def test_ctrl_c_works_under_a_flood(serve, tmp_path):
    (server := serve(OpenAi)).scripts, server.step_s = [repeat(delta(content=">"))], 0
    entry = described(server, generation={"max_new_tokens": 1_000_000})
    command = [
        ABREAST,
        "ask",
        "Hi",
        "-m",
        "far",
        "--catalog",
        write_catalog(tmp_path, {"far": entry}),
    ]
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as asking:
        wait_for(lambda: server.bodies)
        asking.send_signal(signal.SIGINT)
        asking.communicate(timeout=60)
    assert asking.returncode == 130


def test_cancel_works_while_a_silent_server_is_warmed_up(serve, tmp_path):
    (server := serve(OpenAi)).scripts = [[HANG]]
    with closing(Workspace(write_catalog(tmp_path, {"far": described(server)}))) as workspace:
        plan = Plan(("far",), Grid((40,), (8,), (1,), rounds=1))
        test = workspace.runner.start(workspace.speed_tests.prepare(plan, workspace.catalog()))
        assert server.hung.wait(30)
        test.job.cancel()
        assert server.left.wait(30) and test.job.wait(30) and test.result.status == "cancelled"


@pytest.mark.parametrize("kind", [OpenAi, Tgi, LightLlm])
@pytest.mark.parametrize("validates_first", [False, True])
def test_a_wrong_key_passes_neither_the_test_nor_the_card(
    serve, registry, monkeypatch, kind, validates_first
):
    (server := serve(kind, key="right")).validates_first = validates_first
    entry = on(server, api_key_env="FAR_KEY")
    monkeypatch.setenv("FAR_KEY", "wrong")
    for variable, words in (("FAR_KEY", "refused the key"), ("", "wants a key")):
        with pytest.raises(UserError, match=words):
            discover(server.url, variable, Job())
    assert "refused the key" in str(registry.preview(entry, Job()).problem)
    monkeypatch.setenv("FAR_KEY", "right")
    assert [registry.preview(entry, Job()).problem for _ in range(3)] == [None] * 3
    assert len(server.bodies) == 1  # Only one may have been paid for.
    server.key = "changed"
    assert reply(registry, entry).error == registry.preview(entry, Job()).problem is not None


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (refusal("API key not valid. Please pass a valid API key."), "refused the key"),
        ([{"error": {"message": "No auth", "code": 401}}], "refused the key"),
        ((403, {"error": {"message": "No access to model big"}}, {}), "may not use this model"),
        ((429, {"error": {"message": "Too many wrong keys"}}, {}), "wrong keys"),
    ],
    ids=range(4),
)
def test_other_ways_to_refuse_a_key(serve, registry, monkeypatch, answer, words):
    (server := serve(OpenAi)).scripts = [answer]
    monkeypatch.setenv("FAR_KEY", "sk-0123")
    assert words in str(registry.preview(on(server, api_key_env="FAR_KEY"), Job()).problem)
