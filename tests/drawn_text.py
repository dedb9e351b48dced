"""The rule for answers, checked on a page's HTML: each character is shown, or is a drawn mark."""

import html
import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from ui.markdown.escaping import SEPARATOR
from ui.text import rich

# The marks that each element stands for in an answer, before its content and after it.
MARKS = {
    "strong": (r"\*\*", r"\*\*"),
    "em": (r"\*", r"\*"),
    "blockquote": (">", ""),
    "hr": (r"(?:-{3,}|\*\*\*)", ""),
    "tr": (r"\|?", r"\|?"),
    "thead": ("", ">*[-:|]+"),
    "td": ("", r"\|?"),
    "th": ("", r"\|?"),
    "pre": (r"(?:(?:`{3,}|~~~)(?:[A-Za-z][\w+#.-]*)?)?", ">*(?:`{3,}|~{3,})?"),
    **{f"h{level}": ("#" * level, "#*") for level in range(1, 7)},
}
FORMULA = r"(?:\$.+?\$|\\\(.+?\\\)|\\\[.+?\\\])"
PLAIN_TAGS = {"p", "br", "ul", "ol", "table", "tbody", "div", "span", "button", "svg", "path"}


def _formula(state, only_look):
    """Reads a formula as Streamlit does: from some dollar signs to as many again."""
    found = re.compile(r"(\$+)(?!\$)(.+?)(?<!\$)\1(?!\$)", re.DOTALL).match(state.src, state.pos)
    if found:
        if not only_look:
            state.push(
                "html_inline", "", 0
            ).content = f"<math>{html.escape(found[2].strip())}</math>"
        state.pos = found.end()
    return bool(found)


def _displayed_formula(state, first, end, only_look):
    def line(number):
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]

    if line(first) != "$$":
        return False
    assert line(first + 2) == "$$"
    state.push("html_block", "", 0).content = f"<math>{html.escape(line(first + 1))}</math>"
    state.line = first + 3
    return True


def _directive(state, only_look):
    """Reads the directive that draws nothing, and refuses the others."""
    if not state.src.startswith(SEPARATOR, state.pos):
        assert not re.match(r":\w", state.src[state.pos :]), "Streamlit would read a directive."
        return False
    if not only_look:
        state.push("html_inline", "", 0).content = "<span></span>"
    state.pos += len(SEPARATOR)
    return True


READER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
READER.inline.ruler.before("escape", "formula", _formula)
READER.inline.ruler.before("escape", "directive", _directive)
READER.block.ruler.before("fence", "formula", _displayed_formula)
# What Streamlit swaps in each piece of text after it has parsed the Markdown.
SWAPPED = re.compile(r"(?<!\S)(?:<->|->|<-|--|>=|<=|~=)(?!\S)|:[\w+-]+:", re.ASCII)


def drawn(answer):
    """Gives the HTML that Streamlit would draw, as near as a parser in Python can tell."""
    markdown = rich(answer)
    assert ":material/" not in markdown
    for block in READER.parse(markdown):
        for piece in block.children or ():
            assert piece.type != "text" or not SWAPPED.search(piece.content), piece.content
    return READER.render(markdown)


def text_of(page):
    lines = page.strip().replace("<br />\n", "\n").replace("\N{NO-BREAK SPACE}", " ")
    return html.unescape(re.sub(r"<.*?>", "", lines))


def without_spaces(text):
    return re.sub(r"[\s\u2060]", "", text)


class _Source(HTMLParser):
    """Makes a pattern of the answers, without their spaces, that a page may stand for."""

    def __init__(self, page):
        super().__init__()
        self.pattern, self._open, self._counts = "", [], []
        self.feed(page)
        self.close()

    def _is_in(self, *tags):
        return any(tag in tags for tag, _ in self._open)

    def _allow_quote_marks(self):
        """Each line of a quote may repeat its marks."""
        if not self.pattern.endswith(">*?"):
            self.pattern += ">*?"

    def handle_starttag(self, tag, attributes):
        before, after = MARKS.get(tag, ("", ""))
        attributes = dict(attributes)
        if tag in ("ol", "ul"):
            self._counts.append(int(attributes.get("start", 1)) if tag == "ol" else None)
        elif tag == "li" and self._counts[-1] is None:
            before = "[-*+]"
        elif tag == "li":
            before = rf"0*{self._counts[-1]}\."
            self._counts[-1] += 1
        elif tag == "code" and not self._is_in("pre"):
            before = after = "`{1,3}"
        elif tag == "a":  # An address that is written out is a link too.
            before, after = r"\[?", r"(?:\]\((?:https?://|mailto:).+?\))?"
        elif tag == "math":
            before = FORMULA
        else:
            assert tag in (*MARKS, *PLAIN_TAGS, "code"), f"An answer drew <{tag}>."
        if self._is_in("blockquote"):
            self._allow_quote_marks()
        self.pattern += before
        if tag not in ("br", "hr"):
            self._open.append((tag, after))

    def handle_endtag(self, tag):
        if tag in ("br", "hr"):
            return
        if tag == "blockquote":
            self._allow_quote_marks()
        self.pattern += self._open.pop()[1]
        if tag in ("ol", "ul"):
            self._counts.pop()

    def handle_data(self, data):
        if self._is_in("math"):
            return
        lines = [re.escape(without_spaces(line)) for line in data.split("\n")]
        if self._is_in("table"):
            lines = [line.replace(r"\|", r"\\?\|") for line in lines]
        self.pattern += lines[0]
        for line in lines[1:]:
            if self._is_in("blockquote"):
                self._allow_quote_marks()
            self.pattern += line


def shows_all_of(page, answer):
    """Whether the answer is just the page's text, with the marks of the elements that it has."""
    return re.fullmatch(_Source(page).pattern, without_spaces(answer)) is not None


# Gives an element's HTML with each formula as <math>, and each block of code as its bare text.
AS_PLAIN_HTML = """element => {
    const copy = element.cloneNode(true);
    for (const formula of copy.querySelectorAll('.katex, .katex-error')) {
        formula.outerHTML = '<math></math>';
    }
    for (const block of copy.querySelectorAll('pre')) {
        block.textContent = block.querySelector('code').textContent;
    }
    for (const button of copy.querySelectorAll('button')) button.remove();
    return copy.innerHTML;
}"""
