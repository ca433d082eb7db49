"""The report, used as an analyst would."""

import csv
import dataclasses
import re
import subprocess

import numpy as np
import pytest
from lexicon import ESCAPES, MARKUP, Hasty, Lexicon, feedback, reviews

import sentjax
from sentjax.analysis import report
from sentjax.analysis.page import selection
from sentjax.datasets import Examples

pytestmark = pytest.mark.slow


@pytest.fixture
def open_report(visit, tmp_path):
    def make(examples, address="#texts", classifier=None, **options):
        report(classifier or Lexicon(), examples, path=tmp_path / "report.html", **options)
        page = visit(tmp_path / "report.html", "#texts")
        page.evaluate("address => location.replace(address)", address)
        return page

    return make


def listed(page):
    return page.locator("#list .text").all_text_contents()


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_any_word_or_phrase_gives_its_effect_count_and_examples(open_report):
    page = open_report(["A great plot.", "😀 Very great,<br />but awful.", "Great film", "The plot of Zork is dull."])
    search, lookup = page.get_by_role("searchbox"), page.locator("#lookup .card").first
    search.fill("GREAT")
    assert "in 3 of 4 texts" in lookup.inner_text()
    assert lookup.locator(".effect").inner_text() == "Supports positive by 2.67 on average"
    assert lookup.locator(".quote small").all_text_contents() == ["4.00", "2.00", "2.00"]
    assert lookup.locator(".quote bdi").first.text_content() == "😀 Very great, but awful."
    assert listed(page)[0] == "😀 Very great,<br />but awful."
    assert page.locator("#list mark [data-tip]").first.get_attribute("data-tip") == "supports positive\n4.00"
    search.fill("very great")
    assert "in 1 of 4 texts" in lookup.inner_text() and "Supports positive by 6.00" in lookup.inner_text()
    search.fill("plot")
    assert "in 2 of 4 texts" in lookup.inner_text() and "no effect" in lookup.inner_text()
    search.fill("zork")
    assert "does not know this word" in lookup.inner_text()


def test_a_search_finds_whole_words_and_quoted_phrases_and_marks_them(open_report):
    page = open_report(["Great art.", "A great start, artful", "Art is great", "great art's end (1+1)", "很好 great"])
    for query, marks in [
        ("art", ["art", "Art"]),
        ("art*", ["art", "artful", "Art", "art's"]),
        ("great art", ["Great", "art", "Art", "great"]),
        ('"great art"', ["Great art"]),
        ("art’s", ["art's"]),
        ("(1+1)", ["(1+1)"]),
        ("很好", ["很好"]),
        ("tar", []),
    ]:
        page.get_by_role("searchbox").fill(query)
        assert sorted(page.locator("#list mark").all_text_contents()) == sorted(marks), query


def test_words_examples_cells_and_slices_lead_to_their_texts(open_report):
    page = open_report(dataclasses.replace(reviews(), rows=list(range(2, 54))), "#words")
    word = page.locator("[data-view=words] details").first
    word.locator("summary").click()
    word.get_by_text("Read the texts with").click()
    assert page.inner_text("#count") == "11 texts"
    page.go_back()
    word.locator(".quote").first.click()
    assert page.inner_text("#count") == "1 text" and page.inner_text("#list mark") == "awful"
    page.get_by_role("link", name="Accuracy").click()
    page.locator(".confusion a").get_by_text("1", exact=True).click()
    assert listed(page) == [reviews().texts[51]] and page.inner_text("#list .fix") == "But the script is very awful!"
    card = page.inner_text("#list .card")
    assert "row 53" in card and "r51" in card and "wrong: labelled positive" in card
    page.go_back()
    page.locator(".slice", has_text="south").click()
    assert page.inner_text("#count") == "12 texts" and page.input_value("[name='in:shop']") == "south"


