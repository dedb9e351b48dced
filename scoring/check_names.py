"""The ways in which people write a check in a cell, and its one standard form."""

import unicodedata

import regex

OPEN = "open"
_SPELLINGS = {
    "contains": "contain|contains|include|includes|包含|含有",
    "equals": "equal|equals|exact|exactly|exact match|等于|相等|相同|完全一致|完全匹配|精确匹配",
    "number": "number|numeric|numerical|数字|数值",
    "choice": "choice|multiple choice|mcq|mc|选择|选择题|选项|单选|单选题|多选|多选题",
    "formula": "formula|latex|公式|表达式",
    "any of": "any|any of|one of|contains any|任一|任意一个|其中之一",
    "all of": "all|all of|contains all|全部|全部包含",
    "regex": "regex|regexp|regular expression|pattern|正则|正则表达式",
    "json": "json|valid json|json schema|schema|json格式|有效json",
    "label": "label|labels|class|标签|类别|分类",
    "fields": "field|fields|字段|逐字段",
    OPEN: "open|none|judge|开放|开放题|开放式|无|不检查",
}
_KINDS = {
    spelling.replace(" ", ""): kind
    for kind, spellings in _SPELLINGS.items()
    for spelling in spellings.split("|")
}
_WRITTEN = regex.compile(
    r"(?P<name>\p{L}[\p{L}\s_-]*?(?<!-))"
    r"(?:(?:[\s:=(,~±]|\+/?-|within|tolerance|tol|误差|容差)*+"
    r"(?P<tolerance>(?:\d*[.,])?\d+(?:e-?\d\d?)? ?%?)\)?)?"
)


def standard_form(written: str) -> str | None:
    """`数字 误差0.5` is `number ±0.5`. None for what is no check."""
    found = _WRITTEN.fullmatch(
        unicodedata.normalize("NFKC", written[:100]).casefold().strip(" .。\n")
    )
    if not found or not (kind := _KINDS.get(regex.sub(r"[\s_-]", "", found["name"]))):
        return None
    if not found["tolerance"]:
        return kind
    tolerance = found["tolerance"].replace(" ", "")
    if kind != "number" or regex.match(r"[1-9]\d*,\d{3}", tolerance):  # A thousand, or one?
        return None
    return f"{kind} ±{tolerance.replace(',', '.')}"
