"""The parts of a DOCX file, as XML whose names have no namespaces."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring, iterparse

from common.units import MB

# In bytes, once unpacked. Word writes ten or more of them for each character.
MAX_BODY = 200 * MB
MAX_OTHER_PARTS = 20 * MB  # Styles, notes and so on, which are held in memory all at once.
MAX_BLOCK_ELEMENTS = 1_000_000  # In one paragraph or table, which is held whole too.


class TooLarge(Exception):
    """What has to be read unpacks to more than the limits."""


class _Relationship(NamedTuple):
    kind: str  # Such as "styles" or "header".
    path: str


class Package:
    """Reads the main document and the parts that it refers to."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._paths = {path.lower().replace("\\", "/"): path for path in archive.namelist()}
        self._bytes_left = MAX_OTHER_PARTS
        roots = self._relationships_of("").values()
        main_path = next(path for kind, path in roots if kind == "officeDocument")
        self._relationships = self._relationships_of(main_path)
        self._main = archive.getinfo(self._paths[main_path.lower()])
        if self._main.file_size > MAX_BODY:
            raise TooLarge

    def body(self) -> Iterator[Element]:
        """Yields the body's paragraphs and tables, and holds only one of them at a time."""
        parents: list[Element] = []
        held, has_body = 0, False
        with self._archive.open(self._main) as part:
            for event, element in iterparse(part, ("start", "end")):
                if event == "start":
                    parents.append(_without_namespaces(element))
                    has_body = has_body or (len(parents) == 2 and element.tag == "body")
                    held += 1
                    if held > MAX_BLOCK_ELEMENTS:
                        raise TooLarge
                    continue
                parents.pop()
                if len(parents) == 2 and parents[1].tag == "body":
                    yield element
                    parents[1].remove(element)
                    held = 0
        if not has_body:
            raise ValueError("This is another kind of Office file.")

    def part_of_kind(self, kind: str) -> Element:
        """Returns the part of that kind, such as "styles", or an empty element."""
        paths = (other.path for other in self._relationships.values() if other.kind == kind)
        return self._read(next(paths, ""))

    def part_with_id(self, relationship_id: str) -> Element:
        """Returns the part that the main document names by this id, or an empty element."""
        relationship = self._relationships.get(relationship_id)
        return self._read(relationship.path if relationship else "")

    def _relationships_of(self, path: str) -> dict[str, _Relationship]:
        folder, name = posixpath.split(path)
        relationships = {}
        for element in self._read(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = posixpath.join("/", folder, unquote(element.get("Target", "")))
            kind = posixpath.basename(element.get("Type", ""))
            path = posixpath.normpath(target).lstrip("/")
            relationships[element.get("Id", "")] = _Relationship(kind, path)
        return relationships

    def _read(self, path: str) -> Element:
        if path.lower() not in self._paths:
            return Element("missing")
        member = self._archive.getinfo(self._paths[path.lower()])
        self._bytes_left -= member.file_size
        if self._bytes_left < 0:
            raise TooLarge
        with self._archive.open(member) as part:
            root: Element = fromstring(part.read(member.file_size))
        for element in root.iter():
            _without_namespaces(element)
        return root


def _without_namespaces(element: Element) -> Element:
    """The strict and the usual kind of DOCX differ only in their namespaces."""
    element.tag = element.tag.rpartition("}")[2]
    element.attrib = {name.rpartition("}")[2]: text for name, text in element.items()}
    return element


def value_at(element: Element, path: str, default: str = "") -> str:
    """Returns the `val` of the element at that path, which is where Word keeps a property."""
    found = element.find(path)
    return default if found is None else found.get("val", default)


def number_at(element: Element, path: str, default: int = 0) -> int:
    """Returns a property that is a whole number."""
    text = value_at(element, path)
    return int(text) if text.isdecimal() else default


def is_on(switch: Element | None) -> bool:
    """Returns whether a property such as `<strike/>` is there, and is not switched off."""
    return switch is not None and switch.get("val") not in ("0", "false", "off")
