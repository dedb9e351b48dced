"""The Settings and Models pages."""

import json
import shutil

import pytest

from access.roles import User
from history.conversations import Conversations
from history.database import Database
from tests import servers
from tests.app import as_read
from tests.checkpoints import described, write_catalog
from tests.di_configs import changed, encoded
from tests.hub_server import MODEL
from tests.servers import LightLlm, OpenAi, delta, usage
from ui.replies import draw_reply

PLAIN = """\
defaults: {{engine: {{precision: float32, threads: 1}}}}  # Ours.
models:
  tiny:
    backend: dashinfer   # fast
    source: {{path: "{folder}"}}
    engine:
      context_length: 256
"""


def plain_catalog(tmp_path, models):
    (file := tmp_path / "models.yaml").write_text(PLAIN.format(folder=models.tiny), "utf-8")
    return file


def setting_used(scope, name):
    (row,) = (line for line in scope.text.splitlines() if line.startswith(f"{name} ("))
    return row.rpartition(" | ")[2]


def test_in_chinese_import_make_precise_try_save_see_and_undo(open_app, models, tmp_path, home):
    catalog = plain_catalog(tmp_path, models)
    brought = changed(model_name="YOUR-MODEL-NAME", engine_max_length=256, max_length=48)
    page = open_app(catalog, "settings", locale="zh-CN")
    notice, review, trial = page.part("notice"), page.part("review"), page.part("trial")
    page.open_tab("导入与导出")
    page.upload("di_config.json", encoded(brought))
    page.part("line-model_path").shows("并不是模型的来源")
    page.shows("只是占位符")
    page.click("添加为模型")
    notice.shows("请先说明这个文件对应哪个模型。")
    page.fill("这个文件用于哪个模型？", str(models.sharded))
    page.shows("13M 参数")
    page.click("添加为模型")
    notice.shows("已导入")
    imported = catalog.read_text("utf-8")

    assert "当前为 0.9" in as_read(page.part("setting-style").widget("回答风格").help)
    page.choose("精确")
    review.shows("温度从 0.9 改为 0.2")
    review.shows("无需重新加载")
    page.click("先试一试")
    page.fill("用来试的问题", "Tell me a story.")
    page.click("两边都问")
    trial.shows("实际参数", times=2, seconds=600)
    seeds = []
    for side, temperature in ((trial.column(0), "0.9"), (trial.column(1), "0.2")):
        side.open_popover("实际参数")
        assert setting_used(side, "温度") == temperature
        seeds.append(setting_used(side, "随机种子"))
    assert seeds[0] == seeds[1] and catalog.read_text("utf-8") == imported

    page.click("保存")
    notice.shows("温度从 0.9 改为 0.2")
    assert catalog.read_text("utf-8") == imported.replace("temperature: 0.9", "temperature: 0.2")
    page.open_tab("导入与导出")
    brought["generation_config"]["temperature"] = 0.2
    assert json.loads(page.download("下载 di_config.json")) == brought

    page.go("chat")
    page.send("Hello")
    page.part("turn-0").shows("重试", times=2, seconds=600)
    reply = page.part("turn-0").column(1)
    reply.open_popover("实际参数")
    assert setting_used(reply, "温度") == "0.2"
    store = Conversations(Database(home / "history.sqlite3"))
    record = store.records(store.latest(User(), 1)[0].id, User())[-1]
    assert (record.backend, record.settings["temperature"]) == ("dashinfer", 0.2)

    page.go("settings")
    page.open_tab("历史版本")
    page.click("撤销", nth=0)
    notice.shows("温度从 0.2 改为 0.9")
    assert catalog.read_text("utf-8") == imported


def test_refusals_other_edits_and_a_broken_file(open_app, models, tmp_path, monkeypatch):
    monkeypatch.setenv("ABREAST_MEMORY_GB", "0.2")
    catalog = plain_catalog(tmp_path, models)
    page = open_app(catalog, "settings")
    notice, review = page.part("notice"), page.part("review")
    context = page.part("setting-context_length")
    context.shows("Set for this model")
    context.fill("How much of the conversation", 3)
    context.shows("The least is 16")
    context.fill("How much of the conversation", 4096)
    review.shows("would not fit")
    assert page.widget("Save").disabled
    page.click("Set “Context length” to")
    review.shows("reloads at its next reply")

    elsewhere = catalog.read_text("utf-8").replace("256", "300") + "    label: Mine\n"
    catalog.write_text(elsewhere, "utf-8")
    page.click("Save")
    review.shows("was changed elsewhere, to 300")
    assert catalog.read_text("utf-8") == elsewhere
    page.click("Keep mine")
    page.click("Save")
    notice.shows("Mine: Context length goes from 300 to")
    page.click("Undo")
    notice.shows("Undone")
    assert catalog.read_text("utf-8") == elsewhere

    page.open_tab("Edit as text")
    page.fill("models.yaml", elsewhere.replace("label", "lable"))
    page.shows("Line 8: “lable” is not a setting")
    page.fill("models.yaml", good := elsewhere.replace("Mine", "Ours"))
    page.click("Save")
    notice.shows("Name goes from Mine to Ours")

    catalog.write_text(good.replace("300", "3oo"), "utf-8")
    page.go("models")
    page.shows("Line 7: context_length cannot be")
    page.part("card-tiny").shows("Ours")

    page = open_app(catalog)  # As after a restart.
    page.click("Use the last good version")
    assert page.all("chat_input") and "3oo" in catalog.read_text("utf-8")
    page.click("Put the last good version back")
    assert "Line 7" not in page.text and catalog.read_text("utf-8") == good


