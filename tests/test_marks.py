"""Replies that look right to a plain search and are wrong, and the other way round."""

import itertools
import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common import clock
from common.errors import UserError
from files.questions.cases import cases_from
from files.questions.reading import read_text
from scoring import fields
from scoring.case import Case
from scoring.checks import passes, score


def case_for(expected, check=None, question="Well?"):
    [case] = cases_from([(1, {"prompt": question, "expected": expected, "check": check})])
    return case


def wrongly_scored(case, right, wrong, is_cut_off=False):
    replies = (*right, *wrong)
    return [text for text in replies if score(case, text, is_cut_off).passed != (text in right)]


DENIALS = [
    (
        "billing",
        [
            "No, billing.",
            "It is not shipping but billing",
            "Not shipping. Billing!",
            "No\nbilling",
            "This is a billing issue, as the customer got no billing statement.",
            "The billing is wrong, so the customer wants a refund.",
            "The customer says that billing is incorrect.",
        ],
        [
            "Billing is wrong.",
            "I would not classify this as billing.",
            "It does not fall into the billing category.",
            "You ask if it is about billing. It is not billing.",
            "This is not related to billing.",
            "It isn't really billing",
            "It has nothing to do with billing.",
            "I don't think this is about billing.",
            "It does not seem to be a **billing** issue.",
            "Neither shipping nor billing",
            "It is not shipping or billing.",
            "There is no billing problem here.",
            "Billing is not the right category.",
        ],
    ),
    (
        "urgent",
        ["Yes, this message is urgent.", "Do not wait: urgent", "It is not just urgent"],
        ["non-urgent", "Not very urgent", "It is not urgent. Urgent ones go first."],
    ),
    (
        "Paris",
        [
            "Not only Paris but Lyon too.",
            "No, it is Paris",
            "No - Paris.",
            "It is not Lyon, it is Paris.",
            "Paris, not Lyon.",
            "None other than Paris.",
            "No doubt Paris.",
            "Isn't it Paris?",
            "Why not Paris?",
            "It is not far from Paris.",
            "I'm not sure, but Paris.",
            "It is not Paris. Wait, it is Paris.",
            "Paris is not a small city.",
            "The capital is Paris (many think it is not Paris).",
            "Paris is not the oldest city, but it is the capital.",
        ],
        [
            "It is not Paris, it is Lyon.",
            "Lyon rather than Paris",
            "Paris is not the capital; Bern is.",
            'It can\'t be "Paris".',
        ],
    ),
    (
        "满意",
        ["非常满意", "不错，满意", "不错 满意", "不仅满意，还惊喜", "无不满意", "不得不说很满意"],
        ["不太满意", "不满意", "并不是很满意", "不怎么满意", "谈不上满意", "没有特别满意"],
    ),
    ("满意", ["没有不满意，很满意", "难道不满意吗"], ["不甚满意", "不能令人满意", "无法满意"]),
    ("账单", ["不是物流，是账单", "不是物流而是账单"], ["这与账单无关", "不属于“账单”", "非账单"]),
    ("总统", ["南非总统"], ["他不是总统"]),
    ("不错", ["不错", "很不错"], ["错"]),
    ("not urgent", ["It is not urgent."], ["urgent"]),
    ("card", ["A card.", "_card_"], ["card_arrival", "lost_card", r"card\_arrival"]),
]


@pytest.mark.parametrize("check", ["contains", "label", "any of", "all of"])
@pytest.mark.parametrize(("expected", "right", "wrong"), DENIALS)
def test_an_answer_that_is_denied_is_not_given(check, expected, right, wrong):
    assert wrongly_scored(case_for(expected, check), right, wrong) == []


def test_a_denied_answer_is_worth_a_look_and_may_be_what_was_asked_for():
    assert score(case_for("Paris"), "It is not Paris.").flagged
    assert passes(case_for("France", question="Which land is Oslo not in?"), "It is not in France.")
    assert passes(case_for("air", question="What does the moon lack?"), "It has no air.")
    assert passes(case_for("温度", question="周期与什么无关？"), "周期与温度无关。")
    assert not passes(case_for("urgent", question="Is it urgent or not?"), "Not urgent.")


