"""Whatever a catalogue or a `di_config.json` holds, it gives a result or a message."""

import io
import json
from contextlib import suppress
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as some
from ruamel.yaml import YAML

from backends.kinds import backend_rules
from catalog.di_config.file import DiConfig
from catalog.di_config.keys import KEYS
from catalog.fields import FIELDS, nested, path_of
from catalog.reading import parse_catalog
from catalog.saving import Edit, with_edits
from common.errors import UserError
from manage.models import entries, transfer

TEXTS = some.text(max_size=6) | some.text("01.-,e_~/ \0\n{}²٣\ud800", max_size=6)
TEXTS |= some.sampled_from(["auto", "true", "openai", "http://a", "o/n", "~nobody", "9" * 5000])
SCALARS = some.none() | some.booleans() | some.integers() | some.floats() | TEXTS
NAMES = some.sampled_from(["path", "huggingface", "engine", "<<", ""]) | TEXTS
VALUES = some.recursive(
    SCALARS,
    lambda inner: some.lists(inner, max_size=2) | some.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)
SETTINGS = some.dictionaries(some.sampled_from(list(FIELDS)), VALUES, max_size=2)
YAML_PIECES = ["models", "a", "backend", ": ", "\n", "\n  ", "- ", "? ", "&a ", "*a", "<<: ", "["]
YAML_PIECES += ["]", "{", "}", ",", "!!", "!<", ">", "|", "9", '"', "\\U", "\\x", "FFFFFFFF", "%"]
YAML_PIECES += ["%YAML 1.", "%TAG ", "---", "...", "\t", "#", "'", "\ufeff"]
BASE = {"backend": "dashinfer", "source": {"path": "folder"}}


def read(content):
    return parse_catalog(content, Path("/catalogues/models.yaml"), backend_rules())


def read_or_none(content):
    try:
        return read(content)
    except UserError as error:
        assert "Line " in str(error)


@given(
    some.binary() | some.lists(some.sampled_from(YAML_PIECES)).map(lambda p: "".join(p).encode())
)
@example(b'a: "\\UFFFFFFFF"')
@example(b"%YAML 1.9\n---\na: b")
def test_stray_bytes_are_no_catalogue(content):
    assert read_or_none(content) is None


@given(SETTINGS, some.dictionaries(NAMES, VALUES, max_size=1))
@example({"source": {"path": "~\0"}}, {})
@example({}, {"\ud800": 1})
@example({"adapter": "a/" + "b" * 5000}, {})
def test_a_catalogue_that_reads_can_be_written_and_read_again(settings, more):
    content = json.dumps({"models": {"m": BASE | nested(settings) | more}}).encode()
    if catalog := read_or_none(content):
        own = json.loads(json.dumps(catalog.own["m"]))
        YAML(typ="safe", pure=True).dump({"models": {"m": own}}, written := io.BytesIO())
        assert read(written.getvalue()).models == catalog.models


def test_an_emoji_may_be_escaped_as_json_does():
    content = json.dumps({"models": {"m": BASE | {"label": "😀"}}}).encode()
    assert read(content).models["m"].label == "😀"


@given(SETTINGS)
def test_an_edit_reads_as_if_the_file_had_been_written_so(settings):
    plain = {key: value for key, value in settings.items() if key not in BASE}
    written = read_or_none(json.dumps({"models": {"m": BASE | nested(plain)}}).encode())
    if written:
        start = b"models:\n  m:\n    backend: dashinfer\n    source: {path: folder}\n"
        edits = [Edit(path_of("m", key), value) for key, value in plain.items()]
        assert read(with_edits(start, edits)).models == written.models


@given(some.binary() | VALUES.map(lambda value: json.dumps(value).encode()))
def test_stray_bytes_are_no_di_config(content):
    try:
        transfer.read_import(content)
    except UserError as error:
        assert "JSON" in str(error) or "UTF-8" in str(error) or "DashInfer's" in str(error)
    else:
        raise AssertionError("It was taken for one.")


@given(
    some.dictionaries(some.sampled_from(list(KEYS)), VALUES, max_size=2),
    some.dictionaries(NAMES, VALUES, max_size=1),
)
def test_a_di_config_that_imports_comes_back_through_the_catalogue(values, more):
    config, imported = DiConfig({"model_name": "mine", **more}), None
    for name, value in values.items():
        config.set(name, value)
    with suppress(UserError):
        imported = transfer.read_import(json.dumps(config.data).encode())
    if imported:
        catalog = read(b"models:\n  m: {backend: dashinfer, source: {path: folder}}\n")
        added = entries.adding(catalog, transfer.imported_values(imported, BASE), "new")
        entry = read(with_edits(catalog.content, [added])).models["new"]
        exported = json.loads(transfer.export(entry, None).content)
        assert json.dumps(exported) == json.dumps(config.data)
