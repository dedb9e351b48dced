"""What a member may do, with no page in between."""

from contextlib import closing

import pytest

from access.roles import User
from catalog.fields import FIELDS, names_in, path_of
from catalog.saving import Edit
from common.errors import UserError
from common.units import GB
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from manage.models import entries
from manage.models.space import free_space
from manage.settings.catalog_editor import CatalogEditor
from manage.settings.trial import Trial
from manage.settings.unsaved import UnsavedChanges
from manage.workspace import Workspace
from tests.browser import wait_for
from tests.checkpoints import described, write_catalog

MEMBER, OTHER, ADMIN = User("m", admin=False), User("o", admin=False), User("boss")
WRITTEN = """\
models:
  a:
    backend: scripted
    source: {modelscope: o/a, huggingface: o/a}
    system_prompt: &shared Be brief.
  b:
    backend: scripted
    source: {path: *shared}
"""
MEMBERS = {"max_new_tokens": 9, "temperature": 0, "top_p": 0.5, "top_k": 2, "seed": 1}
MEMBERS |= {"repetition_penalty": 2, "presence_penalty": 1, "frequency_penalty": 1, "stop": ["x"]}
MEMBERS |= {"ignore_eos": True, "thinking": True, "system_prompt": "Hi", "context_length": 99}
MEMBERS |= {"choices": ["x"], "json_schema": '{"type": "object"}'}
MEMBERS |= {"examples": [{"question": "x", "answer": "y"}], "question_format": "Q: {{question}}"}
ADMINS = {"max_batch": 2, "threads": 1, "precision": "float32", "device": "cuda", "cpus": "0"}
ADMINS |= {"label": "x", "licence": "x", "backend": "transformers", "source": {"path": "x"}}
ADMINS |= {"revision": "x", "trust_remote_code": True, "adapter": "o/x", "chat_format": "{{ 1 }}"}
ADMINS |= {"url": "http://127.0.0.1:9", "remote_model": "x", "api_key_env": "X", "dialect": "x"}
ADMINS |= {"timeout_s": 1, "di_config": "{}", "gguf": "x.gguf", "speculation": "lookup"}
ADMINS |= {"draft_model": "o/x"}


@pytest.fixture
def workspace(scripted_workspace):
    scripted_workspace.catalog_file.write_text(WRITTEN)
    return scripted_workspace


def catalog_editor(workspace, user):
    return CatalogEditor(user, workspace.catalog_store, workspace.registry)


def edit(workspace, user, scope, key, value):
    seen = workspace.catalog().written["models"].get(scope, {}).get(key)
    return catalog_editor(workspace, user).edit([Edit(path_of(scope, key), value, seen)])


def refused(workspace, action, words="Only an admin"):
    before = workspace.catalog_store.content()
    with pytest.raises(UserError, match=words):
        action()
    assert workspace.catalog_store.content() == before


def test_every_setting_has_its_role():
    assert MEMBERS.keys() | ADMINS.keys() == FIELDS.keys()


@pytest.mark.parametrize("scope", ["b", None])
def test_a_member_changes_and_undoes_members_settings(workspace, scope):
    for key in MEMBERS.keys() & names_in(scope):
        saved = edit(workspace, MEMBER, scope, key, MEMBERS[key])
        assert saved.after != saved.before
        assert catalog_editor(workspace, MEMBER).undo(saved).after == WRITTEN.encode()


@pytest.mark.parametrize("key", ADMINS)
def test_no_way_leads_a_member_to_an_admins_setting(workspace, key):
    member, old = catalog_editor(workspace, MEMBER), workspace.catalog()
    refused(workspace, lambda: edit(workspace, MEMBER, "b", key, ADMINS[key]))
    refused(workspace, lambda: UnsavedChanges("b", MEMBER).change(key, ADMINS[key], old))
    saved = edit(workspace, ADMIN, "b", key, ADMINS[key])
    tried = old.models["b"], workspace.catalog().models["b"]
    refused(workspace, lambda: Trial(workspace.registry, *tried, "Hi", MEMBER))
    refused(workspace, lambda: member.undo(saved))
    catalog_editor(workspace, ADMIN).undo(saved)
    refused(workspace, lambda: member.restore(saved.before, saved.after))
    assert not member.may_go(old, workspace.catalog_store.parse(saved.after))


