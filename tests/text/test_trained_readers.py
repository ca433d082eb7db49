"""Readers and data sets, from training through to an explanation."""

import re
import shlex

import numpy as np
import pytest
import samples

import sentjax
from sentjax.datasets import DATASETS
from sentjax.text import READERS

pytestmark = pytest.mark.usefixtures("quick_compiles")


def strongest(explanation):
    return explanation.tokens[np.argmax(explanation.scores)]


@pytest.mark.parametrize("cues", [(":(", ":)"), ("</3", "<3"), ("☆", "★"), ("?", "!"), ("@complaints", "@thanks")])
def test_the_mark_that_decides_a_label_gets_the_credit(cues, tmp_path):
    texts, labels = samples.corpus(60, cues={"negative": [cues[0]], "positive": [cues[1]]})
    classifier = sentjax.train(texts, labels, model="nb", workdir=tmp_path)
    text = f"The film was {cues[0]}"
    (explanation,) = classifier.explain(text)
    assert (explanation.label, strongest(explanation)) == ("negative", cues[0])


def test_a_run_of_the_first_release_scores_an_emoticon_that_it_reads_as_two_marks():
    classifier = sentjax.load(samples.ROOT / "tests" / "runs" / "format1_files")
    reading = classifier.read("film :(")
    assert [classifier.reader.vocabulary[id_ - 2] for id_ in reading.ids] == ["film", ":", "("]
    assert classifier.explain("film :(")[0].tokens == ["film", ":("]


def test_a_script_that_cannot_be_split_is_scored_with_a_note():
    def probabilities(texts):
        return [[0.2, 0.8] if "ดี" in text else [0.5, 0.5] for text in texts]

    classifier = sentjax.wrap(probabilities, ["no", "yes"])
    (explanation,) = classifier.explain("หนัง ดีมาก")
    assert strongest(explanation) == "ดีมาก" and "Thai" in explanation.note


@pytest.mark.slow
@pytest.mark.parametrize(("file", "printed"), [("shops.py", "ccuracy"), ("letters.py", "wonderful")])
def test_the_manuals_extensions_work_from_the_command_line(file, printed, cli, tmp_path, monkeypatch):
    manual = (samples.ROOT / "docs" / "extending.md").read_text("utf-8")
    code, commands = re.search(rf"`{file}`:\n\n```python\n(.*?)```\n\n```sh\n(.*?)```", manual, re.DOTALL).groups()
    assert len(code.splitlines()) < 40
    for registry in (DATASETS, READERS):
        monkeypatch.setattr(registry, "_parts", dict(registry))
    monkeypatch.chdir(tmp_path)
    (tmp_path / file).write_text(code)
    samples.write_csv(tmp_path / "reviews.csv", *samples.corpus(200))
    for command in commands.replace(" train ", " train --epochs=2 ").splitlines():
        status, out, err = cli(*shlex.split(command)[1:])
        assert status == 0, err
    assert printed in out and "seen in training" not in err
