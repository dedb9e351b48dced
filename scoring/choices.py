"""Which options of a multiple-choice question a reply picks."""

import regex

from scoring import denials, words
from scoring.options import LETTERS, NOT_INSIDE_A_WORD, markers_in, options_in

Letters = frozenset[str]

SHORT_REPLY = 200  # Characters. In a longer one, an option's words may turn up by chance.
SHORT_SENTENCE = 100
END_OF_STEM = 200  # So much of the text before the options says what is asked.

# Parts of patterns. Each letter that they find is a capture of the group `letters`.

# The letter is not the start of "Bad", "B2", "C++", "I'm" or "A.M.".
_LETTER_ENDS = r"(?![A-Za-z\d+#]|'[a-z]|[-.][A-Za-z]\b)"
# It is not the English word in "A city" or "I think". In "A is" and "A and", it is a letter.
_NOT_ENGLISH_WORD = (
    r"(?!(?<!\p{Han})[AaIi] ++(?!(?:is|and|or|because|since|as|seems|would be)\b)"
    r"[\"']?[A-Za-z\d]{2})"
)
# It is not a symbol in a formula, as the B is in "F = B", "q * B", "v_B", "B = 2" and "B(x)".
_NO_OPERATOR_BEFORE = r"(?<![=+×·/^\\] ?[({]?|[A-Za-z\d)] \* |[A-Za-z\d)][*_]|_\{)"
_NO_OPERATOR_AFTER = r"(?! ?[=+×·^<>](?![/a-z]{3})| \* |[*_][A-Za-z\d{(]|[(\[][A-Za-z\d][)\]])"
# One capital that stands for an option.
_CAPITAL = (
    rf"(?=[A-J]){NOT_INSIDE_A_WORD}{_NOT_ENGLISH_WORD}{_NO_OPERATOR_BEFORE}"
    rf"(?P<letters>[A-J]){_LETTER_ENDS}{_NO_OPERATOR_AFTER}"
)
# Where the words round it show that options are meant, "b" and "AC" count too.
_ANY_CASE = (
    rf"(?=[A-Ja-j]){NOT_INSIDE_A_WORD}{_NOT_ENGLISH_WORD}"
    rf"(?P<letters>[A-J]{{1,6}}|[a-j]){_LETTER_ENDS}{_NO_OPERATOR_AFTER}"
)
# What stands between the letters in "A, C", "(A) or (C)" and "A和选项C".
_SEPARATOR = r"(?:[ \t,/&()\[\]\"'$*和与及或者]|\b(?:and|or)\b|选项){1,10}+"
_CAPITAL_LIST = rf"{_CAPITAL}(?:{_SEPARATOR}{_CAPITAL}){{0,9}}"
# The same in any case. The B in "A, B is wrong" begins a new clause, and is not in the list.
_LETTER_LIST = rf"{_ANY_CASE}(?:{_SEPARATOR}{_ANY_CASE}(?!\)? is\b| ?(?:选?项)?[是不错])){{0,9}}"
# What may come just before the letters, as ": option (" does in "Answer: option (B)".
_LEAD_IN = r"(?i:[\s:(\[{\"'*_$⟦]|option|choice|letter|选项|应?该?[是为选]){0,16}+"
_THEREFORE = r"(?i:\b(?:so|therefore|thus|hence)\b|因此|所以|综上|故)"

# The ways in which a reply picks an option, or rules it out.

