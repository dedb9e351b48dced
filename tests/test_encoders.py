"""Sentence encoders in the catalogue: which one suits the rows, and where none is offered."""

import json
import shutil
from types import SimpleNamespace

import pytest

from backends.kinds import backend_rules
from catalog.reading import SHIPPED, read_catalog
from common.errors import BadRequest
from common.jobs import Job
from compare.encoders import encoders_for, proposed_encoder
from compare.previews import Readiness
from tests.checkpoints import described, write_catalog
from weights.encoders import CHINESE, ENGLISH, MULTILINGUAL

IN_ENGLISH = ["Where is my card?", "Refund, please", "Wrong fee", "The café charged me twice"]
IN_CHINESE = ["我的卡在哪里？", "请退款", "iPhone 上的 App 打不开", "手续费不对"]


@pytest.mark.parametrize(
    ("texts", "best"),
    [
        (IN_ENGLISH, ENGLISH),
        (IN_ENGLISH * 5000, ENGLISH),
        (IN_CHINESE, CHINESE),
        (IN_ENGLISH * 9 + IN_CHINESE, MULTILINGUAL),
        (IN_ENGLISH + IN_CHINESE, MULTILINGUAL),
        (["カードが届きません", "返金をお願いします"], MULTILINGUAL),
        (["Wo ist meine Karte?", "Bitte um Erstattung", "Dónde está mi tarjeta"], MULTILINGUAL),
        (["Где моя карта?"], MULTILINGUAL),
        ([], MULTILINGUAL),
    ],
)
def test_the_rows_language_decides(texts, best):
    assert encoders_for(texts)[0] == best


def test_an_older_catalogue_gets_a_shipped_encoder_that_can_be_reached(tmp_path):
    own = {"backend": "transformers", "source": {"huggingface": ENGLISH}}
    catalog = read_catalog(write_catalog(tmp_path, {"own": own}), backend_rules())
    unreachable = set()

    def readiness(entry):
        return Readiness.UNREACHABLE if entry.id in unreachable else Readiness.TO_DOWNLOAD

    previews = SimpleNamespace(readiness=readiness)
    assert proposed_encoder(IN_ENGLISH, catalog, previews).id == "own"
    assert proposed_encoder(IN_CHINESE, catalog, previews).id == "chinese-encoder"
    unreachable.add("chinese-encoder")
    assert proposed_encoder(IN_CHINESE, catalog, previews).id == "multilingual-encoder"


def test_the_shipped_encoders_are_on_both_hubs():
    models = read_catalog(SHIPPED, backend_rules()).models.values()
    sources = [entry.source for entry in models]
    for name in (ENGLISH, MULTILINGUAL, CHINESE):
        assert {"modelscope": name, "huggingface": name} in sources


def test_an_added_encoder_is_offered_for_nothing_but_teaching(open_app, models, tmp_path):
    from ui import session

    folder = shutil.copytree(models.tiny, tmp_path / "encoder")
    config = json.loads((folder / "config.json").read_text())
    as_encoder = {"model_type": "bert", "architectures": ["BertModel"]}
    (folder / "config.json").write_text(json.dumps(config | as_encoder))
    page = open_app(write_catalog(tmp_path, {"writer": described(models.tiny)}), "models")
    page.fill("A hub id", str(folder))
    page.click("Look it up")
    page.part("adding").shows("It is a sentence encoder")
    page.click("Add")
    page.part("card-encoder").shows("only for teaching")

    workspace = session._workspace
    encoder = workspace.catalog().entry("encoder")
    assert encoder.backend == "transformers"
    assert session.most_promising(workspace.catalog()) == ["writer"]
    with pytest.raises(BadRequest, match="writes no text"):
        workspace.registry.load(encoder, Job())
