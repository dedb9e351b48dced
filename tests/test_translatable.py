"""All text for users goes through `tr` or `msg`, as a literal that a translator can find."""

import ast
import json
import re
from string import Formatter

from common import i18n
from scripts.texts import templates, texts
from tests.browser import ROOT

SHOWING = {"button", "caption", "markdown", "text", "error", "warning", "info", "success", "title"}
SHOWING |= {"header", "subheader", "expander", "popover", "selectbox", "slider", "number_input"}
SHOWING |= {"text_area", "text_input", "chat_input", "toast", "form_submit_button", "checkbox"}
SHOWING |= {"segmented_control", "multiselect", "radio", "toggle", "download_button", "metric"}
SHOWING |= {"file_uploader", "badge", "menu_button"}
SAME_IN_ANY_LANGUAGE = ("http://127.0.0.1:8000/v1",)


def calls(*folders):
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        nodes = ast.walk(ast.parse(file.read_bytes()))
        yield from ((file.name, node) for node in nodes if isinstance(node, ast.Call))


def test_no_page_shows_a_bare_string():
    bare = [
        (file, text.value)
        for file, call in calls("ui", "pages")
        if getattr(call.func, "attr", None) in SHOWING
        for text in (
            *call.args[:1],
            *(k.value for k in call.keywords if k.arg in ("help", "placeholder")),
        )
        if isinstance(text, ast.Constant) and text.value not in ("", *SAME_IN_ANY_LANGUAGE)
    ]
    assert bare == []


def test_templates_are_not_built_at_run_time():
    built = [first for first in templates() if isinstance(first, ast.JoinedStr | ast.BinOp)]
    assert list(map(ast.unparse, built)) == []


def placeholders(template):
    return {(name, form) for _, name, form, _ in Formatter().parse(template) if name is not None}


def test_chinese_has_every_text_with_its_placeholders_and_no_others():
    chinese = i18n.translations("zh-CN")
    assert chinese.keys() == set(texts()), "python -m scripts.texts lists them"
    assert [text for text in chinese if placeholders(text) != placeholders(chinese[text])] == []
    sentences = (text for text in chinese if re.search(r"[a-z]{2} [a-z]+ [a-z]{2}", text))
    assert [text for text in sentences if not re.search("[一-鿿]", chinese[text])] == []


def test_the_nearest_language_is_picked():
    asked = ("zh-CN", "zh_TW.UTF-8", "ZH", "en-GB", "de", "C", "", None)
    assert [i18n.language_for(locale) for locale in asked] == ["zh-CN"] * 3 + ["en"] * 5


def test_a_message_is_translated_when_it_is_shown(tmp_path, monkeypatch):
    (tmp_path / "xx.json").write_text(json.dumps({"Not {what}": "{what} 不行", "this": "这个"}))
    monkeypatch.setattr(i18n, "LOCALES", tmp_path)
    message = i18n.msg("Not {what}", what=i18n.msg("this"))
    token = i18n.language.set("xx")
    assert str(message) == "这个 不行"
    i18n.language.reset(token)
    assert str(message) == "Not this"
