import pickle

import numpy as np
import pandas
import pytest
import samples
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sentjax

pytestmark = pytest.mark.usefixtures("quick_compiles")
TEXTS, LABELS = samples.corpus(120)
NUMBERS = [10 if label == "negative" else 9 for label in LABELS]


@pytest.fixture(scope="module")
def frame():
    return pandas.DataFrame({"shop": "north", "remark": TEXTS}, index=range(500, 620))


@pytest.fixture(scope="module")
def fitted(frame):
    return sentjax.TextClassifier(text_column="remark").fit(frame, NUMBERS)


def test_labels_come_back_as_given_and_survive_pickling(fitted, frame):
    assert fitted.classes_.tolist() == [9, 10] and fitted.predict(frame).tolist() == NUMBERS
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(frame), fitted.predict_proba(TEXTS))
    with pytest.raises(NotFittedError):
        sentjax.TextClassifier().predict(TEXTS)


def test_it_works_in_scikit_learns_tools():
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), sentjax.TextClassifier())
    assert cross_val_score(pipeline, TEXTS, LABELS, cv=2, scoring="roc_auc", error_score="raise").min() > 0.9
    search = GridSearchCV(sentjax.TextClassifier(), {"balance": [0, 1]}, cv=2, refit=False, error_score="raise")
    assert search.fit(TEXTS, LABELS).best_score_ > 0.85


def test_explanations_come_as_a_frame_with_the_index_of_the_texts(fitted, frame):
    words = fitted.explain(frame[2:4])
    assert words.index.unique().tolist() == [502, 503]
    strongest = words.loc[502].sort_values("score").iloc[-1]
    assert TEXTS[2][strongest.start : strongest.end] == strongest.token and strongest.token in samples.CUES[LABELS[2]]


def test_save_writes_an_ordinary_run(fitted, tmp_path):
    fitted.save(tmp_path)
    metrics = sentjax.evaluate(sentjax.load(tmp_path), TEXTS, NUMBERS)
    assert metrics["accuracy"] == 1 and metrics["seen_in_training"] == 120
    with pytest.raises(sentjax.UserError, match="holds a run already"):
        fitted.save(tmp_path)


@pytest.mark.slow
def test_shap_draws_the_explanations(fitted):
    shap = pytest.importorskip("shap")
    values = fitted.to_shap(TEXTS[:5])
    assert "".join(values[0].data) == TEXTS[0]
    odds = np.log(fitted.predict_proba(TEXTS[:1])[0])
    assert values[0].base_values + values[0].values.sum() == pytest.approx(odds[1] - odds[0])
    assert TEXTS[0].split()[1] in shap.plots.text(values, display=False)
    shap.plots.bar(values.abs.mean(0), show=False)
    shap.plots.waterfall(values[0], show=False)
