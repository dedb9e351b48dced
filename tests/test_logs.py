"""The log, written by real processes, as logging is set up once in each."""

import re
import subprocess
import sys

import pytest

from common.errors import explain
from common.logs import redacted
from tests.browser import ROOT
from tests.stored import files_limited_to

START = """
import logging, os, sys
from common import logs
from common.errors import explain
logs.MAX_BYTES, logs.OLD_FILES = 3000, int(sys.argv[1])
logs.log_to_file()
"""


def python(script, old_files=3):
    command = [sys.executable, "-B", "-c", START + script, str(old_files)]
    return subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("old_files", [3, 99])
def test_two_processes_rotate_one_log_and_lose_only_the_oldest_lines(home, old_files):
    script = (
        "for number in range(400): logging.getLogger().error('from %d %d', os.getpid(), number)"
    )
    processes = [python(script, old_files) for _ in "ab"]
    assert [process.communicate()[1] for process in processes] == ["", ""]
    older = sorted(home.glob("logs/*.[0-9]*"), key=lambda file: -int(file.suffix[1:]))
    texts = [file.read_text() for file in (*older, home / "logs" / "abreast.log")]
    assert 3 <= len(older) <= old_files and all(2900 < len(text) <= 3000 for text in texts[:-1])
    for process in processes:
        numbers = list(map(int, re.findall(rf"from {process.pid} (\d+)\n", "".join(texts))))
        assert numbers == list(range(400 - len(numbers) if old_files == 3 else 0, 400))


def test_no_secret_reaches_the_log_or_the_terminal_even_in_a_traceback(home, monkeypatch):
    secrets = {
        "ABREAST_PASSWORD": "口令\\pw1",
        "ABREAST_API_KEY": "pw2",
        "CLUSTER": " sk-pw3+/=x\n",
    }
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    script = f"""
import streamlit.logger, urllib.parse
for value in map(os.environ.get, {list(secrets)}):
    try:
        try:
            raise KeyError(value.encode())
        except KeyError:
            raise RuntimeError(f"{{value}} {{value!r}} {{urllib.parse.quote(value, safe='')}}")
    except RuntimeError as error:
        explain(error)
        streamlit.logger.get_logger("streamlit.x").error("With %s", value, exc_info=error)
"""
    printed = python(script).communicate()[1]
    for text in (printed, "".join(file.read_text() for file in home.glob("logs/*"))):
        assert "pw" not in text and text.count("RuntimeError: ") == 3
        assert all(f"${name}" in text for name in secrets) and "Traceback" in text


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("{'authorization': 'Bearer hf_abc'}", "{'authorization': 'Bearer ***'}"),
        ("Authorization: Basic dXNlcjpwdw==", "Authorization: Basic ***"),
        ("via http://me:p@ss@proxy:3128/x", "via http://***@proxy:3128/x"),
        ("GET /f?a=1&auth_key=abc&b=2", "GET /f?a=1&auth_key=***&b=2"),
        (f'File "{ROOT}/x.py", line 1: max_tokens=8, false', None),
    ],
)
def test_credentials_from_elsewhere_are_known_by_their_form(text, clean, monkeypatch):
    monkeypatch.setenv("PWD", str(ROOT))
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    assert redacted(text) == (clean or text)


def test_an_unexpected_failure_shows_users_no_secret(monkeypatch):
    monkeypatch.setenv("ABREAST_ADMIN_PASSWORD", "letmein")
    assert "bad $ABREAST_ADMIN_PASSWORD" in str(explain(ValueError("bad letmein")))


def test_a_log_on_a_full_disk_disturbs_nothing():
    with files_limited_to(0):
        process = python("explain(ValueError('lost'))")
    assert process.communicate()[1] == "" and process.returncode == 0
