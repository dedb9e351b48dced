"""The dashboard in Streamlit's AppTest, for tests in which no rendering or timing matters.

It finds inputs by their labels, as a user does. What a closed popover or expander holds counts as
shown, unless the page draws it only when it is open.
"""

import json
import re
import time
from unittest.mock import patch

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime.context import ContextProxy
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.testing.v1 import AppTest, app_test
from streamlit.testing.v1.element_tree import Block
from streamlit.util import calc_hash

from access.tickets import tickets
from ui.headers import PAGES_COOKIE
from ui.text import JOINER

BUTTONS = ("button", "download_button")
BOXES = ("text_input", "text_area", "number_input", "slider", "checkbox", "toggle")
LISTS = ("selectbox", "multiselect", "radio", "button_group", "menu_button")
MARKUP = re.compile(r"\\(.)|\*\*|:material/\w+: ?|&nbsp; |:[\w-]+\[|[\[\]]")


def whole_dashboard():
    from dashboard import main

    main()


def as_read(markdown):
    return MARKUP.sub(r"\1", str(markdown)).replace(JOINER, "")


def lines_of(node):
    if node.type == "table":
        rows = [node.value.columns, *node.value.itertuples(index=False)]
        return [" | ".join(map(as_read, row)) for row in rows]
    if node.type in ("code", "text"):
        return [node.value]
    if node.type == "html":  # Scripts and styles.
        return []
    proto = node.proto.popover if node.type == "popover" else node.proto
    texts = (getattr(proto, field, "") for field in ("label", "body", "text"))
    return [as_read(text) for text in texts if text]


def nodes_in(blocks, nth):
    return list(blocks[nth]) if nth < len(blocks) else []


class Part:
    """A part of the page, which is looked up anew after every run."""

    def __init__(self, page, find_nodes):
        self._page, self._find_nodes = page, find_nodes

    def part(self, key, nth=0):
        """Gives the container whose key this regular expression matches."""
        return Part(self._page, lambda: nodes_in(self.containers(key), nth))

    def column(self, place):
        return Part(self._page, lambda: nodes_in(self.all("column"), place))

    def containers(self, key):
        blocks = (node for node in self._find_nodes() if isinstance(node, Block))
        return [block for block in blocks if re.fullmatch(key, block.key or "")]

    def all(self, *kinds):
        return [node for node in self._find_nodes() if node.type in kinds]

    @property
    def text(self):
        return "\n".join(line for node in self._find_nodes() for line in lines_of(node))

    @property
    def tooltips(self):
        return "\n".join(as_read(node.help) for node in self.all("markdown") if node.help)

    def as_sent(self):
        """Gives all that a browser would be sent, whether or not it would show it."""
        return "".join(str(node.proto) for node in self._find_nodes())

    def charts(self):
        """Gives the traces of each chart, by the chart's key."""
        return {c.key: json.loads(c.proto.spec)["data"] for c in self.all("plotly_chart")}

    def wait_for(self, condition, seconds=120):
        """Runs the page again until the condition holds, as AppTest follows no job by itself."""
        deadline, pause = time.monotonic() + seconds, 0.05
        while not (result := condition()):
            assert time.monotonic() < deadline, f"It never happened in:\n{self._page.text}"
            time.sleep(pause)
            pause = min(pause * 1.5, 1)
            self._page.run()
        return result

    def shows(self, text, times=None, seconds=120):
        """Waits for a text or a compiled pattern, and for exactly so many if `times` is given."""
        pattern = text if isinstance(text, re.Pattern) else re.compile(re.escape(text))
        if times is None:
            self.wait_for(lambda: pattern.search(self.text), seconds)
        else:
            self.wait_for(lambda: len(pattern.findall(self.text)) == times, seconds)

    def labelled(self, label, kinds=(*BUTTONS, *BOXES, *LISTS)):
        """Gives the widgets with this label, or else those whose label contains it."""
        widgets = [(as_read(w.label or w.help), w) for w in self.all(*kinds)]
        exact = [widget for name, widget in widgets if name == label]
        return exact or [widget for name, widget in widgets if label in name]

    def widget(self, label, kinds=(*BUTTONS, *BOXES, *LISTS), nth=None):
        found = self.wait_for(lambda: self.labelled(label, kinds))
        assert nth is not None or len(found) == 1, f"{len(found)} inputs are called {label}."
        return found[nth or 0]

    def click(self, label, nth=None):
        self.widget(label, BUTTONS, nth).click()
        self._page.run()

    def fill(self, label, value, nth=None):
        box = self.widget(label, BOXES, nth).set_value(value)
        if not box.form_id:  # A form's values are sent with its button.
            self._page.run()

    def choose(self, option, label="", nth=None):
        """Picks an option by its text. The list's label is needed only if several offer it."""

        def offers():
            lists = self.labelled(label, LISTS) if label else self.all(*LISTS)
            return [(w, text) for w in lists for text in w.options if as_read(text) == option]

        found = self.wait_for(offers)
        assert nth is not None or len(found) == 1, f"{len(found)} lists offer {option}."
        widget, text = found[nth or 0]
        (widget.select if widget.type == "multiselect" else widget.set_value)(text)
        self._page.run()

    def chosen(self, label, nth=None):
        box = self.widget(label, ("selectbox",), nth)
        return box.options[box.index]

    def upload(self, name, content):
        (box,) = self.wait_for(lambda: self.all("file_uploader"))
        box.set_value((name, content, "application/octet-stream"))
        self._page.run()

    def download(self, label):
        self.click(label)  # The file waits for the run that the click asks for.
        return self._page.file_of(self.widget(label, ("download_button",)).proto)

    def send(self, prompt):
        (box,) = self.all("chat_input")
        box.set_value(prompt)
        self._page.run()

    def open_tab(self, label):
        (tabs,) = (b for b in self.all("tab_container") if label in [t.label for t in b.tabs])
        self._page.run(id=tabs.proto.tab_container.id, string_value=label)

    def expand(self, label):
        (expander,) = (b for b in self.all("expander") if label in as_read(b.label))
        self._page.run(id=expander.proto.id, bool_value=True)

    def open_popover(self, label, nth=0):
        popovers = [b.proto.popover for b in self.all("popover")]
        found = [popover for popover in popovers if label in as_read(popover.label)]
        self._page.run(id=found[nth].id, bool_value=True)


