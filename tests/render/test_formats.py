import pytest
from hypothesis import given
from hypothesis import strategies as st
from render.reading import AWKWARD_NAMES, Html, markdown_as_html

from reportgen.render.addresses import slug
from reportgen.render.wording import count, percent
from reportgen.render.writers.markdown import escaped
from reportgen.render.writers.terminal import printable
from reportgen.results.notation import number


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.981132, "0.981"),
        (0.5, "0.500"),
        (0.0512345, "0.0512"),
        (5e-9, "5e-9"),
        (-0.06, "−0.0600"),
        (1.0, "1.000"),
        (0.99996, "0.99996"),
        (9.996, "10.0"),
        (48213.0, "48,200"),
        (1.234e9, "1,230,000,000"),
        (1.234e15, "1.23e15"),
        (0.0, "0"),
        (None, "–"),
    ],
)
def test_numbers_have_three_significant_digits(value, text):
    assert number(value) == text


def test_counts_are_whole_and_small_shares_are_not_zero():
    assert [count(7.0), count(12000), count(2.5)] == ["7", "12,000", "2.50"]
    assert [percent(0.0001), percent(0.9999), percent(1)] == ["<0.1%", ">99.9%", "100%"]


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2Jb\u202e\r\n良性") == "a\\x1b[2Jb\\u202e\\r\n良性"


def test_file_names_are_safe_and_distinct_whatever_the_case():
    names = [*AWKWARD_NAMES, "index", "Index", "con", "a b", "a-b", "", "x" * 300, "x" * 301]
    slugs = [slug(name) for name in names]
    assert len({each.casefold() for each in slugs}) == len(names)
    assert all(each.replace("-", "").replace("_", "").isalnum() for each in slugs)
    assert all(each.isascii() and each[0].isalnum() and len(each) < 60 for each in slugs)
    assert slug("random_forest") == "random_forest"


WORDS = st.text("ab1_*`|\\<>[]()#@$&~!-+.:/=", min_size=1, max_size=6)


@given(st.lists(WORDS, min_size=1, max_size=3).map(" ".join))
def test_markdown_shows_any_text_as_typed(text):
    paragraph = Html(markdown_as_html(escaped(text)))
    assert set(paragraph.tags) <= {"p", "code"}
    assert "".join(paragraph.texts).replace(" ", "") == text.replace(" ", "")

    table = Html(markdown_as_html(f"| {escaped(text, in_table=True)} | end |\n|---|---|"))
    assert table.tags.count("th") == 2
    assert "".join(table.texts).replace(" ", "") == text.replace(" ", "") + "end"


@pytest.mark.parametrize("word", ["@team", "#12", "org/repo#3", "GH-4", "https://x.y", "www.x.y"])
def test_markdown_neither_mentions_nor_links(word):
    assert escaped(f"see {word} now") == f"see `{word}` now"
