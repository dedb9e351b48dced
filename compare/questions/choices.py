"""Multiple choice: the options that a question offers, and those that an answer picks."""

import regex

from compare.questions import words

LETTERS = "ABCDEFGHIJ"

_APART = r"(?<![A-Za-z\d'°]|[A-Za-z][-.])"
_ENDS = r"(?![A-Za-z\d+#]|'[a-z]|[-.][A-Za-z]\b)"
_LABEL = regex.compile(rf"{_APART}[(\[]?([A-Ja-j])(?:[)\].:,]| -(?= )|(?<=^[A-J]) )", regex.M)
# As English words, "A" and "I" go on with a word that would not follow an option's letter.
_NO_WORD = r"(?![AaIi] +(?!(?:is|and|or|because|since|as|seems|would be)\b)[\"']?[A-Za-z\d]{2})"
_CAPITAL = rf"{_APART}{_NO_WORD}(?P<letters>[A-J]){_ENDS}"
_ANY_CASE = rf"{_APART}{_NO_WORD}(?P<letters>[A-J]{{1,6}}|[a-j]){_ENDS}"
_BETWEEN = r"(?:[\s,/&()\[\]\"'和与及或者]|\b(?:and|or)\b){1,8}"
# The B in "A, B is wrong" is not picked.
_LIST = rf"{_ANY_CASE}(?:{_BETWEEN}{_ANY_CASE}(?! is\b| *[是不错]))*"
_ONLY_LETTERS = regex.compile(rf"[\W_]*+{_LIST}[\W_]*+")
_ANNOUNCED = regex.compile(
    r"(?i:⟦|(?<!\b(?:wrong|incorrect|not|n't) )\b(?:(?:answer|(?:correct|right|best) "
    r"(?:option|choice|one))s?(?: is| are| would be|:)|choose|pick|select|go with)"
    r"|答案(?:应该?)?[是为:]?|正确的?(?:选项)?[是为]|(?<![不能])选择?(?!项))"
    rf"(?i:[\s:(\[\"'*]|option|choice|letter|选项){{0,12}}{_LIST}"
)
_APPROVED = regex.compile(
    rf"(?:{_CAPITAL}{_BETWEEN})*{_CAPITAL}\)? ?"
    r"(?:(?:is|are) (?:the )?(?:correct|right|best|answer)|(?:选?项)?都?是?(?:正确|对的))"
)
_REJECTED = regex.compile(
    rf"(?:(?i:\bnot|n't|\bnor|\bneither|rather than|instead of)|不是|不选|而非|排除) ?\(?"
    rf"(?:option |选项)?{_LIST}"
    rf"|(?:{_CAPITAL}(?: and | or |[和与,])){{0,5}}{_CAPITAL}\)? ?"
    r"(?:(?:is|are)(?: wrong| incorrect| false| not|n't)|(?:选?项)?都?是?(?:错|不))"
)


def options_in(question: str) -> dict[str, str]:
    """By letter. They count from the last A that a B follows."""
    text = words.tidied(question)
    run: list[regex.Match[str]] = []
    best = run
    for label in _LABEL.finditer(text):
        if label[1].upper() == "A":
            run = [label]
        elif run and LETTERS.index(label[1].upper()) == len(run):
            run.append(label)
            # "Answer with A, B or C" names the options, and is not their list.
            if len(run) >= len(best) and text[run[0].end() : run[1].start()].strip():
                best = run
    ends = [*(label.start() for label in best[1:]), len(text)]
    return {
        label[1].upper(): text[label.end() : end].strip().partition("\n")[0]
        for label, end in zip(best, ends, strict=False)
    }


def right_letters(expected: str, options: dict[str, str]) -> frozenset[str]:
    """From `B`, `b)`, `A, C`, `B. Paris` or an option's own text. Empty if it is none of them."""
    text = words.tidied(expected).strip()
    offered = set(options or LETTERS)
    if (only := _ONLY_LETTERS.fullmatch(text.upper())) and _letters(only) <= offered:
        return _letters(only)
    if same := [letter for letter, option in options.items() if words.equals(option, text)]:
        return frozenset(same[:1])
    label = _LABEL.match(text)
    return frozenset({label[1].upper()} & offered if label and label[0][-1] != " " else ())


def picked_letters(answer: str, options: dict[str, str]) -> frozenset[str]:
    """By the surest sign that there is. An answer that hedges picks all that it names."""
    text = words.tidied(answer).strip()
    offered = frozenset(options or LETTERS)
    for sign in (_ANNOUNCED, _APPROVED):
        if named := [found for found in map(_letters, sign.finditer(text)) if found <= offered]:
            return named[-1] if sign is _ANNOUNCED else frozenset().union(*named)
    first, _, rest = text.partition("\n")
    only = _ONLY_LETTERS.fullmatch(first)
    if only and _letters(only) <= offered and not _ONLY_LETTERS.fullmatch(rest):
        return _letters(only)
    text = _REJECTED.sub(" ", _without_the_list(text, options))
    labels = [label[1].upper() for line in text.splitlines() if (label := _leading_label(line))]
    named_first = _capitals(text.partition("\n")[0]) & offered
    if len(labels) == 1 and _leading_label(text) and len(named_first) <= 1:
        return frozenset(labels)
    return (_capitals(text) & offered) or frozenset(_by_text(text, options))


def _without_the_list(text: str, options: dict[str, str]) -> str:
    """An answer may copy out every option before it picks one."""
    copied = options_in(text)
    if len(options) < 2 or copied != options:
        return text
    last = [label for label in _LABEL.finditer(text) if label[1].upper() == max(options)]
    return text[last[0].end() :].strip().partition("\n")[2] or text


def _leading_label(line: str) -> regex.Match[str] | None:
    return regex.match(r"\W*+([A-Ja-j])[)\].:](?![a-z]\.)", line)


def _capitals(text: str) -> frozenset[str]:
    return frozenset(regex.findall(_CAPITAL, text))


def _letters(found: regex.Match[str]) -> frozenset[str]:
    return frozenset("".join(found.captures("letters")).upper())


def _by_text(text: str, options: dict[str, str]) -> list[str]:
    """An answer of "New York" does not also pick the option "York"."""
    named = {key: option for key, option in options.items() if words.contains(text, option)}
    return [
        letter
        for letter, option in named.items()
        if not any(words.contains(other, option) for other in named.values() if other != option)
    ]
