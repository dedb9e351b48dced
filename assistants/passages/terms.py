"""The words that passages are found by.

Chinese has no spaces, so each pair of neighbouring characters counts as a word. So it is for
Japanese and Korean.
"""

import operator
import re
import unicodedata

MOST_TERMS = 64  # Of one question. A search takes time for each.

_UNSPACED = re.compile("[\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002fa1f]+")
_WORD = re.compile(r"[^\W_]+")
# These make a question of a sentence, and say nothing of what it is about.
_ASKING_IN_CHINESE = re.compile(
    "请问|为什么|是什么|什么|怎么样|怎么|怎样|如何|哪些|哪个|哪里|多少|是否|[吗呢吧啊哪谁]"
)
# A character that stands alone before or after 的, which means "of".
_BESIDE_DE = re.compile(r"\b\w(?=的)|(?<=的)\w\b")
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about an and any are as at be been but by can could did do does for from had has have
        he her his how i if in into is it its many me much my of on or our please s she should so t
        than that the their them then there these they this those to was we were what when where
        which who whom whose why will with would you your 的 了 是 在 有 和 那 这 我 你 它""",
    )
)


def spaced(text: str) -> str:
    """Returns the text with its words set apart, as the index takes it."""
    return _UNSPACED.sub(_as_pairs, unicodedata.normalize("NFKC", text))


def _as_pairs(found: re.Match[str]) -> str:
    run = found[0]
    # The last character also stands alone, so that each character begins a word.
    return f" {' '.join(map(operator.add, run, run[1:]))} {run[-1]} "


def query_for(question: str) -> str:
    """Returns the FTS5 query for any of the question's words. It is empty if there are none.

    A word has only letters and digits, and is quoted, so nothing in it can act as an operator.
    """
    text = _ASKING_IN_CHINESE.sub(" ", unicodedata.normalize("NFKC", question))
    # A word of one character, such as 茶 in 茶的价格, is in no pair that the document need have.
    text = " ".join([text, *_BESIDE_DE.findall(text)])
    terms = []
    # Each is lowered alone, as the lower case of İ has a mark that would divide the word.
    for word in map(str.lower, _WORD.findall(_UNSPACED.sub(r" \g<0> ", text))):
        if word in _COMMON_WORDS:
            continue
        if not _UNSPACED.match(word):
            terms.append(f'"{word}"')
        elif len(word) == 1:
            terms.append(f'"{word}"*')
        else:
            terms += (f'"{pair}"' for pair in map(operator.add, word, word[1:]))
    distinct = list(dict.fromkeys(terms))
    if len(distinct) > MOST_TERMS:  # A long message says what it wants at one of its ends.
        distinct = distinct[: MOST_TERMS // 2] + distinct[-MOST_TERMS // 2 :]
    return " OR ".join(distinct)
