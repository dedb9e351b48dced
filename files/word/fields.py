"""Word's fields. Each has an instruction, which is not shown, and mostly a result, which is."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from files.characters import TICKED, UNTICKED, in_font
from files.word.package import is_on, number_at

# EQ \o\ad(\s\up 9(běi),北) puts pinyin over 北, and EQ \o\ac(○,1) puts a circle round 1.
_OVERLAID = re.compile(r"EQ\b.*\\o.*[,;]([^,;()]*)\)", re.IGNORECASE)
_FRACTION = re.compile(r"EQ\s*\\f\(([^,;()]*)[,;]([^,;()]*)\)", re.IGNORECASE)
_BUTTON = re.compile(r"(?:MACRO|GOTO)BUTTON\s+\S+\s+(.*)", re.IGNORECASE)
_SYMBOL = re.compile(r'SYMBOL\s+(\d{2,3})\s+\\f\s+"([^"]*)".*', re.IGNORECASE)
_MAX_INSTRUCTION = 500  # Characters. No instruction that shows something is longer.


@dataclass
class _Field:
    start: Element
    instruction: str = ""
    has_result: bool = False


class Fields:
    """Follows the fields that have begun and not yet ended, which may be inside each other."""

    def __init__(self) -> None:
        self._open: list[_Field] = []
        self._without_result = 0  # How many of the open fields have not come to their result.

    @property
    def in_instruction(self) -> bool:
        """Whether the text that comes now is part of an instruction."""
        return self._without_result > 0

    def follow(self, element: Element) -> str:
        """Takes the next part of a run, and returns what Word draws if a field ends there."""
        kind = element.get("fldCharType")
        if element.tag == "instrText" and self._open:
            instruction = self._open[-1].instruction + (element.text or "")
            self._open[-1].instruction = instruction[:_MAX_INSTRUCTION]
        elif kind == "begin":
            self._open.append(_Field(element))
            self._without_result += 1
        elif kind == "separate" and self._open and not self._open[-1].has_result:
            self._open[-1].has_result = True
            self._without_result -= 1
        elif kind == "end" and self._open:
            if not self._open[-1].has_result:
                self._without_result -= 1
            return _drawn_for(self._open.pop())
        return ""


def _drawn_for(field: _Field) -> str:
    """Returns the text of the fields that keep no result: boxes, drop-downs and a few others."""
    box = field.start.find("ffData/checkBox")
    if box is not None:
        checked = box.find("checked")
        return TICKED if is_on(box.find("default") if checked is None else checked) else UNTICKED
    drop_down = field.start.find("ffData/ddList")
    if drop_down is not None:
        entries = [entry.get("val", "") for entry in drop_down.findall("listEntry")]
        chosen = number_at(drop_down, "result", number_at(drop_down, "default"))
        return entries[chosen] if chosen < len(entries) else ""
    if field.has_result:
        return ""
    instruction = field.instruction.strip()
    if found := _OVERLAID.fullmatch(instruction) or _BUTTON.fullmatch(instruction):
        return found[1]
    if found := _FRACTION.fullmatch(instruction):
        return f"({found[1]})/({found[2]})"
    if found := _SYMBOL.fullmatch(instruction):
        return in_font(chr(int(found[1])), found[2])
    return ""
