"""Who gets into the dashboard and the API, asked over HTTP."""

import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from streamlit.testing.v1 import AppTest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from access import tickets
from access.roles import User
from access.tickets import Tickets, user_id
from common.secret_names import ADMIN_PASSWORD, API_KEY, PASSWORD
from tests.asking import abreast
from tests.browser import ABREAST, ROOT, dashboard, free_port, wait_for
from tests.checkpoints import write_catalog
from tests.sharing import ADMIN, KEY, MEMBER, SECRETS
from tests.test_api import is_up

pytestmark = pytest.mark.slow  # Each test starts Abreast.

STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", str(ROOT / "dashboard.py")]
FAR = {"far": {"backend": "openai", "url": "http://127.0.0.1:9/v1"}}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """On all addresses, with a password and no key, and by plain `streamlit run`."""
    folder = tmp_path_factory.mktemp("shared")
    env = {"ABREAST_HOME": str(folder), PASSWORD: MEMBER}
    command = [*STREAMLIT_RUN, "--server.address=0.0.0.0"]
    with dashboard(write_catalog(folder, FAR), command, **env) as server:
        server.home = folder
        yield server


def sign_in(url, password=MEMBER, **headers):
    return httpx2.post(url, data={"password": password}, headers=headers, timeout=60)


def cookies_of(response):
    return "; ".join(line.split(";")[0] for line in response.headers.get_list("set-cookie"))


def connects(server, host, **headers):
    """Whether the websocket opens. Whatever `host` says, it goes to this server."""
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as sock:
        try:
            with connect(f"ws://{host}/_stcore/stream", sock=sock, additional_headers=headers):
                return True
        except InvalidStatus:
            return False


@pytest.mark.parametrize(
    ("command", "env", "named"),
    [
        ([ABREAST, "ui", "--host", "0.0.0.0"], {PASSWORD: " ", API_KEY: KEY}, PASSWORD),
        ([ABREAST, "ui", "--host", ""], {ADMIN_PASSWORD: ADMIN}, PASSWORD),
        ([ABREAST, "ui"], {PASSWORD: ADMIN, ADMIN_PASSWORD: ADMIN}, ADMIN_PASSWORD),
        ([ABREAST, "serve", "--host", "::"], {PASSWORD: MEMBER, API_KEY: ""}, API_KEY),
        ([*STREAMLIT_RUN, "--server.address=0.0.0.0"], {}, PASSWORD),
        ([*STREAMLIT_RUN, "--server.address="], {}, PASSWORD),
        (STREAMLIT_RUN, {"STREAMLIT_SERVER_ADDRESS": "0.0.0.0"}, PASSWORD),
    ],
    ids=range(7),
)
def test_an_unsafe_start_exits_with_2(command, env, named):
    env = {**os.environ, "STREAMLIT_SERVER_PORT": str(free_port()), **env}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and named in done.stderr and "Traceback" not in done.stderr
    assert ADMIN not in done.stderr


def test_a_page_run_on_its_own_shows_nothing():
    ran = [AppTest.from_file(page, default_timeout=120).run() for page in ROOT.glob("pages/*.py")]
    assert ran and not any(page.main.children or page.sidebar.children for page in ran)


@pytest.mark.parametrize("command", ["ui", "serve"])
def test_a_port_in_use_is_named_and_its_holder_is_unharmed(shared, command):
    port = shared.url.rpartition(":")[2]
    done = abreast(command, "--port", port, timeout=120)
    assert done.returncode == 2 and re.search(f"Port {port} .*in use.*--port", done.stderr)
    assert is_up(shared.url)


def test_a_stranger_gets_the_form_and_the_health_checks_and_no_more(shared):
    for path in ("/", "/settings?x=1", "/index.html", "/v1", "/favicon.png"):
        assert 'type="password"' in httpx2.get(shared.url + path).text
    for path in ("media/a.csv", "media/a.csv/_stcore/health", "_stcore/metrics", "static/js/a.js"):
        assert httpx2.get(f"{shared.url}/{path}").status_code == 401
    assert httpx2.put(f"{shared.url}/_stcore/upload_file/a/b", content=b"x").status_code == 401
    assert not connects(shared, "localhost")
    assert is_up(shared.url) and httpx2.get(f"{shared.url}/_stcore/health").text == "ok"
    chinese = httpx2.get(shared.url, headers={"Accept-Language": "zh-CN,zh"}).text
    assert 'lang="zh-CN"' in chinese and "Password" not in chinese


