import dataclasses
import re
import xml.etree.ElementTree as ElementTree

import pytest
from lexicon import ESCAPES, MARKUP, Lexicon, estimated
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex

import sentjax
from sentjax import render
from sentjax.analysis.faithfulness import compare_methods
from sentjax.attribution import METHODS
from sentjax.errors import UserError
from sentjax.render import figures, pages, palette, sheet

HOSTILE = f"$\\frac{{$ a great {MARKUP} {ESCAPES} \U000f0000 film"


@pytest.mark.parametrize(
    "format, start", [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml"), ("html", b"<!doctype html>")]
)
@pytest.mark.filterwarnings("error")
def test_each_format_takes_any_text(tmp_path, format, start):
    path = tmp_path / f"picture.{format}"
    render.save(Lexicon(("$a^", MARKUP)).explain([HOSTILE, "", "plot"]), path)
    assert path.read_bytes().startswith(start) and b"\x1b]0" not in path.read_bytes()
    if format == "svg":
        assert not [node for node in ElementTree.parse(path).iter() if node.tag.endswith(("script", "img"))]


@pytest.mark.parametrize("target", ["negative", "positive"])
def test_the_bars_are_the_scores_and_a_class_keeps_its_side(target):
    drawn = figures.figure(Lexicon().explain("dull but great", target=target))
    (chart,) = drawn.axes[0].child_axes
    (bars,) = chart.collections
    assert [segment[1, 1] for segment in bars.get_segments()] == [-1, 0, 2]
    assert [to_hex(colour) for colour in bars.get_colors()[::2]] == [palette.ORANGE.hex, palette.BLUE.hex]
    assert [label.get_text() for label in chart.get_xticklabels()] == ["dull", "but", "great"]


@pytest.mark.parametrize("unit", ["word", "sentence"])
def test_a_long_text_wraps_within_the_figure_and_loses_nothing(unit):
    text = "A very great film, but a dull plot. " * 12 + "\n\n" + "w" * 200
    drawn = figures.figure(Lexicon().explain(text, unit=unit))
    renderer, words = FigureCanvasAgg(drawn).get_renderer(), drawn.axes[0].texts
    assert "".join(text.split()) in "".join(word.get_text() for word in words)
    assert all(drawn.bbox.contains(*corner) for word in words for corner in word.get_window_extent(renderer).corners())


@pytest.mark.filterwarnings("error")  # Matplotlib warns of each glyph that it lacks.
def test_chinese_is_drawn_with_a_chinese_font(tmp_path, caplog):
    if not set(sheet.CJK_FONTS) & set(font_manager.get_font_names()):
        pytest.skip("No Chinese font is installed.")
    drawn = figures.figure(Lexicon().explain("很好，很好"))
    figures.write(drawn, tmp_path / "zh.png", "png")
    assert "好" in [word.get_text() for word in drawn.axes[0].texts] and not caplog.text


def test_chinese_without_a_font_is_refused(monkeypatch):
    monkeypatch.setattr(sheet, "CJK_FONTS", ("No Such Font",))
    with pytest.raises(UserError, match="install Noto Sans CJK"):
        figures.figure(Lexicon().explain("很好"))


def test_limits_and_unknown_formats_are_refused(tmp_path):
    (one,) = Lexicon().explain("great")
    for explanations, name, message in [
        ([one] * 21, "a.png", "20"),
        ([one] * 2001, "a.html", "2,000"),
        (one, "a", "pdf"),
    ]:
        with pytest.raises(UserError, match=message):
            render.save(explanations, tmp_path / name)
    with pytest.raises(UserError, match="more lines"):
        render.save(Lexicon().explain("great" + "\n" * 5000), tmp_path / "a.png")
    assert not list(tmp_path.iterdir())


def test_a_page_escapes_texts_labels_and_remarks():
    page = pages.page(
        Lexicon(("bad", MARKUP)).explain(f"great {MARKUP}"), [MARKUP], ["bad"], render.Provenance(MARKUP, MARKUP, 1)
    )
    assert "<img" not in page and page.count("<script") == 1 and "<!--" not in page and "{{7*7}}" in page


def test_explanations_draw_themselves_in_a_notebook():
    explanations = Lexicon().explain(["a great film"] * 25)
    assert explanations == list(Lexicon().explanations(["a great film"] * 25))
    assert 'data-tip="supports positive\n2.00"' in explanations[0]._repr_html_()
    assert explanations._repr_html_().count("<article") == 20 and "20 of 25" in explanations._repr_html_()


def tooltips(html):
    return dict(reversed(word) for word in re.findall(r'data-tip="([^"]*)"[^>]*>([^<]*)', html))


def test_a_tooltip_names_the_class_and_reads_the_same_for_either_answer():
    liked, disliked = (tooltips(pages.fragment([one])) for one in Lexicon().explain(["a great", "a great awful"]))
    assert liked["great"] == disliked["great"] == "supports positive\n2.00"
    assert (disliked["awful"], disliked["a"]) == ("supports negative\n3.00", "no effect")


def test_a_small_score_is_not_rounded_to_nothing():
    small = dataclasses.replace(Lexicon().explain("great plot film")[0], scores=[2, 0.0042, -1e-6])
    assert list(tooltips(pages.fragment([small])).values())[1:] == ["supports positive\n0.0042", "next to no effect"]


def test_each_of_several_classes_has_its_own_colour():
    html = pages.fragment(Lexicon(("bad", "good", "odd")).explain(["awful", "great", "weird dull"]))
    assert re.findall(r'<span class="(\w+) s\d+"', html) == ["orange", "purple", "blue", "grey"]


@pytest.mark.parametrize("exact, error", [(1, "off by 0.50 on average"), (0, "error is not known")])
def test_pages_notebooks_and_figures_mark_estimates(exact, error):
    guessed = estimated(Lexicon().explain("dull but great")[0], exact)
    for html in (pages.page([guessed]), guessed._repr_html_()):
        assert tooltips(html)["dull"] == "supports negative\n≈1.25\nan estimate" and error in html
        assert len(re.findall(r'class="[^"]*verified"', html)) == exact
    sheet_axes = figures.figure([guessed]).axes[0]
    (bars,) = sheet_axes.child_axes[0].collections
    assert [colour[3] == 1 for colour in bars.get_colors()] == guessed.exact
    assert error in " ".join(word.get_text() for word in sheet_axes.texts)
    assert "≈" not in pages.page(Lexicon().explain("dull but great"))


def test_a_wrong_prediction_is_marked_in_a_figure():
    drawn = figures.figure(Lexicon().explain(["great", "dull"]), labels=["negative", "negative"])
    assert [word.get_text() for word in drawn.axes[0].texts].count("wrong: labelled negative") == 1


def test_a_path_is_checked_before_the_texts_are_explained(run_dir):
    unexplained = (pytest.fail("The work began.") for _ in range(1))
    with pytest.raises(UserError, match="belongs to the run"):
        render.save(unexplained, run_dir / "result.json", "html")


def test_a_registered_method_has_pictures_and_can_be_measured(monkeypatch):
    monkeypatch.setattr(METHODS, "_parts", dict(METHODS))

    @sentjax.register_method("letters_in_pictures")
    def letters(classifier, text):
        return [float(end - start) for start, end in classifier.read(text).spans]

    explanations = Lexicon().explain("a great plot", method="letters_in_pictures")
    assert tooltips(pages.page(explanations))["great"].endswith("\n5.00")
    assert "letters in pictures" in " ".join(word.get_text() for word in figures.figure(explanations).axes[0].texts)
    measured = compare_methods(Lexicon(), ["a great plot"], ["letters_in_pictures"])
    assert measured.mean("letters_in_pictures", "comprehensiveness_log_odds").estimate == 2
