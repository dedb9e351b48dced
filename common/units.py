"""Quantities as people read them."""

MB = 2**20
GB = 2**30


def size_text(size: float) -> str:
    return f"{size / GB:.1f} GB" if size >= GB else f"{size / MB:.0f} MB"
