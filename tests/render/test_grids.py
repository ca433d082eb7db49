import pytest
from markdown_it import MarkdownIt

from sentjax.render import grids


@pytest.mark.parametrize(
    "text",
    ["_a_ __b__ cnn_bilstm", "~~gone~~", "&lt;b&gt; &#35;", r"a \| b", "<b>*x*</b> `y` ![z](z.png)", "a\\"],
)
def test_a_markdown_cell_shows_as_it_is_written(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(grids.markdown([["a"], [text]]))
    _, cell = (token.children for token in tokens if token.type == "inline")
    assert [(part.type, part.content) for part in cell] == [("text", text)]


def test_markdown_escapes_what_github_adds_to_it():
    row = grids.markdown([["$x$ @name #1 :smile: www.a.b http://c", "cnn_bilstm: 0.5"]]).splitlines()[0]
    assert row == r"| \$x\$ \@name \#1 \:smile: www\.a.b http\://c | cnn_bilstm: 0.5 |"


def test_latex_shows_users_text_as_text():
    lines = grids.latex([["a", "b"], [r"[\input{x}", "5% & $_^"], ["--limit", "what?`"]]).splitlines()
    assert lines[4] == r"{[}\textbackslash{}input\{x\} & 5\% \& \$\_\textasciicircum{} \\"
    assert lines[5] == r"-{}-limit & what?{}` \\"


def test_columns_line_up_under_wide_and_combining_characters():
    assert grids.aligned([["很好", "1"], ["cafe\u0301", "2"]]).splitlines() == ["很好  1", "cafe\u0301  2"]
