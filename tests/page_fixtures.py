"""The fixtures of the tests that drive pages."""

from contextlib import ExitStack, closing

import pytest

from compare.chat import answering
from manage.workspace import Workspace
from tests.browser import SharedBrowser
from tests.servers import OpenAi
from tests.visit import Visit


@pytest.fixture(scope="session")
def shared_browser():
    with closing(SharedBrowser()) as shared:
        yield shared


@pytest.fixture
def browser(shared_browser):
    """Gives a running Chromium with no page open, and closes the test's pages when it ends."""
    with shared_browser.lent() as lent:
        yield lent


@pytest.fixture
def visit(browser, tmp_path, serve):
    with ExitStack() as stack:
        yield Visit(browser, tmp_path, serve(OpenAi), stack)


@pytest.fixture
def open_app(monkeypatch):
    """Opens a page in AppTest, on a workspace or on a catalogue file: `open_app(file, "speed")`."""
    from tests.app import AppPage  # Only these tests pay for importing Streamlit.
    from ui import session

    monkeypatch.setattr(answering, "DRAWN_WITHIN_S", 0)  # No browser is to be waited for.

    def open_page(workspace, path="chat", **query):
        if not isinstance(workspace, Workspace):
            workspace = stack.enter_context(closing(Workspace(workspace)))
        monkeypatch.setattr(session, "_workspace", workspace)
        return AppPage(path, **query)

    with ExitStack() as stack:
        yield open_page
