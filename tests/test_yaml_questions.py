"""Question sets in YAML, and promptfoo's tests."""

import pytest

from assistants import prompts
from assistants.task import Task
from common.errors import UserError
from files.questions.reading import read_cases
from files.tables import yaml_files
from scoring.checks import passes

PLAIN = (
    "- question: Agent?\n  answer: 007\n- question: Oslo is in?\n  answer: no\n- question: 1.10\n"
)
PROMPTFOO = """\
providers: [openai:gpt]
prompts:
  - "Translate to {{language}}.\\n\\n{{ text }}"
  - file://other.txt
  - raw: "{{text}} in {{language}}?"
defaultTest:
  vars: {language: French}
  assert:
    - {type: latency, threshold: 100}
tests:
  - vars: {text: Hello world}
    assert:
      - {type: icontains, value: bonjour}
      - {type: contains, value: monde}
    metadata: {category: greeting}
  - vars: {text: Good night, language: [no, 中文]}
    assert:
      - {type: contains-any, value: ["God natt, da", 007]}
  - vars: {text: As JSON please}
    assert:
      - type: is-json
        value: {type: object, properties: {n: {maximum: 3}}}
      - {type: llm-rubric, value: polite}
  - vars: {text: Repeat this one}
    assert: [{type: equals, value: "{{text}}"}]
"""


def read(text):
    return read_cases("set.yaml", text.encode())


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        f"name: Mine\nquestions:\n{PLAIN}",
        PLAIN.replace("- ", "---\n").replace("  a", "a"),
        PLAIN.replace(
            "- question: Agent?\n  answer: 007", "- <<: &a {answer: 007}\n  question: Agent?"
        ),
        PLAIN + "  answer: null\n",
    ],
)
def test_values_stay_as_they_were_typed(text):
    assert [(case.prompt, case.expected) for case in read(text)] == [
        ("Agent?", "007"),
        ("Oslo is in?", "no"),
        ("1.10", None),
    ]


def test_an_object_is_fields_and_messages_are_turns():
    [case] = read(
        "- input: [{role: user, content: Hi}, {role: assistant, content: Yes}, "
        "{role: user, content: More}]\n  expected: {order: 007, note: ~}"
    )
    assert (case.prompt, len(case.earlier_turns), case.check) == ("More", 2, "fields")
    assert passes(case, '{"order": "007"}') and not passes(case, '{"order": 7}')


def test_promptfoos_tests_and_prompts():
    first, norwegian, chinese, shaped, repeated = reading = read(PROMPTFOO)
    assert (first.prompt, first.check, first.category) == ("Hello world", "all of", "greeting")
    assert passes(norwegian, "God natt, da!") and not passes(norwegian, "God natt")
    assert passes(shaped, '{"n": 3}') and not passes(shaped, '{"n": 4}')
    assert repeated.expected == "Repeat this one"
    translate, ask = Task.worded_as(reading.templates).wordings
    assert (
        prompts.prompt_for(Task.worded_as(reading.templates), translate, norwegian, "").text
        == "Translate to no.\n\nGood night"
    )
    assert (
        prompts.prompt_for(Task.worded_as(reading.templates), ask, chinese, "").text
        == "Good night in 中文?"
    )
    checks, left_out = map(str, reading.notes)
    assert "latency (5), llm-rubric (1)" in checks and "too many: 1." in left_out


def test_tests_with_no_prompts_ask_all_their_variables():
    [case] = read("- vars: {city: Oslo, unit: km}\n  assert: [{type: is-json}]")
    assert (case.prompt, case.check) == ("city: Oslo\nunit: km", "json")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("- question: a\n- question: Note: this\n", "Row 2: It is not valid YAML"),
        ("- question: {{name}}", "needs quotes"),
        ("- [a, b]", "Write each question"),
        ("[" * 100_000, "not valid YAML"),
        ("&a [*a]", "not valid YAML"),
        pytest.param(LAUGHS, "too many values", marks=pytest.mark.slow),
        ("# nothing", "no questions"),
        ("prompts: [a]\ntests: file://tests.csv", "points to file://tests.csv"),
        ("tests:\n- vars: {text: 'file:///etc/hostname'}", "reads only the file that you give"),
    ],
    ids=range(9),
)
def test_faults_are_named(text, words):
    with pytest.raises(UserError, match=words):
        read(text)


def test_aliases_count_towards_the_limit_as_if_they_were_written_out(monkeypatch):
    monkeypatch.setattr(yaml_files, "MAX_VALUES", 1000)
    assert len(read(PLAIN)) == 3
    with pytest.raises(UserError, match="too many values"):
        read(LAUGHS)
