"""The passwords and the API key. They come from the environment, and go nowhere else."""

import hashlib
import hmac
import os
import unicodedata

from common.addresses import is_loopback
from common.errors import UserError
from common.secret_names import ADMIN_PASSWORD, PASSWORD


def secret_in(variable: str) -> str:
    """Empty where it is unset or blank."""
    return os.environ.get(variable, "").strip()


def fingerprint(text: str) -> bytes:
    """Of one length for any text, and the same however a keyboard composes or widens it."""
    usual = unicodedata.normalize("NFKC", text).strip()
    return hashlib.sha256(usual.encode(errors="surrogatepass")).digest()


def matches(given: str, variable: str) -> bool:
    """In constant time. Nothing matches a variable that is not set."""
    secret = secret_in(variable)
    return hmac.compare_digest(fingerprint(given), fingerprint(secret)) and bool(secret)


def has_sign_in() -> bool:
    return bool(secret_in(PASSWORD) or secret_in(ADMIN_PASSWORD))


def require_secret_beyond_loopback(host: str | None, variable: str) -> None:
    """No host stands for all addresses."""
    if not (is_loopback(host) or secret_in(variable)):
        raise UserError(
            "Other machines could reach Abreast at {host}. Set the environment variable "
            "{name} to a long secret first, or listen on 127.0.0.1.",
            host=host or "0.0.0.0",
            name=variable,
        )


def require_safe_dashboard(host: str | None) -> None:
    require_secret_beyond_loopback(host, PASSWORD)
    if matches(secret_in(PASSWORD), ADMIN_PASSWORD):
        raise UserError(
            "{admin} is the same as {member}, so every member would be an admin. "
            "Change it, or unset it.",
            admin=ADMIN_PASSWORD,
            member=PASSWORD,
        )
