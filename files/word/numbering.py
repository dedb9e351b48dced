"""Word's automatic numbers, such as 4.2, (a) and 第三条. The file holds only their rules."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from files.characters import TICKED, UNTICKED, in_font
from files.word.package import is_on, number_at, value_at
from files.word.styles import Styles

LEVELS = 9
MAX_SPELLED = 3999  # A larger number is written in digits.
MAX_PATTERN = 255  # Characters of a pattern such as %1.%2. Only a damaged file has more.

_ROMAN = {
    "M": 1000,
    "CM": 900,
    "D": 500,
    "CD": 400,
    "C": 100,
    "XC": 90,
    "L": 50,
    "XL": 40,
    "X": 10,
    "IX": 9,
    "V": 5,
    "IV": 4,
    "I": 1,
}
_CHINESE_COUNTING = (
    "chineseCounting",
    "chineseCountingThousand",
    "japaneseCounting",
    "taiwaneseCounting",
    "taiwaneseCountingThousand",
)
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"
_SEQUENCES = {
    "decimalEnclosedCircle": _CIRCLED,
    "decimalEnclosedCircleChinese": _CIRCLED,
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
}


class Numbering:
    """Counts the numbered paragraphs, which it must be given in the document's order."""

    def __init__(self, part: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {element.get("numId"): element for element in part.findall("num")}
        self._definitions = {
            element.get("abstractNumId", ""): element for element in part.findall("abstractNum")
        }
        self._levels_by_list: dict[str, tuple[str, dict[int, Element]]] = {}
        # Lists with one definition count on from each other, unless one says where it starts.
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, paragraph: Element) -> str:
        """Counts the paragraph, and returns what stands before it, such as "4.2 " or "- "."""
        sources = [paragraph, *self._styles.lineage(value_at(paragraph, "pPr/pStyle"))]
        list_id = _first_value(sources, "pPr/numPr/numId")
        if list_id not in self._lists:
            return ""
        definition_id, levels = self._levels_of(list_id)
        depth = _depth_of(sources, levels)
        if depth not in levels:
            return ""
        counts = self._counts[definition_id]
        self._count(list_id, depth, levels, counts)
        if is_on(levels[depth].find("rPr/vanish")):
            return ""
        if value_at(levels[depth], "numFmt") == "bullet":
            return f"{'  ' * depth}{_bullet(levels[depth])} "
        label = _label(depth, levels, counts)
        return f"{label} " if label else ""

    def _levels_of(self, list_id: str) -> tuple[str, dict[int, Element]]:
        """Returns the id of a list's definition, and the list's levels by their depth."""
        if list_id not in self._levels_by_list:
            definition = self._definition_of(list_id)
            # A list style keeps the levels in a definition of its own.
            list_style = self._styles.lineage(value_at(definition, "numStyleLink"))
            if list_style:
                definition = self._definition_of(_first_value(list_style, "pPr/numPr/numId"))
            levels = [*definition.iter("lvl"), *self._lists[list_id].iter("lvl")]
            by_depth = {int(level.get("ilvl", 0)): level for level in levels}
            self._levels_by_list[list_id] = definition.get("abstractNumId", ""), by_depth
        return self._levels_by_list[list_id]

    def _definition_of(self, list_id: str) -> Element:
        missing = Element("missing")
        definition_id = value_at(self._lists.get(list_id, missing), "abstractNumId")
        return self._definitions.get(definition_id, missing)

    def _count(
        self, list_id: str, depth: int, levels: dict[int, Element], counts: dict[int, int]
    ) -> None:
        """Adds one at this depth, and starts the deeper levels again."""
        for higher in levels.keys() & range(depth):
            counts.setdefault(higher, number_at(levels[higher], "start"))
        start = number_at(levels[depth], "start")
        own_start = self._lists[list_id].find(f"lvlOverride[@ilvl='{depth}']/startOverride")
        if own_start is not None:
            start = number_at(own_start, ".")
            if (list_id, depth) not in self._begun:
                counts.pop(depth, None)
        self._begun.add((list_id, depth))
        counts[depth] = counts[depth] + 1 if depth in counts else start
        for deeper in levels.keys() & range(depth + 1, LEVELS):
            if depth < number_at(levels[deeper], "lvlRestart", deeper):
                counts.pop(deeper, None)


def _first_value(elements: list[Element], path: str) -> str:
    return next(filter(None, (value_at(element, path) for element in elements)), "")


def _depth_of(sources: list[Element], levels: dict[int, Element]) -> int:
    """Returns the level that a paragraph or its style names, or the level that names the style."""
    depth_by_style = {value_at(level, "pStyle"): depth for depth, level in levels.items()}
    for source in sources:
        if source.find("pPr/numPr/ilvl") is not None:
            return number_at(source, "pPr/numPr/ilvl")
        if source.get("styleId") in depth_by_style:
            return depth_by_style[source.attrib["styleId"]]
    return 0


def _pattern(level: Element) -> str:
    return value_at(level, "lvlText")[:MAX_PATTERN]


def _bullet(level: Element) -> str:
    """Returns a dash for any bullet, apart from a box or a tick, which says something."""
    fonts = level.find("rPr/rFonts")
    bullet = in_font(_pattern(level), "" if fonts is None else fonts.get("ascii", ""))
    return bullet if bullet in (TICKED, UNTICKED, "☑", "✓", "✗") else "-"


def _label(depth: int, levels: dict[int, Element], counts: dict[int, int]) -> str:
    """Fills in a level's pattern, such as %1.%2, with the counts."""
    in_digits = is_on(levels[depth].find("isLgl"))

    def number(placeholder: re.Match[str]) -> str:
        named = int(placeholder[1]) - 1
        if named not in levels or named not in counts:
            return ""
        number_format = value_at(levels[named], ".//numFmt")
        if in_digits and number_format != "decimalZero":
            number_format = "decimal"
        return spelled(counts[named], number_format)

    return re.sub(r"%(\d)", number, _pattern(levels[depth])).strip()


def spelled(number: int, number_format: str) -> str:
    """Writes a number in one of Word's formats, or in digits if the format is not known."""
    sequence = _SEQUENCES.get(number_format, "")
    if 0 < number <= len(sequence):
        return sequence[number - 1]
    if number_format == "none":
        return ""
    if not 0 < number <= MAX_SPELLED:
        return str(number)
    if number_format in _CHINESE_COUNTING:
        return re.sub("^一十", "十", _chinese(number, "一二三四五六七八九", "千百十"))
    match number_format:
        case "chineseLegalSimplified":
            return _chinese(number, "壹贰叁肆伍陆柒捌玖", "仟佰拾")
        case "decimalZero":
            return f"{number:02}"
        case "upperRoman":
            return _roman(number)
        case "lowerRoman":
            return _roman(number).lower()
        case "upperLetter" | "lowerLetter":  # After z come aa, bb and so on.
            rounds, place = divmod(number - 1, 26)
            return chr(ord("A" if number_format == "upperLetter" else "a") + place) * (rounds + 1)
    return str(number)


def _roman(number: int) -> str:
    text = ""
    for letters, value in _ROMAN.items():
        times, number = divmod(number, value)
        text += letters * times
    return text


def _chinese(number: int, numerals: str, units: str) -> str:
    text = "".join(
        numerals[int(digit) - 1] + unit if digit != "0" else "零"
        for digit, unit in zip(f"{number:04}", [*units, ""], strict=True)
    )
    return re.sub("零+", "零", text).strip("零")
