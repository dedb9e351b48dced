import re

from scripts import settings_reference
from tests.browser import ROOT


def test_the_settings_reference_is_current():
    assert settings_reference.FILE.read_text("utf-8") == settings_reference.reference()


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links and [link for link in links if not link.exists()] == []
