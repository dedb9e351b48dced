"""A real dashboard and a real Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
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
# The headless shell opens a page with half of the whole browser's work.
PROGRAMS = ("chromium-headless-shell", "chromium", "google-chrome")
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
    installed = next(filter(None, map(shutil.which, PROGRAMS)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


class SharedBrowser:
    """Lends one Chromium to one test after another, and starts a new one when it has gone."""

    def __init__(self):
        self._stack, self._browser = ExitStack(), None

    @contextmanager
    def lent(self):
        if not self._is_alive():
            self.close()
            self._browser = self._stack.enter_context(chromium())
        try:
            yield self._browser
        finally:
            for context in self._browser.contexts:
                with suppress(BrowserError):  # It has crashed, which the next test will mend.
                    context.close()

    def _is_alive(self):
        """Asks the browser itself, as `is_connected` learns of a crash only from a later call."""
        if self._browser is None:
            return False
        try:
            self._browser.new_context().close()
        except BrowserError:
            return False
        return True

    def close(self):
        self._browser = None
        with suppress(BrowserError):
            self._stack.close()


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


def part(page, key):
    return page.locator(f".st-key-{key}")


def column(page, number, place):
    return turn(page, number).get_by_test_id("stColumn").nth(place)


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    settle(page)


def go(page, name):
    page.get_by_role("link", name=name).first.click()
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    expect(page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")
    settle(page)


def unfold(page, label):
    page.locator("details:not([open]) > summary", has_text=label).click()
    settle(page)


def type_in(box, text):
    """Types the text, and leaves the box so that it is sent."""
    box.fill(str(text))
    box.blur()
    settle(box.page)


def state(page, need, value):
    type_in(page.get_by_role("spinbutton", name=need), value)


def attach(scope, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    scope.locator("input[type=file]").set_input_files(file)


def upload(page, name, content):
    """Gives Choose a file of questions."""
    page.get_by_text("Upload a file").click()
    attach(page, name, content)


def edit(page, row, text, x=560):
    """Types in the table of questions, a canvas. By default the cell is the expected answer."""
    table = page.get_by_test_id("stDataFrame").locator(".dvn-scroller")
    table.hover()
    table.dblclick(position={"x": x, "y": 35 * row + 17}, delay=60)
    page.locator("#portal textarea").fill(text)
    page.keyboard.press("Enter")


def open_column_settings(page, place):
    page.locator('[class*="st-key-settings-"] button:visible').nth(place).click()
    return page.get_by_test_id("stPopoverBody")


def set_for_column(page, place, label, value, everywhere=False):
    body = open_column_settings(page, place)
    body.get_by_role("spinbutton", name=label).fill(str(value))
    body.get_by_role("spinbutton", name=label).press("Enter")
    expect(page.get_by_text(f": {value}").first).to_be_visible()
    if everywhere:
        button(body, "Use in all columns").click()
        expect(page.get_by_text(f": {value}")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(body).to_be_hidden()


def downloaded(page, name):
    """Clicks a download button, and gives the file's content."""
    settle(page)  # A rerun gives each download a new id.
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.path().read_bytes()
