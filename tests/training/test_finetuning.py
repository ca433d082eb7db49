import shutil

import encoders
import pytest
import samples

import sentjax
from sentjax import configs


def test_a_pretrained_model_gets_gentle_defaults():
    config = configs.resolve(None, {"data": "reviews.csv", "model": "owner/model", "options.dropout": "0.2"})
    assert (config.learning_rate, config.schedule, config.options.dropout) == (3e-5, "slanted", 0.2)


@pytest.mark.parametrize(
    ("opening", "dropout"), [("", 0.0), pytest.param("the film " * 11, 0.05, marks=pytest.mark.slow, id="two windows")]
)
def test_a_fine_tuned_run_learns_and_stands_alone(tmp_path, monkeypatch, opening, dropout):
    changes = {"architectures": ["BertForMaskedLM"], "num_hidden_layers": 1}
    source = encoders.save(tmp_path / "source", "bert", spread=0.1, **changes)
    texts, labels = samples.corpus(800)
    texts = [opening + text for text in texts]
    epochs = 8 if opening else 2  # One cue in a long text takes a while to find.
    settings = {
        "epochs": epochs,
        "patience": 0,
        "learning_rate": 0.02,
        "batch_size": 8,
        "options": {"dropout": dropout},
    }
    settings |= {"test_data": str(samples.write_csv(tmp_path / "test.csv", texts[-40:], labels[-40:]))}
    sentjax.train(texts, labels, workdir=tmp_path / "run", model=str(source), **settings)
    shutil.rmtree(source)
    classifier = sentjax.load(tmp_path / "run", mask="unk")
    saved, measured = classifier.run.result()["test"], sentjax.evaluate(classifier, texts[-40:], labels[-40:])
    assert classifier.class_names == ("negative", "positive") and saved["accuracy"] > 0.9
    assert measured["loss"] == pytest.approx(saved["loss"], abs=1e-5)


def test_settings_that_would_be_ignored_are_refused(tmp_path, reviews_csv, cli):
    flags = f"--data={reviews_csv}", f"--workdir={tmp_path / 'run'}"
    status, _, err = cli("train", *flags, f"--model={encoders.save(tmp_path / 'source', 'bert')}", "--config.stem=True")
    assert status == 2 and "its own tokenizer" in err
    status, _, err = cli("train", *flags, f"--model={tmp_path / 'typo'}")
    assert status == 2 and "no config.json" in err
