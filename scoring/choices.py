"""Which options of a multiple-choice question an answer picks."""

import regex

from scoring import words
from scoring.options import APART, LETTERS, labels_in, options_in

Letters = frozenset[str]

_ENDS = r"(?![A-Za-z\d+#]|'[a-z]|[-.][A-Za-z]\b)"
# As English words, "A" and "I" go on with a word that would not follow an option's letter.
_NO_WORD = (
    r"(?!(?<!\p{Han})[AaIi] ++(?!(?:is|and|or|because|since|as|seems|would be)\b)"
    r"[\"']?[A-Za-z\d]{2})"
)
# Nor is the B in "F = B * q" an option.
_NO_SYMBOL = r"(?<![=+×·/^\\] ?[({]?|[A-Za-z\d)] \* |[A-Za-z\d)][*_]|_\{)"
_NO_SUM = r"(?! ?[=+×·^<>](?![/a-z]{3})| \* |[*_][A-Za-z\d{(]|[(\[][A-Za-z\d][)\]])"
_CAPITAL = rf"(?=[A-J]){APART}{_NO_WORD}{_NO_SYMBOL}(?P<letters>[A-J]){_ENDS}{_NO_SUM}"
_ANY_CASE = rf"(?=[A-Ja-j]){APART}{_NO_WORD}(?P<letters>[A-J]{{1,6}}|[a-j]){_ENDS}{_NO_SUM}"
_BETWEEN = r"(?:[ \t,/&()\[\]\"'$*和与及或者]|\b(?:and|or)\b|选项){1,10}+"
_CAPITALS = rf"{_CAPITAL}(?:{_BETWEEN}{_CAPITAL}){{0,9}}"
# The B in "A, B is wrong" is not picked.
_LIST = rf"{_ANY_CASE}(?:{_BETWEEN}{_ANY_CASE}(?!\)? is\b| ?(?:选?项)?[是不错])){{0,9}}"
_LEAD_IN = r"(?i:[\s:(\[{\"'*_$⟦]|option|choice|letter|选项|应?该?[是为选]){0,16}+"
_SO = r"(?i:\b(?:so|therefore|thus|hence)\b|因此|所以|综上|故)"

_ONE_CAPITAL = regex.compile(_CAPITAL)
_ONLY_LETTERS = regex.compile(rf"[\W_]*+{_LIST}[\W_]*+")
_ANNOUNCED = regex.compile(
    rf"(?:{words.ANNOUNCES}|(?i:(?<!\b(?:not|n't) )\b(?:choose|pick|select|go with"
    r"|(?:correct|right|best|closest) (?:option|choice|one)s?(?: is| are| would be|:)))"
    rf"|答案|(?<![不能])选择?(?![项择])){_LEAD_IN}{_LIST}"
)
_ANNOUNCED_IN_WORDS = regex.compile(rf"(?:{words.ANNOUNCES})[\s:]*+([^\n⟧]{{1,300}})")
_CONCLUDED = regex.compile(
    r"(?:(?:(?P<wrong>错误|有误|不[正准]确|不[对当]|不合理|不符合)|正确|合理|符合)"
    r"(?:题意|要求)?的?(?:选项|说法|叙述|描述|表述|一项)?[是为有]"
    r"|(?i:\b(?:(?P<wrong>wrong|incorrect|false)|correct|true) "
    r"(?:statement|option|choice|one)s? (?:is|are)))"
    rf"{_LEAD_IN}{_LIST}"
)
_APPROVED = regex.compile(
    rf"{_CAPITALS}\)? ?"
    r"(?:(?:is|are) (?:the )?(?:correct|right|best|answer)|(?:选?项)?[都均也]?是?(?:正确|对的))"
)
_CALLED_WRONG = regex.compile(
    rf"{_CAPITAL}(?:(?: and | or |[和与,]){_CAPITAL}){{0,5}}\)? ?"
    r"(?:(?:is|are)(?: wrong| incorrect| false| not|n't)|(?:选?项)?[都均也]?是?(?:错|不))"
)
_RULED_OUT = regex.compile(
    r"(?:(?i:\bnot|n't|\bnor|\bneither|rather than|instead of)|不是|不选|而非|排除"
    rf"|(?:错误|不正确)的[是有]) ?\(?(?:option |选项)?{_LIST}"
)
_SUMMED_UP = regex.compile(
    rf"{_SO}(?:[^\n.!?]{{0,200}}?(?:\b(?:is|be)\b|[是为即]))?,?{_LEAD_IN}{_CAPITALS}"
)
_ASKS_FOR_THE_WRONG_ONE = regex.compile(
    r"错误|有误|不(?:正确|准确|对|合理|符合|恰当)"
    r"|(?i:\b(?:incorrect|false|wrong|not (?:true|correct))\b)"
)
_NAMED_THING = regex.compile(r"(?:\b[A-Za-z]{3,20} |\p{Han}{2})[A-J](?![A-Za-z\d.)])")
_MATHS = regex.compile(r"\$++[^$]{1,2000}+\$++")
_SENTENCE_END = regex.compile(r"\n|[.!?](?!\d)")
SHORT = 200  # In a longer answer, an option's words may turn up by chance.


