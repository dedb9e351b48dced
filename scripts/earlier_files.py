"""Has a commit's own code write a history and a catalogue: python -m scripts.earlier_files COMMIT

They go into tests/earlier/COMMIT, where tests/test_earlier_files.py opens them with today's code.
Run it before any change to that commit's Python names or pages, as scripts/fill_history.py and
tests/fill_pages.py use them.
"""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from common.folders import APP_FOLDER, cache_folder

CATALOG = """\
version: 1
defaults:  # 所有模型都继承这些设置
  generation: {max_new_tokens: 12, temperature: 0}
models:
  small:
    label: 小模型
    backend: dashinfer
    source: {huggingface: HuggingFaceTB/SmolLM2-135M-Instruct}
    engine: {context_length: 256}
  lost:
    backend: transformers
    source: {path: nowhere}
"""
CAPITALS = {
    "France": "Paris",
    "Japan": "Tokyo",
    "Germany": "Berlin",
    "Spain": "Madrid",
    "Norway": "Oslo",
    "Egypt": "Cairo",
    "Peru": "Lima",
    "Kenya": "Nairobi",
    "Canada": "Ottawa",
    "China": "北京",
    "the Moon": "",
}

CAPITAL_ROWS = "".join(
    f"What is the capital of {land}?,{city}\n" for land, city in CAPITALS.items()
)
INPUTS = {
    "models.yaml": CATALOG,
    "questions.csv": f"question,answer\n{CAPITAL_ROWS}",
    "shop.md": "# 商店\n\nThe shop is in Oslo. Its owner is Ada. It sells tea.\n",
    "shop.csv": "question,answer\nWhere is the shop?,Oslo\nWho is the owner?,Ada\n"
    "What does the shop sell?,tea\n",
    "examples.csv": "question,answer\nIs there a shop?,Yes\n",
    "brief.txt": "Answer briefly from the document.",
    "polite.txt": "Answer politely.\n\nA customer asks: {{question}}",
    "inbox.csv": "customer,question\nBo,Which city is the shop in?\n小李,Who owns the shop?\n",
}
CENTURY_S = 100 * 365 * 24 * 3600


class Checkout:
    """A commit's code in a scratch folder, which is also its home for the history."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def unpack(self, commit: str) -> None:
        archive = subprocess.check_output(["git", "archive", commit], cwd=APP_FOLDER)
        subprocess.run(["tar", "-x"], input=archive, cwd=self.folder, check=True)
        for name, text in INPUTS.items():
            (self.folder / name).write_text(text, "utf-8")
        # Through a link, so that the history holds no path outside the scratch folder.
        (self.folder / "cache").symlink_to(cache_folder())

    def python(self, code: str, *arguments: str, status: int = 0, **more: str) -> str:
        """Runs the code, requires that exit status, and returns what it printed."""
        env = {
            **os.environ,
            "ABREAST_HOME": str(self.folder),
            "ABREAST_CACHE": str(self.folder / "cache"),
            "ABREAST_CATALOG": "models.yaml",
            "ABREAST_LANGUAGE": "en",
            **more,
        }
        command = [sys.executable, "-c", code, *arguments]
        ended = subprocess.run(command, cwd=self.folder, env=env, stdout=subprocess.PIPE)
        if ended.returncode != status:
            raise SystemExit(f"{' '.join(arguments)} exited with {ended.returncode}.")
        return ended.stdout.decode()

    def abreast(self, arguments: str, status: int = 0, **env: str) -> str:
        code = "from cli.launch import main; main()"
        return self.python(code, *arguments.split(), status=status, **env)

    def script(self, path: str, *arguments: str) -> str:
        """Runs today's copy of a script on the commit's code."""
        return self.python((APP_FOLDER / path).read_text("utf-8"), *arguments)


def run_commands(checkout: Checkout) -> dict[str, str]:
    """Stores what the commands can, and returns the JSON that they printed."""
    abreast, lengths = checkout.abreast, "--input-tokens 48 --output-tokens 8"
    printed = {
        "ask": abreast("ask 你好 -m small -m lost --json", status=1),
        "bench": abreast(f"bench -m small {lengths} --users 1,2 --rounds 1 --json"),
    }
    (checkout.folder / "di_config.json").write_text(abreast("export small"), "utf-8")
    abreast("import di_config.json --id imported --source HuggingFaceTB/SmolLM2-135M-Instruct")
    abreast("eval questions.csv -m small -m imported --judge small --max-wait 60")
    abreast("eval questions.csv -m small --reuse")  # It shows a speed that it did not measure.
    # With nothing to install DashInfer from, these figures are those of its fallback.
    uninstallable = {"ABREAST_CACHE": "empty", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "empty"}
    abreast("eval questions.csv -m small --seed 1 --max-wait 60 --users 2", **uninstallable)

    task = "--instructions brief.txt --examples examples.csv --document shop.md"
    abreast(f"eval shop.csv -m small {task} --instructions polite.txt --min-pass-rate 30% --search")
    abreast(f"fill inbox.csv -m small {task} --prompt-column question -o answered.csv")
    printed["ask_document"] = abreast("ask Where? -m small --document shop.md --json")
    printed["tune"] = abreast(f"tune -m small {lengths} --minutes 0.2 --bits 16 --json")
    checkout.script("scripts/fill_history.py", "fill")
    return printed


def collect(checkout: Checkout, printed: dict[str, str]) -> dict[str, bytes]:
    """Returns the files to keep, by name. In the texts, $HERE stands for the scratch folder."""
    folder = checkout.folder
    printed = printed | {
        "check": checkout.abreast("check --json"),
        "history": checkout.script("scripts/fill_history.py", "show"),
    }
    with closing(sqlite3.connect(folder / "history.sqlite3")) as connection:
        with connection:  # A draft lasts for 30 days, and the tests will open these much later.
            connection.execute("UPDATE page_drafts SET updated_at = updated_at + ?", (CENTURY_S,))
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        dump = [*connection.iterdump(), f"PRAGMA user_version = {version};\n"]
    checkout.abreast("backup backup.zip")
    parsed = {command: json.loads(text) for command, text in printed.items()}
    texts = {
        "history.sql": "\n".join(dump),
        "models.yaml": (folder / "models.yaml").read_text("utf-8"),
        "printed.json": json.dumps(parsed) + "\n",
    }
    files = {name: text.replace(str(folder), "$HERE").encode() for name, text in texts.items()}
    return files | {"backup.zip": (folder / "backup.zip").read_bytes()}


def main(commit: str) -> None:
    with TemporaryDirectory() as scratch:
        checkout = Checkout(Path(scratch).resolve())
        checkout.unpack(commit)
        printed = run_commands(checkout)
        checkout.script("tests/fill_pages.py")
        files = collect(checkout, printed)
    folder = APP_FOLDER / "tests" / "earlier" / commit
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    main(sys.argv[1])
