"""Plain characters for what a document shows with a font, a position or a line."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

TICKED, UNTICKED = "☒", "☐"
CHINESE = "[\u2e80-\u9fff\uff00-\uffef]"  # A pattern for one character or punctuation mark.

_SUPERSCRIPTS = dict(zip("0123456789+-−=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ", strict=True))
_SUBSCRIPTS = dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True))
# These mean the same on the line as above it, as in 1st, 1er and Acme®.
_RAISED_BY_HABIT = re.compile(r"st|nd|rd|th|er|re|e|ème|[\W_]*|\[.*\]")

# Each radical with the character that looks the same, from Unicode's property
# Equivalent_Unified_Ideograph. Unlike the Kangxi radicals, these are not changed by NFKC.
_RADICALS = (
    "⺁厂 ⺂乛 ⺃乚 ⺄乙 ⺅亻 ⺆冂 ⺇𠘨 ⺈刀 ⺉刂 ⺊卜 ⺋㔾 ⺌小 ⺍小 ⺎兀 ⺏尣 ⺐尢 ⺑𡯂 "
    "⺒巳 ⺓幺 ⺔彑 ⺕𫜹 ⺖忄 ⺗心 ⺘扌 ⺙攵 ⺛旡 ⺜日 ⺝月 ⺞歺 ⺟母 ⺠民 ⺡氵 ⺢氺 ⺣灬 "
    "⺤爫 ⺥爫 ⺦丬 ⺧牛 ⺨犭 ⺩王 ⺪𤴔 ⺫目 ⺬示 ⺭礻 ⺮𥫗 ⺯糹 ⺰纟 ⺱罓 ⺲罒 ⺳㓁 ⺴冗 "
    "⺵𦉫 ⺶羊 ⺷𦍌 ⺸𦍋 ⺹耂 ⺺肀 ⺻聿 ⺼肉 ⺽𦥑 ⺾艹 ⺿艹 ⻀艹 ⻁虎 ⻂衤 ⻃覀 ⻄西 ⻅见 "
    "⻆角 ⻇𧢲 ⻈讠 ⻉贝 ⻊𧾷 ⻋车 ⻌辶 ⻍辶 ⻎辶 ⻏邑 ⻐钅 ⻑長 ⻒镸 ⻓长 ⻔门 ⻕𨸏 ⻖阝 "
    "⻗雨 ⻘青 ⻙韦 ⻚页 ⻛风 ⻜飞 ⻝食 ⻞𩙿 ⻟飠 ⻠饣 ⻡𩠐 ⻢马 ⻣骨 ⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 "
    "⻨麦 ⻩黄 ⻪黾 ⻫斉 ⻬齐 ⻭歯 ⻮齿 ⻯竜 ⻰龙 ⻱龜 ⻲亀 ⻳龟"
)
# NFKC gives these three their traditional or rare forms, but Simplified Chinese fonts draw them so.
_SIMPLIFIED_RADICALS = "⼾户 ⿊黑 ⿈黄"
_EQUIVALENTS = str.maketrans(
    {pair[0]: pair[1] for pair in f"{_RADICALS} {_SIMPLIFIED_RADICALS}".split()}
)
# Kangxi radicals, compatibility ideographs, ligatures and Arabic presentation forms. NFKC is kept
# from all else, as it would also turn 10⁶ into 106.
_PRESENTATION_FORMS = re.compile("[\u2f00-\u2fdf\uf900-\ufdff\ufe70-\ufefc]+")

# What the fonts of symbols draw for the codes that documents use, by the font's name.
_SYMBOL_FONTS = {
    "symbol": {
        **dict(enumerate("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", 0x41)),
        **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", 0x61)),
        **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", 0xA0)),
        **dict(enumerate("⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑", 0xC4)),
        **{code: chr(code) for code in b" !#%&()*+,-./0123456789:;<=>?[]_{|}"},
    },
    "wingdings": {
        **dict.fromkeys(b"\x6f\x70\x71\x72\xa8", UNTICKED),
        **dict(enumerate("☺😐☹", 0x4A)),
        **dict(enumerate("①②③④⑤⑥⑦⑧⑨⑩", 0x81)),
        **dict(enumerate("←→↑↓", 0xDF)),
        **dict(enumerate("✗✓☒☑", 0xFB)),
        0x20: " ",
        0x28: "☎",
        0x2A: "✉",
        0x6E: "■",
        0x78: TICKED,
        0xA1: "○",
        0xE8: "→",
    },
    "wingdings2": {
        **dict.fromkeys(b"\x2a\x30\x35\xa3", UNTICKED),
        **dict(enumerate("✗✓☒☑☒☒", 0x4F)),
        0x20: " ",
    },
    "wingdings3": {0x20: " "},
    "webdings": {0x20: " ", 0x61: "✓", 0x63: UNTICKED, 0x72: "✗"},
}


class Span(NamedTuple):
    """Some text that is set in one way throughout."""

    text: str
    position: str | None = None  # "superscript" or "subscript".
    is_struck: bool = False


def spans_text(spans: Iterable[Span]) -> str:
    """Joins the spans, and writes how they are set, as in 10⁶, H₂O and ~~80~~60."""
    texts = []
    for is_struck, neighbours in groupby(spans, lambda span: span.is_struck):
        text = "".join(
            _positioned("".join(span.text for span in alike), position)
            for position, alike in groupby(neighbours, lambda span: span.position)
        )
        if is_struck and text.strip():
            text = text.replace(text.strip(), f"~~{text.strip()}~~")
        texts.append(text)
    return "".join(texts)


def _positioned(text: str, position: str | None) -> str:
    core = text.strip()
    if core and position == "subscript":
        return text.replace(core, subscript(core))
    if position == "superscript" and not _RAISED_BY_HABIT.fullmatch(core):
        return text.replace(core, superscript(core))
    return text


def superscript(text: str) -> str:
    """Writes text as ⁶ where Unicode has the characters, and otherwise as ^x or ^(x+1)."""
    if all(character in _SUPERSCRIPTS for character in text):
        return "".join(_SUPERSCRIPTS[character] for character in text)
    return f"^{text}" if len(text) == 1 else f"^({text})"


def subscript(text: str) -> str:
    """Writes text as ₂ where Unicode has the characters, and otherwise as _x or _(max)."""
    if all(character in _SUBSCRIPTS for character in text):
        return "".join(_SUBSCRIPTS[character] for character in text)
    return f"_{text}" if len(text) == 1 else f"_({text})"


def ordinary(text: str) -> str:
    """Replaces radicals and ligatures, such as ⻓ and ﬁ, with the characters that people type."""
    return _PRESENTATION_FORMS.sub(
        lambda found: unicodedata.normalize("NFKC", found[0]), text.translate(_EQUIVALENTS)
    )


def in_font(text: str, font: str) -> str:
    """Returns what the text looks like in this font: R in Wingdings 2 is ☑.

    A symbol's code is written as it is, or with 0xF000 added. An unknown symbol becomes a bullet.
    """
    symbols = _SYMBOL_FONTS.get(font.lower().replace(" ", ""))
    if symbols is None:
        return text
    return "".join(
        symbols.get(ord(character) & 0xFF, "•") if ord(character) >> 8 in (0, 0xF0) else character
        for character in text
    )