def test_signing_in_works_by_any_host_name_and_only_from_its_own_page(shared):
    let_in = sign_in(shared.url, Host="team.test:81", Origin="https://team.test:81")
    for cookie in let_in.headers.get_list("set-cookie"):
        assert all(flag in cookie for flag in ("HttpOnly", "Secure", "SameSite=lax"))
    mine = {"Cookie": cookies_of(let_in)}
    assert 'id="root"' in httpx2.get(shared.url, headers=mine).text
    assert connects(shared, "team.test:81", Origin="https://team.test:81", **mine)
    proxied = {"Origin": "https://team.test", "X-Forwarded-Host": "team.test"}
    assert connects(shared, "127.0.0.1", **proxied, **mine)
    for other in ("https://other.test", "https://team.test:82", "null", "http://[", ""):
        assert not connects(shared, "team.test:81", Origin=other, **mine)
    refusal = sign_in(shared.url, Origin="https://other.test")
    assert refusal.status_code == 403 and not refusal.cookies and "Host header" in refusal.text
    assert API_KEY in httpx2.get(f"{shared.url}/v1/models", headers=mine).json()["error"]["message"]


def test_signing_in_leads_back_to_the_same_site(shared):
    for path in (
        "/history?run=1&a=%E4%B8%AD",
        "//other.test",
        "/%5Cother.test",
        "/https:other.test",
    ):
        back = sign_in(shared.url + path)
        assert back.status_code == 303 and back.next_request.url.host == "127.0.0.1"
        assert str(back.next_request.url) == shared.url + path or "other" in path


def test_wrong_and_odd_passwords_are_refused_and_never_logged(shared):
    for wrong in ("", "错 " + MEMBER, "x" * 100_000):
        refusal = sign_in(shared.url, wrong)
        assert refusal.status_code == 401 and not refusal.cookies
    log = (shared.home / "logs" / "abreast.log").read_text("utf-8")
    assert "A wrong try" in log and "pässword" not in log


def test_without_a_password_only_loopback_names_and_callers_are_answered(tmp_path):
    with dashboard(write_catalog(tmp_path, FAR)) as server:
        assert 'id="root"' in httpx2.get(server.url).text
        assert connects(server, "localhost:1", Origin="http://localhost:1")
        assert not connects(server, "rebound.test", Origin="http://rebound.test")
        assert not connects(server, "localhost", Origin="http://other.test")
        for headers in ({"Host": "rebound.test"}, {"X-Forwarded-For": "192.0.2.1"}):
            for path in ("/", "/media/a.csv", "/v1/models"):
                assert httpx2.get(server.url + path, headers=headers).status_code == 403


def test_the_api_takes_its_key_from_anywhere_and_slows_guesses(tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [ABREAST, "serve", "--host", "0.0.0.0", "--port", str(port)]
    env = {**os.environ, **SECRETS, "ABREAST_CATALOG": str(write_catalog(tmp_path, FAR))}

    def status(key, caller="192.0.2.1"):
        headers = {"Authorization": key.encode(), "Host": "team.test", "X-Forwarded-For": caller}
        return httpx2.get(f"{url}/v1/models", headers=headers, timeout=60).status_code

    with subprocess.Popen(command, env=env) as server:
        try:
            wait_for(lambda: is_up(url))
            bare = httpx2.post(f"{url}/v1/chat/completions", json={})
            assert (bare.status_code, bare.json()["error"]["code"]) == (401, "invalid_api_key")
            keys = ("Bearer", KEY, f"Bearer {MEMBER}", f"Bearer {ADMIN}", f"bearer {KEY}")
            assert list(map(status, keys)) == [401, 401, 401, 401, 200]
            with ThreadPoolExecutor(30) as pool:
                guessed = pool.map(lambda n: status(f"Bearer {n}", "192.0.2.2"), range(30))
                assert status(f"Bearer {KEY}") == 200
                assert set(guessed) == {401, 429}
        finally:
            server.terminate()


def test_a_ticket_outlasts_a_restart_and_nothing_else(monkeypatch, home):
    def issued():
        return {Tickets().cookie: Tickets().issue("local", admin=False)}

    monkeypatch.setenv(PASSWORD, MEMBER)
    cookies, (name,) = issued(), issued()
    assert Tickets().read(cookies).user == User(user_id("local"), admin=False)
    assert user_id("local") != "local" and (home / "sign-in").stat().st_mode & 0o077 == 0
    admins = Tickets().issue("local", admin=True)
    spliced = f"{admins.rpartition('.')[0]}.{cookies[name].rpartition('.')[2]}"
    for odd in (spliced, "", "..", "票.票.票"):
        assert Tickets().read({name: odd}) is None
    for variable in (PASSWORD, ADMIN_PASSWORD):
        with monkeypatch.context() as changed:
            changed.setenv(variable, "new")
            assert Tickets().read(cookies) is None
    with monkeypatch.context() as later:
        later.setattr(tickets, "TICKET_AGE_S", -1)
        assert Tickets().read(cookies) is None
    Tickets().end(cookies)
    assert Tickets().read(cookies) is None and Tickets().read(issued())


def test_signing_in_and_out_needs_no_disk(home):
    home.write_text("A file is where the folder should be.")
    cookies = {(made := Tickets()).cookie: made.issue("browser", admin=True)}
    assert made.read(cookies).user.admin
    made.end(cookies)
    assert made.read(cookies) is None
