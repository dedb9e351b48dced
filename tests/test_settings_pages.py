"""The Settings and Models pages in Chromium."""

import json
import shutil
from contextlib import closing

from playwright.sync_api import expect

from access.roles import User
from history.conversations import Conversations
from history.database import Database
from tests.browser import button, choose, dashboard, open_page, send, settle, turn
from tests.checkpoints import described, write_catalog
from tests.di_configs import changed, encoded
from tests.hub_server import MODEL, Hub, files_in
from tests.servers import OpenAi, delta, usage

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


def part(page, key):
    return page.locator(f".st-key-{key}")


def go(page, name):
    page.get_by_role("link", name=name).click()


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def type_in(box, value):
    box.fill(str(value))
    box.blur()


def test_in_chinese_import_make_precise_try_save_see_and_undo(browser, models, tmp_path, home):
    catalog = plain_catalog(tmp_path, models)
    brought = changed(model_name="YOUR-MODEL-NAME", engine_max_length=256, max_length=48)
    with dashboard(catalog) as server:
        page = open_page(browser, f"{server.url}/settings", locale="zh-CN")
        tab(page, "di_config.json")
        upload = {"name": "di_config.json", "mimeType": "application/json"}
        page.locator("input[type=file]").set_input_files({**upload, "buffer": encoded(brought)})
        expect(part(page, "line-model_path")).to_contain_text("并不是模型的来源")
        expect(page.get_by_text("只是占位符").first).to_be_visible()
        expect(button(page, "添加为模型")).to_be_disabled()
        type_in(page.get_by_label("这个文件用于哪个模型？"), models.small)
        expect(page.get_by_text("135M 参数")).to_be_visible()
        button(page, "添加为模型").click()
        expect(part(page, "notice")).to_contain_text("已导入")
        imported = catalog.read_text("utf-8")

        expect(part(page, "setting-style")).to_contain_text("当前为 0.9")
        page.get_by_text("精确", exact=True).click()
        expect(part(page, "review")).to_contain_text("温度从 0.9 改为 0.2")
        expect(part(page, "review")).to_contain_text("无需重新加载")
        button(page, "先试一试").click()
        page.get_by_label("用来试的问题").fill("Tell me a story.")
        button(page, "两边都问").click()
        expect(button(part(page, "trial"), "实际参数")).to_have_count(2, timeout=300_000)
        seeds = []
        for place, temperature in enumerate(("0.9", "0.2")):
            button(part(page, "trial"), "实际参数").nth(place).click()
            expect(page.get_by_role("row", name="温度")).to_contain_text(temperature)
            seeds.append(page.get_by_role("row", name="随机种子").inner_text())
            page.keyboard.press("Escape")
            expect(page.get_by_test_id("stPopoverBody")).to_be_hidden()
        assert seeds[0] == seeds[1] and catalog.read_text("utf-8") == imported

        button(page, "保存").click()
        expect(part(page, "notice")).to_contain_text("温度从 0.9 改为 0.2")
        assert catalog.read_text("utf-8") == imported.replace(
            "temperature: 0.9", "temperature: 0.2"
        )
        tab(page, "di_config.json")
        with page.expect_download() as download:
            button(page, "下载 di_config.json").click()
        brought["generation_config"]["temperature"] = 0.2
        assert json.loads(download.value.path().read_bytes()) == brought

        go(page, "对话")
        send(page, "Hello")
        expect(button(turn(page, 0), "重试")).to_have_count(2)
        button(turn(page, 0), "实际参数").last.click()
        expect(page.get_by_role("row", name="温度")).to_contain_text("0.2")
        page.keyboard.press("Escape")
        store = Conversations(Database(home / "history.sqlite3"))
        record = store.records(store.latest(User(), 1)[0].id, User())[-1]
        assert (record.backend, record.settings["temperature"]) == ("dashinfer", 0.2)

        go(page, "设置")
        tab(page, "历史版本")
        button(page, "撤销").first.click()
        expect(part(page, "notice")).to_contain_text("温度从 0.2 改为 0.9")
        assert catalog.read_text("utf-8") == imported

        button(page, "English").click()
        expect(page.get_by_role("link", name="History")).to_be_visible()
        settle(page)
        page.reload()
        expect(page.get_by_role("link", name="History")).to_be_visible()


def test_refusals_other_edits_and_a_broken_file(browser, models, tmp_path):
    catalog = plain_catalog(tmp_path, models)
    with dashboard(catalog, ABREAST_MEMORY_GB="0.2") as server:
        page = open_page(browser, f"{server.url}/settings")
        context = part(page, "setting-context_length")
        expect(context).to_contain_text("Set for this model")
        type_in(context.get_by_role("spinbutton"), 3)
        expect(context).to_contain_text("The least is 16")
        type_in(context.get_by_role("spinbutton"), 4096)
        expect(part(page, "review")).to_contain_text("would not fit")
        expect(button(page, "Save")).to_be_disabled()
        page.get_by_role("button", name="Set “Context length” to").click()
        expect(part(page, "review")).to_contain_text("reloads at its next reply")

        elsewhere = catalog.read_text("utf-8").replace("256", "300") + "    label: Mine\n"
        catalog.write_text(elsewhere, "utf-8")
        button(page, "Save").click()
        expect(part(page, "review")).to_contain_text("was changed elsewhere, to 300")
        assert catalog.read_text("utf-8") == elsewhere
        button(page, "Keep mine").click()
        button(page, "Save").click()
        expect(part(page, "notice")).to_contain_text("Mine: Context length goes from 300 to")
        button(page, "Undo").click()
        expect(part(page, "notice")).to_contain_text("Undone")
        assert catalog.read_text("utf-8") == elsewhere

        tab(page, "YAML")
        type_in(page.get_by_role("textbox"), elsewhere.replace("label", "lable"))
        expect(page.get_by_text("Line 8: “lable” is not a setting")).to_be_visible()
        type_in(page.get_by_role("textbox"), good := elsewhere.replace("Mine", "Ours"))
        button(page, "Save").click()
        expect(part(page, "notice")).to_contain_text("Name goes from Mine to Ours")

        catalog.write_text(good.replace("300", "3oo"), "utf-8")
        go(page, "Models")
        expect(page.get_by_text("Line 7: context_length cannot be")).to_be_visible()
        expect(part(page, "card-tiny")).to_contain_text("Ours")
    with dashboard(catalog) as server:
        page = open_page(browser, server.url)
        page.get_by_role("button", name="Use the last good version").click()
        expect(page.get_by_test_id("stChatInputTextArea")).to_be_visible()
        assert "3oo" in catalog.read_text("utf-8")
        button(page, "Put the last good version back").first.click()
        expect(page.get_by_text("Line 7")).to_have_count(0)
        assert catalog.read_text("utf-8") == good


