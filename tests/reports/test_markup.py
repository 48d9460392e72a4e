"""Replies as HTML: what is typeset, what is marked, and what can never get through."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pairs import HOSTILE

from isokit.reports.html.cards import exact
from isokit.reports.html.markup import markdown, typeset

HARMLESS = re.compile(
    r"p|br|em|strong|s|code|pre|h\d|[uo]l|li|hr|blockquote|t(able|head|body|[rhd])|mark"
    r"|math|m([ino]|text|space|row|frac|sqrt|root|style|sub|sup|subsup|under|over|underover)"
    r"|m(enclose|padded|table|t[rd])"
)


class Page(HTMLParser):
    """The tags, the attributes, the text and the text marked as read."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text, self.read, self._marks = [], [], "", "", 0
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self._marks += tag == "mark"

    def handle_endtag(self, tag):
        self._marks -= tag == "mark"

    def handle_data(self, data):
        self.text += data
        self.read += data if self._marks else ""

    def is_harmless(self):
        names = {name for name, value in self.attributes if not value.startswith("text-align:")}
        loads = any(re.match("on|href|src|style|xlink|id$", name) for name in names)
        return all(map(HARMLESS.fullmatch, self.tags)) and not loads


@pytest.mark.parametrize("render", [markdown, typeset, exact])
def test_a_hostile_reply_shows_as_text(render):
    page = Page(render(HOSTILE))
    assert page.is_harmless()
    for part in ("<script>window.ran = 1</script>", 'onerror="window', "![b](http:", r"\href{http"):
        assert part in page.text


PIECES = [
    *("$", "$$", r"\(", r"\)", r"\[", r"\]", "{", "}", "`", "```", "\n", "\n\n", "**", "# ", "| "),
    *(r"\boxed{", r"\text{", r"\begin{array}{c}", r"\end{array}", r"\color{", r"\hspace{", "&"),
    *("<img src=x onerror=y>", '" onclick="', "![a](b)", "&#xe002;", "\ue002", "\ue000", "0", "x"),
    *("~~~", "&lt;script&gt;", "\ud800", r"\unicode{x3c}", "- ", "|-|", "\\"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.data())
def test_no_text_or_span_makes_anything_but_harmless_html(text, data):
    span = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=2, max_size=2)))
    html = markdown(text, span)
    assert Page(html).is_harmless() and Page(typeset(text)).is_harmless()
    assert not re.search("[\ue000-\ue003\ud800]", html)


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"So $\frac{1}{2}$ and \(x_1\), or \( a \).", 3),
        ("\\[\na\n- b\n\\]\nand $$c$$", 2),
        (r"\begin{aligned} a &= b \\[2pt] c &= d \end{aligned}", 1),
        (r"The answer: \boxed{\frac{1}{2}}", 1),
        ("It costs $5 and then $10.", 0),
        ("`$x$` and\n```\n$y$\n```", 0),
        (r"$\def\a{\a\a}\a$", 0),
    ],
)
def test_formulas_are_typeset_and_prices_and_code_are_not(text, formulas):
    assert Page(markdown(text)).tags.count("math") == formulas


@pytest.mark.parametrize(
    ("text", "part", "read", "kept"),
    [
        ("Not odd. It is **even**.", "**even**", "even", "strong"),
        ("Work\n\n# Answer: 7", "# Answer: 7", "Answer: 7", "h1"),
        (r"So $y = \boxed{12}$ here", "12", "y=12", "menclose"),
        ("- a *b*\n- c d", "b*\n- c", "bc", "li"),
        ("It is -3.", "-3", "-3", "p"),
    ],
)
def test_the_read_span_is_marked_and_the_markdown_round_it_survives(text, part, read, kept):
    page = Page(markdown(text, (text.index(part), text.index(part) + len(part))))
    assert page.read == read and kept in page.tags


def test_the_stars_of_a_product_or_a_power_are_not_emphasis():
    page = Page(markdown("**So** f = 2*x*y + x**2 - (y)**3"))
    assert page.text.strip() == "So f = 2*x*y + x**2 - (y)**3" and page.tags == ["p", "strong"]


def test_a_huge_reply_shows_its_ends_and_the_place_that_was_read():
    text = "First. " + "word " * 100_000 + "NEEDLE " + "\\( [" * 125_000 + " Last."
    html = markdown(text, (text.index("NEEDLE"), text.index("NEEDLE") + 6))
    page = Page(html)
    assert len(html) < 50_000 and len(exact(text)) < 50_000 and page.read == "NEEDLE"
    assert page.text.startswith("First.") and page.text.strip().endswith("Last.")
    assert page.text.count("characters are not shown") == 2


def test_words_in_a_formula_keep_their_spaces():
    page = Page(markdown(r"\boxed{\text{it is not} there at all}"))
    assert " ".join(page.text.split()) == "it is not there at all"
