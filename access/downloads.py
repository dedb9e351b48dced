"""Whose each download is. A file stays at its address for a while after it has been fetched."""

from access.roles import User

_owners: dict[str, set[str]] = {}  # By the file's id. Two users may have made the same file.


def note_download(file_id: str, user: User) -> None:
    _owners.setdefault(file_id, set()).add(user.id)


def is_someone_elses_download(path: str, user: User) -> bool:
    file_id = path.rpartition("/")[2].partition(".")[0]
    return file_id in _owners and user.id not in _owners[file_id]
