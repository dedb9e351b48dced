"""What earlier weights left in the cache."""

from filelock import FileLock

from backends.dashinfer import runtime
from backends.dashinfer.conversion import DashInferCopy
from common.folders import cache_folder
from common.jobs import Job
from tests.checkpoints import entry
from weights.converted import ConvertedCopy
from weights.fingerprints import name_for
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


def test_each_format_and_precision_of_the_same_weights_keeps_its_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("ABREAST_CACHE", str(tmp_path))

    def after(*copy):
        made = ConvertedCopy(*copy)
        with made.held_for(entry("model"), Job()):
            made.make_whole(made.folder.mkdir, Job())
        return sorted(folder.name for folder in cache_folder("converted").glob("*/"))

    after("old", "one", "f32", "1"), after("old", "two", "f32", "1")
    assert after("old", "two", "q8", "1") == ["old-one-f32-1", "old-two-f32-1", "old-two-q8-1"]
    assert after("old", "two", "q8", "2") == ["old-one-f32-1", "old-two-f32-1", "old-two-q8-2"]
    assert after("retrained", "two", "q8", "2") == ["retrained-two-q8-2"]


def test_a_copy_from_before_there_were_several_is_kept_until_its_weights_change(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("ABREAST_CACHE", str(tmp_path))
    (old := cache_folder("converted") / f"digest-{runtime.PACKAGES.folder().name}-1").mkdir()
    weights = entry("model").model_dump_json(include={"source", "revision", "adapter"})
    (cache_folder("claims") / name_for("converted", weights)).write_text(old.name)
    assert DashInferCopy("digest").folder == old
    for copy, kept in (
        (ConvertedCopy("digest", "two", "q8", "1"), True),
        (DashInferCopy("new"), False),
    ):
        with copy.held_for(entry("model"), Job()):
            assert old.exists() == kept
