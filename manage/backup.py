"""The catalogue and the history in one zip file, and back."""

import errno
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from catalog import saving
from catalog.reading import MAX_BYTES, read_content, too_large
from common.errors import UserError
from common.folders import aside_name, drafts_in, finish_draft
from common.i18n import msg
from common.units import size_text
from history import files
from history.catalog_versions import CatalogVersions
from history.database import MIGRATIONS, Database, unusable

CATALOG, HISTORY = "models.yaml", "history.sqlite3"
ASIDE = "before-restore"
PRIVATE = 0o600
NOT_A_BACKUP = (zipfile.BadZipFile, KeyError, EOFError, RuntimeError, zlib.error, sqlite3.Error)


@dataclass(frozen=True)
class Contents:
    """What a backup holds: the catalogue's file, and how many things its history has."""

    catalog: bytes
    conversations: int
    speed_tests: int
    assistants: int = 0


def back_up(catalog: Path, history: Path, target: Path, overwrite: bool = False) -> Contents:
    """Writes the backup to `target`.

    The history is only read, so it is neither migrated nor, if damaged, replaced by an empty one.
    """
    target = target.resolve()
    _require_usable_target(target, catalog, history, overwrite)
    content = _read_catalog(catalog)
    with drafts_in(target.parent) as drafts:
        copy, draft = drafts / HISTORY, drafts / "backup.zip"
        try:
            files.copy(history, copy)
            contents = _checked_contents(content, copy)
        except sqlite3.Error as error:
            raise _why_not_copied(history, target, error) from error
        draft.touch(PRIVATE)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = bytes(catalog.resolve())  # Its versions are stored under that name.
            archive.writestr(CATALOG, content)
            archive.write(copy, HISTORY)
        finish_draft(draft).replace(target)
    return contents


def _require_usable_target(target: Path, catalog: Path, history: Path, overwrite: bool) -> None:
    in_use = (catalog, *(files.beside(history, end) for end in ("", "-wal", "-shm", "-journal")))
    if any(_is_same_file(target, file) for file in in_use):
        problem = msg("Abreast is using {file}. Give the backup another name.", file=target)
    elif not target.parent.is_dir():
        problem = msg("The folder {folder} does not exist. Make it first.", folder=target.parent)
    elif target.exists() and not target.is_file():
        problem = msg("{file} is not a file. Name one, such as abreast-backup.zip.", file=target)
    elif target.exists() and not overwrite:
        problem = msg("{file} exists. Give another name, or replace it with --force.", file=target)
    else:
        return
    raise UserError(problem)


def _is_same_file(target: Path, file: Path) -> bool:
    return target.samefile(file) if target.exists() and file.exists() else target == file.resolve()


def _read_catalog(file: Path) -> bytes:
    content = read_content(file)
    if len(content) > MAX_BYTES:
        raise too_large(file)
    return content


def _why_not_copied(history: Path, target: Path, error: sqlite3.Error) -> UserError:
    if files.means_damage(error):
        return UserError(
            "The history in {file} is damaged, so no backup was made. Bring back an earlier "
            "one with `abreast restore FILE`, or start a new history with `abreast doctor`.",
            file=history,
        )
    if files.cause_of(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return UserError(
            "No backup was made ({detail}). Check that {folder} has {size} free.",
            detail=error,
            folder=target.parent,
            size=size_text(2 * history.stat().st_size),
        )
    return unusable(history, error)


def _checked_contents(catalog: bytes, history: Path) -> Contents:
    """Counts what a history holds, and raises `sqlite3.Error` if it is damaged."""
    with closing(files.connect(history)) as connection:
        files.require_whole(connection)
        if files.version_of(connection) == 0:  # Nothing has been stored yet.
            return Contents(catalog, 0, 0)
        tests = _speed_tests_in(files.version_of(connection))
        query = f"SELECT (SELECT count(*) FROM conversations), (SELECT count(*) FROM {tests})"
        if "assistants" in files.read_tables(connection):
            query += ", (SELECT count(*) FROM assistants)"
        return Contents(catalog, *connection.execute(query).fetchone())


def _speed_tests_in(schema: int) -> str:
    """Returns the SQL for the rows that are speed tests, in a history of that schema."""
    if schema >= 12:
        return "runs WHERE kind = 'speed_test'"
    return "runs WHERE listed" if schema >= 6 else "runs"


def restore(backup: Path, catalog: Path, history: Path) -> tuple[Contents, list[Path]]:
    """Puts a backup in place, even while Abreast is running.

    Returns its contents, and the names under which the files that it replaced are kept.
    """
    catalog = catalog.resolve()
    catalog.parent.mkdir(parents=True, exist_ok=True)
    reason = saving.why_read_only(catalog)
    if reason:
        raise UserError(reason)
    with drafts_in(history.parent) as drafts:
        draft = drafts / HISTORY
        contents = _unpack(backup, draft, catalog)
        finish_draft(draft, mode_of=history)
        kept = []
        # The steps that need room on the disk come first, and the history moves only after them.
        with files.in_place(history, alone=True):
            if catalog.exists() and catalog.read_bytes() != contents.catalog:
                kept.append(_copy_aside(catalog))
            saving.write(catalog, contents.catalog)
            old_history = aside_name(history, ASIDE)
            files.move(history, old_history)
            draft.replace(history)
    database = Database(history)
    for damaged in database.unseen_copies():  # Their notice asks for a restore.
        database.mark_seen(damaged)
    return contents, [file for file in (*kept, old_history) if file.exists()]


def _copy_aside(file: Path) -> Path:
    with drafts_in(file.parent) as drafts:
        draft = Path(shutil.copy(file, drafts))
        return finish_draft(draft).replace(aside_name(file, ASIDE))


def _unpack(backup: Path, draft: Path, catalog: Path) -> Contents:
    """Extracts the backup's history to `draft`, checks it, and brings it up to date."""
    try:
        with zipfile.ZipFile(backup) as archive:
            if archive.getinfo(CATALOG).file_size > MAX_BYTES:
                raise too_large(backup / CATALOG)
            _require_room(draft.parent, archive.getinfo(HISTORY).file_size)
            draft.touch(PRIVATE)
            archive.extract(HISTORY, draft.parent)
            content, former_name = archive.read(CATALOG), archive.comment.decode(errors="replace")
        with closing(files.connect(draft)) as connection:
            if files.version_of(connection) > len(MIGRATIONS):
                raise UserError(
                    "A newer Abreast made the backup {file}. Upgrade Abreast.", file=backup
                )
        contents = _checked_contents(content, draft)
    except (*NOT_A_BACKUP, OSError) as error:
        # A damaged offset in the zip file gives EINVAL. Any other OSError is the disk's.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise
        raise UserError(
            "{file} is damaged, or is not from `abreast backup` ({detail}). "
            "Nothing was changed. Try another backup.",
            file=backup,
            detail=error,
        ) from error
    CatalogVersions(Database(draft), catalog).take_over(former_name)
    return contents


def _require_room(drafts: Path, size: int) -> None:
    if size > shutil.disk_usage(drafts).free:
        raise UserError(
            "Restoring needs {size} free in {folder}. Free some space and try again.",
            size=size_text(size),
            folder=drafts.parent,
        )