_ONE_CAPITAL = regex.compile(_CAPITAL)
# A whole line such as "B", "(b)." or "A, C".
_ONLY_LETTERS = regex.compile(rf"[\W_]*+{_LETTER_LIST}[\W_]*+")
# The start of a line such as "B. Paris" or "- (b) Paris", but not of "e.g. Paris".
_LEADING_MARKER = regex.compile(r"\W*+([A-Ja-j])[)\].:](?![a-z]\.)")
# "The answer is B", "I choose B", "the best option is B" or 选B, but not "don't pick B" or 不选B.
_ANNOUNCED = regex.compile(
    rf"(?:{words.ANSWER_ANNOUNCEMENT}|(?i:(?<!\b(?:not|n't) )\b(?:choose|pick|select|go with"
    r"|(?:correct|right|best|closest) (?:option|choice|one)s?(?: is| are| would be|:)))"
    rf"|答案|(?<![不能])选择?(?![项择])){_LEAD_IN}{_LETTER_LIST}"
)
# The rest of the line after an announcement, as in "The answer is Paris".
_ANNOUNCED_IN_WORDS = regex.compile(rf"(?:{words.ANSWER_ANNOUNCEMENT})[\s:]*+([^\n⟧]{{1,300}})")
# 正确的是B or "the true statement is B". The group `wrong` is set in 错误的是B and the like.
_CONCLUDED = regex.compile(
    r"(?:(?:(?P<wrong>错误|有误|不[正准]确|不[对当]|不合理|不符合)|正确|合理|符合)"
    r"(?:题意|要求)?的?(?:选项|说法|叙述|描述|表述|一项)?[是为有]"
    r"|(?i:\b(?:(?P<wrong>wrong|incorrect|false)|correct|true) "
    r"(?:statement|option|choice|one)s? (?:is|are)))"
    rf"{_LEAD_IN}{_LETTER_LIST}"
)
# "B is correct", "A and C are right" or B项正确.
_CALLED_RIGHT = regex.compile(
    rf"{_CAPITAL_LIST}\)? ?"
    r"(?:(?:is|are) (?:the )?(?:correct|right|best|answer)|(?:选?项)?[都均也]?是?(?:正确|对的))"
)
# "B is wrong", "A and C aren't" or B错误.
_CALLED_WRONG = regex.compile(
    rf"{_CAPITAL}(?:(?: and | or |[和与,]){_CAPITAL}){{0,5}}\)? ?"
    r"(?:(?:is|are)(?: wrong| incorrect| false| not|n't)|(?:选?项)?[都均也]?是?(?:错|不))"
)
# "not B", "rather than option B" or 排除B.
_RULED_OUT = regex.compile(
    r"(?:(?i:\bnot|n't|\bnor|\bneither|rather than|instead of)|不是|不选|而非|排除"
    rf"|(?:错误|不正确)的[是有]) ?\(?(?:option |选项)?{_LETTER_LIST}"
)
# "so B" or "Therefore the capital must be B".
_SUMMED_UP = regex.compile(
    rf"{_THEREFORE}(?:[^\n.!?]{{0,200}}?(?:\b(?:is|be)\b|[是为即]))?,?{_LEAD_IN}{_CAPITAL_LIST}"
)

# What else is looked for in a question or a reply.

# A "therefore" in the sentence at which the text stops.
_ENDS_AFTER_THEREFORE = regex.compile(rf"{_THEREFORE}[^.\n]*$")
# As in "Which of these is false?" or 下列说法错误的是.
_ASKS_FOR_WRONG_OPTION = regex.compile(
    r"错误|有误|不(?:正确|准确|对|合理|符合|恰当)"
    r"|(?i:\b(?:incorrect|false|wrong|not (?:true|correct))\b)"
)
# A word and a capital, such as "Vitamin C" or 焦点A.
_NAME_WITH_LETTER = regex.compile(r"(?:\b[A-Za-z]{3,20} |\p{Han}{2})[A-J](?![A-Za-z\d.)])")
# The start of those that do mean an option, such as "option C", "from A" or 选项A.
_REFERS_TO_OPTION = regex.compile(
    r"(?i)(?:with|from|and|letter|option|answer|between) |.[项从在和或是为选]"
)
_BETWEEN_DOLLAR_SIGNS = regex.compile(r"\$++[^$]{1,2000}+\$++")
_SENTENCE_END = regex.compile(r"\n|[.!?](?!\d)")  # Not the point in 3.14.


