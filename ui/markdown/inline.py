"""One line of an answer: its code, formulas, links and clear emphasis. All else is text."""

import re
from collections.abc import Iterator
from string import punctuation

from ui.markdown import formulas
from ui.markdown.escaping import SEPARATOR, link, literal, verbatim

# A span is read as a whole, so no star or bar inside it is a mark.
_SPAN = re.compile(
    rf"""
      (?P<code> (?<!`) (?P<ticks>`{{1,3}}) (?!`) .+? (?<!`) (?P=ticks) (?!`) )
    | (?<![0-9A-Za-z_!\])\\]) \[ (?P<label>[^\[\]\s][^\[\]]{{0,300}}) \]
      \( (?P<url> (?:https?://|mailto:) (?:[^\s()<>]|\([^\s()<>]{{0,100}}\)){{1,2000}} ) \)
    # An address ends before its sentence's punctuation. Letters outside ASCII, such as Chinese,
    # are part of it only in a word that follows / or =.
    | (?P<address> https?://
        (?: (?<=[/=])\w++ | [-0-9A-Za-z_./:?=&%\#~+@,;!]
          | \(\w{{1,100}}\) | '(?=[0-9A-Za-z]) ){{1,2000}}
        (?<![.:?,;!]) )
    | (?P<formula>{formulas.DELIMITED})
    """,
    re.VERBOSE,
)
_MASK = "\N{OBJECT REPLACEMENT CHARACTER}"  # Stands for each character of a span.

# Stars are emphasis only as a pair round words. They must open where a word could begin, and close
# where one could end, which the stars of products, patterns and pointers do not.
_NOT_AFTER_A_C_TYPE = r"(?<!\bchar\ )(?<!\bint\ )(?<!\bvoid\ )(?<!\bfloat\ )(?<!\bdouble\ )"
_OPENS = rf"""(?<![0-9A-Za-z_*\\.)\]}}^+=<%$@#&`]) {_NOT_AFTER_A_C_TYPE}"""
_CLOSES = r"(?![0-9A-Za-z_*\\{=^])"
# What the text between the stars may not begin and end with, as in **/*.js and f(*a, **b).
_FIRST = r"(?![\s*/,;:)\]=]|\.\W)"
_LAST = r"(?<![\s/\\(\[])"
# Plain words, which may be in quotes or brackets, hold bold, and end with one punctuation mark.
_WORDS = rf"""["“‘(]? [\w{_MASK}] (?:[\w{_MASK}\ '’&:-]|\*\*){{0,300}}? [.!?:。！？：]? ["”’)]?"""
_EMPHASIS = re.compile(
    rf"""
      {_OPENS} \*\*\* {_FIRST} (?P<both>[^*]{{1,1000}}) {_LAST} \*\*\* {_CLOSES}
    # Bold may also run into a word after a colon or one capital, as in **Note:**a and **R**ead.
    | {_OPENS} \*\* (?=\*\w|{_FIRST}) (?P<bold>(?:(?!\*\*).){{1,1000}}? \*??) {_LAST}
      \*\* (?: {_CLOSES} | (?<=[:：]\*\*)(?!\*) | (?<=\*\*[A-Z]\*\*)(?=[a-z]) )
    # Single stars are the commonest in code, so they must hold plain words, or a whole sentence.
    | {_OPENS} (?<![\w/'-]) \* (?P<words>{_WORDS}) {_LAST} \* {_CLOSES} (?![\w(\[/]|\.\w)
    | (?:^|(?<=[.!?:]\ )) \* (?=[\w"“(]) (?P<sentence>(?:[^*=;]|\*\*(?=.)){{1,1000}}?)
      {_LAST} \* (?:$|(?<=\w\w[.!?]\*)(?=\ [A-Z]))
    """,
    re.VERBOSE,
)
# Italics are written with underscores, so that they never run together with the stars of bold.
_MARKS = {"both": "**_", "bold": "**", "words": "_", "sentence": "_"}


def write_line(text: str, in_table: bool = False) -> str:
    """Returns Markdown for one line of a paragraph, a heading or a table's cell."""
    return _Line(text, in_table).write(0, len(text))


def masked(text: str) -> str:
    """Returns the line with each character of its code, formulas and links blanked out."""
    return _Line(text).masked


def _spans_in(text: str) -> Iterator[re.Match[str]]:
    """Yields the line's code, links, addresses and formulas, from left to right."""
    position = 0
    while found := _SPAN.search(text, position):
        if found["formula"] and not formulas.is_formula(text, *found.span()):
            position = found.start() + 1  # Its closing sign may open a real one.
        else:
            position = found.end()
            yield found


class _Line:
    """A line whose spans have been found, and in which emphasis is looked for round them."""

    def __init__(self, text: str, in_table: bool = False, in_link: bool = False) -> None:
        self._text, self._in_table, self._in_link = text, in_table, in_link
        self._spans = {span.start(): span for span in _spans_in(text)}
        characters = list(text)
        for start, span in self._spans.items():
            characters[start : span.end()] = _MASK * len(span[0])
        self.masked = "".join(characters)

    def write(self, start: int, end: int, open_marks: str = "") -> str:
        """Writes a part of the line, which stands inside the emphasis that has those marks."""
        part = self.masked[start:end]
        written, position = [], start
        for found in _EMPHASIS.finditer(part):
            kind = found.lastgroup or ""
            marks = _MARKS[kind]
            if set(marks) & set(open_marks):  # Italics in italics would not show.
                continue
            first, last = found.span(kind)
            written += [
                self._without_emphasis(position, start + found.start()),
                _separator_beside(part[found.start() - 1 : found.start()]),
                marks,
                self.write(start + first, start + last, open_marks + marks),
                marks[::-1],
                _separator_beside(part[found.end() : found.end() + 1]),
            ]
            position = start + found.end()
        return "".join(written) + self._without_emphasis(position, end)

    def _without_emphasis(self, start: int, end: int) -> str:
        """Writes a part of the line in which only the spans are drawn."""
        written, position = [], start
        for place in range(start, end):
            if span := self._spans.get(place):
                written += [literal(self._text[position:place]), self._write_span(span)]
                position = span.end()
        return "".join(written) + literal(self._text[position:end])

    def _write_span(self, span: re.Match[str]) -> str:
        if span["url"]:
            label = _Line(span["label"], self._in_table, in_link=True)
            return link(label.write(0, len(span["label"])), span["url"])
        if span["address"]:
            return literal(span[0]) if self._in_link else link(literal(span[0]), span[0])
        if span["formula"]:
            tex = formulas.on_one_line(formulas.tex_in(span[0]))
            if span[0].startswith(("$$", "\\[")):
                tex = rf"\displaystyle {tex}"
            return f"$$ {formulas.without_bars(tex) if self._in_table else tex} $${SEPARATOR}"
        return self._write_code(span[0])

    def _write_code(self, code: str) -> str:
        if not self._in_table:
            return verbatim(code)
        if "\\|" in code:  # Markdown cannot say that in a cell's code.
            return literal(code)
        return verbatim(code).replace("|", "\\|")


def _separator_beside(neighbour: str) -> str:
    """Parts emphasis from a letter, as Markdown would show the stars of **注意：**内容."""
    if neighbour in ("", " ", *punctuation):
        return ""
    return SEPARATOR
