"""From what a caller asks to what the model is sent.

A catalogue's model does as its caller says. A saved assistant runs as it was measured, and
what would have changed it is listed as ignored.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from api.asking import Asked, forced_to
from api.callers_form import CallersForm
from api.errors import ApiError
from api.tools import Tools, as_plain_turns, is_about_tools
from assistants.assistant import Assistant
from assistants.rows import MissingColumn, cells_in
from backends.contract import ChatMessage
from backends.kinds import BACKENDS
from catalog.answer_forms import UNFORCED
from catalog.schema import Entry
from common.i18n import msg
from files.questions.headers import key_of
from runs.prompts import ModelRequest


@dataclass(frozen=True)
class Prepared:
    entry: Entry
    messages: list[ChatMessage]
    ignored: list[str] = field(default_factory=list)
    passed_tools: Tools | None = None  # The server calls these itself.
    forced_tools: Tools | None = None  # The answer is a call of one of these.
    callers_form: CallersForm | None = None  # The answer is put into it once it is whole.
    may_change_engine: bool = False  # The form is the caller's, and nothing was measured.


def prepare(assistant: Assistant, asked: Asked, may_pass_tools: bool = True) -> Prepared:
    if assistant.is_from_catalog:
        return _for_a_model(assistant, asked, may_pass_tools)
    return _for_an_assistant(assistant, asked)


def _for_a_model(assistant: Assistant, asked: Asked, may_pass_tools: bool) -> Prepared:
    entry, messages = _request(assistant, asked)
    entry = _with_settings(entry, asked.settings | asked.form | _unlimited_length(entry, asked))
    tools = asked.tools
    is_required = tools is not None and tools.required
    ignored = [asked.keys.form] if is_required and asked.form.get("json_schema") else []
    is_free = is_required or not entry.generation.form  # A forced answer cannot be a call.
    if tools and is_free and may_pass_tools and BACKENDS[entry.backend].takes_tools:
        return Prepared(_with_settings(entry, UNFORCED), messages, ignored, passed_tools=tools)
    messages = as_plain_turns(messages, tools)
    if tools and is_required:
        entry = _with_settings(entry, forced_to(tools.forced_schema(), "tools"))
        messages = _with_system_text(messages, tools.instructions())
        return Prepared(entry, messages, ignored, forced_tools=tools, may_change_engine=True)
    return Prepared(entry, messages, ["tools"] if tools else [], may_change_engine=bool(asked.form))


def _for_an_assistant(assistant: Assistant, asked: Asked) -> Prepared:
    read = _messages_read_by(assistant, asked.messages)
    if not read:
        raise ApiError.at(asked.keys.messages, msg("Send the text in a user's message."))
    entry, messages = _request(assistant, replace(asked, messages=read))
    own = entry.generation.given()
    settings = asked.settings | _unlimited_length(entry, asked)
    if assistant.method == "prompted" and "max_new_tokens" in settings:
        # The reply's finish reason shows where this has cut an answer short.
        entry = _with_settings(entry, {"max_new_tokens": settings.pop("max_new_tokens")})
    ignored = [key for key, value in settings.items() if value != own.get(key)]
    if len(read) < len(asked.messages):
        ignored.append(asked.keys.messages)
    ignored += [f"{asked.keys.messages}.{name}" for name in _unread_columns(assistant, read)]
    tools = asked.tools if asked.tools and asked.tools.required else None
    if asked.tools and not tools:
        ignored.append("tools")
    has_a_form = entry.generation.form or assistant.method == "taught"
    if (tools and asked.form.get("json_schema")) or (has_a_form and asked.form == UNFORCED):
        ignored.append(asked.keys.form)
    form = _callers_form(assistant, asked, tools)
    messages = as_plain_turns(messages, tools)
    return Prepared(entry, messages, ignored, forced_tools=tools, callers_form=form)


def _messages_read_by(assistant: Assistant, messages: list[ChatMessage]) -> list[ChatMessage]:
    """Leaves out what would sway an assistant that was scored on rows alone, as Chat does."""
    questions = [index for index, message in enumerate(messages) if message["role"] == "user"]
    if not questions:
        return []
    last = questions[-1]
    if assistant.method == "taught":
        return [messages[last]]
    if assistant.answers_each_row_alone:
        return [one for one in messages[:last] if one["role"] == "system"] + messages[last:]
    return messages


def _unread_columns(assistant: Assistant, messages: list[ChatMessage]) -> list[str]:
    """Returns the columns of a row that is sent as a JSON object, which the task does not read."""
    if len(assistant.columns.read) == 1:  # Then the whole message is the row's one cell.
        return []
    *_, row = (message["content"] for message in messages if message["role"] == "user")
    read = set(map(key_of, assistant.columns.read))
    return [name for name in cells_in(row) or () if key_of(name) not in read]


def _callers_form(assistant: Assistant, asked: Asked, tools: Tools | None) -> CallersForm | None:
    if tools is None:
        schema = asked.form.get("json_schema")
        return CallersForm(assistant, schema, asked.keys.form) if schema else None
    if len(tools.callable) > 1:
        said = msg("An assistant does not choose among tools. Name one in tool_choice.")
        raise ApiError(400, said, "tool_choice")
    return CallersForm(assistant, forced_to(tools.forced_schema(), "tools")["json_schema"], "tools")


def _request(assistant: Assistant, asked: Asked) -> ModelRequest:
    """Builds the request. Tools' calls and results are no questions, so they stay as they are."""
    plain = [message for message in asked.messages if not is_about_tools(message)]
    try:
        entry, built = assistant.request_for(plain)
    except MissingColumn as error:
        raise ApiError(400, error.message, asked.keys.messages, "missing_column") from None
    if len(plain) == len(asked.messages):
        return ModelRequest(entry, built)
    first_turn = len(built) - sum(message["role"] != "system" for message in plain)
    built_turns = iter(built[first_turn:])
    turns = [message for message in asked.messages if message["role"] != "system"]
    turns = [message if is_about_tools(message) else next(built_turns) for message in turns]
    return ModelRequest(entry, [*built[:first_turn], *turns])


def _unlimited_length(entry: Entry, asked: Asked) -> dict[str, Any]:
    if asked.no_limit and BACKENDS[entry.backend].local:  # A server's context is not known.
        return {"max_new_tokens": entry.engine.context_length}
    return {}


def _with_settings(entry: Entry, settings: dict[str, Any]) -> Entry:
    return entry.with_values({"generation": settings})


def _with_system_text(messages: list[ChatMessage], text: str) -> list[ChatMessage]:
    if messages and messages[0]["role"] == "system":
        text, messages = f"{messages[0]['content']}\n\n{text}", messages[1:]
    return [{"role": "system", "content": text}, *messages]
