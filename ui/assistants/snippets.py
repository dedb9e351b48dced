"""Calls of an assistant for a user to copy. They name the key's variable, and never hold a key."""

import json
import shlex

from assistants.rows import message_for
from assistants.saved import SavedAssistant
from backends.contract import ChatMessage
from common.secret_names import API_KEY
from scoring.case import Case


def curl(url: str, saved: SavedAssistant, row: Case, with_key: bool) -> str:
    question = {"role": "user", "content": message_for(row, saved.assistant.columns)}
    body = {"model": saved.name, "messages": [*_before_the_row(saved, row), question]}
    lines = [
        f"curl {shlex.quote(f'{url}/chat/completions')}",
        "-H 'Content-Type: application/json'",
    ]
    if with_key:
        lines.append(f'-H "Authorization: Bearer ${API_KEY}"')
    lines.append(f"-d {shlex.quote(_literal(body))}")
    return " \\\n  ".join(lines)


def python(url: str, saved: SavedAssistant, row: Case, with_key: bool) -> str:
    columns = saved.assistant.columns
    message = message_for(row, columns)
    if columns.others:
        given, content = _literal(json.loads(message)), "json.dumps(row)"
    else:
        given, content = _literal(message), "row"
    question = f'{{"role": "user", "content": {content}}}'
    messages = ", ".join([*map(_literal, _before_the_row(saved, row)), question])
    key = f'os.environ["{API_KEY}"]' if with_key else '"none"'
    lines = ["import json"] if columns.others else []
    lines += ["import os"] if with_key else []
    lines += [
        "from openai import OpenAI  # pip install openai",
        "",
        f"client = OpenAI(base_url={_literal(url)}, api_key={key})",
        f"row = {given}",
        "reply = client.chat.completions.create(",
        f"    model={_literal(saved.name)}, messages=[{messages}]",
        ")",
        "print(reply.choices[0].message.content)",
    ]
    if saved.assistant.method == "taught":
        lines.append("print(reply.confidence, reply.check_this)")
    return "\n".join(lines)


def fill_command(saved: SavedAssistant) -> str:
    model = (
        f"--model={saved.name}" if saved.name.startswith("-") else f"-m {shlex.quote(saved.name)}"
    )
    return f"abreast fill new.xlsx {model} -o answered.xlsx"


def _before_the_row(saved: SavedAssistant, row: Case) -> list[ChatMessage]:
    """Returns the row's own system prompt, if the task takes one, and its earlier turns."""
    turns = list(row.earlier_turns)
    if row.system_prompt and saved.assistant.columns.system_prompt_for_each_row:
        turns.insert(0, ("system", row.system_prompt))
    return [{"role": role, "content": text} for role, text in turns]


def _literal(value: object) -> str:
    """Returns JSON, which for texts and for lists and dicts of them is Python too."""
    return json.dumps(value, ensure_ascii=False)
