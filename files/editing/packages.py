"""A workbook as a ZIP file of parts, of which only the edited ones are written anew."""

import io
import posixpath
from copy import copy
from urllib.parse import unquote
from zipfile import ZipFile

from files.editing.xml_parts import XmlPart

# Excel refuses a file whose name does not go with the type of its main part.
_SUFFIXES_BY_TYPE = {
    b"sheet.macroEnabled.main+xml": ".xlsm",
    b"template.macroEnabled.main+xml": ".xltm",
    b"spreadsheetml.template.main+xml": ".xltx",
}


class Package:
    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(content))
        self._opened: dict[str, XmlPart] = {}

    @property
    def suffix(self) -> str:
        """The suffix that the file's name must have."""
        types = self._archive.read("[Content_Types].xml")
        return next(
            (suffix for kind, suffix in _SUFFIXES_BY_TYPE.items() if kind in types), ".xlsx"
        )

    def part(self, path: str) -> XmlPart:
        """Returns the part with that path, whose edits then belong to the package."""
        if path not in self._opened:
            self._opened[path] = XmlPart(self._archive.read(path))
        return self._opened[path]

    def related(self, path: str, kind: str) -> dict[str, str]:
        """Returns the paths of the parts of one kind that a part refers to, by their ids there.

        The empty path stands for the package itself.
        """
        folder, name = posixpath.split(path)
        listing, present = posixpath.join(folder, "_rels", f"{name}.rels"), self._archive.namelist()
        if listing not in present:
            return {}
        paths = {}
        for relationship in self.part(listing).find_all("Relationship"):
            link = relationship.attributes
            target = posixpath.normpath(posixpath.join(folder, unquote(link["Target"]))).lstrip("/")
            if link["Type"].endswith(f"/{kind}") and target in present:
                paths[link["Id"]] = target
        return paths

    def edited(self) -> bytes:
        """Returns the file, in which every part without an edit has the bytes that it had."""
        file = io.BytesIO()
        with ZipFile(file, "w") as archive:
            archive.comment = self._archive.comment
            for entry in self._archive.infolist():
                part = self._opened.get(entry.filename)
                content = part.edited() if part and part.edits else self._archive.read(entry)
                archive.writestr(copy(entry), content)
        return file.getvalue()
