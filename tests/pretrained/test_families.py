"""What holds for every family without transformers: its logits, padding, estimates and fine-tuning."""

import shutil

import families
import jax
import numpy as np
import pytest
import samples

import sentjax
from sentjax.occlusion import attention_estimates, engines

pytestmark = pytest.mark.usefixtures("quick_compiles")

NEW = ("deberta-v2", "modernbert", *families.DECODERS)
TEXT = "the film was great, and the plot didn't end. It was greatly dull"


@pytest.mark.parametrize("family", families.KNOWN_LOGITS)
def test_logits_are_those_of_transformers_whatever_the_padding(tmp_path, family):
    classifier = sentjax.load(families.save(tmp_path, family))
    ids = np.array([[*families.KNOWN_IDS, 7, 8, 9]])
    logits = jax.jit(classifier.model.apply)(classifier.variables, ids, np.array([len(families.KNOWN_IDS)]))
    np.testing.assert_allclose(logits[0], families.KNOWN_LOGITS[family], rtol=0, atol=1e-4)


def loaded(folder, kind):
    if kind != "prompted":
        return sentjax.load(families.save(folder, kind))
    folder = families.save(folder, "llama", "ForCausalLM")
    return sentjax.load(folder, prompt=families.PROMPT, answers=families.LONG_ANSWERS)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*NEW, "xlm-roberta", "prompted"])
def test_estimates_at_full_effort_are_the_exact_scores(tmp_path, monkeypatch, kind):
    classifier = loaded(tmp_path, kind)
    (true,) = classifier.explain(TEXT)
    choose = engines.choose

    def estimator_first(problem, name, effort):
        return choose(problem, name, effort) if effort == np.inf else attention_estimates.estimator(problem, effort)

    monkeypatch.setattr(engines, "choose", estimator_first)
    monkeypatch.setattr(type(classifier.backend), "_least_groups", lambda *_: 2)
    (found,) = classifier.explain(TEXT, exact=0, effort=99)
    assert not any(found.exact) and np.abs(true.scores).max() > 1e-3
    np.testing.assert_allclose(found.scores, true.scores, atol=5e-5)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*NEW, "prompted"])
def test_estimates_are_planned_to_cost_far_less(tmp_path, kind):
    """The model is widened, with no weights, since in so narrow a one the bookkeeping would outweigh the layers."""
    classifier = loaded(tmp_path, kind)
    module = classifier.model.clone(width=512, hidden=2048, context=256, layers=3)
    variables = jax.eval_shape(sentjax.models.LinenModel(module).init)
    occluder = sentjax.occlude(module.apply, mask_id=classifier.reader.mask_id)
    plan = occluder.plan_estimate(variables, np.ones((1, 256), np.int32), np.array([256]), effort=2)
    assert not plan.exact and plan.passes < 256 / 15


@pytest.mark.slow
@pytest.mark.parametrize("family", ["camembert", "deberta-v2", "modernbert", "gpt2", "llama"])
def test_a_fine_tuned_run_learns_and_stands_alone(tmp_path, family):
    source = families.save(tmp_path / "source", family, spread=0.1, num_hidden_layers=1)
    texts, labels = samples.corpus(600)
    texts = [" ".join(word for word in text.split() if word not in samples.FILLER[2:]) for text in texts]
    settings = {"epochs": 8, "patience": 0, "learning_rate": 0.005, "batch_size": 8}
    sentjax.train(texts, labels, workdir=tmp_path / "run", model=str(source), **settings)
    shutil.rmtree(source)
    classifier = sentjax.load(tmp_path / "run")
    assert sentjax.evaluate(classifier, texts[:60], labels[:60])["accuracy"] > 0.9
    (explanation,) = classifier.explain(f"{samples.FILLER[0]} wonderful {samples.FILLER[1]}")
    assert explanation.label == "positive" and np.argmax(explanation.scores) == 1