def test_the_address_holds_the_view_through_back_and_reload(open_report, tmp_path):
    page = open_report(reviews())

    def view():
        page.get_by_text("Opening the texts…").wait_for(state="detached")
        controls = (page.input_value(control) for control in ("#search", "[name=answer]"))
        return *controls, page.inner_text("#count"), len(listed(page))

    page.get_by_role("searchbox").press_sequentially("great")
    page.select_option("[name=answer]", "wrong")
    page.click("#more")
    filtered = ("great", "wrong", "12 texts", 12)
    assert view() == filtered and page.is_hidden("#more")
    page.reload()
    assert view() == filtered
    (tmp_path / "other.html").write_text("<!doctype html><title>Elsewhere</title>")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    assert view() == filtered
    page.go_back()
    assert view() == ("great", "", "22 texts", 10)
    page.go_back()
    assert view() == ("", "", "52 texts", 10)


def test_the_texts_in_view_save_as_a_safe_csv_file(open_report):
    texts = ['=1+1 great, "so"\ngreat', "@home great", "-2 dull", "great 很好"]
    columns = {"row": ["+a", "-1.5", "c", "d"], "=body": texts}
    page = open_report(Examples.of(texts, None, ("negative", "positive"), columns=columns), "#texts?q=great&order=row")
    records = saved(page)
    assert list(records[0]) == ["row", "'=body", "report_row", "predicted", "probability"]
    assert [list(record.values())[:4] for record in records] == [
        ["'+a", f"'{texts[0]}", "1", "positive"],
        ["-1.5", f"'{texts[1]}", "2", "positive"],
        ["d", texts[3], "4", "positive"],
    ]


def test_groups_and_trends_lead_to_their_texts(open_report):
    page = open_report(feedback(), "#overview", by=["shop", "day"])
    assert "id: its values hardly repeat" in page.inner_text(".left-out")
    page.get_by_role("link", name="By shop").click()
    assert re.search(r"negative\s+50.0%\s+37.7% to 62.3%", page.locator(".current .mix").first.inner_text())
    south = page.locator(".current .group", has=page.get_by_role("heading", name="south"))
    assert south.locator(".quote mark").first.inner_text() == "late driver"
    south.locator("a.distinction").click()
    assert page.inner_text("#count") == "30 texts" and page.locator("#list mark").first.inner_text() == "late driver"
    page.get_by_role("link", name="By day").click()
    page.locator(".current .trend .orange circle").last.click()
    assert page.inner_text("#count") == "22 texts" and page.input_value("[name='in:day']") == "2024-04"


