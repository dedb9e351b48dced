"""A shared dashboard in Chromium, as members and an admin see it."""

import sqlite3
from contextlib import closing

import httpx2
import psutil
import pytest
from playwright.sync_api import expect

from access.tickets import BROWSER_COOKIE, user_id
from tests import servers
from tests.asking import user
from tests.browser import (
    FIRST_USE_MS,
    button,
    dashboard,
    free_port,
    go,
    open_page,
    open_tab,
    part,
    send,
    settle,
    type_in,
    unfold,
)
from tests.checkpoints import described, write_catalog
from tests.sharing import ADMIN, KEY, MEMBER, SECRETS, enter, signed_in


@pytest.fixture(scope="module")
def team(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    catalog = write_catalog(
        folder, {"tiny": described(models.tiny, "llamacpp", generation={"max_new_tokens": 4})}
    )
    with dashboard(catalog, ABREAST_HOME=str(folder), **SECRETS) as server:
        server.home, server.catalog = folder, catalog
        yield server


def browser_cookie(page):
    return next(c["value"] for c in page.context.cookies() if c["name"] == BROWSER_COOKIE)


def yaml_box(page, tab="Edit as text"):
    return page.get_by_role("tabpanel", name=tab).get_by_role("textbox")


def test_a_deep_link_a_reload_and_signing_out_of_every_tab(browser, team):
    page = open_page(browser, f"{team.url}/settings?kept=1")
    enter(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("not the password")
    enter(page, MEMBER)
    expect(page.get_by_text("Settings of")).to_be_visible()
    assert page.url.endswith("/settings?kept=1") and "abreast_" not in page.evaluate(
        "document.cookie"
    )
    page.reload()
    expect(page.get_by_text("Settings of")).to_be_visible()
    first, other_tab = browser_cookie(page), page.context.new_page()
    other_tab.goto(f"{team.url}/settings")
    expect(other_tab.get_by_text("Settings of")).to_be_visible()
    button(page, "Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()
    expect(other_tab.get_by_label("Password")).to_be_visible()
    button(page, "中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    enter(page, ADMIN)
    open_tab(page, "以文本编辑")
    expect(yaml_box(page, "以文本编辑")).to_be_enabled()
    assert browser_cookie(page) == first


def test_a_member_saves_what_is_theirs_and_sees_the_rest_locked(browser, team):
    admin = signed_in(browser, f"{team.url}/settings", ADMIN)
    type_in(part(admin, "setting-max_batch").locator("input"), 4)
    button(part(admin, "review"), "Save").click()
    expect(part(admin, "notice")).to_contain_text("Saved")
    colleague = admin.context
    admin.close()

    page = signed_in(browser, f"{team.url}/settings", MEMBER)
    expect(part(page, "setting-max_batch")).to_contain_text("Only an admin")
    expect(part(page, "setting-max_batch").locator("input")).to_be_disabled()
    expect(button(part(page, "setting-max_batch"), "Reset")).to_be_disabled()
    type_in(part(page, "setting-context_length").locator("input"), 512)
    button(part(page, "review"), "Save").click()
    expect(part(page, "notice")).to_contain_text("256 to 512")
    assert '"context_length": 512' in team.catalog.read_text("utf-8")
    open_tab(page, "Versions")
    expect(button(part(page, "version-3"), "Undo")).to_be_enabled()
    expect(button(part(page, "version-2"), "Undo")).to_be_disabled()
    expect(button(part(page, "version-2"), "Restore")).to_be_enabled()
    expect(button(part(page, "version-1"), "Restore")).to_be_disabled()
    open_tab(page, "Edit as text")
    expect(yaml_box(page)).to_be_disabled()
    open_tab(page, "Import or export")
    expect(page.get_by_label("Or paste it")).to_be_disabled()
    settle(page)
    with page.expect_download() as download:
        button(page, "Download di_config.json").click()
    assert b"engine_config" in download.value.path().read_bytes()
    address = download.value.url
    assert httpx2.get(address).status_code == 401
    assert page.request.get(address).headers["cache-control"] == "no-store"
    assert colleague.request.get(address).status == 404 and page.request.get(address).ok
    go(page, "Models")
    unfold(page, "Add another model")
    expect(part(page, "adding")).to_contain_text("Only an admin")
    expect(button(page, "Look it up")).to_be_disabled()
    expect(part(page, "card-tiny").get_by_role("button", name="More")).to_be_disabled()


def test_a_run_is_shared_and_only_its_starter_stops_it(browser, team):
    mine, theirs = (signed_in(browser, f"{team.url}/speed", MEMBER) for _ in range(2))
    mine.get_by_text("Custom").click()
    type_in(mine.get_by_label("Rounds", exact=True), 100)
    button(mine, "Start").click()
    expect(button(mine, "Cancel")).to_be_enabled()
    theirs.reload()
    expect(button(theirs, "Cancel")).to_be_disabled()
    expect(theirs.get_by_text("Only whoever started this")).to_be_visible()
    button(mine, "Cancel").click()
    expect(button(theirs, "Repeat")).to_be_visible()
    with closing(sqlite3.connect(team.home / "history.sqlite3")) as history:
        stored = history.execute("SELECT owner, status FROM runs").fetchall()
    assert stored == [(user_id(browser_cookie(mine)), "cancelled")]
    for page, may_delete in ((theirs, False), (mine, True)):
        go(page, "History")
        open_tab(page, "Speed tests")
        expect(page.locator("[class*=st-key-run-]")).to_be_visible()
        delete = page.locator("[class*=st-key-delete-] button:visible")
        expect(delete).to_be_enabled(enabled=may_delete)


def test_the_key_opens_the_dashboards_api_and_no_secret_reaches_a_worker(team):
    url = f"{team.url}/v1/chat/completions"
    asked = {"model": "tiny", "messages": [user("Hello")], "max_tokens": 2}
    assert httpx2.post(url, json=asked).status_code == 401
    reply = httpx2.post(url, json=asked, headers={"Authorization": f"Bearer {KEY}"}, timeout=300)
    assert reply.json()["usage"]["completion_tokens"] == 2
    workers = psutil.Process(team.pid).children(recursive=True)
    assert workers and not any(SECRETS.keys() & worker.environ().keys() for worker in workers)


def test_a_restart_signs_nobody_out_until_the_password_changes(browser, serve, tmp_path):
    catalog = write_catalog(tmp_path, {"far": servers.described(serve(servers.OpenAi))})
    port = free_port()
    with dashboard(catalog, port=port, ABREAST_PASSWORD=MEMBER) as server:
        page = signed_in(browser, f"{server.url}/models", MEMBER)
    with dashboard(catalog, port=port, ABREAST_PASSWORD=MEMBER):
        page.reload()
        unfold(page, "Add another model")
        expect(button(page, "Look it up")).to_be_enabled()  # With one password, all are admins.
        settle(page)
    with dashboard(catalog, port=port, ABREAST_ADMIN_PASSWORD=ADMIN):
        expect(page.get_by_label("Password")).to_be_visible()
        enter(page, ADMIN)
        unfold(page, "Add another model")
        expect(button(page, "Look it up")).to_be_enabled()


def test_a_member_does_not_get_what_an_admin_wrote_on_that_browser(browser, team):
    page = signed_in(browser, team.url, ADMIN)
    send(page, "The salaries")
    expect(button(page, "Retry")).to_be_visible(timeout=FIRST_USE_MS)
    go(page, "History")
    for password, shown in ((MEMBER, "will be listed here"), (ADMIN, "The salaries")):
        expect(page).to_have_url(f"{team.url}/history")
        page.locator(".st-key-sign-out button:visible").click()
        expect(page.get_by_text("written as an admin need the admin password")).to_be_visible()
        enter(page, password)
        expect(page.get_by_text(shown)).to_be_visible()


def test_no_tab_and_no_step_back_shows_a_sign_in_that_has_ended(browser, team):
    old_form = open_page(browser, f"{team.url}/models")
    page, idle = old_form.context.new_page(), old_form.context.new_page()
    page.goto(team.url)
    enter(page, ADMIN)
    send(page, "The bonuses")
    expect(button(page, "Retry")).to_be_visible(timeout=FIRST_USE_MS)
    idle.goto(page.url)
    expect(idle.get_by_text("The bonuses")).to_be_visible()
    idle.get_by_test_id("stChatInputTextArea").fill("Unsent text must not hold the tab open")
    page.goto(f"{team.url}/history")
    page.locator(".st-key-sign-out button:visible").click()
    expect(idle.get_by_label("Password")).to_be_visible()
    expect(page.get_by_label("Password")).to_be_visible()
    statuses = []
    page.on("response", lambda response: statuses.append(response.status))
    page.go_back()
    expect(page.get_by_label("Password")).to_be_visible()
    assert "chat=" in page.url and 401 not in statuses

    enter(idle, ADMIN)
    expect(idle.get_by_text("The bonuses")).to_be_visible()
    enter(old_form, MEMBER)  # This ends the admin's sign-in without Sign out.
    expect(idle.get_by_text("belongs to another browser")).to_be_visible()
    assert "bonuses" not in idle.content()


def test_a_chosen_language_outlasts_a_reload(browser, team):
    page = signed_in(browser, f"{team.url}/history", MEMBER, locale="zh-CN")
    button(page, "English").click()
    expect(page.get_by_role("link", name="History")).to_be_visible()
    settle(page)
    page.reload()
    expect(page.get_by_role("link", name="History")).to_be_visible()
