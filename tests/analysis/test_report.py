import dataclasses
import itertools

import numpy as np
import pytest
from lexicon import Hasty, Lexicon, reviews

import sentjax
from sentjax.analysis import mistakes, pacing, report, summarize, survey
from sentjax.analysis.page import confusion, excerpts, selection
from sentjax.datasets import Examples
from sentjax.errors import UserError


def test_the_summary_of_a_known_model():
    summary = summarize(Lexicon(), reviews())
    assert summary.metrics["confusion"] == [[20, 11], [1, 20]]
    assert [terms[0].text for terms in summary.words.values()] == ["awful", "great"]
    assert [term.text for term in summary.phrases["negative"]][:1] == ["very awful"]
    assert not [term for term in summary.phrases["negative"][1:] if "awful" in term.text]
    assert list(summary.slices) == ["length in words", "shop"]
    assert {name: part[:3] for name, part in summary.slices["shop"].items()} == {
        "north": (40, 40, 1),
        "south": (0, 12, 0),
    }
    assert list(summary.cases) == [51, *range(40, 51)] and summary.estimates is None


def test_a_fix_is_the_best_sentence_to_delete(monkeypatch):
    texts = ["Great. Dull! Very dull? Fine.", "Awful. Very awful. Fine.", "An awful film.", "Dull. Zork."]
    examples, classifier = Examples.of(texts, ["positive"] * 4, ("negative", "positive")), Lexicon()
    assert mistakes.mistaken_rows(classifier, examples) == [1, 2, 3, 0]
    for most in (40, 1):  # With fewer tries than sentences, the words' scores choose them.
        monkeypatch.setattr(mistakes, "MOST_SENTENCES", most)
        first, *rest = mistakes.as_mistakes(classifier, examples, range(4), classifier.explain(texts))
        assert (first.fix, first.fix_span) == ("Very dull?", (13, 23))
        assert first.fix_probability == pytest.approx(classifier.predict("Great. Dull!  Fine.")[0, 1])
        assert [one.fix for one in rest] == [None] * 3


def test_a_slow_classifier_is_summed_up_from_a_sample(monkeypatch, tmp_path):
    clock = itertools.count(step=1000)
    monkeypatch.setattr(pacing, "monotonic", lambda: next(clock))
    summary = report(Lexicon(), reviews(), path=tmp_path / "report.html")
    assert (summary.word_texts, summary.phrase_texts, list(summary.cases)) == (1, 1, [51])
    assert summary.metrics["confusion"] == [[20, 11], [1, 20]]
    assert "a random sample of 1 of the 52 texts" in (tmp_path / "report.html").read_text("utf-8")


def test_scores_are_estimated_when_exact_ones_would_take_too_long(caplog, tmp_path):
    texts = ["a great but dull plot"] * 20
    summary = report(Hasty(forecast=400), texts, path=tmp_path / "report.html")
    assert summary.estimates == survey.Estimates(texts=20, checked=16, error=1.5 / 4, size=1.5)
    page = " ".join((tmp_path / "report.html").read_text("utf-8").split())
    assert "scores of 20 texts are estimates" in page and "off by 0.38" in page and "≈2.50" in page
    assert "20 of 20 texts are estimates" in caplog.text
    assert report(Hasty(forecast=400), texts, path=tmp_path / "report.html", minutes=15).estimates is None


def paced(monkeypatch, classifier, seconds_a_text, limit):
    """The `exact` that each of 5,000 texts gets, as far as they are reached. An estimate takes a tenth of the time."""
    costs, texts = [], ["text"] * 5000
    monkeypatch.setattr(pacing, "monotonic", lambda: sum(costs))

    def work(rows, exact):
        costs.append(len(rows) * seconds_a_text / (1 if exact is None else 10))
        return [exact] * len(rows)

    results = list(pacing.Pace([classifier], texts, aim=60, hurried=0).run("Working", work, range(5000), limit))
    assert [row for row, _ in results] == list(range(len(results)))
    return [exact for _, exact in results]


@pytest.mark.parametrize("seconds_a_text, done", [(0.001, 5000), (0.5, 120), (20, 3)])
def test_work_stops_when_its_time_is_up(monkeypatch, seconds_a_text, done):
    assert paced(monkeypatch, Lexicon(), seconds_a_text, limit=60) == [None] * done


def test_the_measured_pace_overrules_a_hopeful_forecast(monkeypatch):
    assert paced(monkeypatch, Hasty(forecast=1), 0.01, limit=300) == [None] * 5000
    slower = paced(monkeypatch, Hasty(forecast=1), 0.1, limit=300)
    assert len(slower) == 5000 and 0 < slower.count(None) < 100