def test_of_six_classes_the_largest_confusion_stands_out_and_long_names_stay_apart(open_report):
    names = ["anger", "disgust", "fear", "happiness", "sadness", "surprise"]
    classifier = sentjax.wrap(lambda texts: [0.04 + 0.76 * np.eye(6)[len(text) % 6] for text in texts], names)
    pairs = [(number, number) for number in range(6)] * 200 + [(0, 5)] * 30 + [(2, 1)] * 3
    shops = [f"{'The very long name of a shop in the town of ' * 2}{number % 2}" for number in range(len(pairs))]
    texts, labels = ["a" * (6 + answer) for _, answer in pairs], [names[label] for label, _ in pairs]
    page = open_report(Examples.of(texts, labels, names, columns={"shop": shops}), "#accuracy", classifier, phrases=0)
    cells = page.locator(".confusion tbody td")
    opacity = "cell => Number(getComputedStyle(cell).backgroundColor.match(/[\\d.]+/g)[3])"
    assert max(cells.all(), key=lambda cell: cell.evaluate(opacity)).inner_text() == "30"
    assert page.locator(".scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    page.set_viewport_size({"width": 300, "height": 700})
    page.locator(".scroll").evaluate("box => box.scrollLeft = 1000")
    assert page.locator(".confusion tbody th").first.bounding_box()["x"] >= 0
    page.set_viewport_size({"width": 390, "height": 700})
    by_shop = page.locator(".slices").last
    assert by_shop.locator("a bdi").all_inner_texts() == shops[:2]
    assert "97%" in by_shop.locator(".axis text").all_text_contents()


def test_a_printed_view_is_whole_and_dark_on_white(open_report, tmp_path):
    page = open_report(reviews(), "#texts?in:shop=north")
    page.emulate_media(color_scheme="dark")
    page.pdf(path=tmp_path / "view.pdf")
    printed = subprocess.run(["pdftotext", tmp_path / "view.pdf", "-"], capture_output=True, text=True).stdout
    assert len(re.findall(r"row \d+", printed)) == 40 and "shop: north" in printed and "Overview" not in printed
    assert "strongest first" not in printed
    assert len(listed(page)) == 10
    page.emulate_media(media="print")
    colours = page.evaluate("[getComputedStyle(document.body).color, getComputedStyle(document.body).backgroundColor]")
    assert colours == ["rgb(27, 31, 36)", "rgb(255, 255, 255)"]


def test_a_file_that_is_full_says_so_and_still_counts_every_text(open_report, monkeypatch):
    monkeypatch.setattr(selection, "MOST_BYTES", 1000)
    page = open_report(reviews(), "#texts?q=fine")
    assert "of the 52 texts" in page.inner_text("#sample") and "every mistake" in page.inner_text("#sample")
    assert "in 10 of 52 texts" in page.inner_text("#lookup") and 3 <= len(listed(page)) < 10


def test_estimates_are_marked_and_words_are_reached_by_keys(open_report):
    page = open_report(["A great plot"], "#texts?q=great", Hasty(forecast=1000))
    assert "≈2.50" in page.inner_text("#lookup .effect") and "scores are estimates" in page.inner_text("#list .legend")
    page.locator("#list header a").focus()
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert page.locator(":focus").get_attribute("data-tip") == "supports positive\n≈2.50\nan estimate"


def test_users_text_stays_text_in_the_page_the_address_and_the_export(open_report):
    names = (f"bad{MARKUP}", f"good{MARKUP}")
    examples, classifier = reviews(names, f"{MARKUP}.csv", f"{MARKUP}#?%=+"), Lexicon(names)
    examples.columns[MARKUP], classifier.name = examples.columns.pop("shop"), MARKUP
    examples.texts[0] += ESCAPES
    page = open_report(examples, "#by-1", classifier, by=MARKUP)
    assert page.title() == page.inner_text("h1") == f"Model {MARKUP} on {MARKUP}.csv"
    page.locator(".mix").last.locator(".keys a").first.click()
    assert listed(page) == [examples.texts[-1]] and page.inner_text("#list .verdict b") == names[0]
    assert [(record["text"], record[MARKUP]) for record in saved(page)] == [
        (examples.texts[-1], examples.columns[MARKUP][-1])
    ]
    page.get_by_role("searchbox").fill("<img")
    page.reload()
    assert page.locator("#list mark").text_content() == "<img" and page.locator("img").count() == 0
    page.evaluate("location.hash = '#texts?row=1'")
    assert listed(page)[0].startswith("A very great film.\ufffd]0;title")


def test_a_text_is_found_under_each_of_its_labels(open_report):
    def emotions(texts):
        return [[0.9 if "glad" in text else 0.1, 0.7 if "cross" in text else 0.2] for text in texts]

    classifier = sentjax.wrap(emotions, ["joy", "anger"], task="multilabel")
    examples = Examples.of(
        ["glad but cross", "cross", "so so"], [["joy"], ["anger"], []], ["joy", "anger"], task="multilabel"
    )
    page = open_report(examples, "#texts?predicted=anger&order=row", classifier)
    page.get_by_text("2 texts", exact=True).wait_for()
    assert listed(page) == ["glad but cross", "cross"]
    assert page.locator("#list .wrong").all_text_contents() == ["wrong: labelled joy"]
    assert saved(page)[0]["predicted"] == "joy (p = 0.900), anger (p = 0.700)"


def test_a_number_is_shown_with_the_words_that_raise_and_lower_it(open_report):
    def stars(texts):
        return [3 + 2 * text.count("great") - text.count("dull") for text in texts]

    examples = Examples.of(["great", "a dull film", "great but dull"], [5, 2, 1], ["stars"], task="regression")
    page = open_report(examples, "#texts?answer=wrong", sentjax.wrap(stars, ["stars"], task="regression"))
    page.get_by_text("1 text", exact=True).wait_for()
    assert page.locator("#list .verdict").inner_text() == "stars = 4 wrong: labelled 1"
    page.get_by_role("searchbox").fill("dull")
    assert page.locator("#lookup .effect").inner_text() == "Supports low stars by 1.00 on average"