def test_nor_do_the_defaults_an_alias_or_the_order_of_hubs(workspace):
    member, now = catalog_editor(workspace, MEMBER), WRITTEN.encode()
    refused(workspace, lambda: edit(workspace, MEMBER, None, "threads", 1), "“Threads”")
    refused(workspace, lambda: edit(workspace, MEMBER, "a", "system_prompt", "x"), "“Source”")
    swapped = now.replace(b"modelscope: o/a, huggingface", b"huggingface: o/a, modelscope")
    refused(workspace, lambda: member.restore(now, swapped), "“Source”")
    assert not workspace.catalog_store.versions.latest(1)


def test_adding_deleting_probing_and_raw_text_are_the_admins(workspace):
    member, catalog, now = catalog_editor(workspace, MEMBER), workspace.catalog(), WRITTEN.encode()
    new = entries.new_values({"source": {"path": "x"}})
    for action in (
        lambda: member.edit([entries.adding(catalog, new)]),
        lambda: member.edit([entries.duplicating(catalog, "a")]),
        lambda: member.edit([entries.removing(catalog, "b")]),
        lambda: member.rewrite(now, now + b"# A remark.\n"),
        lambda: entries.look_up("folder", catalog, MEMBER),
        lambda: entries.probe("127.0.0.1:9", "", MEMBER),
        lambda: free_space(catalog.models["a"], catalog, workspace.model_manager, MEMBER),
    ):
        refused(workspace, action)
    workspace.catalog_file.write_text("models: [")
    refused(workspace, lambda: member.restore(b"models: [", now))
    assert catalog_editor(workspace, ADMIN).restore(b"models: [", now).after == now


def test_a_members_context_length_has_to_fit(models, tmp_path):
    file = write_catalog(tmp_path, {"m": described(models.tiny)})
    with closing(Workspace(file)) as workspace:
        workspace.registry.budget = GB // 5
        member, entry = catalog_editor(workspace, MEMBER), workspace.catalog().models["m"]
        path, huge = path_of("m", "context_length"), {"engine": {"context_length": 10**6}}
        refused(workspace, lambda: member.edit([Edit(path, 10**6, "256")]), "at most")
        tried = entry, entry.with_values(huge)
        refused(workspace, lambda: Trial(workspace.registry, *tried, "Hi", MEMBER), "not fit")
        member.edit([Edit(path, 300, "256")])
        assert workspace.catalog().models["m"].engine.context_length == 300


@pytest.mark.parametrize("allowed", [MEMBER, ADMIN])
def test_only_its_starter_or_an_admin_stops_or_deletes_a_run(workspace, scripted, allowed):
    scripted.may_finish.clear()
    tests, plan = workspace.speed_tests, Plan(("a",), Grid((16,), (2,), (1,), 1))
    test = workspace.runner.start(tests.prepare(plan, workspace.catalog(), MEMBER.id))
    wait_for(lambda: scripted.requests)
    refused(workspace, lambda: test.cancel(OTHER), "Only whoever started")
    assert not test.job.cancelled
    test.cancel(allowed)
    assert test.job.wait(60) and test.result.status == "cancelled"
    refused(workspace, lambda: tests.delete(test.result, OTHER), "Only whoever started")
    assert tests.store.get(test.result.id)
    tests.delete(test.result, allowed)
    assert tests.get(test.result.id) is None


def test_only_its_starter_or_an_admin_cancels_a_load(workspace, scripted):
    scripted.may_load.clear()
    job = workspace.model_manager.load(entry := workspace.catalog().models["a"], MEMBER)
    refused(workspace, lambda: workspace.model_manager.cancel(entry, OTHER), "Only whoever started")
    assert not job.cancelled
    workspace.model_manager.cancel(entry, MEMBER)
    assert job.wait(60) and job.cancelled


def test_a_catalogue_cannot_send_abreasts_own_secrets_to_a_server(workspace):
    for name in ("ABREAST_PASSWORD", "$ABREAST_ADMIN_PASSWORD", "abreast_api_key"):
        with pytest.raises(UserError, match="never sent"):
            edit(workspace, ADMIN, "b", "api_key_env", name)
        with pytest.raises(UserError, match="never sent"):
            entries.probe("127.0.0.1:9", name, ADMIN)
