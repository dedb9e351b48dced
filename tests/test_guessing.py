"""Finding the columns of people's own sheets from what they hold."""

import random
import uuid
from datetime import date, datetime, timedelta

import pytest

from assistants.task import Task
from cli.tasks import read_questions
from files.questions.guessing import flags_to_produce_category, guess_columns
from files.questions.layout import WhichColumns
from files.questions.reading import read_cases
from tests.test_question_files import delimited, workbook

ENGLISH = {
    "Billing": ["I was charged twice", "The invoice is wrong", "Please refund the fee"],
    "Shipping": ["My parcel is late", "The courier lost the box", "Nothing was delivered"],
    "Accounts": ["I forgot my password", "My login is locked", "Please close my profile"],
}
CHINESE = {
    "财务": ["重复扣款", "发票开错", "申请退款"],
    "物流": ["快递没到", "包裹破损", "还不发货"],
    "账户": ["忘记密码", "无法登录", "注销账号"],
}
ENDINGS = ["", " again", " today", " this week", " since Monday", " as before", ", sadly", " now"]
CHINESE_ENDINGS = ["", "了", "啊", "，急", "呢", "！", "吗", "。"]
COUNT = 60
FIRST_DAY = date(2026, 3, 1)


def sorted_rows(texts=ENGLISH, endings=ENDINGS):
    """Gives messages and their teams."""
    rows = [(text + end, team) for team in texts for text in texts[team] for end in endings]
    messages, teams = zip(*random.Random(0).sample(rows, COUNT), strict=True)
    return list(messages), list(teams)


def any_of(*values):
    return random.Random(repr(values)).choices(values, k=COUNT)


def each(cell_of):
    return [cell_of(number) for number in range(COUNT)]


