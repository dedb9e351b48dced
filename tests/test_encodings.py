"""A file's bytes as text."""

import random

from files.user_files import decoded

PIECES = [
    "退款",
    "é",
    "late",
    "{{Plan}}",
    '""quoted""',
    "a,b",
    "007",
    "\\u9000\\u6b3e",
    '"[{""',
    "\n",
]


def test_utf_8_is_read_as_such_however_odd_its_text_is():
    chance = random.Random(0)
    for _ in range(300):
        weights = [chance.random() ** 4 for _ in PIECES]
        text = " ".join(chance.choices(PIECES, weights, k=chance.randint(1, 400)))
        assert decoded(text.encode()) == text
