"""Mixed requests to `abreast serve`, a fifth cancelled: python -m benchmarks.load_api

Every reply is compared with its prompt's known answer. It exits with 1 if any differs or is
lost, or if memory, threads or open files keep growing.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.load import Watch, described, echoed_words, prompt_of
from tests.asking import user
from tests.browser import ABREAST, free_port, wait_for
from tests.checkpoints import write_catalog

ENGINES = {"dashinfer": 99, "transformers": 1}  # In a hundred requests.
LENGTHS = (1, 1, 2, 2, 3, 4)
CANCELLED_LENGTH = 200  # If cancelling did not stop the engine, these would swamp the run.
GOOD = ("right, streamed", "right, whole", "cancelled unread", "cancelled after a right start")


def sent(port: int, word: str, **body: object) -> closing[HTTPConnection]:
    connection = HTTPConnection("127.0.0.1", port, timeout=300)
    content = json.dumps({"messages": [user(prompt_of(word))], **body})
    connection.request("POST", "/v1/chat/completions", content)
    return closing(connection)


def streamed_text(response: HTTPResponse, only_first: bool = False) -> str | None:
    """None if it does not end as a stream must."""
    text = ""
    for line in filter(bytes.strip, response):
        if (data := line.removeprefix(b"data:").strip()) == b"[DONE]":
            return text
        text += json.loads(data)["choices"][0]["delta"].get("content", "")
        if text and only_first:
            return text
    return None


def outcome(port: int, words: list[str], number: int) -> str:
    chance, word = random.Random(number), words[number % len(words)]
    (model,) = chance.choices(list(ENGINES), list(ENGINES.values()))
    stream, cancel = chance.random() < 0.5, number % 5 == 4
    length = CANCELLED_LENGTH if cancel else chance.choice(LENGTHS)
    try:
        with sent(port, word, model=model, stream=stream, max_tokens=length) as connection:
            if cancel and not stream:  # Some are still queued, and some are being answered.
                time.sleep(chance.uniform(0, 0.5))
                return "cancelled unread"
            with connection.getresponse() as response:
                if response.status != 200:
                    return f"LOST: {response.status} {response.read()!r}"
                if stream:
                    text = streamed_text(response, only_first=cancel)
                else:
                    text = json.load(response)["choices"][0]["message"]["content"]
    except (OSError, KeyError, ValueError) as error:
        return f"LOST: {error!r}"
    if cancel and text and text.startswith(f" {word}"):
        return "cancelled after a right start"
    if text == f" {word}" * length:
        return "right, streamed" if stream else "right, whole"
    return f"WRONG: {text!r} for {length} of {word!r}"


def has_loaded(port: int, model: str) -> bool:
    with suppress(ConnectionRefusedError), sent(port, "a", model=model) as connection:
        assert (response := connection.getresponse()).status == 200, response.read()
        return True
    return False


def run(requests: int, callers: int, home: Path) -> bool:
    words, port = echoed_words(min(requests, 8 * callers), max(LENGTHS)), free_port()
    catalog = write_catalog(home, {engine: described(engine, 2) for engine in ENGINES})
    command = [ABREAST, "serve", "--port", str(port), "--catalog", str(catalog)]
    with subprocess.Popen(command, env=os.environ | {"ABREAST_HOME": str(home)}) as server:
        try:
            for engine in ENGINES:
                wait_for(partial(has_loaded, port, engine))
            with (watch := Watch(server.pid)).sampling(), ThreadPoolExecutor(callers) as pool:
                started = time.perf_counter()
                outcomes = Counter(pool.map(partial(outcome, port, words), range(requests)))
                took_s = time.perf_counter() - started
            print(f"\n{requests} requests from {callers} callers, in {took_s:.0f} s:")
            for name, count in outcomes.most_common(20):
                print(f"{count:>7}  {name}")
            bad = sum(count for name, count in outcomes.items() if name not in GOOD)
            print(f"{bad:>7}  lost or wrong")
            return watch.report(requests) and not bad
        finally:
            server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--callers", type=int, default=16, help="at once; the batch is 8")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home:
        sys.exit(0 if run(arguments.requests, arguments.callers, Path(home)) else 1)