MESSAGES, TEAMS = sorted_rows()
MESSAGES_ZH, TEAMS_ZH = sorted_rows(CHINESE, CHINESE_ENDINGS)
DAYS = each(lambda n: FIRST_DAY + timedelta(n // 9))
ORDERS = each(lambda n: str(48213 + n * 7919 % 1000))
IDS_AND_DATES = [
    each(lambda n: f"T-{1001 + n}"),
    each(lambda n: n + 1),
    each(lambda n: 900 - 3 * n),
    each(lambda n: str(uuid.uuid5(uuid.NAMESPACE_OID, str(n)))),
    each(lambda n: f"GD2026030{n:04}"),
    DAYS,
    each(lambda n: datetime(2026, 3, 1, 9) + timedelta(minutes=97 * n)),
    each(lambda n: f"2026-03-01T09:{n:02}:00+08:00"),
    each(lambda n: f"Sun, 1 Mar 2026 09:{n:02}:00 GMT"),
    each(lambda n: f"{n % 12 + 1}:30 PM"),
    [f"2026年3月{day.day}日" for day in DAYS],
    [f"{day.day}/3/26" for day in DAYS],
    [f"March {day.day}, 2026" for day in DAYS],
    each(lambda n: f"person{n}@example.com"),
    each(lambda n: f"138****{n:04}"),
    each(lambda n: f"+44 20 7946 {n:04}"),
    each(lambda n: "The same company in every row"),
]
NAMES = each(lambda n: f"{('Ann', 'Bo', 'Flo')[n % 3]} {chr(65 + n // 3)}son")


def rows_of(columns, has_header=True):
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return [list(columns), *rows] if has_header else rows


def guessed(rows, name="past.csv"):
    """Gives the reading, and whether it was clear."""
    content = workbook(Past=rows) if name.endswith("xlsx") else delimited(rows).encode()
    with pytest.raises(WhichColumns) as unclear:
        read_cases(name, content)
    guess = guess_columns(unclear.value.table)
    return read_cases(name, content, guess.flags), guess.is_clear


def roles(reading):
    layout = reading.layout
    return [
        [layout.name_at(place) for place in layout.places.get(field, ())]
        for field in ("passage", "prompt", "expected")
    ]


TICKETS = {
    "Ticket ID": IDS_AND_DATES[0],
    "Date": DAYS,
    "Customer message": MESSAGES,
    "Team": TEAMS,
}


@pytest.mark.parametrize("name", ["past.csv", "past.xlsx"])
@pytest.mark.parametrize(
    "title",
    [
        [],
        [["Tickets of March"], []],
        [["Exported by", "Support"], ["Exported on", FIRST_DAY]],
        [["Ticket", "", "Sorting", ""]],
    ],
)
def test_ids_and_dates_are_neither_read_nor_produced(name, title):
    reading, is_clear = guessed(title + rows_of(TICKETS), name)
    assert is_clear and roles(reading) == [[], ["Customer message"], ["Team"]]
    assert [(case.prompt, case.expected) for case in reading] == list(
        zip(MESSAGES, TEAMS, strict=True)
    )


@pytest.mark.parametrize(
    ("columns", "found"),
    [
        (
            {
                "工单号": IDS_AND_DATES[4],
                "日期": IDS_AND_DATES[10],
                "客户姓名": any_of("张三", "李四", "欧阳小五"),
                "客户留言": MESSAGES_ZH,
                "处理团队": TEAMS_ZH,
                "状态": any_of("已关闭", "处理中"),
            },
            [[], ["客户留言"], ["处理团队"]],
        ),
        (
            {
                "Abteilung": TEAMS,
                "Kunde": NAMES,
                "Anliegen": MESSAGES,
                "Kanal": any_of("Web", "App"),
            },
            [[], ["Anliegen"], ["Abteilung"]],
        ),
        (
            {
                "Subject": each(lambda n: f"About {NAMES[n]}"),
                "Body": [f"Hello. {message}. Thank you." for message in MESSAGES],
                "Agent reply": each(lambda n: f"Dear {NAMES[n]}, we are looking into it. " * 3),
                "Answer": each(lambda n: f"Dear {NAMES[n]}, it has been put right. " * 6),
                "Category": TEAMS,
                "Category ID": [len(team) for team in TEAMS],
            },
            [["Subject"], ["Body"], ["Category"]],
        ),
        (
            {
                "Type": any_of("question", "problem", "task"),
                "User": NAMES,
                "System": any_of("iOS", "Android"),
                "Check": any_of("done", "to do"),
                "Description": MESSAGES,
                "Assignee": [f"Head of {team}" for team in TEAMS],
                "Group": TEAMS,
            },
            [[], ["Description"], ["Group"]],
        ),
        (
            {
                "Comment": MESSAGES,
                "Stars": [len(team) - 5 for team in TEAMS],
                "Row": IDS_AND_DATES[1],
            },
            [[], ["Comment"], ["Stars"]],
        ),
        (
            {"Mail": MESSAGES, "Team": TEAMS[:9] + [""] * (COUNT - 9), "Status": any_of("a", "b")},
            [[], ["Mail"], ["Team"]],
        ),
        (
            {"Mail": MESSAGES, "Channel": any_of("Web", "App"), "Team": [""] * COUNT},
            [[], ["Mail"], []],
        ),
        (
            {
                "Ticket": IDS_AND_DATES[0],
                "Received": IDS_AND_DATES[6],
                "Mail": each(lambda n: f"Order {ORDERS[n]} of {IDS_AND_DATES[12][n]}: $1,2{n:02}"),
                "Order": ORDERS,
                "Date": DAYS,
                "Amount": each(lambda n: "" if n % 7 else 1200 + n),
            },
            [[], ["Mail"], ["Order", "Date", "Amount"]],
        ),
    ],
)
def test_sheets_as_systems_export_them(columns, found):
    reading, is_clear = guessed(rows_of(columns))
    assert roles(reading) == found and is_clear
    assert len(reading) == COUNT and not any(case.system_prompt for case in reading)


@pytest.mark.parametrize("seed", range(25))
def test_the_order_of_columns_and_further_ids_and_dates_change_nothing(seed):
    rng = random.Random(seed)
    messages, teams = rng.choice([(MESSAGES, TEAMS), (MESSAGES_ZH, TEAMS_ZH)])
    cells = [messages, teams, *rng.sample(IDS_AND_DATES, rng.randrange(6))]
    rng.shuffle(cells)
    names = rng.sample(["Eins", "Zwei", "Drei", "Vier", "甲", "乙", "丙"], len(cells))
    rows = rows_of(dict(zip(names, cells, strict=True)), has_header=seed % 3 > 0)
    reading, _ = guessed(rows, rng.choice(["past.csv", "past.xlsx"]))
    assert [(case.prompt, case.expected) for case in reading] == list(
        zip(messages, teams, strict=True)
    )


def test_questions_are_read_though_their_answers_are_longer():
    rows = [
        ["Lösung", "Frage"],
        ["Das ist die Stadt Paris", "Wo?"],
        ["Es war am Montag früh", "Wann?"],
    ]
    reading, is_clear = guessed(rows)
    assert roles(reading) == [[], ["Frage"], ["Lösung"]] and not is_clear


def test_a_row_with_nothing_to_read_is_left_out_and_named():
    reading, _ = guessed(rows_of(TICKETS | {"Customer message": [*MESSAGES[:-1], ""]}))
    assert [case.expected for case in reading] == TEAMS[:-1]
    assert str(reading.remarks[0]).endswith("nothing to read: 1. The first is row 61.")


def test_headers_that_are_numbers_are_not_taken_for_places():
    content = delimited(rows_of({"0": MESSAGES, "1": TEAMS})).encode()
    with pytest.raises(WhichColumns) as unclear:
        read_cases("past.csv", content, {"header": "1"})
    reading = read_cases("past.csv", content, guess_columns(unclear.value.table).flags)
    assert roles(reading) == [[], ["0"], ["1"]]


@pytest.mark.parametrize(
    ("others", "is_produced"),
    [
        ({"Category": TEAMS}, True),
        ({"Topic": TEAMS, "Date": DAYS}, True),
        ({"Category": TEAMS, "Answer": ORDERS}, False),
        ({"Category": TEAMS, "A": ORDERS, "B": ORDERS}, False),
        ({"Category": [""] * COUNT}, False),
        ({"Category": ["Billing"] * COUNT}, False),
        ({"Subject": NAMES}, False),
    ],
)
def test_a_category_is_proposed_only_for_labels_with_no_other_answers(others, is_produced):
    reading = read_cases("past.csv", delimited(rows_of({"Message": MESSAGES, **others})).encode())
    assert "category" in reading.layout.places
    flags = flags_to_produce_category(reading.layout, reading.rows)
    assert flags.get("expected") == ("$2" if is_produced else None)


def test_the_command_says_which_columns_it_took(tmp_path, capsys):
    (file := tmp_path / "past.xlsx").write_bytes(workbook(Past=rows_of(TICKETS)))
    assert [case.expected for case in read_questions(file, {}, Task())] == TEAMS
    assert 'Reading "Customer message", and expecting "Team".' in capsys.readouterr().err
    assert read_questions(file, {"expected": "Date"}, Task())[0].expected == "2026-03-01"
    with pytest.raises(WhichColumns, match="“Tema” does not name one column"):
        read_questions(file, {"expected": "Tema"}, Task())


@pytest.mark.parametrize(
    "columns",
    [
        {"One": MESSAGES, "Other": MESSAGES[::-1], "Team": TEAMS},
        {"Mail": MESSAGES, "Colour": any_of("red", "blue"), "Size": any_of("S", "M", "L")},
        {"Mail": MESSAGES[:3], "Team": TEAMS[:3]},
    ],
)
def test_the_command_names_the_flag_where_it_is_not_clear(tmp_path, columns):
    (file := tmp_path / "past.csv").write_text(delimited(rows_of(columns)), "utf-8")
    with pytest.raises(WhichColumns, match="--prompt-column"):
        read_questions(file, {}, Task())
