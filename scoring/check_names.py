"""The ways in which people write a check in a cell, and its one standard form."""

import unicodedata

import regex

OPEN = "open"  # In place of a check, this says that the question is not scored.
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
_NAME_BY_SPELLING = {
    spelling.replace(" ", ""): name
    for name, spellings in _SPELLINGS.items()
    for spelling in spellings.split("|")
}
_WRITTEN_CHECK = regex.compile(
    # One or more words. They do not end in a dash, so "number -1" is no check.
    r"(?P<name>\p{L}[\p{L}\s_-]*?(?<!-))"
    # Then perhaps a tolerance, as in "number: 0.5", "number (+/- 0,5)" or "number within 2 %".
    r"(?:(?:[\s:=(,~±]|\+/?-|within|tolerance|tol|误差|容差)*+"
    r"(?P<tolerance>(?:\d*[.,])?\d+(?:e-?\d\d?)? ?%?)\)?)?"
)
# 1,000 is a thousand to some people, and one to others.
_AMBIGUOUS_COMMA = regex.compile(r"[1-9]\d*,\d{3}")


def standard_form(written: str) -> str | None:
    """Returns a check in its standard form, or None if it is no check.

    For example, `Exact match` is `equals`, and `数字 误差0.5` is `number ±0.5`.
    """
    text = unicodedata.normalize("NFKC", written[:100]).casefold().strip(" .。\n")
    match = _WRITTEN_CHECK.fullmatch(text)
    if not match:
        return None
    name = _NAME_BY_SPELLING.get(regex.sub(r"[\s_-]", "", match["name"]))
    if not match["tolerance"]:
        return name
    tolerance = match["tolerance"].replace(" ", "")
    if name != "number" or _AMBIGUOUS_COMMA.match(tolerance):
        return None
    return f"number ±{tolerance.replace(',', '.')}"
