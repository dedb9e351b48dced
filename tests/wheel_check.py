"""`make check-wheel`: the wheel holds the product, and runs away from the checkout."""

import json
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from urllib.request import Request, urlopen

import psutil
import pytest
from playwright.sync_api import expect

from tests import browser as browsing
from tests.browser import ROOT, dashboard, open_page, settle
from tests.checkpoints import described, write_catalog


def pip(*arguments, python=sys.executable):
    subprocess.run([python, "-m", "pip", "--quiet", *arguments, "--no-deps"], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    pip("wheel", ROOT, "--wheel-dir", folder := tmp_path_factory.mktemp("dist"))
    (built,) = folder.iterdir()
    return built


def product():
    """Every file in a source folder, and every file beside them that the source names."""
    folders = {marker.parent for marker in ROOT.glob("*/__init__.py")} - {ROOT / "tests"}
    found = (file for folder in (*folders, ROOT / ".streamlit") for file in folder.rglob("*"))
    files = {file for file in found if file.is_file() and file.suffix != ".pyc"}
    source = "".join(file.read_text("utf-8") for file in files if file.suffix == ".py")
    named = {ROOT / name for name in re.findall(r'APP_FOLDER / "([^"]+)"', source)}
    return {f"abreast/{file.relative_to(ROOT)}" for file in files | named if not file.is_dir()}


def test_it_holds_all_of_the_product_and_nothing_else_under_one_name(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == product()


def test_installed_elsewhere_it_draws_every_page_and_answers_on_dashinfer(
    wheel, browser, models, tmp_path, monkeypatch
):
    venv.create(new := tmp_path / "environment")
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": new}))
    # It borrows the dependencies. Their .pth files, which lead to the checkout, are not followed.
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    pip("install", "--ignore-installed", wheel, python=new / "bin" / "python")
    monkeypatch.setattr(browsing, "ABREAST", str(new / "bin" / "abreast"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with dashboard(write_catalog(tmp_path, {"tiny": described(models.tiny)})) as server:
        asked = {"model": "tiny", "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 4}
        as_json = {"Content-Type": "application/json"}
        request = Request(f"{server.url}/v1/chat/completions", json.dumps(asked).encode(), as_json)
        with urlopen(request, timeout=600) as response:
            assert json.load(response)["usage"]["completion_tokens"] == 4
        (worker,) = psutil.Process(server.pid).children()
        assert "backends.dashinfer.worker.engine" in worker.cmdline()
        assert worker.environ()["PYTHONPATH"].endswith(str(packages / "abreast"))

        page = open_page(browser, server.url, locale="zh-CN")
        expect(page.get_by_role("link", name="对话")).to_be_visible()
        for link in page.get_by_test_id("stTopNavLink").all():
            link.click()
            expect(link).to_have_attribute("aria-current", "page")
            settle(page)
            expect(page.get_by_test_id("stMain").get_by_role("button").first).to_be_visible()
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
        page.context.close()
