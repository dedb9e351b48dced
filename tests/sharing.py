"""Signing in to a shared dashboard."""

from playwright.sync_api import expect

from tests.browser import open_page

MEMBER, ADMIN, KEY = "我们的 pässword&=+", "the admin's own", "sk-of-the-team"
SECRETS = {"ABREAST_PASSWORD": MEMBER, "ABREAST_ADMIN_PASSWORD": ADMIN, "ABREAST_API_KEY": KEY}


def enter(page, password):
    page.locator("input[type=password]").fill(password)
    page.locator("button[type=submit]").click()


def signed_in(browser, url, password, **options):
    enter(page := open_page(browser, url, **options), password)
    expect(page.locator(".st-key-sign-out button").first).to_be_attached()
    return page


def set_passwords(monkeypatch):
    """Makes the dashboard that AppTest runs a shared one."""
    for name, secret in SECRETS.items():
        monkeypatch.setenv(name, secret)