def test_a_denied_option_is_not_picked():
    case = case_for("B", question="Which is it?\nA. Lyon\nB. Paris")
    assert wrongly_scored(case, ["It is not Lyon, it is Paris."], ["It is not Paris."]) == []


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (
            "26",
            ["It is 26, not 27.", "Not 25 but 26", "不是25，是26", "No, 26.", "No more than 26"],
            ["The answer is not 26.", "It is 30, not 26.", "答案不是26", "It isn't $26."],
        ),
        (
            "5",
            ["5 out of 5", "5/5", "满分5分", "我给满分5分", "Five stars out of ten."],
            ["I give it 2 out of 5 stars.", "two out of five", "2分（满分5分）", "2 of 5", "2/5"],
        ),
        ("5", [], ["On a scale of 1 to 5, it is good.", "3, where 5 is the best", "5分制下给3分"]),
        (
            "4",
            ["Score: 4/5", "4/5", "Rating: 4 / 5", "Rated 4/6", "4 stars on a 5-point scale"],
            ["4/7", r"\frac{4}{5}", "x = 4/5", "Score: 3/4"],
        ),
        ("4", ["This gives a rating of 4 out of 6 stars.", "I gave it 4 of 6 points."], []),
        ("2", ["评分：2分，满分5分", "满分5分，我打2分", "2分/5分", "Out of 5, I give it 2."], []),
        ("0.8", ["4/5", "Score: 4/5", "80%"], ["0.8%"]),
        ("4", ["4.0/5.0", "4 out of 5. We waited 20 minutes.", "Score: 4/5. It took 2 days."], []),
        ("2", [], ["I give it 4 out of 5. It took 2 days."]),
        ("1400", ["1千4百"], []),
        ("10", ["He lives at No 10."], []),
        ("4/5", ["4 out of 5 stars"], ["5 out of 5"]),
        ("3.5万元", ["35000", "三万五千元"], ["3.5"]),
        ("2", ["评分：2分，总分5分"], ["语文2分，总分5分"]),
        ("1", ["100%"], ["1/2", "1%"]),
        ("0.5", ["50%", "0.50"], ["0.5%", "百分之零点五"]),
        ("25", ["25%"], ["0.25%"]),
        ("35000", ["三点五万", "3.5万", "3万5千", "3万5", "3万5000", "三万五"], ["三点五", "3万"]),
        ("120000000", ["一点二亿", "1亿2000万", "一亿二", "1.2亿"], ["1亿"]),
        ("2500000", ["two point five million"], ["two point five"]),
        ("3", ["3千克", "3千米"], ["3千"]),
    ],
)
def test_the_number_that_a_reply_means(expected, right, wrong):
    assert wrongly_scored(case_for(expected), right, wrong) == []


@pytest.mark.parametrize(
    ("question", "expected", "reply", "passed"),
    [
        ("What percentage is 1 of 200?", "0.5", "0.5%", True),
        ("It rose 0.5%. By how much?", "0.5", "By 0.5%.", True),
        ("Write 50% as a decimal.", "0.5", "0.5%", False),
        ("How many did she miss?", "2", "She got 8 out of 10. She missed 2.", True),
        ("Solve 5x = 20.", "4", "4/5", False),
        ("What is the rating out of?", "6", "It is 2 out of 6.", True),
    ],
)
def test_the_question_settles_what_a_number_means(question, expected, reply, passed):
    assert passes(case_for(expected, question=question), reply) is passed


def test_a_number_may_be_given_without_its_unit():
    right, wrong = ["12.5", "It is 12.50.", "12.5kg"], ["12.5 lb", "125", "It is not 12.5"]
    assert wrongly_scored(case_for("12.5 kg"), right, wrong) == []
    assert passes(case_for("2.5M"), "2,500,000") and not passes(case_for("3万人"), "3")
    assert passes(case_for('{"weight": "12.5 kg"}'), '{"weight": 12.5}')


