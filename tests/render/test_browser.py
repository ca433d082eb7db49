"""Pages of explanations, in a browser."""

import pytest
from lexicon import ESCAPES, MARKUP, Lexicon

from sentjax import render

pytestmark = pytest.mark.slow


def tooltip(word):
    return word.evaluate("word => getComputedStyle(word, '::after').content")


def test_a_word_names_its_class_on_hover_and_each_class_keeps_its_side(visit, tmp_path):
    render.save(Lexicon().explain(["A dull plot, but great.", "Great, but awful."]), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    for great in page.locator(".text span", has_text="great").all():
        assert tooltip(great) == "none"
        great.hover()
        assert tooltip(great) == r'"supports positive\a 2.00"'
        assert great.evaluate("word => getComputedStyle(word).backgroundColor").startswith("rgba(43, 131, 226")
    for scale in page.locator(".scale").all():
        negative, positive = (scale.get_by_text(name).bounding_box()["x"] for name in ("negative", "positive"))
        assert negative < positive
        left, right = (end.bounding_box()["x"] for end in scale.locator("small").all())
        assert left < scale.locator(".ramp").bounding_box()["x"] < right


def test_tab_stops_once_a_text_and_arrows_reach_every_word(visit, tmp_path):
    render.save(Lexicon().explain(["A dull plot", "The " + "great film " * 24, "Very fine"]), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")

    def after(*keys):
        return [page.keyboard.press(key) or page.locator(":focus").text_content() for key in keys]

    assert after("Tab", "ArrowRight", "ArrowRight", "ArrowRight") == ["A", "dull", "plot", "plot"]
    assert tooltip(page.locator(":focus")) == '"no effect"'
    assert after("Tab", "End", "ArrowLeft", "Tab", "Shift+Tab", "Home") == [
        *("The", "film", "great"),
        *("Very", "great", "The"),
    ]


def test_a_page_keeps_markup_as_text_and_follows_the_screen(visit, tmp_path):
    texts = [f"great {MARKUP}\n\n<br /> 很好", "A dull plot, but great. " * 400, "great " + "w" * 300, ESCAPES]
    explanations = Lexicon(("bad", MARKUP)).explain(texts)
    render.save(explanations, tmp_path / "page.html", remarks=[MARKUP], provenance=render.Provenance(MARKUP, MARKUP, 4))
    page = visit(tmp_path / "page.html")
    assert page.locator(".text").all_text_contents()[:3] == texts[:3]
    assert page.locator(".verdict b").first.inner_text() == page.locator(".remark").first.inner_text() == MARKUP
    assert page.locator("img").count() == 0 and page.locator("script").count() == 1
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_the_notebook_view_leaves_its_host_alone(visit, tmp_path):
    cell = Lexicon().explain("great")._repr_html_()
    host = f'<!doctype html><meta charset="utf-8"><p class="card text">x</p>{cell}'
    (tmp_path / "host.html").write_text(host, "utf-8")
    page = visit(tmp_path / "host.html")
    widths = page.locator(".card").evaluate_all("cards => cards.map(card => getComputedStyle(card).borderTopWidth)")
    assert widths == ["0px", "1px"]
