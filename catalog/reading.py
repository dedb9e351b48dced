"""Finding and reading `models.yaml`, with all its mistakes reported at once."""

import os
import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from catalog.document import Document, KeyPath, Unreadable, parse
from catalog.mistakes import (
    SECTIONS,
    keys_of,
    mistakes,
    unknown_key,
    unknown_precision,
    unmet,
)
from catalog.schema import (
    BARE_SOURCES,
    NOT_IN_FILES,
    SOURCES,
    VERSION,
    BackendRules,
    Catalog,
    Defaults,
    Entry,
    Scope,
    overlay,
)
from common.errors import UserError
from common.folders import APP_FOLDER, data_folder, write_atomically
from common.i18n import Message, msg

MAX_BYTES = 256 * 1024
MAX_PROBLEMS_SHOWN = 50
ID = r"\w[\w.:/+@ -]{0,99}"
SHIPPED = APP_FOLDER / "models.yaml"

S = TypeVar("S", bound=Defaults)


class BrokenCatalog(UserError):
    def __init__(self, file: Path, problems: list[tuple[int, Message]]) -> None:
        self.problems = sorted(problems, key=lambda problem: problem[0])[:MAX_PROBLEMS_SHOWN]
        message = msg("{file} cannot be used:", file=file)
        for line, problem in self.problems:
            message = msg(
                "{before}\nLine {line}: {problem}", before=message, line=line, problem=problem
            )
        super().__init__(message)


def find_catalog(chosen: Path | None = None) -> Path:
    if named := chosen or os.environ.get("ABREAST_CATALOG"):
        return Path(named).expanduser().absolute()
    if Path("models.yaml").is_file():
        return Path("models.yaml").absolute()
    own = data_folder() / "models.yaml"
    if not own.exists():
        write_atomically(own, SHIPPED.read_bytes())
    return own


def read_catalog(file: Path, backends: BackendRules) -> Catalog:
    return parse_catalog(read_content(file), file, backends)


def read_content(file: Path) -> bytes:
    """No more of it than shows that it is past the limit."""
    if not file.is_file():
        raise UserError(
            "There is no catalogue at {file}. Check --catalog or ABREAST_CATALOG.", file=file
        )
    with file.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)


def too_large(file: Path) -> UserError:
    return UserError(
        "{file} is larger than {limit} KB, the limit for a catalogue. Shorten it.",
        file=file,
        limit=MAX_BYTES // 1024,
    )


def parse_catalog(content: bytes, file: Path, backends: BackendRules) -> Catalog:
    if len(content) > MAX_BYTES:
        raise too_large(file)
    try:
        document = parse(content)
        checker = _Checker(document, file.parent, backends)
        models = checker.models()
    except Unreadable as error:
        raise BrokenCatalog(file, error.problems) from None
    if document.problems:
        raise BrokenCatalog(file, document.problems)
    return Catalog(file, models, content, document.data, checker.own)


class _Checker:
    def __init__(self, document: Document, folder: Path, backends: BackendRules) -> None:
        self.document, self.folder, self.backends = document, folder, backends
        self.own: dict[Scope, dict[str, Any]] = {}

    def refuse(self, path: KeyPath, problem: Message) -> None:
        self.document.problems.append((self.document.line_of(path), problem))

    def models(self) -> dict[str, Entry]:
        top = self.document.data if isinstance(self.document.data, dict) else {}
        self.check_version(str(top.get("version") or VERSION))
        for key in top.keys() - (known := ("version", "defaults", "models")):
            self.refuse((key,), unknown_key(key, known))
        defaults = self.section(Defaults, ("defaults",), top.get("defaults")) or Defaults()
        self.own[None] = defaults.given()
        for inner, problem in unknown_precision(top.get("defaults"), self.backends):
            self.refuse(("defaults", *inner), problem)
        if not isinstance(listed := top.get("models"), dict) or not listed:
            self.refuse(("models",), msg("List at least one model under “models:”, by its id."))
            return {}
        entries = {name: self.entry(name, written, defaults) for name, written in listed.items()}
        return {name: entry for name, entry in entries.items() if entry}

    def check_version(self, version: str) -> None:
        if not re.fullmatch(r"[1-9]\d{0,8}(\.0)?", version):
            self.refuse(("version",), msg("Write “version: {version}”.", version=VERSION))
        elif float(version) > VERSION:
            newer = msg(
                "This file is version {found}, and this Abreast reads up to {known}. "
                "Upgrade Abreast.",
                found=version,
                known=VERSION,
            )
            raise Unreadable([(self.document.line_of(("version",)), newer)])

    def entry(self, model_id: str, written: Any, defaults: Defaults) -> Entry | None:
        path = ("models", model_id)
        if not re.fullmatch(ID, model_id):
            self.refuse(path, msg("Write the id in letters, digits, dots and hyphens, up to 100."))
        if isinstance(written, dict):
            self.check_backend(path, written)
            for key in written.keys() & NOT_IN_FILES:
                self.refuse((*path, key), unknown_key(key, keys_of(Entry)))
        if (entry := self.section(Entry, path, written)) is None:
            return None
        values = overlay(defaults.given(), entry.given())
        for key in values.keys() & SOURCES:
            values[key] = self.placed(values[key], bare=isinstance(written[key], str))
        moved = {key: values[key] for key in BARE_SOURCES if isinstance(written.get(key), str)}
        self.own[model_id] = entry.given() | moved
        return Entry.model_validate({**values, "id": model_id})

    def placed(self, source: dict[str, str], bare: bool) -> dict[str, str]:
        """A relative path starts at the catalogue. A bare `a/b` is a folder if there is one."""
        folder = self.folder / os.path.expanduser(next(iter(source.values()), ""))
        is_folder = "path" in source or (bare and os.path.isdir(folder))
        return {"path": str(folder)} if is_folder else source

    def check_backend(self, path: KeyPath, written: dict[str, Any]) -> None:
        if isinstance(name := written.get("backend"), str):
            for inner, problem in unmet(_without_blanks(written), name, self.backends):
                self.refuse((*path, *inner), problem)

    def section(self, model: type[S], path: KeyPath, written: Any) -> S | None:
        if not isinstance(written, dict | None):
            self.refuse(
                path, msg("Put “name: value” lines under it, with a plain colon and a space.")
            )
            return None
        try:
            return model.model_validate(_without_blanks(written or {}))
        except ValidationError as error:
            for inner, problem in mistakes(error, model):
                self.refuse((*path, *inner), problem)
            return None


def _without_blanks(value: Any) -> Any:
    """A setting with no value is unset. A blank that is no setting stays, to be reported."""
    if not isinstance(value, dict):
        return value
    return {k: _without_blanks(v) for k, v in value.items() if v is not None or k not in _KEYS}


_KEYS = {"modelscope", "huggingface", "path", *keys_of(Entry)}.union(
    *(keys_of(section) for section in SECTIONS.values())
)
