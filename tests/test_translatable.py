"""All text for users goes through `tr` or `msg`, as a literal that a translator can find."""

import ast
import json

from common import i18n
from tests.browser import ROOT

SHOWING = {"button", "caption", "markdown", "text", "error", "warning", "info", "success", "title"}
SHOWING |= {"header", "subheader", "expander", "popover", "selectbox", "slider", "number_input"}
SHOWING |= {"text_area", "text_input", "chat_input", "toast", "form_submit_button", "checkbox"}
SHOWING |= {"segmented_control", "multiselect", "radio", "toggle", "download_button", "metric"}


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
        if isinstance(text, ast.Constant) and text.value
    ]
    assert bare == []


def test_templates_are_not_built_at_run_time():
    built = [
        (file, call.lineno)
        for file, call in calls("ui", "pages", "cli", "compare", "history", "backends", "catalog")
        if getattr(call.func, "id", None) in ("tr", "msg")
        and isinstance(call.args[0], ast.JoinedStr | ast.BinOp)
    ]
    assert built == []


def test_a_message_is_translated_when_it_is_shown(tmp_path, monkeypatch):
    (tmp_path / "xx.json").write_text(json.dumps({"Not {what}": "{what} 不行", "this": "这个"}))
    monkeypatch.setattr(i18n, "LOCALES", tmp_path)
    message = i18n.msg("Not {what}", what=i18n.msg("this"))
    token = i18n.language.set("xx")
    assert str(message) == "这个 不行"
    i18n.language.reset(token)
    assert str(message) == "Not this"
