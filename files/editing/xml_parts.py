"""Editing one XML part of a workbook as text.

A parser that writes the XML anew renames its namespaces and drops the unused ones, and Excel then
calls the file damaged. It also needs gigabytes for a sheet that is styled to its last row.
"""

import codecs
import re
from collections.abc import Iterator, Mapping
from functools import cache
from html import unescape
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from files.editing.splicing import Edit, spliced

_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_CODECS_BY_MARK = {codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}


class Element(NamedTuple):
    """An element, and where it is in its part's text."""

    tag: re.Match[str]  # Its start tag.
    content_end: int
    end: int

    @property
    def start(self) -> int:
        return self.tag.start()

    @property
    def content_start(self) -> int:
        return self.tag.end()

    @property
    def content(self) -> str:
        return self.tag.string[self.content_start : self.content_end]

    @property
    def attributes(self) -> dict[str, str]:
        pairs = _ATTRIBUTE.findall(self.tag["attributes"])
        return {name: unescape(quoted[1:-1]) for name, quoted in pairs}

    def markup(self, name: str, attributes: Mapping[str, object], content: str = "") -> str:
        """Returns a new element in this one's namespace. An attribute that is None is left out."""
        name = self.tag["prefix"] + name
        opening = name + _written(attributes)
        return f"<{opening}>{content}</{name}>" if content else f"<{opening}/>"


class XmlPart:
    """A part's text, with the edits that have been asked for. Searches see none of those."""

    def __init__(self, content: bytes) -> None:
        self._codec = _CODECS_BY_MARK.get(content[:2], "utf_8")
        self._text = content.decode(self._codec, "surrogateescape")
        self.edits: list[Edit] = []

    def find_all(self, name: str, start: int = 0, end: int | None = None) -> Iterator[Element]:
        """Yields the elements of that name in a stretch, except those inside another."""
        openings: list[re.Match[str]] = []
        for tag in _tags_named(name).finditer(self._text, start, end or len(self._text)):
            if tag["name"] is None:
                continue
            if tag["is_closing"]:
                opening = openings.pop()
                if not openings:
                    yield Element(opening, tag.start(), tag.end())
            elif not tag["is_empty"]:
                openings.append(tag)
            elif not openings:
                yield Element(tag, tag.end(), tag.end())

    def find(self, name: str, start: int = 0, end: int | None = None) -> Element | None:
        return next(self.find_all(name, start, end), None)

    def inside(self, parent: Element, name: str) -> Iterator[Element]:
        return self.find_all(name, parent.content_start, parent.content_end)

    def insert(self, position: int, markup: str) -> None:
        self.edits.append(Edit(position, position, markup))

    def replace(self, element: Element, markup: str) -> None:
        self.edits.append(Edit(element.start, element.end, markup))

    def set_content(self, element: Element, markup: str) -> None:
        self.edits.append(Edit(element.content_start, element.content_end, markup))

    def set_attribute(self, element: Element, name: str, value: object) -> None:
        """Changes an attribute if the element has it. None removes it."""
        for attribute in _ATTRIBUTE.finditer(self._text, *element.tag.span("attributes")):
            if attribute[1] == name:
                self.edits.append(Edit(*attribute.span(), _written({name: value})))

    def edited(self) -> bytes:
        return spliced(self._text, self.edits).encode(self._codec, "surrogateescape")


@cache
def _tags_named(name: str) -> re.Pattern[str]:
    """Returns a pattern for the name's tags, which also matches comments and CDATA to pass them."""
    return re.compile(
        rf"""<(?: !--.*?--> | !\[CDATA\[.*?\]\]> |
            (?P<is_closing>/?) (?P<prefix>(?:[\w.-]++:)?) (?P<name>{name})
            (?P<attributes>(?:\s++[^\s=<>/]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+)
            \s*+ (?P<is_empty>/?) > )""",
        re.VERBOSE | re.DOTALL,
    )


def _written(attributes: Mapping[str, object]) -> str:
    given = {name: value for name, value in attributes.items() if value is not None}
    return "".join(f" {name}={quoteattr(str(value))}" for name, value in given.items())
