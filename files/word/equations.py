"""Word's equations on one line, as people type them: x=(-b±√(b²-4ac))/(2a)."""

import re
from xml.etree.ElementTree import Element

from files.characters import subscript, superscript
from files.word.package import value_at

_SINGLE_TERM = re.compile(r"[\d.]+|.|\([^()]*\)")


def equation_text(element: Element) -> str:
    """Returns the text of an equation, or of any part of one."""

    def parts(name: str) -> list[str]:
        return [equation_text(child) for child in element.findall(name)]

    def part(name: str) -> str:
        return "".join(parts(name))

    def scripts() -> str:
        return subscript(part("sub")) + superscript(part("sup"))

    match element.tag:
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "oMathPara":
            return "\n".join(parts("oMath"))
        case "f" if value_at(element, "fPr/type") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return f"{_grouped(part('num'))}/{_grouped(part('den'))}"
        case "sSup" | "sSub" | "sSubSup":
            is_fraction = element.find("e/f") is not None
            return (_grouped(part("e")) if is_fraction else part("e")) + scripts()
        case "sPre":
            return scripts() + part("e")
        case "rad":
            return f"{superscript(part('deg'))}√{_grouped(part('e'))}"
        case "nary":
            return f"{value_at(element, 'naryPr/chr', '∫')}{scripts()} {part('e')}"
        case "d":
            inside = value_at(element, "dPr/sepChr", "|").join(parts("e"))
            opening = value_at(element, "dPr/begChr", "(")
            return opening + inside + value_at(element, "dPr/endChr", ")")
        case "func":
            return f"{part('fName')}({_without_brackets(part('e'))})"
        case "limLow":
            return part("e") + subscript(part("lim"))
        case "limUpp":
            return part("e") + superscript(part("lim"))
        case "acc":
            return _grouped(part("e")) + value_at(element, "accPr/chr", "\u0302")
        case "bar":
            return _grouped(part("e")) + "\u0305"
        case "m":
            return "; ".join(parts("mr"))
        case "mr":
            return ", ".join(parts("e"))
        case "eqArr":
            return "; ".join(parts("e"))
    return _joined(element)


def _joined(element: Element) -> str:
    """Joins an element's parts. A fraction beside others gets brackets, as 1½ is not 11/2."""
    parts = [(child.tag, equation_text(child)) for child in element]
    parts = [(tag, text) for tag, text in parts if text]
    texts = []
    for place, (tag, text) in enumerate(parts):
        before = parts[place - 1][1][-1] if place else ""
        after = parts[place + 1][1][0] if place + 1 < len(parts) else ""
        touches_term = before.isalnum() or after.isalnum() or after == "("
        if tag == "f" and touches_term:
            text = f"({text})"
        elif after.isalnum() and text[-2:-1] in ("_", "^"):  # As in a_n cos(x).
            text += " "
        texts.append(text)
    return "".join(texts)


def _grouped(text: str) -> str:
    return text if _SINGLE_TERM.fullmatch(text) else f"({text})"


def _without_brackets(text: str) -> str:
    return text[1:-1] if re.fullmatch(r"\([^()]*\)", text) else text
