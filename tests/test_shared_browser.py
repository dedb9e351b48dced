"""No test can harm the next through the browser that they share."""

import psutil
import pytest
from playwright.sync_api import Error as BrowserError

from tests.browser import has_ended, open_page, wait_for

pytestmark = pytest.mark.slow

PAGE = "data:text/html,Hello"


def kill(browser):
    """Kills the main process of this browser, whose id it gives itself."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    (main,) = (psutil.Process(info["id"]) for info in processes if info["type"] == "browser")
    assert psutil.Process() in main.parents()
    main.kill()
    wait_for(lambda: has_ended(main))


def test_pages_are_closed_even_when_their_test_fails(shared_browser):
    with pytest.raises(ZeroDivisionError), shared_browser.lent() as first:
        page = open_page(first, PAGE)
        raise ZeroDivisionError
    with shared_browser.lent() as second:
        assert second is first and page.is_closed() and second.contexts == []


def test_a_browser_that_dies_in_a_test_fails_that_test_alone(shared_browser):
    with pytest.raises(BrowserError, match=r"closed|crashed"), shared_browser.lent() as browser:
        page = open_page(browser, PAGE)
        kill(browser)
        page.reload()
    with shared_browser.lent() as browser:
        assert open_page(browser, PAGE).inner_text("body") == "Hello"


def test_a_browser_that_dies_between_two_tests_fails_neither(shared_browser):
    with shared_browser.lent() as browser:
        kill(browser)
    with shared_browser.lent() as browser:
        assert open_page(browser, PAGE).inner_text("body") == "Hello"