class AppPage(Part):
    """One tab. Tabs with the same `browser` have the same cookie. `role` signs it in."""

    def __init__(self, path="chat", browser="one", locale="en-US", role=None, **query):
        super().__init__(self, lambda: list(self.app._tree)[1:])  # All but the root.
        self._cookies, self._locale = {PAGES_COOKIE: browser}, locale
        if role:
            self._cookies[tickets().cookie] = tickets().issue(browser, admin=role == "admin")
        self._storage = MemoryMediaFileStorage("/media")
        self._media = MediaFileManager(self._storage)
        self._open(path, query)

    def _open(self, path, query):
        self.app = AppTest.from_function(whole_dashboard, default_timeout=120)
        # Or each session would first search every installed package for components.
        self.app._bidi_component_manager = BidiComponentManager()
        self.app.context = {"locale": self._locale}
        self.go(path, **query)

    def go(self, path, **query):
        self.app._page_hash = calc_hash(path)  # `switch_page` takes only pages that are files.
        self.app.query_params = query
        self.run()

    def reload(self):
        """Opens the same address in a new session."""
        pages = self.app._registered_pages
        path = pages[self.app._finished_page_script_hash]["url_pathname"]
        self._open(path or "chat", self.query)

    @property
    def query(self):
        return self.app.query_params

    def file_of(self, download_button):
        url = self._media.execute_deferred(download_button.deferred_file_id)
        return self._storage.get_file(url.rpartition("/")[2]).content

    def run(self, **block_state):
        """Sends what was entered. AppTest cannot itself send that a tab or a fold was opened."""
        with (
            patch.object(ContextProxy, "cookies", self._cookies),
            patch.object(app_test, "MediaFileManager", lambda _: self._media),
        ):
            if block_state:
                states = self.app._tree.get_widget_states()
                states.widgets.add(**block_state)
                self.app._run(states)
            else:
                self.app.run()
        assert not self.app.exception
