"""Telling this machine from others."""

from contextlib import suppress
from ipaddress import ip_address


def is_loopback(host: object) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(str(host)).is_loopback
    return False
