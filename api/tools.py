"""A request's tools, and a required call as a forced answer for a model that has no tools."""

import json
import re
from dataclasses import dataclass
from typing import Any

from api.errors import ApiError
from api.messages import read_text
from backends.contract import ChatMessage
from catalog.answer_forms import MAX_DEPTH
from common.i18n import msg

MAX_TOOLS = 128  # As OpenAI has it.
NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}
_OWN_REFERENCE = re.compile(r'(?<!\\)"\$ref": "#(?=[/"])')


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # A JSON Schema.


@dataclass(frozen=True)
class Tools:
    callable: tuple[Tool, ...]  # Those that `tool_choice` leaves.
    required: bool  # The reply must call one of them.
    for_a_server: dict[str, Any]  # The keys of a chat completion request that ask for the same.

    def forced_schema(self) -> dict[str, Any]:
        """Returns the schema of one tool's arguments or, for several, of a name and arguments."""
        schema = self._schema()
        # Where objects are combined, each must allow the others' fields.
        return schema if '"allOf"' in json.dumps(schema) else dict(_closed(schema))

    def _schema(self) -> dict[str, Any]:
        if len(self.callable) == 1:
            return self.callable[0].parameters
        calls, definitions = [], {}
        for index, tool in enumerate(self.callable):
            place = f"#/$defs/tool{index}"
            moved = _OWN_REFERENCE.sub(f'"$ref": "{place}', json.dumps(tool.parameters))
            definitions[f"tool{index}"] = json.loads(moved)
            fields = {"name": {"const": tool.name}, "arguments": {"$ref": place}}
            closed = {"required": list(fields), "additionalProperties": False}
            calls.append({"type": "object", "properties": fields, **closed})
        return {"anyOf": calls, "$defs": definitions}

    def instructions(self) -> str:
        """Returns what the model has to read, as it does not see the form that it is forced to."""
        opening = "Answer with the arguments of this function, as a JSON object."
        if len(self.callable) > 1:
            opening = 'Call one of these functions. Answer with {"name": ..., "arguments": ...}.'
        described = ({key: v for key, v in vars(tool).items() if v} for tool in self.callable)
        return "\n".join([opening, *(json.dumps(one, ensure_ascii=False) for one in described)])

    def call_in(self, answer: str, is_whole: bool) -> tuple[str, str] | None:
        """Returns the name and the arguments so far, or None while the name is still open."""
        if len(self.callable) == 1:
            return self.callable[0].name, answer
        if not is_whole:
            return None
        call = json.loads(answer)
        return call["name"], json.dumps(call["arguments"], ensure_ascii=False)


def read_tools(given: dict[str, Any], ignored: list[str]) -> Tools | None:
    """Reads the tools of either kind of request, and adds to `ignored` those that no model has."""
    sent, choice = given.get("tools", []), given.get("tool_choice", "auto")
    if not isinstance(sent, list) or len(sent) > MAX_TOOLS:
        said = msg("tools must be a list of {most} tools at most.", most=MAX_TOOLS)
        raise ApiError(400, said, "tools")
    functions = [_function(tool, f"tools[{index}]") for index, tool in enumerate(sent)]
    if None in functions and choice != "none":
        ignored.append("tools")
    offered = [function for function in functions if function]
    mode, names = _read_choice(choice)
    left = [one for one in offered if names is None or one["name"] in names]
    if mode == "required" and not left:
        said = msg("tool_choice requires a function that is not in tools. Add it there.")
        raise ApiError(400, said, "tool_choice")
    if mode == "none" or not left:
        return None
    keys: dict[str, Any] = {"tool_choice": mode}
    keys["tools"] = [{"type": "function", "function": one} for one in left]
    if mode == "required" and len(left) == 1 and names:
        keys["tool_choice"] = {"type": "function", "function": {"name": left[0]["name"]}}
    if isinstance(given.get("parallel_tool_calls"), bool):
        keys["parallel_tool_calls"] = given["parallel_tool_calls"]
    return Tools(tuple(map(_tool, left)), mode == "required", keys)


