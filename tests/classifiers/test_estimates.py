"""`explain(exact=K)`: which scores are exact, and what the others are worth. A new family gets a row in `FAMILIES`."""

import encoders
import numpy as np
import pytest

import sentjax
from sentjax import batching
from sentjax.attribution.subject import Aim
from sentjax.classifiers import Predictor
from sentjax.models import LinenModel
from sentjax.models.transformers import Transformer
from sentjax.occlusion import attention_estimates, engines
from sentjax.tasks import Multilabel

pytestmark = pytest.mark.usefixtures("quick_compiles")

TEXT = "the film was great, and the plot didn't end. It was greatly dull"
LONG = "the film was great, and the plot didn't. " * 4
FAMILIES = {
    family: lambda folder, family=family: sentjax.load(encoders.save(folder, family)) for family in encoders.FAMILIES
}


@pytest.fixture(autouse=True)
def always_estimate(monkeypatch):
    """These models are so small that exact scores would otherwise be planned. Every batch has one shape."""
    choose = engines.choose

    def estimator_first(problem, name, effort):
        return choose(problem, name, effort) if effort == np.inf else attention_estimates.estimator(problem, effort)

    economy = batching.Economy(full=128, small=128, handful=0, least=32)
    monkeypatch.setattr(engines, "choose", estimator_first)
    monkeypatch.setattr(Transformer, "economy", economy)
    monkeypatch.setattr(Predictor, "_least_groups", lambda *_: 2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return encoders.save(tmp_path_factory.mktemp("bert"), "bert")


def test_the_strongest_scores_are_exact_and_check_the_others(folder):
    classifier = sentjax.load(folder)
    exact, rough = classifier.explain([TEXT, LONG]), classifier.explain([TEXT, LONG, "dull"], exact=0)
    assert rough[2].exact == [True] and rough[2].estimate_error is None
    for true, estimated, mixed in zip(exact, rough, classifier.explain([TEXT, LONG], exact=3)):
        assert all(true.exact) and not any(estimated.exact) and true.estimate_error is estimated.estimate_error is None
        assert np.corrcoef(true.scores, estimated.scores)[0, 1] > 0.9
        np.testing.assert_allclose(mixed.probabilities, true.probabilities, atol=1e-5)
        ran, scores = np.array(mixed.exact), np.array(mixed.scores)
        assert ran[np.argsort(-np.abs(scores))[:3]].all() and not ran.all()
        np.testing.assert_allclose(scores, np.where(ran, true.scores, estimated.scores), atol=1e-5)
        errors = np.abs(np.subtract(true.scores, estimated.scores))[ran]
        assert mixed.to_dict()["estimate_error"] == pytest.approx(errors.mean(), abs=1e-5)


@pytest.mark.slow
def test_every_window_is_estimated_for_the_leading_one_of_two_labels(folder):
    """The whole text's labels are nearly tied, so that some window has another leader than the text."""
    whole = sentjax.load(folder)
    first, second, _ = whole.logits([whole.read(LONG)])[0]
    head = {name: array[..., :2] for name, array in whole.variables["params"]["head"].items()}
    head["bias"] += np.array([0, first - second - 1e-4], np.float32)
    backend = Predictor(
        LinenModel(whole.model.clone(num_classes=2)), {"params": whole.variables["params"] | {"head": head}}
    )
    classifier = sentjax.Classifier(whole.reader, backend, Multilabel(("joy", "anger")))
    (found,), (aimed,) = classifier.explain(LONG, exact=0), classifier.explain(LONG, exact=0, target="joy")
    assert found.target == "joy" and not any(found.exact)
    np.testing.assert_allclose(found.scores, aimed.scores, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_full_effort_gives_the_exact_scores_of_words_phrases_and_sentences_across_windows(tmp_path, family):
    classifier = FAMILIES[family](tmp_path)
    for question in (
        {"scale": "probability"},
        {"unit": "phrase", "target": classifier.class_names[0]},
        {"unit": "sentence"},
    ):
        (true,), (found,) = (
            classifier.explain(LONG, **question),
            classifier.explain(LONG, exact=0, effort=99, **question),
        )
        assert not any(found.exact) and np.abs(true.scores).max() > 1e-4
        np.testing.assert_allclose(found.scores, true.scores, atol=2e-5)


@pytest.mark.slow
def test_iterative_and_counterfactuals_choose_by_estimates_and_verify(folder, monkeypatch):
    classifier, aims = sentjax.load(folder), []
    estimate = classifier.backend.estimate
    monkeypatch.setattr(classifier.backend, "estimate", lambda *given: aims.append(given[-1]) or estimate(*given))
    (true,) = classifier.explain(TEXT, method="iterative")
    (found,) = classifier.explain(TEXT, method="iterative", exact=2, effort=99)
    assert sum(found.exact) == 2 and found.estimate_error < 1e-4
    np.testing.assert_allclose(found.scores, true.scores, atol=1e-4)
    (changed,) = classifier.counterfactual(TEXT)
    assert aims[-1] == Aim(classifier.class_names.index(changed.label))


def test_a_model_with_no_cheaper_way_gives_exact_scores(folder):
    classifier = sentjax.load(folder, mask="delete")
    assert classifier.explain(TEXT, exact=0) == classifier.explain(TEXT) and classifier.seconds([TEXT]) is None
