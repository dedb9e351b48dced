"""A model's answer is shown whole, apart from the marks of plain blocks and clear emphasis."""

import random

import pytest
from markdown_it import MarkdownIt

from tests.drawn_text import drawn, shows_all_of, text_of
from ui.text import plain, rich

AS_WRITTEN = [
    r"C:\Users\me\.ssh",
    r"\\server\share and \\server\c$\users\a$",
    r"^\d+\.\d+$",
    r"^\(\d{3}\) \[\w+\]$ or \(\d+\) or \[ERROR\]",
    r"sed 's/\(a*\)/\1/' and \([^,]*\)",
    "SELECT t.*, u.* FROM t",
    "SELECT COUNT(*), SUM(*) /* all */",
    "char *p, int* q",
    "char **p, int** q",
    "Node *p, Tree* q",
    "char *p or char* p",
    "f(*args, **kwargs)",
    "arr[0](x) and [0](x)",
    "rm *.py *.txt, **/*.js and src/**",
    "cron: */5 * * * *",
    "2*3*4 = 24, 2**3**2, 2 * 3 * 4 and (a+b)*c*(d)",
    "长*宽*高",
    "10~20度，30~40%，好的~~谢谢~~",
    "$HOME/$USER and ${A}:${B}",
    "echo $$ and kill $$",
    "It costs $5, or 10$.",
    "so 5 $ + 3 $ = 8 $",
    "$5*2=$<<5*2=10>>10",
    "价格$5，优惠后3$。",
    "__init__.py, _private_ and ____",
    r"a \* b \_ c \$5",
    "&lt; is <, and <b>bold</b> <!-- hidden -->",
    "[1]: https://a.test",
    "![a](https://a.test/b.png) [^1]",
    "key:value[0] :red[hot] :smile: :material/home: :streamlit:",
    "a -> b <- c <-> d -- e >= f <= g ~= h",
]
AS_WRITTEN_ALONE = [
    "Roses are red,\nviolets are blue.",
    "def f():\n    return 'a  b'",
    "12\n+ 30\n=====",
    "1) one\n2) two",
    "A line that ends in \\\nand the next",
    *(">= 5", ">>> 1 + 1", ">", "#", "-", "*", "42.", "2024. A year", "007. Bond"),
    *("____", "********", "~~~ hooray ~~~", "::: note"),
]
MEANT = {
    "这是**重点**内容": "<strong>重点</strong>",
    "**注意：**内容": "<strong>注意：</strong>",
    "**Note:**text": "<strong>Note:</strong>",
    "An *aside*, and **bold**/**more**.": "<em>aside</em>, and <strong>bold</strong>/<strong>",
    "***Both*** and **a *b***": "<strong><em>Both</em></strong> and <strong>a <em>b</em></strong>",
    "*Well, that is **all**, then.*": "<em>Well, that is <strong>all</strong>, then.</em>",
    "**Use `a*b`, at $5**": "<strong>Use <code>a*b</code>, at $5</strong>",
    "See [the *docs*](https://a.test/b_(c)).": '<a href="https://a.test/b_(c)">the <em>docs</em>',
    "At http://host:80/a_b, or": '<a href="http://host:80/a_b">http://host:80/a_b</a>,',
    "Read 'https://a.test/Moore's_law'.": "https://a.test/Moore's_law</a>'.",
    "[https://a.test](https://b.test)": '<p><a href="https://b.test">https://a.test</a></p>',
    "The $n$th of $a_1*b$.": "<math>n</math>th of <math>a_1*b</math>.",
    r"Pay $5 if \(x^2\) or $ y = 1 $, in m$^2$": "$5 if <math>x^2</math> or <math>y = 1</math>",
    "It is $50% + x$": r"<math>50\% + x</math>",
    "So:\n\\[\na\n- b\n\n    + c\n\\]": "<math>a - b + c</math>",
    "## Title\ntext\n---": "<h2>Title</h2>\n<p>text</p>\n<hr />",
    "* one\n\t+ inner\n* two": "<li>one\n<ul>\n<li>inner</li>\n</ul>\n</li>\n<li>two</li>",
    "2. one\n3. two": '<ol start="2">\n<li>one</li>\n<li>two</li>',
    "3. third\n7. seventh": '<ol start="7">\n<li>seventh</li>',
    "> a\n>\n> b": "<blockquote>\n<p>a</p>\n<p>b</p>",
    "|a|b|\n|-|-:|\n| `x|y` | $|z|$ |": '<code>x|y</code></td>\n<td style="text-align:right">',
    "| a |\n|---|\n| b | surplus |": "<td>b | surplus</td>",
    "1. Run:\n   ```sh\n   ls *\n   ```": '<code class="language-sh">ls *\n</code>',
    "```print(1)\nprint(2)": "<code>print(1)\nprint(2)\n</code>",
    "```mermaid-x\na\n```": 'class="language-text"',
    "    ![i](u) $": "<code>![i](u) $\n</code>",
}
PIECES = [
    *"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
    *("*", "**", "**", "***", "$", "$$", "`", "```", "~~~", "\\(", "\\)", "\\[", "\\]", "\\|"),
    *(" ", " ", " ", " ", "\t", "\n", "\n", "\n\n", "\n  ", "\n    ", "\r\n", "\u3000"),
    *("\n- ", "\n* ", "\n+ ", "\n1. ", "\n3. ", "\n> ", "\n# ", "\n---\n", "\n```\n", "\n$$\n"),
    *("\n|a|b|\n|-|-|\n", " | ", "[a](https://a.test)", "https://a.test", "www.a.test", "a@b.test"),
    *("a", "b", "word", "x^2", "1", "字", "。", "：", "😀", "&amp;", "<b>", "->", "--", ":smile:"),
    *(" **a ", " b** ", " *a", "b* ", ":red[", ":material/home:"),
]
PLACES = ["{}", "- Use {}", "1. a\n   - b\n     c {}", "> So {}", "## On {}", "|a|\n|-|\n| {} |"]