def _function(tool: object, field: str) -> dict[str, Any] | None:
    """Returns None for a tool of another type, such as OpenAI's own web search."""
    if isinstance(tool, dict) and tool.get("type", "function") != "function":
        return None
    function = tool.get("function", tool) if isinstance(tool, dict) else None
    if not (isinstance(function, dict) and isinstance(function.get("parameters") or {}, dict)):
        said = msg("{key} must be a function, with a JSON Schema as its parameters.", key=field)
        raise ApiError(400, said, "tools")
    read_text(function.get("name"), f"{field}.name")
    read_text(function.get("description") or "", f"{field}.description")
    keys = ("name", "description", "parameters", "strict")
    return {key: function[key] for key in keys if function.get(key) is not None}


def _tool(function: dict[str, Any]) -> Tool:
    parameters = function.get("parameters") or NO_ARGUMENTS
    if "$ref" not in parameters:
        parameters = {"type": "object"} | parameters
    return Tool(function["name"], function.get("description", ""), parameters)


def _closed(schema: Any, depth: int = 0) -> Any:
    """Allows an object only the fields that it lists, unless the schema says otherwise.

    A small model would invent further fields until its answer is cut off.
    """
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return schema
    closed = dict(schema)
    for keyword, inside in schema.items():
        if keyword in ("properties", "$defs", "definitions") and isinstance(inside, dict):
            closed[keyword] = {name: _closed(part, depth + 1) for name, part in inside.items()}
        elif keyword in ("anyOf", "oneOf") and isinstance(inside, list):
            closed[keyword] = [_closed(part, depth + 1) for part in inside]
        elif keyword in ("items", "additionalProperties"):
            closed[keyword] = _closed(inside, depth + 1)
    if schema.get("properties"):
        closed.setdefault("additionalProperties", False)
    return closed


def _read_choice(choice: object) -> tuple[str, list[object] | None]:
    """Returns none, auto or required, with the names that it is limited to, if any."""
    if isinstance(choice, dict) and isinstance(choice.get(str(choice.get("type"))), dict):
        choice = {"type": choice["type"], **choice[choice["type"]]}  # As /v1/responses has it.
    match choice:
        case "none" | "auto" | "required":
            return str(choice), None
        case {"type": "function", "name": str(name)}:
            return "required", [name]
        case {"type": "allowed_tools", "mode": "auto" | "required" as mode, "tools": list(tools)}:
            allowed = (_function(tool, "tool_choice.tools") for tool in tools)
            return mode, [function["name"] for function in allowed if function]
    said = msg("tool_choice must be none, auto or required, or name a function.")
    raise ApiError(400, said, "tool_choice")


def is_about_tools(message: ChatMessage) -> bool:
    return message["role"] == "tool" or "tool_calls" in message


def as_plain_turns(messages: list[ChatMessage], tools: Tools | None) -> list[ChatMessage]:
    """Writes earlier calls as the model would have, and their results as the user's words."""
    only_name = tools.callable[0].name if tools and len(tools.callable) == 1 else None
    names: dict[str, str] = {}  # By the id of the call.
    turns: list[tuple[str, list[str]]] = []
    after_a_tool_turn = False
    for message in messages:
        role, texts = message["role"], [message["content"]]
        for call in message.get("tool_calls", ()):
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            names[call["id"]] = name
            named = f'{{"name": {json.dumps(name)}, "arguments": {arguments}}}'
            texts.append(arguments if name == only_name else named)
        if role == "tool":
            name = names.get(message["tool_call_id"], "the function")
            role, texts = "user", [f"Result of {name}: {message['content']}"]
        may_join = after_a_tool_turn or is_about_tools(message)
        if may_join and turns and turns[-1][0] == role:  # Some templates insist on alternating.
            turns[-1][1].extend(texts)
        else:
            turns.append((role, texts))
        after_a_tool_turn = is_about_tools(message)
    return [{"role": role, "content": "\n\n".join(filter(None, texts))} for role, texts in turns]