def test_a_model_is_added_fetched_loaded_copied_and_removed(
    open_app, models, hubs, tmp_path, own_conversions
):
    own = shutil.copytree(models.sharded, tmp_path / "own")
    catalog = write_catalog(tmp_path, {"own": described(own, label="*own* [x](y)")})
    page, hub = open_app(catalog, "models"), hubs["huggingface"]
    page.part("card-own").shows("*own* [x](y)")
    for address, said in (
        ("https://huggingface.co/datasets/owner/model", "not a model's page"),
        (f"https://huggingface.co/{MODEL}/tree/main", "will run on dashinfer"),
    ):
        page.fill("A hub id", address)
        page.click("Look it up")
        page.part("adding").shows(said)
    assert not any(name.endswith(".safetensors") for name, _ in hub.sent)
    page.click("Add")
    card, copy = page.part("card-model"), page.part("card-model-copy")
    card.click("Download")
    card.shows("Ready", seconds=300)
    card.click("Load")
    card.shows("Loaded", seconds=600)
    assert "Self-check: passed" in card.tooltips
    card.click("Unload")
    card.shows("Ready")

    card.choose("Duplicate", "More")
    copy.choose("Remove", "More")
    copy.shows("Stays, as model needs it too")
    copy.click("Remove")
    assert not copy.text
    card.choose("Free disk space", "More")
    card.shows("To be deleted: The weights downloaded from Hugging Face")
    assert list((tmp_path / "hub cache").rglob("*.safetensors"))
    card.click("Delete the files")
    card.shows("Not downloaded")
    assert not list((tmp_path / "hub cache").rglob("*.safetensors"))
    card.click("Settings")
    assert page.chosen("Settings of") == "model"
    page.choose("All models (the defaults)")
    page.part("setting-context_length").shows("a value of their own")


@pytest.mark.slow
def test_a_server_is_added_and_reasons_beside_another_model(open_app, serve, tmp_path, monkeypatch):
    monkeypatch.setenv("GOOD", "right")
    monkeypatch.setenv("BAD", "wrong")
    far = serve(OpenAi, key="right")
    catalog = write_catalog(tmp_path, {"other": servers.described(serve(LightLlm))})
    page = open_app(catalog, "models")
    page.choose("Add a server")
    page.fill("Server address", f"127.0.0.1:{far.server_port}")
    for variable, said in (("BAD", "refused the key"), ("GOOD", "lacked /v1")):
        page.fill("Key's variable", variable)
        page.click("Test the connection")
        page.part("adding").shows(said)
    page.click("Add")
    page.part("card-big").shows("Ready")
    page.part("card-big").click("Settings")
    page.expand("Advanced")
    assert page.containers("setting-timeout_s") and not page.containers("setting-threads")
    page.part("setting-dialect").choose("ollama")
    page.part("setting-top_k").shows("does not apply this setting")
    page.click("Save")
    page.part("notice").shows("Dialect goes from not set to ollama")

    pieces = ("<thi", "nk>Let me *see*", ".</think>", "\n\nIt is 4.")
    far.scripts = [[*(delta(content=piece) for piece in pieces), delta("stop"), usage(9, 12)]]
    page.go("chat")
    page.send("What is 2 + 2?")
    answers = page.part("turn-0")
    answers.shows("Retry", times=2)
    answers.shows("Answer began after")
    (fold,) = answers.all("expander")
    assert not fold.proto.expanded and [line.value for line in fold.text] == ["Let me *see*."]
    assert "It is 4." in answers.text and answers.text.count("Let me") == 1
    answers.column(0).open_popover("Prompt sent")
    answers.column(0).shows("<|im_start|>user")


def test_a_trial_that_ends_while_it_is_drawn_leaves_no_stop_button(
    open_app, scripted, scripted_workspace, monkeypatch
):
    def draw_once_ended(reply):
        scripted.may_finish.set()
        assert reply.job.wait(60)
        return draw_reply(reply)

    page = open_app(scripted_workspace, "settings")
    page.choose("Precise")
    page.click("Try it first")
    scripted.may_finish.clear()
    page.click("Ask both")
    assert page.labelled("Stop", ("button",))
    monkeypatch.setattr("ui.settings.trial.draw_reply", draw_once_ended)
    page.run()
    assert not page.labelled("Stop", ("button",))