def test_digits_that_mean_something_else_are_not_contained():
    assert not passes(case_for("5", "contains"), "I give it 2 out of 5 stars.")
    assert not passes(case_for("0.5", "contains"), "0.5%")
    assert not score(case_for("0", "contains"), "").flagged


@pytest.mark.parametrize("check", ["contains", "equals"])
def test_final_zeros_make_no_difference(check):
    assert wrongly_scored(case_for("1.50", check), ["1.5", "1.500"], ["1.05", "15", "150"]) == []
    assert wrongly_scored(case_for("100", check), ["100.0"], ["1", "10"]) == []


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        *(
            (amount, ["1200", "It is 1,200.00.", "一千二"], ["120", "-1200"])
            for amount in ("$1,200.00", "€1,200.00", "¥1,200", "￥1,200", "1,200.00 €", "€ 1,200")
        ),
        *((amount, ["1200"], ["12"]) for amount in ("HK$1,200", "CHF 1,200.00", "1,200.00元")),
        *((amount, ["1200"], ["200"]) for amount in ("1,200.00 kr.", "1,200 Kč", "MXN 1,200")),
        *((amount, ["1200"], ["200"]) for amount in ("RM1,200.00", "Rp1,200", "R 1,200.00")),
        ("1200", ["It is USD1200."], ["A1200", "RM1200"]),
        ("-RM1,200.50", ["-1200.5"], ["1200.5"]),
        *(
            (loss, ["-5", "It is -$5.", "($5.00)"], ["5", "$5.00"])
            for loss in ("($5.00)", "$(5.00)", "(5.00)", "-$5.00", "$-5")
        ),
        *(
            (loss, ["-5", "It is -€5.", "(€5.00)"], ["5", "€5.00", "-$5"])
            for loss in ("(5.00 €)", "-€ 5")
        ),
        ("5", ["($5.00)", "Five dollars ($5.00)"], ["-5"]),
    ],
)
def test_amounts_as_a_spreadsheet_shows_them_are_numbers(expected, right, wrong):
    case = case_for(expected)
    assert case.check == "number" and wrongly_scored(case, [expected, *right], wrong) == []


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("$12", ["12", "12 dollars", "USD 12", "€10 is $12"], ["€12", "12 euros", "$13 is €12"]),
        ("€12", ["It is $12$.", "So $x = 12$", r"It is $12 \text{ euros}$."], ["$12", "GBP 12"]),
        ("12元", ["¥12", "十二元", "12 yuan"], ["12美元", "答案是$12"]),
        ("-$5", ["-5", "($5.00)"], ["-€5", "(€5.00)"]),
        ("12", ["$12", "€12"], []),
    ],
)
def test_an_amount_in_another_currency_is_wrong(expected, right, wrong):
    assert wrongly_scored(case_for(expected), right, wrong) == []


def test_an_amount_in_another_currency_is_shown_with_it_and_is_worth_a_look():
    scored = score(case_for("$12"), "It costs €12.")
    assert scored.flagged and str(scored.reason) == "Took “€12” as the answer, and expected “$12”."


@given(st.dates(date(1900, 1, 1), date(2099, 12, 30)), st.data())
def test_a_date_is_the_same_however_it_is_written(day, data):
    ways = st.sampled_from(
        [
            "{0:%Y-%m-%d}",
            "{0:%Y}/{0.month}/{0.day}",
            "{0:%Y}年{0.month}月{0.day}日",
            "{0:%B} {0.day}, {0:%Y}",
            "{0.day} {0:%b %Y}",
        ]
    )
    expected, written = data.draw(ways).format(day), data.draw(ways)
    for replied in (day, date.fromordinal(day.toordinal() + 1)):
        reply = written.format(replied)
        assert passes(case_for(expected), f"It was on {reply}.") is (replied == day)
        in_field = case_for(json.dumps({"on": expected}))
        assert passes(in_field, json.dumps({"on": reply})) is (replied == day)