def jumbles(count, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices(PIECES, k=chance.randint(1, 16))) for _ in range(count)]


def test_each_character_is_shown_or_is_the_mark_of_something_drawn():
    for answer in jumbles(3000):
        assert shows_all_of(drawn(answer), answer), answer


def test_the_rule_holds_at_each_moment_of_a_reply():
    for answer in [*MEANT, *AS_WRITTEN, "- " * 30 + "deep", "> " * 30 + "deep"]:
        for length in range(len(answer) + 1):
            assert shows_all_of(drawn(answer[:length]), answer[:length]), answer[:length]


@pytest.mark.parametrize("answer", [r"a\.b", "[0](x)", "&lt;", "_a_", "1. a\n5. b", "[a]: b"])
def test_the_rule_is_broken_by_markdown_that_is_left_to_itself(answer):
    assert not shows_all_of(MarkdownIt().render(answer), answer)


@pytest.mark.parametrize("text", AS_WRITTEN)
def test_signs_that_are_no_clear_marks_are_shown_wherever_they_stand(text):
    for place in PLACES:
        assert text in text_of(drawn(place.format(text)))


@pytest.mark.parametrize("text", AS_WRITTEN_ALONE)
def test_lines_that_are_no_plain_blocks_are_shown(text):
    assert text_of(drawn(text)) == text


@pytest.mark.parametrize(("answer", "part"), MEANT.items())
def test_markdown_that_was_meant_is_drawn(answer, part):
    assert part in drawn(answer).replace("<span></span>", "")


@pytest.mark.parametrize("shown", [plain, rich])
def test_a_link_ends_where_the_chinese_goes_on(shown):
    page = MarkdownIt().renderInline(shown("见（https://a.test/b_c?d=1）没有响应。"))
    assert page == '见（<a href="https://a.test/b_c?d=1">https://a.test/b_c?d=1</a>）没有响应。'
