"""Telling this machine from others."""

import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: object) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(str(host)).is_loopback
    return False


def names_loopback(url: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(url).hostname)
    return False


def address_to_open(host: str | None, port: int) -> str:
    """`host:port` for a browser. What listens on all addresses goes by the machine's name."""
    name = socket.gethostname() if not host or host in ("0.0.0.0", "::") else host
    return f"[{name}]:{port}" if ":" in name else f"{name}:{port}"
