"""Who is at this browser."""

from compare.access import User


def user() -> User:
    return User()