def test_a_model_is_added_fetched_loaded_copied_and_removed(
    browser, models, tmp_path, own_conversions
):
    own = shutil.copytree(models.sharded, tmp_path / "own")
    catalog = write_catalog(tmp_path, {"own": described(own, label="*own* [x](y)")})
    cache = tmp_path / "hub"
    with (
        closing(Hub(files_in(models.tiny))) as hub,
        dashboard(catalog, HF_ENDPOINT=hub.url, HF_HUB_CACHE=str(cache)) as server,
    ):
        page = open_page(browser, f"{server.url}/models")
        expect(part(page, "card-own")).to_contain_text("*own* [x](y)")

        def look_up(text):
            page.get_by_label("A hub id").fill(text)
            button(page, "Look it up").click()

        def more(card, action):
            button(card, "More").click()
            page.get_by_role("menuitem", name=action).click()

        look_up("https://huggingface.co/datasets/owner/model")
        expect(part(page, "adding")).to_contain_text("not a model's page")
        look_up(f"https://huggingface.co/{MODEL}/tree/main")
        expect(part(page, "adding")).to_contain_text("will run on dashinfer")
        assert not any(name.endswith(".safetensors") for name, _ in hub.sent)
        button(page, "Add").click()
        card = part(page, "card-model")
        button(card, "Download").click()
        expect(card).to_contain_text("Ready")
        button(card, "Load").click()
        expect(card).to_contain_text("Loaded", timeout=300_000)
        expect(card).to_contain_text("passed")
        button(card, "Unload").click()
        expect(card).to_contain_text("Ready")

        more(card, "Duplicate")
        more(copy := part(page, "card-model-copy"), "Remove")
        expect(copy).to_contain_text("Stays, as model needs it too")
        button(copy, "Remove").click()
        expect(copy).to_have_count(0)
        more(card, "Free disk space")
        expect(card).to_contain_text("To be deleted: The weights downloaded from Hugging Face")
        button(card, "Delete the files").click()
        expect(card).to_contain_text("Not downloaded")
        assert not list(cache.rglob("*.safetensors"))
        button(card, "Settings").click()
        expect(page.get_by_role("combobox")).to_have_value("model")
        choose(page, page.get_by_role("combobox"), "All models (the defaults)")
        expect(part(page, "setting-context_length")).to_contain_text("a value of their own")


def test_a_server_is_added_and_reasons_beside_a_local_model(browser, models, tmp_path):
    catalog = write_catalog(
        tmp_path, {"tiny": described(models.tiny, generation={"max_new_tokens": 4})}
    )
    with (
        closing(OpenAi(key="right")) as far,
        dashboard(catalog, GOOD="right", BAD="wrong") as server,
    ):
        page = open_page(browser, f"{server.url}/models")
        page.get_by_text("Add a server").click()
        page.get_by_label("Server address").fill(f"127.0.0.1:{far.server_port}")
        for variable, said in (("BAD", "refused the key"), ("GOOD", "lacked /v1")):
            page.get_by_role("textbox", name="Key's variable").fill(variable)
            button(page, "Test the connection").click()
            expect(part(page, "adding")).to_contain_text(said)
        button(page, "Add").click()
        expect(part(page, "card-big")).to_contain_text("Ready")
        button(part(page, "card-big"), "Settings").click()
        page.get_by_text("Advanced").click()
        expect(part(page, "setting-timeout_s")).to_be_visible()
        expect(part(page, "setting-threads")).to_have_count(0)
        part(page, "setting-dialect").get_by_text("ollama").click()
        expect(part(page, "setting-top_k")).to_contain_text("does not apply this setting")
        button(page, "Save").click()
        expect(part(page, "notice")).to_contain_text("Dialect goes from not set to ollama")

        pieces = ("<thi", "nk>Let me *see*", ".</think>", "\n\nIt is 4.")
        far.scripts = [[*(delta(content=piece) for piece in pieces), delta("stop"), usage(9, 12)]]
        go(page, "Chat")
        send(page, "What is 2 + 2?")
        expect(button(turn(page, 0), "Retry")).to_have_count(2)
        expect(turn(page, 0)).to_contain_text("Answer began after")
        expect(page.get_by_text("It is 4.")).to_be_visible()
        expect(page.get_by_text("Let me *see*.")).to_be_hidden()
        turn(page, 0).locator("summary").click()
        expect(page.get_by_text("Let me *see*.")).to_be_visible()
        button(turn(page, 0), "Prompt sent").first.click()
        expect(page.get_by_test_id("stPopoverBody")).to_contain_text("<|im_start|>user")
