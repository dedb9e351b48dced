import json
import re

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from catalog.reading import SHIPPED
from scripts import json_schema, settings_reference
from tests.browser import ROOT


def test_the_settings_reference_is_current():
    assert settings_reference.FILE.read_text("utf-8") == settings_reference.reference()


def test_the_json_schema_is_current():
    assert json_schema.FILE.read_text("utf-8") == json_schema.schema()
    Draft7Validator.check_schema(json.loads(json_schema.schema()))


@pytest.mark.parametrize(
    ("old", "new", "valid"),
    [
        ("", "", True),
        ("max_batch: 8", "threads: 4\n    cpus: 0-3,8\n    precision: float32", True),
        ("max_new_tokens: 512", "stop: END\n    seed: 3\n    thinking: false", True),
        ("max_batch", "max_bach", False),
        ("max_new_tokens: 512", "temperature: 3", False),
        ("backend: dashinfer", "backend: vllm", False),
        ("modelscope:", "models_cope:", False),
    ],
)
def test_an_editor_would_accept_and_refuse_what_abreast_does(old, new, valid):
    data = YAML(typ="safe").load(SHIPPED.read_text("utf-8").replace(old, new))
    assert Draft7Validator(json.loads(json_schema.schema())).is_valid(data) == valid


def anchors_in(page):
    text = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page.parent / file if file else page, anchor)
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    ]
    assert links and [file for file, _ in links if not file.exists()] == []
    assert [link for link in links if link[1] and link[1] not in anchors_in(link[0])] == []
