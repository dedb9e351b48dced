"""What is shipped for a server offers plain HTTP to that machine alone."""

import re
import shlex
from string import Template

from common.addresses import is_loopback
from tests.browser import ROOT


def test_the_systemd_unit_listens_on_loopback():
    unit = (ROOT / "deploy" / "abreast.service").read_text("utf-8")
    variables = dict(re.findall(r"^Environment=(\w+)=(.*)$", unit, re.MULTILINE))
    [command] = re.findall(r"^ExecStart=(.*)$", unit, re.MULTILINE)
    words = shlex.split(Template(command).substitute(variables))
    assert is_loopback(words[words.index("--host") + 1])


def test_the_manuals_docker_command_publishes_on_loopback():
    manual = (ROOT / "docs" / "deploying.md").read_text("utf-8")
    [published] = re.findall(r"^docker run .* -p (\S+)", manual, re.MULTILINE)
    assert is_loopback(published.rsplit(":", 2)[0])
