"""Classifiers from a user's own parts, and sending classifiers to other processes."""

import pickle
import re
import shutil

import encoders
import jax.numpy as jnp
import numpy as np
import pytest
import samples
import tokenizers

import sentjax

pytestmark = pytest.mark.usefixtures("quick_compiles")

TABLE = np.random.default_rng(0).normal(size=(200, 2)).astype(np.float32)
TEXT = "the film, greatly dull"


def summed(table, ids, lengths):
    return jnp.where((jnp.arange(ids.shape[1])[None] < lengths[:, None])[:, :, None], table[ids], 0).sum(axis=1)


def by_length(text):
    """A start token, and then each word's length as its id."""
    spans = [word.span() for word in re.finditer(r"\w+", text)]
    return [99, *(end - start for start, end in spans)], [(0, 0), *spans]


def test_a_function_and_a_tokenizer_make_a_classifier_on_the_fast_path():
    classifier = sentjax.assemble(summed, TABLE, by_length, {"yes": 1, "no": 0}, mask_id=50)
    (explanation,) = classifier.explain(TEXT, target="yes")
    np.testing.assert_allclose(explanation.scores, (TABLE[[3, 4, 7, 4]] - TABLE[50]) @ [-1, 1], atol=1e-5)
    assert classifier.occluder.plan(TABLE, np.ones((1, 200), int), [200]).passes < 20


def test_a_library_tokenizer_keeps_its_special_tokens_and_hides_whole_words(tmp_path):
    tokenizer = tokenizers.Tokenizer.from_file(str(encoders.save(tmp_path, "bert") / "tokenizer.json"))
    classifier = sentjax.assemble(summed, TABLE, tokenizer, ["no", "yes"], mask_id=4)
    assert classifier.read(TEXT).ids.tolist() == tokenizer.encode(TEXT).ids
    pieces = [tokenizer.token_to_id(piece) for piece in ("great", "##ly")]
    expected = (TABLE[pieces] - TABLE[4]).sum(axis=0) @ [-1, 1]
    assert classifier.explain(TEXT, target="yes")[0].scores[2] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("tokenizer", "names", "message"),
    [
        (lambda text: [3, 4, 5], ["a", "b"], "return its ids and their"),
        (by_length, ["a", "b", "c"], "one name for each"),
    ],
)
def test_parts_that_do_not_fit_are_named(tokenizer, names, message):
    with pytest.raises(sentjax.UserError, match=message):
        sentjax.assemble(summed, TABLE, tokenizer, names).predict(TEXT)


def test_a_classifier_pickles_with_its_weights(run_dir, tmp_path):
    folders = [shutil.copytree(run_dir, tmp_path / "run"), encoders.save(tmp_path / "bert", "bert")]
    classifiers = [sentjax.load(folders[0]), sentjax.load(folders[1], mask="unk", truncate=True)]
    text = "the [SEP] film was great"
    for classifier, folder in zip(classifiers, folders):
        expected, pickled = classifier.explain(text), pickle.dumps(classifier)
        shutil.rmtree(folder)
        assert pickle.loads(pickled).explain(text) == pickle.loads(pickle.dumps(expected)) == expected


@pytest.mark.slow
def test_two_workers_of_a_dask_cluster_explain_a_corpus(classifier):
    import os

    from distributed import Client, LocalCluster

    texts = samples.corpus(80)[0]
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        shared = client.scatter(classifier, broadcast=True)

        def explain(classifier, texts):
            return os.getpid(), classifier.explain(texts)

        halves = zip(client.scheduler_info()["workers"], (texts[:40], texts[40:]))
        results = client.gather([client.submit(explain, shared, half, workers=worker) for worker, half in halves])
    assert len({os.getpid(), *(process for process, _ in results)}) == 3
    for found, expected in zip([one for _, some in results for one in some], classifier.explain(texts), strict=True):
        np.testing.assert_allclose(found.scores, expected.scores, atol=2e-4)