def test_dates_that_are_partial_ambiguous_or_asked_for_in_a_format():
    right, wrong = ["二〇二四年三月五日", "5th of March 2024"], ["03/05/2024", "March 2024"]
    assert wrongly_scored(case_for("2024年3月5日"), right, wrong) == []
    assert wrongly_scored(case_for("2024-03-25"), ["25/03/2024", "3/25/2024"], []) == []
    assert wrongly_scored(case_for("2024年3月"), ["In March 2024."], ["March 2023"]) == []
    assert wrongly_scored(case_for("2024-03-05 09:30"), ["2024/3/5 9:30"], ["2024/3/5"]) == []
    converting = case_for("2024-03-05", question="Write 5 March 2024 in ISO format.")
    assert wrongly_scored(converting, ["2024-03-05"], ["5 March 2024"]) == []


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"),
    [
        ("12.5", ["12.50", '"12.50"', '"$12.50"'], ["125", "12.05", '"12.5 or 13"']),
        ('"1200"', ['"$1,200.00"', "1200.0", '"1200元"', '"USD 1,200"'], ['"-1200"', '"1.200"']),
        ('"$1,200.00"', ["1200", '"1200 dollars"'], ['"€1,200.00"']),
        ('"($5.00)"', ["-5", '"-$5"'], ["5"]),
        ('"four"', ["4", '"Four"'], ["5", '"for"']),
        ("0.5", ['"50%"'], ['"0.5%"']),
        ('"007"', ['"007"'], ["7", '"seven"']),
        ('"1.2.10"', ['"1.2.10"'], ['"1.2.1"']),
        ('"2024-03-05"', ['"2024/03/05"', '"2024年3月5日"'], ['"2024-05-03"', '"2024-03"']),
        ('"2024-03-05 9:30"', ['"2024-03-05T09:30:00"'], ['"2024-03-05 9:31"', '"2024-03-05"']),
        ("null", ["null", '""', "[]", '{"city": null}'], ['{"city": "Oslo"}', '["Oslo"]', "0"]),
        ('{"city": null}', ["null", "{}"], ['"Oslo"', '{"city": "Oslo"}']),
        ('["a", "b", 1.5]', ['["B", 1.50, "a"]'], ['["a", "b"]', '["a", "a", 1.5]']),
        ('["50%", 3]', ["[3, 0.5]", "[0.5, 3]"], ["[0.5, 0.5]"]),
        ('["9 kg", "9.5 kg"]', ["[9, 9.5]", "[9.5, 9]"], ["[9, 9]"]),
        ('["$5", "€5"]', ['["€5", "$5"]'], ['["$5", "$5"]']),
        ('"red, blue"', ['["blue", "red"]', '"blue, red"'], ['"red"', '["red", "blue", "x"]']),
        (
            '[{"name": "pen", "qty": 2}]',
            ['[{"qty": 2, "name": "pen"}]', '[{"Qty": "2.0", "Name": "Pen"}]'],
            ['[{"qty": "pen", "name": 2}]', '[{"name": "pen"}]', "[]", '"pen"'],
        ),
    ],
)
def test_a_field_is_compared_by_what_it_means(wanted, right, wrong):
    right, wrong = ([f'{{"x": {value}}}' for value in values] for values in (right, wrong))
    assert wrongly_scored(case_for(f'{{"x": {wanted}}}'), right, wrong) == []


def test_the_json_check_reads_numbers_as_numbers_and_keeps_a_lists_order():
    assert passes(case_for('{"total": 1.5}', "json"), '{"total": 1.50}')
    assert not passes(case_for('{"steps": [1, 2]}', "json"), '{"steps": [2, 1]}')


