"""Has a commit's own code write a history and a catalogue: python -m scripts.earlier_files COMMIT

They go into tests/earlier/COMMIT, where tests/test_earlier_files.py opens them with today's code.
Run it before any change to that commit's Python names, as fill_history.py uses them.
"""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from common.folders import APP_FOLDER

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


def write_with(commit: str, scratch: Path) -> dict[str, str]:
    archive = subprocess.check_output(["git", "archive", commit], cwd=APP_FOLDER)
    subprocess.run(["tar", "-x"], input=archive, cwd=scratch, check=True)
    (scratch / "models.yaml").write_text(CATALOG, "utf-8")

    rows = "".join(f"What is the capital of {place}?,{city}\n" for place, city in CAPITALS.items())
    (scratch / "questions.csv").write_text(f"question,answer\n{rows}", "utf-8")

    def python(code: str, *arguments: str, **more: str) -> str:
        env = {**os.environ, "ABREAST_HOME": str(scratch), "ABREAST_CATALOG": "models.yaml", **more}
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.run(command, cwd=scratch, env=env, stdout=subprocess.PIPE).stdout.decode()

    def abreast(arguments: str, **env: str) -> str:
        return python("from cli.launch import main; main()", *arguments.split(), **env)

    asked = abreast("ask 你好 -m small -m lost --json")
    grid = "--input-tokens 48 --output-tokens 8 --users 1,2 --rounds 1"
    timed = abreast(f"bench -m small {grid} --json")
    (scratch / "di_config.json").write_text(abreast("export small"), "utf-8")
    abreast("import di_config.json --id imported --source HuggingFaceTB/SmolLM2-135M-Instruct")
    abreast("eval questions.csv -m small -m imported --judge small --max-wait 60")
    abreast("eval questions.csv -m small --reuse")  # It shows a speed that it did not measure.
    # With nothing to install DashInfer from, these figures are those of transformers.
    uninstallable = {"ABREAST_CACHE": "empty", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "empty"}
    abreast("eval questions.csv -m small --seed 1 --max-wait 60 --users 2", **uninstallable)
    filled = python(Path(__file__).with_name("fill_history.py").read_text("utf-8"))
    printed = {"ask": asked, "bench": timed, "check": abreast("check --json"), "history": filled}
    with closing(sqlite3.connect(scratch / "history.sqlite3")) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        dump = [*connection.iterdump(), f"PRAGMA user_version = {version};\n"]
    return {
        "history.sql": "\n".join(dump),
        "models.yaml": (scratch / "models.yaml").read_text("utf-8"),
        "printed.json": json.dumps({k: json.loads(text) for k, text in printed.items()}) + "\n",
    }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        written = write_with(sys.argv[1], Path(scratch).resolve())
        (folder := APP_FOLDER / "tests" / "earlier" / sys.argv[1]).mkdir(parents=True)
        for name, text in written.items():
            (folder / name).write_text(text.replace(str(Path(scratch).resolve()), "$HERE"), "utf-8")
