"""One browser at a dashboard of its own, whose models are on a scripted server."""

from playwright.sync_api import expect

from tests.browser import button, dashboard, free_port, open_page, settle
from tests.checkpoints import write_catalog
from tests.servers import described


class Visit:
    """The models are One, Two and Three, and `far` is the stand-in that answers for them."""

    def __init__(self, browser, folder, far, stack):
        entries = {
            name: described(far, label=name.title(), remote_model=name)
            for name in ("one", "two", "three")
        }
        self.catalog, self.far, self._stack = write_catalog(folder, entries), far, stack
        self._port = free_port()
        self.server = stack.enter_context(dashboard(self.catalog, port=self._port))
        self.page = open_page(browser, "about:blank", height=800)

    def open(self, path=""):
        self.page.goto(f"{self.server.url}/{path}")
        expect(button(self.page, "中文")).to_be_visible()
        settle(self.page)
        return self.page

    def new_tab(self, url):
        old, self.page = self.page, self.page.context.new_page()
        old.close()
        self.page.goto(url)

    def restart(self, url):
        self.page.goto("about:blank")
        self.server.kill()
        self.server.wait()
        self.server = self._stack.enter_context(dashboard(self.catalog, port=self._port))
        self.page.goto(url)

    def returns(self):
        """Gives the page as it is, and then after each way to come back."""
        yield self.page
        url = self.page.url
        for come_back in (lambda _: self.page.reload(), self.new_tab, self.restart):
            come_back(url)
            yield self.page
