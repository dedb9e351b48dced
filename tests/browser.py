"""A real dashboard and a real Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import TimeoutError as WaitEnded
from playwright.sync_api import expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).resolve().parents[1]
ABREAST = str(Path(sys.executable).with_name("abreast"))
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=60_000)
FIRST_USE_MS = 600_000  # For a wait that may take in a download, a conversion and a self-check.


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=120):
    """The deadline is only there so that a failure ends."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def answers(url):
    try:
        return urlopen(f"{url}/_stcore/health", timeout=5).status == 200
    except OSError:
        return False


@contextmanager
def dashboard(catalog, command=None, port=None, **env):
    port = port or free_port()
    env = {**os.environ, "ABREAST_CATALOG": str(catalog), "STREAMLIT_SERVER_HEADLESS": "1", **env}
    command = (
        [*command, f"--server.port={port}"] if command else [ABREAST, "ui", "--port", str(port)]
    )
    process = subprocess.Popen(command, env=env, cwd=Path(catalog).parent)
    process.url = f"http://127.0.0.1:{port}"
    try:
        wait_for(lambda: answers(process.url) or process.poll() is not None)
        assert process.poll() is None
        yield process
    finally:
        process.terminate()
        process.wait(timeout=60)


@contextmanager
def chromium():
    installed = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


def open_page(browser, url, width=1280, height=900, **options):
    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    context.on("page", watch_runs)
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.goto(url)
    return page


def watch_runs(page):
    """The page says "notRunning" also between a click and the start of the run that it asks for."""
    page.awaited = []  # What the server has yet to send.

    def sent(frame):
        asked = BackMsg.FromString(frame)
        if asked.HasField("rerun_script") and not asked.rerun_script.fragment_id:
            page.awaited = ["new_session", "script_finished"]

    def received(frame):
        if page.awaited and ForwardMsg.FromString(frame).HasField(page.awaited[0]):
            page.awaited.pop(0)

    def opened(connection):
        page.awaited = []
        connection.on("framesent", sent)
        connection.on("framereceived", received)

    page.on("websocket", opened)


def settle(page):
    """Until the server has acted on all that was clicked or typed, and the page shows it."""

    def is_answered():
        with suppress(BrowserError):  # The page is loading anew.
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 10)))")
            return not page.awaited

    wait_for(is_answered)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def button(scope, name):
    """By its text, whatever icon comes before it."""
    return scope.get_by_role("button", name=re.compile(rf"(^|\s){re.escape(name)}$"))


def click_both(first, second):
    """The second when the server has acted on the first, and the page has not heard of that."""
    second.evaluate(
        """async (second, first) => {
            first.click();
            await new Promise(done => setTimeout(done));
            for (const start = Date.now(); Date.now() - start < 1000;);
            second.click();
        }""",
        first.element_handle(),
    )


def send(page, prompt):
    box = page.get_by_test_id("stChatInputTextArea")
    box.fill(prompt)
    box.press("Enter")


def turn(page, number):
    return page.locator(f".st-key-turn-{number}")


def clear_chat(page):
    button(page, "Clear").click()
    page.locator("[class*='st-key-turn-']").first.wait_for(state="detached")


def choose(page, box, label):
    """A list closes when the page is redrawn or scrolled under it. A user then opens it again."""
    option = page.get_by_role("option", name=label, exact=True)

    def picked():
        if not page.get_by_role("listbox").is_visible():
            box.click()
        with suppress(WaitEnded):
            option.click(timeout=3000)
            return True

    wait_for(picked, seconds=60)