def picked_letters(answer: str, question: str) -> Letters:
    """By the surest sign that there is. An answer that hedges picks all that it names."""
    text, options = words.tidied(answer).strip(), options_in(question)
    offered = frozenset(options or LETTERS)
    if announced := _all(_ANNOUNCED, text, offered):
        return announced[-1]
    asked = words.tidied(question)
    stem = asked[: labels_in(asked)[0].start()] if options else asked
    wants_wrong = bool(_ASKS_FOR_THE_WRONG_ONE.search(stem[-SHORT:]))
    # "Vitamin C" and "点A" are things of the question's own.
    things = {thing for thing in _NAMED_THING.findall(asked) if not _is_about_options(thing)}
    text = _NAMED_THING.sub(lambda found: found[0][:-1] if found[0] in things else found[0], text)
    return (
        _concluded(text, offered, wants_wrong)
        or _judged(text, offered, wants_wrong)
        or _alone(text, offered)
        or _named(_without_the_list(text, options), options)
    )


def mentions(answer: str, question: str, letters: Letters) -> bool:
    options = options_in(question)
    text = _without_the_list(words.tidied(answer), options)
    return letters <= _capitals(text) | _by_text(text, options)


def _is_about_options(thing: str) -> bool:
    return bool(
        regex.match(
            r"(?i)(?:with|from|and|letter|option|answer|between) |.[项从在和或是为选]", thing
        )
    )


def _concluded(text: str, offered: Letters, wants_wrong: bool) -> Letters:
    """As in 因此，说法错误的是B. Without the "therefore", that may only rule B out."""
    for found in reversed(list(_CONCLUDED.finditer(text))):
        letters, before = _letters(found), text[max(0, found.start() - 20) : found.start()]
        sums_up = len(letters) == 1 and regex.search(rf"{_SO}[^.\n]*$", before)
        picks = wants_wrong or sums_up if found["wrong"] else not wants_wrong or len(letters) == 1
        if picks and letters <= offered:
            return letters
    return Letters()


def _judged(text: str, offered: Letters, wants_wrong: bool) -> Letters:
    """Where the question asks which is wrong, "A is right, B is wrong, C is right" picks B."""
    right, wrong = (Letters().union(*_all(s, text, offered)) for s in (_APPROVED, _CALLED_WRONG))
    return wrong if wants_wrong and 0 < len(wrong) <= max(len(right), 1) else right


def _alone(text: str, offered: Letters) -> Letters:
    """On the first line, or else on the last."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 1 and all(map(_ONLY_LETTERS.fullmatch, lines)):
        lines = [" ".join(lines)]
    for line in lines[:1] + lines[-1:]:
        if (only := _ONLY_LETTERS.fullmatch(line)) and _letters(only) <= offered:
            return _letters(only)
    return Letters()


def _named(text: str, options: dict[str, str]) -> Letters:
    offered = frozenset(options or LETTERS)
    text = _CALLED_WRONG.sub(" ", _RULED_OUT.sub(" ", text)).strip()
    prose = _MATHS.sub(lambda found: " " if "=" in found[0] else found[0], text)
    labels = [label[1].upper() for line in text.splitlines() if (label := _leading_label(line))]
    named_first = _capitals(text.partition("\n")[0]) & offered
    if len(labels) == 1 and _leading_label(text) and len(named_first) <= 1:
        return frozenset(labels)
    sentences = [part for part in _SENTENCE_END.split(text) if part.strip()] or [""]
    if summed_up := _all(_SUMMED_UP, sentences[-1], offered):
        return summed_up[-1] | (_capitals(sentences[-1]) & offered)
    for announced in list(_ANNOUNCED_IN_WORDS.finditer(text))[-1:]:
        if by_text := _by_text(announced[1], options):
            return by_text
    if len(text) > SHORT:  # Working that breaks off has picked nothing, except in its first words.
        is_finished = text.endswith(tuple(".!)*$⟧"))
        opening = sentences[0] if len(sentences[0]) < SHORT / 2 else ""
        prose, text = (prose, f"{opening}\n{sentences[-1]}") if is_finished else (opening, opening)
    return (_capitals(prose) & offered) or _by_text(text, options)


def _without_the_list(text: str, options: dict[str, str]) -> str:
    """An answer may copy out every option before it picks one."""
    if len(options) < 2 or options_in(text) != options:
        return text
    return text[labels_in(text)[-1].end() :].strip().partition("\n")[2] or text


def _leading_label(line: str) -> regex.Match[str] | None:
    return regex.match(r"\W*+([A-Ja-j])[)\].:](?![a-z]\.)", line)


def _all(sign: regex.Pattern[str], text: str, offered: Letters) -> list[Letters]:
    return [found for found in map(_letters, sign.finditer(text)) if found <= offered]


def _capitals(text: str) -> Letters:
    return frozenset(_ONE_CAPITAL.findall(text))


def _letters(found: regex.Match[str]) -> Letters:
    return frozenset("".join(found.captures("letters")).upper())


def _by_text(text: str, options: dict[str, str]) -> Letters:
    """An answer of "New York" does not also pick the option "York"."""
    named = {key: option for key, option in options.items() if words.contains(text, option)}
    return frozenset(
        letter
        for letter, option in named.items()
        if not any(words.contains(other, option) for other in named.values() if other != option)
    )
