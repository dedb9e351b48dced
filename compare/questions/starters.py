"""The sets that come with Abreast, in each language. A model wrote them."""

from functools import cache
from pathlib import Path

from assistants.task import Task, Wording
from compare.questions.sets import QuestionSet
from files.documents import read_document_file
from files.questions.reading import read_file

FOLDER = Path(__file__).with_name("starters")
# The names of the general sets by language, and of the sets with a task by folder.
NAMES = {"en": "English starter (model-written)", "zh-CN": "中文入门题（由模型编写）"}
TASKS = {
    "messages-en": "Sort customer messages (model-written)",
    "policy-en": "Answer from a returns policy (model-written)",
    "messages-zh-CN": "客户留言分类（由模型编写）",
    "policy-zh-CN": "按退货政策回答（由模型编写）",
}


def names() -> list[str]:
    """Returns the name of every starter set, as users see it."""
    return [*NAMES.values(), *TASKS.values()]


def named(name: str) -> QuestionSet:
    """Returns the starter set that has one of those names."""
    key = next(key for key, known_name in (NAMES | TASKS).items() if known_name == name)
    return starter(key) if key in NAMES else starter_task(key)


@cache
def starter(language_code: str) -> QuestionSet:
    """Returns a language's set of general questions, which has no task."""
    return QuestionSet(NAMES[language_code], read_file(FOLDER / f"{language_code}.csv"))


@cache
def starter_task(folder_name: str) -> QuestionSet:
    """Returns the questions in a folder, with its instructions and any examples or document."""
    folder = FOLDER / folder_name
    instructions = (folder / "instructions.txt").read_text("utf-8").strip()
    examples_file = folder / "examples.csv"
    examples = read_file(examples_file) if examples_file.exists() else ()
    document_file = next(folder.glob("*.md"), None)
    task = Task(
        wordings=(Wording("1", instructions),),
        examples=tuple((case.prompt, case.expected or "") for case in examples),
        documents=(read_document_file(document_file),) if document_file else (),
        temperature=0,
    )
    return QuestionSet(TASKS[folder_name], read_file(folder / "questions.csv"), task=task)
