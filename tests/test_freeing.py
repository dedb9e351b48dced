"""Freeing disk space deletes only what Abreast fetched or made."""

import os
import random
import shutil
from contextlib import closing

import pytest
from huggingface_hub import hf_hub_download
from modelscope_hub import HubApi, HubConfig

from common.folders import cache_folder
from common.jobs import Cancelled, Job
from manage.models.space import free_space
from manage.workspace import Workspace
from tests.checkpoints import write_catalog
from tests.hub_server import COMMIT, MODEL, Hub, files_in
from weights.hubs import ownership, sources

WEIGHTS = "model.safetensors"


class Downloads:
    """One model in a hub's cache, which Abreast and the hub's own client both download to."""

    def __init__(self, place, workspace):
        self.place, self.workspace = place, workspace
        self.entry = workspace.catalog().entry("m")
        self.repo = sources.repo_at(place, MODEL)

    @property
    def file(self):
        return self.repo.cached_folder() / WEIGHTS

    def by_abreast(self):
        return sources.obtain(self.entry, Job())

    def by_another(self, name=WEIGHTS):
        if self.place == "modelscope":
            HubApi(HubConfig()).download_repo(MODEL, "model", allow_patterns=[name])
        else:
            hf_hub_download(MODEL, name, cache_dir=self.repo.cache(), endpoint=self.repo.endpoint())

    def begun_by_abreast(self):
        def stop(length):
            if length:
                raise Cancelled

        with pytest.raises(Cancelled):
            self.repo.fetch(WEIGHTS, stop)

    def deleted_by_another(self):
        self.file.resolve().unlink(missing_ok=True)
        self.file.unlink(missing_ok=True)

    def damage(self):
        self.file.write_bytes(self.file.read_bytes()[:-1] + b"!")

    def free(self, **how):
        workspace = self.workspace
        return free_space(self.entry, workspace.catalog(), workspace.model_manager, **how)


@pytest.fixture(params=["modelscope", "huggingface"])
def downloads(request, hubs, tmp_path, monkeypatch):
    monkeypatch.setenv("ABREAST_CACHE", str(tmp_path / "cache"))
    entries = {"m": {"backend": "transformers", "source": {request.param: MODEL}}}
    entries["other"] = {"backend": "transformers", "source": {"path": "elsewhere"}}
    with closing(Workspace(write_catalog(tmp_path, entries))) as workspace:
        made = Downloads(request.param, workspace)
        assert made.repo.cache().is_relative_to(tmp_path)
        sources.inspect(made.entry, Job())
        yield made


def test_another_programs_download_goes_only_when_that_is_asked_for(downloads):
    downloads.by_another()
    size = downloads.file.stat().st_size
    downloads.by_abreast()
    downloads.repo.fetch(WEIGHTS, lambda _: None)
    assert downloads.free() == 0 and downloads.file.exists()
    assert downloads.free(others_downloads=True) == size and not downloads.file.exists()
    downloads.by_abreast()
    assert downloads.free() == size and not downloads.file.exists()


def test_a_download_from_before_abreast_kept_notes_stays(downloads):
    downloads.by_abreast()
    shutil.rmtree(cache_folder("fetched"))
    downloads.by_abreast()
    assert downloads.free() == 0 and downloads.file.exists()


def test_mending_another_programs_file_does_not_make_it_abreasts(downloads):
    downloads.by_another()
    sources.download(downloads.repo, {WEIGHTS: 1}, Job(), None)
    sound = downloads.file.read_bytes()
    downloads.damage()
    downloads.by_abreast()
    assert downloads.free() == 0 and downloads.file.read_bytes() == sound


def test_abreasts_file_that_has_decayed_is_its_own_once_mended(downloads):
    downloads.by_abreast()
    before = downloads.file.stat()
    downloads.damage()
    os.utime(downloads.file, ns=(before.st_atime_ns, before.st_mtime_ns))
    downloads.by_abreast()
    assert downloads.free() == before.st_size


def test_only_abreasts_shards_of_a_model_go(downloads, models, monkeypatch):
    shutil.rmtree(downloads.repo.cache())
    with closing(Hub(files_in(models.sharded))) as hub:
        monkeypatch.setenv(downloads.repo.endpoint_variable, hub.url)
        first = min(name for name in hub.files if name.endswith(".safetensors"))
        downloads.by_another(first)
        shards = downloads.by_abreast().weight_files
    assert downloads.free() > 0 and [file.name for file in shards if file.exists()] == [first]


def test_after_any_history_the_weights_go_only_if_abreast_was_first(downloads):
    chance, fetched_by = random.Random(1), None
    steps = ["by_abreast", "by_another", "begun_by_abreast", "deleted_by_another", "free", "free"]
    outcomes = set()
    for step in chance.choices(steps, k=60):
        if step == "begun_by_abreast" and fetched_by:
            continue
        getattr(downloads, step)()
        if step == "free":
            outcomes.add(fetched_by)
        if step.startswith("by_"):
            fetched_by = fetched_by or step
        elif step == "deleted_by_another" or (step == "free" and fetched_by == "by_abreast"):
            fetched_by = None
        assert downloads.file.exists() == bool(fetched_by)
    assert outcomes == {None, "by_abreast", "by_another"}


@pytest.mark.parametrize("downloads", ["huggingface"], indirect=True)
def test_a_file_that_another_program_finishes_first_is_not_abreasts(downloads):
    def meanwhile(length):
        if length and not downloads.file.exists():
            downloads.by_another()

    downloads.repo.fetch(WEIGHTS, meanwhile)
    assert downloads.free() == 0 and downloads.file.exists()


@pytest.mark.parametrize("downloads", ["huggingface"], indirect=True)
def test_another_programs_revision_of_abreasts_blob_stays(downloads):
    first = downloads.by_abreast().folder
    newer = shutil.copytree(first, first.with_name("d" * len(COMMIT)), symlinks=True)
    (first.parents[1] / "refs" / "main").write_text(newer.name)
    assert downloads.free() == 0 and (newer / WEIGHTS).exists()


@pytest.mark.parametrize("downloads", ["modelscope"], indirect=True)
def test_what_another_program_has_begun_or_has_outdated_stays_theirs(downloads):
    begun = downloads.file.with_name(f"{WEIGHTS}.incomplete")
    begun.write_bytes(b"\0")
    assert downloads.free() == 0 and begun.exists()
    begun.unlink()
    downloads.file.write_bytes(b"An older version, which the client replaces.")
    downloads.begun_by_abreast()
    downloads.by_abreast()
    assert downloads.free() == 0 and downloads.file.exists()


def test_a_download_that_was_killed_is_abreasts_once_it_is_finished(downloads, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(ownership, "_settle", lambda *_: None)
        downloads.begun_by_abreast()
    downloads.by_abreast()
    assert downloads.free() > 0 and not downloads.file.exists()


@pytest.mark.parametrize("downloads", ["huggingface"], indirect=True)
def test_the_page_says_what_stays_and_asks_anew_each_time(downloads, open_app):
    downloads.by_another()
    card = open_app(downloads.workspace, "models").part("card-m")
    card.choose("Free disk space")
    card.shows("Stays, as another program may use it: The weights downloaded from Hugging Face")
    assert not card.labelled("Delete the files")
    card.fill("Also delete what other programs may use", True)
    card.click("Cancel")
    card.choose("Remove")
    assert not card.labelled("Remove, and delete the files")
    card.fill("Also delete what other programs may use", True)
    card.shows("To be deleted: The weights")
    card.click("Remove, and delete the files")
    assert not downloads.file.exists()
