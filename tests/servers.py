"""Loopback stand-ins for model servers. Each refuses what the real one refuses."""

import json
import select
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import MappingProxyType

from jsonschema import validate

from catalog.schema import Entry

WORDS = ["One", " two", " 三", "\u2028four", " five"]
PROMPT_TOKENS = 11
# In a script: say nothing more, or drop the connection. A `threading.Event` there is waited for.
HANG, CUT = object(), object()


class StandIn(ThreadingHTTPServer):
    daemon_threads, request_queue_size = True, 128
    suffix, route = "", "/generate_stream"

    def __init__(self, key=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{self.suffix}"
        self.key, self.bodies, self.headers, self.connections = key, [], [], set()
        self.scripts = []  # For the next requests: a list of events, or (status, body, headers).
        self.forced = None  # The JSON to answer a form with. Otherwise a form is passed over.
        self.step_s = 0.002
        self.held = 1  # How many events a proxy in front of it gathers before it passes them on.
        self.validates_first = False  # As a FastAPI route does that looks at the key itself.
        self.hung, self.left = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def words_for(self, schema):
        """A forced answer has a token for each character, and must fit the schema that was sent."""
        if schema is None or self.forced is None:
            return WORDS
        validate(self.forced, schema)
        return list(json.dumps(self.forced, ensure_ascii=False))


def written(limit, stops, words=WORDS):
    """The words, and why they end. A stop text stays in them."""
    for count in range(1, min(limit, len(words)) + 1):
        if any(stop in "".join(words[:count]) for stop in stops):
            return words[:count], "stop_sequence"
    return words[:limit], "length" if limit <= len(words) else "eos_token"


def tgi_grammar_error(grammar):
    """As in TGI 3.3's router/src/validation.rs."""
    if grammar and "properties" not in grammar["value"]:
        said = "grammar is not valid: Grammar must have a 'properties' field"
        return [{"error": f"Input validation error: {said}", "error_type": "validation"}]
    return None


def schema_in(body):
    form = body.get("response_format")
    if form is None:
        return None
    return form.get("value") or form.get("json_schema", {}).get("schema") or {"type": "object"}


class Tgi(StandIn):
    def describe(self, path):
        return {
            "/info": {"model_id": "owner/model", "max_stop_sequences": 4},
            "/v1/models": {"data": [{"id": "owner/model", "owned_by": "owner/model"}]},
        }.get(path)

    def answer(self, body):
        given = body["parameters"]
        valid = [
            body["inputs"],
            None not in given.values(),
            given.get("temperature", 1) > 0,
            0 < given.get("top_p", 0.5) < 1,
            given.get("top_k", 1) >= 1,
            len(given.get("stop", [])) <= 4,
        ]
        if not all(valid):
            return [{"error": "Input validation error", "error_type": "validation"}]
        if error := tgi_grammar_error(given.get("grammar")):
            return error
        self.sampled = given.get("do_sample") or bool(given.keys() & {"top_p", "top_k"})
        whole = self.words_for(given.get("grammar", {}).get("value"))
        words, reason = written(given["max_new_tokens"], given.get("stop", []), whole)
        tokens = [{"text": word, "special": False} for word in words]
        tokens += [{"text": "</s>", "special": True}] * (reason == "eos_token")
        events = [
            {"index": n, "token": token, "details": None} for n, token in enumerate(tokens, 1)
        ]
        counts = {"generated_tokens": len(tokens), "input_length": PROMPT_TOKENS}
        events[-1]["details"] = (
            {"finish_reason": reason, **counts} if given.get("details") else None
        )
        return events


class LightLlm(StandIn):
    tgi_mode = False
    defaults = MappingProxyType(
        {"do_sample": False, "temperature": 1, "top_p": 1, "top_k": -1, "stop_sequences": []}
        | {"repetition_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}
    )

    def describe(self, path):
        return {"model_name": "model"} if path == "/get_model_name" else None

    def answer(self, body):
        given = self.defaults | body["parameters"]
        valid = [
            given["temperature"] >= 0,
            0 < given["top_p"] <= 1,
            given["top_k"] == -1 or given["top_k"] >= 1,
            given["repetition_penalty"] >= 1,
            min(given["presence_penalty"], given["frequency_penalty"]) >= 0,
            len(given["stop_sequences"]) <= 10,
        ]
        if not all(valid):
            return 417, {"message": "invalid sampling parameter"}, {}
        self.sampled = given["do_sample"]
        words, reason = written(given["max_new_tokens"], given["stop_sequences"])
        tokens = [{"text": word, "special": False} for word in words]
        tokens += [{"text": "</s>", "special": True}] * (reason == "eos_token")
        events = [
            {
                "token": token | {"count_output_tokens": n, "prompt_tokens": PROMPT_TOKENS},
                "generated_text": None,
                "finished": False,
            }
            for n, token in enumerate(tokens, 1)
        ]
        events[-1] |= {
            "finished": True,
            "finish_reason": "length" if reason == "length" else "stop",
        }
        events[-1]["generated_text"] = "".join(words) if self.tgi_mode else None
        return events


class LightLlmAsTgi(LightLlm):
    tgi_mode = True


def delta(reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": reason}]}


def usage(sent, out):
    return {"choices": [], "usage": {"prompt_tokens": sent, "completion_tokens": out}}


class OpenAi(StandIn):
    """Its chunks hold two tokens each, so counting them would be wrong."""

    suffix, route = "/v1", "/v1/chat/completions"
    owner, models = "vllm", ("big",)
    own_routes = MappingProxyType({})

    def describe(self, path):
        listed = [{"id": model, "owned_by": self.owner} for model in self.models]
        return {"data": listed} if path == f"{self.suffix}/models" else self.own_routes.get(path)

    def answer(self, body):
        if None in body.values() or (self.owner == "sglang" and body.get("top_k") == 0):
            return 400, {"object": "error", "message": "invalid value"}, {}
        self.sampled = body.get("temperature", 1) > 0
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        sent = 7 + len(body["messages"][-1]["content"].split())
        if body.get("ignore_eos"):
            pairs = [delta(content=" a b")] * ((limit + 1) // 2)
            return [*pairs, delta("length"), usage(sent, limit), "[DONE]"]
        words, reason = written(limit, body.get("stop", []), self.words_for(schema_in(body)))
        pairs = [delta(content="".join(words[n : n + 2])) for n in range(0, len(words), 2)]
        end = delta("length" if reason == "length" else "stop")
        count = len(words) + (reason == "eos_token")
        return [delta(role="assistant", content=None), *pairs, end, usage(sent, count), "[DONE]"]


def refusal(message, param=None):
    return 400, {"error": {"message": message, "type": "invalid_request_error", "param": param}}, {}


class TgiChat(OpenAi):
    """TGI by its OpenAI routes."""

    owner, models = "owner/model", ("owner/model",)
    own_routes = MappingProxyType({"/info": {"model_id": "owner/model"}})

    def answer(self, body):
        if not 0 < body.get("top_p", 0.5) < 1:
            return [{"error": "`top_p` must be > 0.0 and < 1.0", "error_type": "validation"}]
        if error := tgi_grammar_error(body.get("response_format")):
            return error
        events = super().answer(body)
        self.sampled |= "top_p" in body
        return events


def json_not_named(body):
    if any("json" in message["content"].lower() for message in body["messages"]):
        return None
    return refusal(
        "'messages' must contain the word 'json' in some form, to use 'response_format' of type "
        "'json_object'."
    )


OPENAI_FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid"
NOT_IN_STRICT_SCHEMAS = {"allOf", "oneOf", "not", "dependentRequired", "dependentSchemas", "if"}


def strictness_faults(schema, at=()):
    """The rules under "Supported schemas" in OpenAI's guide to structured outputs."""
    place, fields = f"In context={at}", schema.get("properties", {})
    for keyword in NOT_IN_STRICT_SCHEMAS & schema.keys():
        yield f"{place}, '{keyword}' is not permitted."
    if schema.get("format", "date") not in OPENAI_FORMATS.split():
        yield f"{place}, '{schema['format']}' is not a valid format."
    if "$ref" in schema and len(schema) > 1:
        yield f"{place}, $ref cannot have keywords."
    if not schema.keys() & {"type", "anyOf", "$ref"}:
        yield f"{place}, schema must have a 'type' key."
    if "object" in schema.get("type", "") and schema.get("additionalProperties") is not False:
        yield f"{place}, 'additionalProperties' is required to be supplied and to be false."
    for name in fields.keys() - schema.get("required", ()):
        yield (
            f"{place}, 'required' is required to be supplied and to be an array including every "
            f"key in properties. Missing '{name}'."
        )
    inside = [*fields.items(), *schema.get("$defs", {}).items()]
    inside += enumerate(schema.get("anyOf", ()))
    if "items" in schema:
        inside.append(("items", schema["items"]))
    for name, part in inside:
        yield from strictness_faults(part, (*at, name))


class OpenAiItself(OpenAi):
    """Only its address tells what it is, and so it is unknown behind a proxy."""

    owner = "system"

    def answer(self, body):
        form = body.get("response_format", {})
        if form.get("type") == "json_object" and (error := json_not_named(body)):
            return error
        if form.get("type") == "json_schema":
            schema = schema_in(body)
            faults = list(strictness_faults(schema)) if form["json_schema"].get("strict") else []
            if schema.get("type") != "object":
                faults.insert(0, "schema must be a JSON Schema of 'type: \"object\"'.")
            if faults:
                said = f"Invalid schema for response_format 'answer': {faults[0]}"
                return refusal(said, "response_format")
        return super().answer(body)


class OpenAiReasoner(OpenAi):
    """It names one fault at a time."""

    owner = "system"

    def answer(self, body):
        for name in ("max_tokens", "top_p", "stop"):
            if name in body:
                instead = " Use 'max_completion_tokens' instead." * (name == "max_tokens")
                said = f"Unsupported parameter: '{name}' is not supported with this model."
                return refusal(said + instead, name)
        if (value := body.get("temperature", 1)) != 1:
            said = f"Unsupported value: 'temperature' does not support {value} with this model."
            return refusal(said, "temperature")
        return super().answer(body)


def thinking(on, events):
    return [delta(reasoning_content="Hm."), *events] if on else events


class DashScope(OpenAi):
    """Its refusals are those in Model Studio's list of error messages."""

    suffix, route = "/compatible-mode/v1", "/compatible-mode/v1/chat/completions"
    owner, always_thinks = "system", False

    def answer(self, body):
        thinks = body.get("enable_thinking", True)
        if self.always_thinks and not thinks:
            return refusal("The value of the enable_thinking parameter is restricted to True.")
        if "response_format" in body and thinks:
            return refusal("Json mode response is not supported when enable_thinking is true")
        if body.get("response_format", {}).get("type") == "json_object" and json_not_named(body):
            return json_not_named(body)
        return thinking(thinks, super().answer(body))


class Ollama(OpenAi):
    """It keeps the latest messages that fit, and always the last."""

    owner, models, can_think = "somebody", ("somebody/big:latest",), True
    own_routes = MappingProxyType(
        {
            "/api/version": {"version": "0.24.0"},
            "/api/ps": {"models": [{"name": models[0], "context_length": 100}]},
        }
    )

    def answer(self, body):
        effort = body.get("reasoning_effort")
        if effort not in (None, "none") and not self.can_think:
            return refusal(f'"{body["model"]}" does not support thinking')
        sizes = [5 + len(message["content"].split()) for message in body["messages"]]
        while sum(sizes) > 100 and sizes[1:]:
            del sizes[0]
        *events, _, done = super().answer(body)
        return thinking(self.can_think and effort != "none", [*events, usage(sum(sizes), 6), done])


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *_):
        pass

    def admitted(self):
        self.server.headers.append(dict(self.headers))
        sent = self.headers.get("Authorization")
        if self.server.key and sent != f"Bearer {self.server.key}":
            self.whole(401, {"error": {"message": f"Incorrect key: {sent}"}}, {})
            return False
        return True

    def do_GET(self):
        described = self.server.describe(self.path)  # To anyone, as TGI and llama.cpp do.
        self.whole(200 if described else 404, described or {"detail": "Not Found"}, {})

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (body or not server.validates_first) and not self.admitted():
            return
        if not body:
            self.whole(422, {"error": "empty"}, {})
            return
        server.bodies.append(body)
        server.connections.add(self.client_address)
        if self.path != server.route:
            self.whole(404, {"detail": "Not Found"}, {})
        elif isinstance(script := (server.scripts or [None]).pop(0) or server.answer(body), tuple):
            self.whole(*script)
        else:
            with suppress(OSError):
                self.stream(script)

    def whole(self, status, body, headers):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        started, gathered = time.perf_counter(), b""
        for number, event in enumerate(events, 1):
            if isinstance(event, threading.Event):
                event.wait(300)
                continue
            if event is HANG:
                self.server.hung.set()
                select.select([self.connection], [], [], 60)
                self.server.left.set()
            if event in (HANG, CUT):
                self.close_connection = True
                return
            time.sleep(max(0, started + number * self.server.step_s - time.perf_counter()))
            data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
            line = f": keep-alive\n\ndata:{' ' * (number % 2)}{data}\n\n".encode()
            gathered += b"%x\r\n%b\r\n" % (len(line), line)
            if number % self.server.held == 0:
                self.wfile.write(gathered)
                gathered = b""
        self.wfile.write(gathered + b"0\r\n\r\n")


KINDS = {OpenAi: "openai", Tgi: "tgi", LightLlm: "lightllm", LightLlmAsTgi: "lightllm"}


def described(server, **more):
    if isinstance(server, OpenAi):
        return {"backend": "openai", "url": server.url, **more}
    return {"backend": KINDS[type(server)], "url": server.url, "chat_format": "chatml", **more}


def on(server, **more):
    return Entry.model_validate({"id": "far", **described(server, **more)})
