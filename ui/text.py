"""Users' and models' text, made safe for Streamlit's Markdown, which has many extensions."""

import re

from ui.markdown.blocks import read_blocks
from ui.markdown.escaping import PUNCTUATION
from ui.markdown.writing import write_document

# Streamlit swaps emoji codes and arrows after parsing, where a backslash no longer protects them.
JOINER = "\u2060"
_SWAPPED = re.compile(r":(?=[\w+/-]+:)|(?<!\S)(?:<(?=->?\s|=\s)|-(?=>\s|-\s)|[>~](?==\s))")
# Left bare, such an address becomes a link that runs on through the Chinese sentence.
_URL_BEFORE_CHINESE = r"(?<![(<])https?://[-\w./:?=&%#~+]{1,500}(?=[（）、，。；：！？”])"
_PLAIN = re.compile(rf"(?P<url>{_URL_BEFORE_CHINESE})|{PUNCTUATION}", re.ASCII)


def plain(text: object) -> str:
    """Returns Markdown that shows exactly this text."""
    unswapped = _SWAPPED.sub(rf"\g<0>{JOINER}", str(text))
    escaped = _PLAIN.sub(lambda m: f"<{m[0]}>" if m["url"] else f"\\{m[0]}", unswapped)
    return escaped.replace("\n", "  \n")


def rich(text: str) -> str:
    """Returns Markdown that shows a model's answer.

    Every character is shown, apart from the marks of plain blocks and of clear emphasis, code,
    links and formulas. Those are read and written anew, and all else is escaped, so Streamlit
    never acts on a sign that was not understood here.
    """
    return write_document(read_blocks(text))