def picked_letters(reply: str, question: str) -> Letters:
    """Returns the letters that a reply picks, going by the surest sign that it has.

    A reply that hedges between options picks all that it names.
    """
    text = words.tidied(reply).strip()
    options = options_in(question)
    offered = frozenset(options or LETTERS)
    announced = _letters_of_each_match(_ANNOUNCED, text, offered)
    if announced:
        return announced[-1]
    tidy_question = words.tidied(question)
    stem = tidy_question[: markers_in(tidy_question)[0].start()] if options else tidy_question
    asks_for_wrong = bool(_ASKS_FOR_WRONG_OPTION.search(stem[-END_OF_STEM:]))
    text = _without_letters_of_names(text, tidy_question)
    return (
        _picked_by_conclusion(text, offered, asks_for_wrong)
        or _picked_by_calling_right_or_wrong(text, offered, asks_for_wrong)
        or _picked_on_own_line(text, offered)
        or _picked_by_naming(_without_copied_options(text, options), options, stem)
    )


def mentions(reply: str, question: str, letters: Letters) -> bool:
    """Returns whether a reply names all of these options anywhere, by letter or by text."""
    options = options_in(question)
    text = _without_copied_options(words.tidied(reply), options)
    return letters <= _capitals_in(text) | _options_quoted_in(text, options)


def _without_letters_of_names(text: str, question: str) -> str:
    """Removes the C of "Vitamin C" from a reply, if the question has that name too."""
    names = {
        name for name in _NAME_WITH_LETTER.findall(question) if not _REFERS_TO_OPTION.match(name)
    }
    return _NAME_WITH_LETTER.sub(
        lambda match: match[0][:-1] if match[0] in names else match[0], text
    )


def _without_copied_options(text: str, options: dict[str, str]) -> str:
    """Returns what follows the list of options, if a reply copies it out before it picks one."""
    if len(options) < 2 or options_in(text) != options:
        return text
    from_last_option = text[markers_in(text)[-1].end() :].strip()
    return from_last_option.partition("\n")[2] or text


def _picked_by_conclusion(text: str, offered: Letters, asks_for_wrong: bool) -> Letters:
    """Returns the letters of the last conclusion such as "the correct statement is B"."""
    for match in reversed(list(_CONCLUDED.finditer(text))):
        letters = _letters_of(match)
        if match["wrong"]:
            # 因此，说法错误的是B picks B. Without the "therefore", it may only rule B out.
            just_before = text[max(0, match.start() - 20) : match.start()]
            sums_up = len(letters) == 1 and bool(_ENDS_AFTER_THEREFORE.search(just_before))
            is_a_pick = asks_for_wrong or sums_up
        else:
            # Where the wrong option is asked for, a list of the right ones only rules them out.
            is_a_pick = not asks_for_wrong or len(letters) == 1
        if is_a_pick and letters <= offered:
            return letters
    return Letters()


def _picked_by_calling_right_or_wrong(text: str, offered: Letters, asks_for_wrong: bool) -> Letters:
    """Returns the letters that a reply calls right.

    But where the question asks which is wrong, "A is right, B is wrong, C is right" picks B.
    """
    right = Letters().union(*_letters_of_each_match(_CALLED_RIGHT, text, offered))
    wrong = Letters().union(*_letters_of_each_match(_CALLED_WRONG, text, offered))
    if asks_for_wrong and 0 < len(wrong) <= max(len(right), 1):
        return wrong
    return right


