"""The sets that come with Abreast, one for each language. A model wrote them."""

from functools import cache
from pathlib import Path

from compare.questions.reading import read_file
from history.question_sets import QuestionSet

FOLDER = Path(__file__).with_name("starters")
NAMES = {"en": "English starter (model-written)", "zh-CN": "中文入门题（由模型编写）"}


@cache
def starter(language_code: str) -> QuestionSet:
    return QuestionSet(NAMES[language_code], read_file(FOLDER / f"{language_code}.csv"))
