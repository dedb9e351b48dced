"""Calls of the API for a user to copy. They name the key's variable, and never hold a key."""

import json
import shlex

from common.secret_names import API_KEY


def curl(url: str, model: str, with_key: bool) -> str:
    body = {"model": model, "messages": [{"role": "user", "content": "Hello"}]}
    lines = [
        f"curl {shlex.quote(f'{url}/chat/completions')}",
        "-H 'Content-Type: application/json'",
    ]
    if with_key:
        lines.append(f'-H "Authorization: Bearer ${API_KEY}"')
    lines.append(f"-d {shlex.quote(json.dumps(body, ensure_ascii=False))}")
    return " \\\n  ".join(lines)


def python(url: str, model: str, with_key: bool) -> str:
    key = f'os.environ["{API_KEY}"]' if with_key else '"none"'
    quoted_url = json.dumps(url, ensure_ascii=False)
    quoted_model = json.dumps(model, ensure_ascii=False)
    lines = ["import os"] if with_key else []
    lines += [
        "from openai import OpenAI  # pip install openai",
        "",
        f"client = OpenAI(base_url={quoted_url}, api_key={key})",
        "reply = client.chat.completions.create(",
        f'    model={quoted_model}, messages=[{{"role": "user", "content": "Hello"}}]',
        ")",
        "print(reply.choices[0].message.content)",
    ]
    return "\n".join(lines)
