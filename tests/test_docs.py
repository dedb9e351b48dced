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


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in (*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"))
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links and [link for link in links if not link.exists()] == []
