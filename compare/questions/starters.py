"""The sets that come with Abreast, in each language. A model wrote them."""

from functools import cache
from pathlib import Path

from assistants.task import Task, Wording
from files.documents import read_document_file
from files.questions.reading import read_file
from history.question_sets import QuestionSet

FOLDER = Path(__file__).with_name("starters")
NAMES = {"en": "English starter (model-written)", "zh-CN": "中文入门题（由模型编写）"}
TASKS = {  # By folder.
    "messages-en": "Sort customer messages (model-written)",
    "policy-en": "Answer from a returns policy (model-written)",
    "messages-zh-CN": "客户留言分类（由模型编写）",
    "policy-zh-CN": "按退货政策回答（由模型编写）",
}


def names() -> list[str]:
    return [*NAMES.values(), *TASKS.values()]


def named(name: str) -> QuestionSet:
    key = next(key for key, known in (NAMES | TASKS).items() if known == name)
    return starter(key) if key in NAMES else starter_task(key)


@cache
def starter(language_code: str) -> QuestionSet:
    return QuestionSet(NAMES[language_code], read_file(FOLDER / f"{language_code}.csv"))


@cache
def starter_task(key: str) -> QuestionSet:
    folder = FOLDER / key
    examples = (case for file in folder.glob("examples.csv") for case in read_file(file))
    task = Task(
        (Wording("1", (folder / "instructions.txt").read_text("utf-8").strip()),),
        tuple((case.prompt, case.expected or "") for case in examples),
        next(map(read_document_file, folder.glob("*.md")), None),
        temperature=0,
    )
    return QuestionSet(TASKS[key], read_file(folder / "questions.csv"), task=task)