def _picked_on_own_line(text: str, offered: Letters) -> Letters:
    """Returns the letters that stand alone on the first line, or else on the last."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 1 and all(_ONLY_LETTERS.fullmatch(line) for line in lines):
        lines = [" ".join(lines)]
    for line in lines[:1] + lines[-1:]:
        match = _ONLY_LETTERS.fullmatch(line)
        if match and _letters_of(match) <= offered:
            return _letters_of(match)
    return Letters()


def _picked_by_naming(text: str, options: dict[str, str], stem: str) -> Letters:
    """Returns the options that a reply names without ruling them out. This is the weakest sign."""
    offered = frozenset(options or LETTERS)
    text = _CALLED_WRONG.sub(" ", _RULED_OUT.sub(" ", text)).strip()
    if not denials.asks_what_is_not(stem):
        options = _with_denied_texts_hidden(options, text)
    sentences = [part for part in _SENTENCE_END.split(text) if part.strip()] or [""]
    return (
        _picked_by_opening_marker(text, offered)
        or _picked_by_summing_up(sentences[-1], offered)
        or _picked_by_announcing_text(text, options)
        or _picked_in_passing(text, sentences, options)
    )


def _with_denied_texts_hidden(options: dict[str, str], text: str) -> dict[str, str]:
    """Returns the options with no text for those that the reply denies, as in "not Paris"."""

    def is_denied(option: str) -> bool:
        places = words.places_of(option, text)
        return bool(places) and not denials.is_given(words.folded(text), places)

    return {letter: "" if is_denied(option) else option for letter, option in options.items()}


def _picked_by_opening_marker(text: str, offered: Letters) -> Letters:
    """Returns B for a reply that opens like "B. Paris", and does not go on to list others."""
    markers = [_LEADING_MARKER.match(line) for line in text.splitlines()]
    letters = [marker[1].upper() for marker in markers if marker]
    on_first_line = _capitals_in(text.partition("\n")[0]) & offered
    if len(letters) == 1 and _LEADING_MARKER.match(text) and len(on_first_line) <= 1:
        return frozenset(letters)
    return Letters()


def _picked_by_summing_up(last_sentence: str, offered: Letters) -> Letters:
    """Returns every letter in a last sentence such as "So it is B"."""
    summed_up = _letters_of_each_match(_SUMMED_UP, last_sentence, offered)
    if not summed_up:
        return Letters()
    return summed_up[-1] | (_capitals_in(last_sentence) & offered)


def _picked_by_announcing_text(text: str, options: dict[str, str]) -> Letters:
    """Returns the options whose text is in the last announcement, such as "Answer: Paris"."""
    announced = _ANNOUNCED_IN_WORDS.findall(text)
    return _options_quoted_in(announced[-1], options) if announced else Letters()


def _picked_in_passing(text: str, sentences: list[str], options: dict[str, str]) -> Letters:
    """Returns the letters that a reply has outside equations, or else the options it quotes."""
    opening = sentences[0] if len(sentences[0]) < SHORT_SENTENCE else ""
    if len(text) <= SHORT_REPLY:
        for_letters, for_quotes = _without_equations(text), text
    elif text.endswith(tuple(".!)*$⟧")):
        for_letters, for_quotes = _without_equations(text), f"{opening}\n{sentences[-1]}"
    else:  # Working that breaks off has picked nothing, except in its first words.
        for_letters, for_quotes = opening, opening
    letters = _capitals_in(for_letters) & frozenset(options or LETTERS)
    return letters or _options_quoted_in(for_quotes, options)


def _without_equations(text: str) -> str:
    """Removes the likes of $F = B q v$, and keeps $B$."""
    return _BETWEEN_DOLLAR_SIGNS.sub(lambda match: " " if "=" in match[0] else match[0], text)


def _letters_of(match: regex.Match[str]) -> Letters:
    return frozenset("".join(match.captures("letters")).upper())


def _letters_of_each_match(
    pattern: regex.Pattern[str], text: str, offered: Letters
) -> list[Letters]:
    """Returns the letters of each match, leaving out any match with a letter that is no option."""
    return [letters for letters in map(_letters_of, pattern.finditer(text)) if letters <= offered]


def _capitals_in(text: str) -> Letters:
    return frozenset(_ONE_CAPITAL.findall(text))


def _options_quoted_in(text: str, options: dict[str, str]) -> Letters:
    """Returns the options whose own text is in the text. "New York" does not also quote "York"."""
    quoted = {
        letter: option
        for letter, option in options.items()
        if option and words.contains(text, option)
    }
    return frozenset(
        letter
        for letter, option in quoted.items()
        if not any(words.contains(other, option) for other in quoted.values() if other != option)
    )
