"""`wrap` of a transformers pipeline gives the pipeline's own answers."""

import encoders
import numpy as np
import pytest

import sentjax

pytestmark = pytest.mark.slow

TEXT, OTHER = "the film was great", "the plot was dull"
PROBLEMS = {None: "multiclass", "multi_label_classification": "multilabel", "regression": "regression"}


@pytest.mark.parametrize(("problem", "task"), PROBLEMS.items())
def test_a_pipeline_brings_its_names_its_task_and_its_pairs(tmp_path, problem, task):
    transformers = pytest.importorskip("transformers")
    pipeline = transformers.pipeline("text-classification", str(encoders.save(tmp_path, "bert", problem_type=problem)))
    classifier = sentjax.wrap(pipeline)

    def answer(text):
        scores = {entry["label"]: entry["score"] for entry in pipeline([text], top_k=None)[0]}
        return [scores[name] for name in classifier.class_names]

    assert classifier.task.name == task
    wanted = [answer(TEXT), answer({"text": TEXT, "text_pair": OTHER})]
    np.testing.assert_allclose(classifier.predict([TEXT, (TEXT, OTHER)]), wanted, atol=1e-5)
    (found,) = classifier.explain(TEXT, target=classifier.class_names[0], scale=classifier.task.scales[-1])
    assert found.scores[-1] == pytest.approx(answer(TEXT)[0] - answer("the film was")[0], abs=1e-5)