def test_a_slow_first_text_does_not_bring_on_estimates(monkeypatch):
    clock = itertools.chain([0], itertools.count(20, 0.01))
    monkeypatch.setattr(pacing, "monotonic", lambda: next(clock))
    pace = pacing.Pace([Hasty(forecast=1)], ["text"] * 50, aim=60, hurried=0)
    assert len(list(pace.run("Working", lambda rows, exact: rows, range(50)))) == 50 and pace.exact is None


def test_without_labels_the_least_certain_texts_are_shown(tmp_path):
    summary = report(Lexicon(), ["awful", "", "fine", "great", "x" * 2_000_001], path=tmp_path / "report.html")
    assert summary.metrics is None and list(summary.cases) == [2, 3, 0] and set(summary.answers.notes) == {1, 4}


@pytest.mark.parametrize("texts", [[""], ["zork"], ["great"]])
def test_a_corpus_with_next_to_nothing_in_it_has_a_report(tmp_path, texts):
    examples = Examples.of(texts * 2, ["positive"] * 2, ("negative", "positive"), columns={"shop": ["a", "b"]})
    summary = report(Lexicon(), examples, path=tmp_path / "report.html", by="shop")
    assert [group.mix.texts for group in summary.by["shop"]] == [1, 1]


def test_rows_without_a_label_are_left_out_of_the_metrics():
    examples = reviews()
    examples.labels[40:] = -1
    summary = summarize(Lexicon(), examples)
    assert (summary.metrics["examples"], summary.metrics["accuracy"], summary.cases) == (40, 1, {})


def test_a_labelled_row_with_no_text_counts_as_it_does_in_evaluate(tmp_path):
    texts, labels = ["great", " ", "dull", ""], ["positive", "positive", "positive", "negative"]
    metrics = report(Lexicon(), texts, labels, path=tmp_path / "report.html").metrics
    evaluated = sentjax.evaluate(Lexicon(), texts, labels)
    assert metrics["examples"] == 2 and all(metrics[key] == evaluated[key] for key in metrics.keys() & evaluated.keys())


def test_only_so_many_mistakes_get_a_sentence_deleted(monkeypatch):
    monkeypatch.setattr(survey, "_CASE_CHARACTERS", 70)
    assert list(summarize(Lexicon(), reviews()).cases) == [51, 40]


def test_a_file_that_is_full_keeps_the_examples_and_the_mistakes(monkeypatch):
    summary = summarize(Lexicon(), reviews())
    assert selection.rows_for_page(summary) == list(range(52))
    monkeypatch.setattr(selection, "MOST_BYTES", 1000)
    rows = set(selection.rows_for_page(summary))
    quoted = {example.row for terms in summary.words.values() for term in terms for example in term.examples}
    assert quoted | set(range(40, 52)) < rows < set(range(52))


def test_the_largest_confusion_has_the_deepest_shade():
    _, rows, worst = confusion.matrix([[900, 60, 0], [5, 4, 6], [1, 0, 2]], ["a", "b", "c"])
    assert [[cell.shade for cell in row] for row in rows] == [[0, 10, 0], [1, 0, 1], [1, 0, 0]] and worst == rows[0][1]


def test_of_very_many_classes_the_matrix_keeps_the_confused_ones():
    counts = 5 * np.eye(100, dtype=int)
    counts[97, 60] = 2
    names, rows, worst = confusion.matrix(counts.tolist(), [f"c{number}" for number in range(100)])
    assert len(rows) == 30 and names[-2:] == ["c60", "c97"] and worst[:3] == ("c97", "c60", 2)


def test_an_excerpt_has_whole_words_and_no_line_breaks():
    text = "word " * 40 + "end.<br /><br />A great<BR>film. " + "word " * 40
    start = text.index("great")
    shown = excerpts.Quoter(Examples.of([text]))(0, start, start + 5)
    assert shown.before.startswith("…word ") and shown.before.endswith("end. A ") and shown.found == "great"
    assert shown.after.startswith(" film. word") and shown.after.endswith(" word…")


@pytest.mark.parametrize("texts, options", [([], {}), (["great"], {"minutes": 0}), (reviews(("a", "b")), {})])
def test_a_bad_request_leaves_no_file(tmp_path, texts, options):
    with pytest.raises(UserError):
        report(Lexicon(), texts, path=tmp_path / "report.html", **options)
    assert not list(tmp_path.iterdir())


def test_a_report_replaces_neither_its_data_nor_a_file_of_a_run(run_dir, reviews_csv):
    examples = dataclasses.replace(reviews(), name=str(reviews_csv))
    for path, message in [(reviews_csv, "overwrite the input"), (run_dir / "result.json", "belongs to the run")]:
        with pytest.raises(UserError, match=message):
            report(Lexicon(), examples, path=path)