def test_time_spent_waiting_for_a_busy_machine_fails_no_schema(monkeypatch):
    monkeypatch.setattr(clock, "now", itertools.count(step=60).__next__)
    assert passes(case_for('{"type": "object"}', "json"), '{"id": 7}')


def test_an_object_inside_broken_json_does_not_pass():
    right = ['Like {"id": …}, so: {"id": 7}', '[{"id": 7}]', '```\n{"id\n```\n```\n{"id": 7}\n```']
    wrong = ['{"order": {"id": 7}, oops}', '{"order": {"id": 7}', '[{"id": 7}, {"id":']
    wrong += ['{order: {"id": 7}}', """{'order': {"id": 7}}""", '{"a": "}", "b": {"id": 7},}']
    assert wrongly_scored(case_for('{"id": 7}'), right, wrong) == []


def test_numbers_in_a_list_are_shown_as_they_were_written():
    assert fields.value_in('{"sizes": [1, 2.50, "3"]}', "sizes") == '[1, 2.50, "3"]'


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (
            "18",
            [
                "18",
                "18\n\nFirst we take 9 * 2 =",
                "9 * 2 = 18\nThe answer is 18. I hope that this",
                "Sure! She makes $18. I hope that this",
                "9 * 2 = 18. This is because each of the",
                "It is 18 because each of the",
                "9 * 2 = 18. Therefore, she makes $18.\n\nLet me know if you",
                "答案是18。下面是",
                "She has 9 eggs.\n9 * 2 = 18\nA: 18\n\nQ: A robe takes",
            ],
            [
                "First, 9 * 2 = 18, and",
                "She has 9 * 2 = 18 eggs. Then she",
                "She starts with 18 eggs and",
                "Let me think. She has 18 eggs.\nOf those",
                "9 * 2 = 18. The answer is",
                "首先，9×2=18，然后",
            ],
        ),
        (
            "Paris",
            [
                "The capital is Paris, a city that is known for",
                "Paris. Let me explain why",
                "It is a large city. Its name is Paris, and",
                "Let me think. Lyon? The answer is Paris, as",
            ],
            [
                "Let me think. Paris is large, and Lyon",
                "It could be Paris, or",
                "To find the capital, consider Paris and",
                "首先看Paris，它",
            ],
        ),
        (
            "4",
            ["The user gives a rating of 4 out of 6 for The Crystal", "Score: 4/5. The food was"],
            ["She got 4 out of 6 on Monday and", "She scores 4 out of 6. Then we add the"],
        ),
        ("B", ["B", "B. Oslo is the", "Let's see. B is correct, as"], ["Let's look at option B"]),
        ('{"id": 7}', ['Let me see. {"id": 7} As you can'], ['{"id": 7, "note": "a']),
    ],
)
def test_a_reply_that_is_cut_off_passes_only_on_its_answer(expected, right, wrong):
    case = case_for(expected, question="Well?\nA. Rome\nB. Oslo" if expected == "B" else "Well?")
    assert wrongly_scored(case, right, wrong, is_cut_off=True) == []


def test_a_reply_cut_off_in_its_working_says_so():
    scored = score(Case("?", "18", "number"), "9 * 2 = 18, and", is_cut_off=True)
    assert scored.flagged and "cut off before it gave an answer" in str(scored.reason)


def with_choices(text):
    row = {"question": "Which?", "choices": {"text": text}, "answer": "B"}
    return read_text(json.dumps(row), suffix=".jsonl")


@pytest.mark.parametrize("text", ["A. x B. y", "(A) x\n(B) y", "Ａ．x Ｂ．y", "x | y", ["x", "y"]])
def test_options_in_one_text_are_told_apart(text):
    [case] = with_choices(text)
    assert (case.prompt, case.check) == ("Which?\nA. x\nB. y", "choice")


@pytest.mark.parametrize("text", [True, 7, "words", {"a": 1}])
def test_options_that_cannot_be_told_apart_are_refused(text):
    with pytest.raises(UserError, match="The options cannot be told apart"):
        with_choices(text)
