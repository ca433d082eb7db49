"""Counterfactuals of rules whose answers are known, and of a trained network."""

import json

import numpy as np
import pytest
import samples
from lexicon import Lexicon

import sentjax
from sentjax.tasks import softmax

FILLER = " ".join(["word"] * 12)


def by_rule(log_odds):
    return sentjax.wrap(lambda texts: softmax(np.array([[0, log_odds(text.split())] for text in texts])), ["no", "yes"])


def additive(words):
    return sum({"great": 3, "good": 2, "fine": 1, "bad": -2.5}.get(word, 0) for word in words)


@pytest.mark.parametrize("filler", ["", FILLER])
def test_it_takes_the_fewest_and_strongest_words(filler):
    text = f"fine bad {filler} good, great fine".replace(",", " ,")
    (found,) = by_rule(additive).counterfactual(text)
    assert (found.label, found.new_label, found.tokens, found.note) == ("yes", "no", ["good", "great"], None)
    assert [text[start:end] for start, end in found.spans] == found.tokens
    assert found.new_probability == pytest.approx(1 / (1 + np.exp(-0.5)))
    assert json.loads(json.dumps(found.to_dict()))["tokens"] == found.tokens


def test_words_that_were_taken_in_vain_are_put_back():
    # Either "great" hides the other's effect, so the search goes through "fine" and the filler first.
    classifier = by_rule(lambda words: 3 * ("great" in words) + 0.2 * ("fine" in words) - 1)
    assert classifier.counterfactual(f"fine {FILLER} great great")[0].tokens == ["great", "great"]


@pytest.mark.parametrize(
    ("text", "limit", "note"),
    [
        ("bad word", 100, "No set of words changes the prediction; every one was tried."),
        ("good good bad good", 1, "No set of up to 1 word changes"),
        (f"bad {FILLER}", 100, "No set of words that changes the prediction was found"),
        (f"{'good ' * 9} bad", 3, "No set of up to 3 words that changes the prediction was found"),
        ("...", 100, "The text has no words"),
    ],
)
def test_it_says_when_it_has_none(text, limit, note):
    (found,) = by_rule(lambda words: additive(words) - 0.1).counterfactual(text, max_words=limit)
    assert (found.tokens, found.spans, found.new_label, found.new_probability) == ([], [], None, None)
    assert found.note.startswith(note)


def test_a_text_that_is_too_long_to_occlude_gets_a_note_and_no_search():
    classifier, text = by_rule(additive), "good " * 10_001
    for result in (*classifier.counterfactual(text), *classifier.explain(text, method="iterative")):
        assert result.label == "yes" and not result.tokens and "too long" in result.note


def test_a_limit_of_no_words_is_refused():
    with pytest.raises(sentjax.UserError, match="at least 1 word"):
        by_rule(additive).counterfactuals("good", max_words=0)


def test_a_networks_counterfactuals_hold_and_have_no_spare_word(classifier):
    def label(reading, hidden):
        return classifier.class_names[classifier.logits([classifier.hide(reading, hidden)]).argmax()]

    halves = samples.corpus(24, seed=5)[0]
    texts = [f"{first} {second}" for first, second in zip(halves[:12], halves[12:])]
    found = [one for one in classifier.counterfactual(texts) if one.tokens]
    assert len(found) >= 6 and any(len(one.tokens) > 1 for one in found)
    for one in found:
        reading = classifier.read(one.text)
        hidden = np.searchsorted(reading.spans[:, 0], [start for start, _ in one.spans])
        assert label(reading, hidden) == one.new_label != one.label
        assert all(label(reading, np.delete(hidden, at)) == one.label for at in range(len(hidden)))


@pytest.mark.parametrize("text", ["A great film, of course.", "very great, 3.50 great plot; very great but fine 好"])
def test_swapped_words_make_a_text_with_the_new_label_and_none_is_spare(text):
    def label(swaps):
        changed = text
        for (start, end), word in reversed(swaps):
            changed = changed[:start] + word + changed[end:]
        return changed, next(Lexicon().predictions(changed)).label

    (found,) = Lexicon().counterfactual(text, swap=True)
    swaps = list(zip(found.spans, found.replacements, strict=True))
    assert (found.label, found.new_label, found.mask) == ("positive", "negative", "none")
    assert label(swaps) == (found.new_text, "negative") and set(found.replacements) == {"awful"}
    assert all(label(swaps[:at] + swaps[at + 1 :])[1] == "positive" for at in range(len(swaps)))


def test_swapping_says_when_it_finds_none_or_has_no_words_to_swap_in():
    (found,) = Lexicon().counterfactual("great " * 6, max_words=1, swap=True)
    assert found.new_text is None and found.note.startswith("No set of up to 1 word that changes")
    with pytest.raises(sentjax.UserError, match="has no vocabulary"):
        by_rule(additive).counterfactuals("good", swap=True)
