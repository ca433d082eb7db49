import encoders
import jax
import numpy as np
import pytest

import sentjax
from sentjax import batching
from sentjax.attribution.subject import Job
from sentjax.models.transformers import Transformer
from sentjax.pretrained import MASKS
from sentjax.tasks import Multiclass

pytestmark = pytest.mark.usefixtures("quick_compiles")

on_scale = Multiclass(()).outcome
TEXT = "Didn't it, greatly dull!"
LONG = "the film was great, and the plot didn't " * 5 + "end"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {family: encoders.save(tmp_path_factory.mktemp(family), family) for family in encoders.FAMILIES}


@pytest.fixture
def one_shape(monkeypatch):
    """Every batch has one shape, which saves compiling. `test_batches_hold_every_window_once` tests the real ones."""
    monkeypatch.setattr(Transformer, "economy", batching.Economy(full=256, small=256, handful=0, texts=64))


def expected(logits_of, classifier, text, mask, groups):
    """Logits and scores by the definition: cut even windows, replace the pieces of some words, and average."""
    reading = classifier.read(text)
    count = -((2 - len(reading.ids)) // encoders.WINDOW)
    size = -((2 - len(reading.ids)) // count)

    def logits(words):
        ids = reading.ids.tolist()
        for start, end in reading.slots[words]:
            ids[start:end] = [mask] * (end - start)
        ids = ids[1:-1]
        windows = [[id_ for id_ in ids[at : at + size] if id_ is not None] for at in range(0, len(ids), size)]
        return np.mean([logits_of(window) for window in windows], axis=0)

    whole = logits([])
    return whole, [on_scale(whole, 2, "log_odds") - on_scale(logits(words), 2, "log_odds") for words in groups]


@pytest.mark.parametrize("family", encoders.FAMILIES)
@pytest.mark.parametrize("mask", MASKS)
def test_logits_and_scores_match_a_plain_loop(folders, one_shape, family, mask):
    classifier = sentjax.load(folders[family], mask=mask)
    spelling = f"<{mask}>" if family == "roberta" else f"[{mask.upper()}]"
    stand_in, logits_of = classifier.reader.tokenizer.token_to_id(spelling), encoders.reference(folders[family], family)
    for text, explanation in zip([TEXT, LONG], classifier.explain([TEXT, LONG], target="POSITIVE")):
        words = [[word] for word in range(len(explanation.tokens))]
        logits, scores = expected(logits_of, classifier, text, stand_in, words)
        np.testing.assert_allclose(classifier.logits([classifier.read(text)])[0], logits, atol=1e-5)
        np.testing.assert_allclose(explanation.scores, scores, atol=1e-5)
        assert explanation.mask == mask and np.abs(scores).max() > 1e-3


@pytest.mark.parametrize(("mask", "engine"), [("mask", "auto"), ("delete", "auto"), ("mask", "vmap")])
def test_groups_across_windows_match_the_definition(folders, one_shape, mask, engine):
    classifier = sentjax.load(folders["bert"], mask=mask, engine=engine)
    reading = classifier.hide(classifier.read(LONG), np.array([1, 20]))
    groups = np.array([[0, 3], [1, 2], [10, 30], [0, 41]])
    plain = classifier.logits([classifier.hide(reading, np.arange(*group)) for group in groups])
    np.testing.assert_allclose(classifier.occlude([Job(reading, groups)])[0].hidden, plain, atol=1e-5)


def test_only_the_changed_window_is_run_again(folders, one_shape, monkeypatch):
    classifier, counts = sentjax.load(folders["bert"]), []
    run = classifier.backend.run
    monkeypatch.setattr(classifier.backend, "run", lambda rows: counts.append(len(rows)) or run(rows))
    classifier.explain("the film " * 30)
    assert counts == [3 + 60]


def test_truncation_reads_one_window_and_marks_the_rest(folders, one_shape):
    text = "the film " * 11 + "was great"
    (cut,) = sentjax.load(folders["bert"], truncate=True).explain(text)
    (start,) = sentjax.load(folders["bert"]).explain("the film " * 11)
    assert cut.status == ["known"] * 22 + ["unread"] * 2
    np.testing.assert_allclose(cut.scores, [*start.scores, 0, 0], atol=1e-6)


def test_the_module_ignores_padding_and_reads_windows_as_the_classifier_does(folders, one_shape):
    classifier = sentjax.load(folders["roberta"])
    readings = [classifier.read(text) for text in (LONG, TEXT, "")]
    lengths = np.array([len(reading.ids) for reading in readings])
    ids = np.where(np.arange(100) < lengths[:, None], batching.pad([own.ids for own in readings], 3, 100), 7)
    logits = jax.jit(classifier.model.apply)(classifier.variables, ids, lengths)
    np.testing.assert_allclose(logits, classifier.logits(readings), atol=1e-5)


def test_odd_texts_each_get_an_answer(folders, one_shape):
    explanations = sentjax.load(folders["bert"]).explain(["", "...", "dull", "好", "a \ud800 film"])
    assert [explanation.tokens for explanation in explanations] == [[], [], ["dull"], [], ["a", "film"]]
    assert [bool(explanation.note) for explanation in explanations] == [True, True, False, True, False]


def test_batches_hold_every_window_once():
    lengths = [0, 3, 510, 509, *[38] * 33, *[200] * 150]
    batches = list(batching.inference_batches(lengths, Transformer.economy))
    assert sorted(window for chosen, _, _ in batches for window in chosen) == list(range(len(lengths)))
    assert all(len(chosen) <= rows and max(lengths[i] for i in chosen) <= size <= 512 for chosen, rows, size in batches)
    assert sum(rows * size for _, rows, size in batches) < 1.03 * sum(lengths)


@pytest.mark.slow
def test_integrated_gradients_add_up_to_hiding_every_word(folders, one_shape):
    classifier = sentjax.load(folders["distilbert"])
    (paths,) = classifier.explain(TEXT, method="integrated_gradients")
    (whole,) = classifier.explain(TEXT, spans=[[(0, len(TEXT))]])
    assert sum(paths.scores) == pytest.approx(whole.scores[0], rel=0.05)
    with pytest.raises(sentjax.UserError, match="deletes words"):
        sentjax.load(folders["distilbert"], mask="delete").explain(TEXT, method="integrated_gradients")


def test_the_command_takes_a_mask(folders, one_shape, run_dir, cli):
    status, out, _ = cli("explain", f"--run={folders['bert']}", "--text=A dull film", "--mask=unk", "--truncate")
    assert status == 0 and "mask: unk" in out
    status, _, err = cli("explain", f"--run={run_dir}", "--text=A dull film", "--mask=unk")
    assert status == 2 and "pretrained encoders" in err
    assert "choose from mask, unk, pad, delete" in cli("explain", "--text=dull", "--mask=zero")[2]
