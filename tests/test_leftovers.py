"""What earlier weights left in the cache."""

from filelock import FileLock

from common.folders import cache_folder
from tests.checkpoints import entry
from weights.leftovers import supersede


def test_a_folder_goes_once_no_weights_give_it_and_nobody_is_building_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ABREAST_CACHE", str(tmp_path))
    converted = cache_folder("converted")

    def after(weights, give):
        (converted / give).mkdir(exist_ok=True)
        supersede(entry(weights), converted / give)
        return sorted(folder.name for folder in converted.glob("*/"))

    assert after("original", give="1") == after("its copy", give="1") == ["1"]
    assert after("original", give="2") == ["1", "2"]
    assert after("its copy", give="3") == ["2", "3"]
    with FileLock(converted / "3.lock"):
        assert after("its copy", give="2") == ["2", "3"]
