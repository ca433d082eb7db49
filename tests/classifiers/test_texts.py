"""What counts as a list of texts."""

import pandas
import pytest
from lexicon import Lexicon

import sentjax

FRAME = pandas.DataFrame({"id": [7, 8], "text": ["A great film", "A dull plot"], "label": ["positive", "negative"]})


@pytest.mark.parametrize("texts", [FRAME, FRAME.text, FRAME.text.to_numpy(), tuple(FRAME.text)])
def test_a_frame_gives_its_column_of_texts(texts):
    assert [one.text for one in Lexicon().explain(texts)] == list(FRAME.text)
    assert Lexicon().predict(texts).argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize("texts", [{"text": ["great"]}, {"great", "dull"}, None, 3])
def test_what_has_no_texts_in_order_is_refused(texts):
    for call in (Lexicon().predict, Lexicon().explain, Lexicon().counterfactual):
        with pytest.raises(sentjax.UserError, match="give a list of strings"):
            call(texts)


def test_marks_that_a_model_reads_can_be_scored_and_a_counterfactual_claims_only_what_it_tried():
    classifier = sentjax.wrap(
        lambda texts: [[0.9, 0.1] if "," in text else [0.2, 0.8] for text in texts], ["no", "yes"]
    )
    (plain,), (marked,) = (classifier.counterfactual("well, fine", punctuation=each) for each in (False, True))
    assert plain.tokens == [] and "punctuation, which was not tried" in plain.note
    assert marked.tokens == [","]
    (explanation,) = classifier.explain("well, fine", punctuation=True)
    assert [token for token, score in zip(explanation.tokens, explanation.scores) if score] == [","]


def test_a_frames_index_and_columns_are_kept(tmp_path):
    rows = FRAME.set_index("id").assign(shop=["north", "south"])
    assert Lexicon().explain(rows).to_frame().index.tolist() == [7] * 3 + [8] * 3
    summary = sentjax.analysis.report(Lexicon(), rows, path=tmp_path / "report.html", by="shop")
    assert summary.examples.columns["shop"] == ["north", "south"]
    with pytest.raises(sentjax.UserError, match="pass a frame's columns"):
        sentjax.train(data=rows, workdir=tmp_path / "run")
