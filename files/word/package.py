"""The parts of a DOCX file, as XML whose names have no namespaces."""

import posixpath
from collections.abc import Iterator
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from defusedxml.ElementTree import iterparse

from common.units import MB

MAX_BODY = 200 * MB  # Once unpacked. Word writes ten or more bytes for each character.
# What is held in memory: one paragraph or table of the body, and all the other parts together.
MAX_HELD_BYTES = 30 * MB
MAX_HELD_ELEMENTS = 1_000_000


class TooLarge(Exception):
    """What has to be read unpacks to more than the limits."""


class _Relationship(NamedTuple):
    kind: str  # Such as "styles" or "header".
    path: str


class _BoundedParser:
    """Parses parts, and raises `TooLarge` once what it has built is more than may be held."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.count_afresh()

    def count_afresh(self) -> None:
        """Is called when what was built so far has been let go."""
        self._bytes = self._elements = 0

    def events(self, member: ZipInfo) -> Iterator[tuple[str, Element]]:
        """Yields the "start" and the "end" of each element."""
        # With another method, Python unpacks any amount in one step.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError("Word does not pack files in this way.")

        def read(size: int) -> bytes:
            content = part.read(size)
            self._bytes += len(content)
            if self._bytes > MAX_HELD_BYTES:
                raise TooLarge
            return content

        with self._archive.open(member) as part:
            for event, element in iterparse(SimpleNamespace(read=read), ("start", "end")):
                if event == "start":
                    self._elements += 1
                    if self._elements > MAX_HELD_ELEMENTS:
                        raise TooLarge
                    _remove_namespaces(element)
                yield event, element


class Package:
    """Reads the main document and the parts that it refers to."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._paths = {path.lower().replace("\\", "/"): path for path in archive.namelist()}
        self._other_parts = _BoundedParser(archive)
        roots = self._relationships_of("").values()
        main_path = next(path for kind, path in roots if kind == "officeDocument")
        self._relationships = self._relationships_of(main_path)
        self._main = archive.getinfo(self._paths[main_path.lower()])
        if self._main.file_size > MAX_BODY:
            raise TooLarge

    def body(self) -> Iterator[Element]:
        """Yields the body's paragraphs and tables, and holds only one of them at a time."""
        parents: list[Element] = []
        parser, has_body = _BoundedParser(self._archive), False
        for event, element in parser.events(self._main):
            if event == "start":
                parents.append(element)
                has_body = has_body or (len(parents) == 2 and element.tag == "body")
                continue
            parents.pop()
            if len(parents) == 2 and parents[1].tag == "body":
                yield element
                parents[1].remove(element)
                parser.count_afresh()
        if not has_body:
            raise ValueError("This is another kind of Office file.")

    def part_of_kind(self, kind: str) -> Element:
        """Returns the part of that kind, such as "styles", or an empty element."""
        paths = (other.path for other in self._relationships.values() if other.kind == kind)
        return self._read(next(paths, ""))

    def has_part_with_id(self, relationship_id: str) -> bool:
        return relationship_id in self._relationships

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
        events = self._other_parts.events(member)
        _, root = next(events)
        for _ in events:  # The root is whole only at the last of them.
            pass
        return root


def _remove_namespaces(element: Element) -> None:
    """Leaves only the local names, in which the strict and the usual kind of DOCX agree."""
    element.tag = element.tag.rpartition("}")[2]
    element.attrib = {name.rpartition("}")[2]: text for name, text in element.items()}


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
