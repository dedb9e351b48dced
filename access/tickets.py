"""The two cookies of a shared dashboard: which browser this is, and its ticket to come in."""

import hashlib
import hmac
import logging
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from filelock import FileLock
from itsdangerous import BadData, URLSafeTimedSerializer

from access.passwords import fingerprint, secret_in
from access.roles import User
from common.folders import data_folder, write_atomically
from common.secret_names import ADMIN_PASSWORD, PASSWORD
from history.records import AS_ADMIN

log = logging.getLogger(__name__)

BROWSER_COOKIE = "abreast_browser"
TICKET_AGE_S = 30 * 24 * 3600
KEY_BYTES = 32


@dataclass(frozen=True)
class Ticket:
    user: User
    serial: str


def user_id(browser: str) -> str:
    """A hash, so that no cookie gives `local`, and a stored id gives nobody the cookie."""
    return fingerprint(browser).hex()[:32]


class Tickets:
    """A ticket outlasts a restart. It ends with a sign-out, a change of password, or age."""

    def __init__(self) -> None:
        self._key = _signing_key()
        self._ended_unsaved: set[str] = set()
        # Browsers share cookies between ports, and a host may have two dashboards.
        self.cookie = f"abreast_ticket_{hashlib.sha256(self._key).hexdigest()[:8]}"

    def issue(self, browser: str, admin: bool) -> str:
        return self._signer().dumps([user_id(browser), admin, secrets.token_hex(16)])

    def read(self, cookies: Mapping[str, str]) -> Ticket | None:
        try:
            owner, admin, serial = self._signer().loads(cookies.get(self.cookie, ""), TICKET_AGE_S)
        except BadData:
            return None
        with suppress(OSError):
            if (data_folder() / "sign-in" / f"{serial}.ended").exists():
                return None
        owner = AS_ADMIN + owner if admin and secret_in(ADMIN_PASSWORD) else owner
        return None if serial in self._ended_unsaved else Ticket(User(owner, admin), serial)

    def sign_in_id(self, cookies: Mapping[str, str]) -> str:
        """Returns a text that tells this sign-in from any other, and is empty when signed out."""
        ticket = self.read(cookies)
        return ticket.serial if ticket else ""

    def end(self, cookies: Mapping[str, str]) -> None:
        """Also for the browser's other tabs, and for any copy of the cookie."""
        if (ticket := self.read(cookies)) is None:
            return
        try:
            folder = data_folder("sign-in")
            (folder / f"{ticket.serial}.ended").touch()
            for mark in folder.glob("*.ended"):
                if time.time() - mark.stat().st_mtime > TICKET_AGE_S:
                    mark.unlink()
        except OSError:
            self._ended_unsaved.add(ticket.serial)

    def _signer(self) -> URLSafeTimedSerializer:
        passwords = b"".join(fingerprint(secret_in(name)) for name in (PASSWORD, ADMIN_PASSWORD))
        key = hmac.digest(self._key, passwords, "sha256")
        return URLSafeTimedSerializer(key, signer_kwargs={"digest_method": hashlib.sha256})


@cache
def tickets() -> Tickets:
    return Tickets()


def _signing_key() -> bytes:
    """Were the passwords alone to sign, a member could try for the admin's against a ticket."""
    try:
        (folder := data_folder("sign-in")).chmod(0o700)
        with FileLock(data_folder("locks") / "sign-in"):
            if not (file := folder / "key").exists() or file.stat().st_size != KEY_BYTES:
                write_atomically(file, secrets.token_bytes(KEY_BYTES))
            return file.read_bytes()
    except OSError as error:  # An admin must be able to sign in, to free a full disk.
        log.warning("Sign-ins will not outlast a restart: %s", error)
        return secrets.token_bytes(KEY_BYTES)
