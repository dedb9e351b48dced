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
    lines += [f'-H "Authorization: Bearer ${API_KEY}"'] * with_key
    return " \\\n  ".join([*lines, f"-d {shlex.quote(json.dumps(body, ensure_ascii=False))}"])


def python(url: str, model: str, with_key: bool) -> str:
    key = f'os.environ["{API_KEY}"]' if with_key else '"none"'
    url, model = (json.dumps(text, ensure_ascii=False) for text in (url, model))
    lines = [
        *["import os"] * with_key,
        "from openai import OpenAI  # pip install openai",
        "",
        f"client = OpenAI(base_url={url}, api_key={key})",
        "reply = client.chat.completions.create(",
        f'    model={model}, messages=[{{"role": "user", "content": "Hello"}}]',
        ")",
        "print(reply.choices[0].message.content)",
    ]
    return "\n".join(lines)
