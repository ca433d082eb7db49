"""python experiments/bundle.py --workdir=runs/bundled

Trains the model that ships with sentjax, scores it, and copies it into the package. It downloads two teachers.
"""

import contextlib
import dataclasses
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from absl import app, flags, logging
from bundling import lessons
from bundling.teachers import FILMS

import sentjax
from sentjax import configs
from sentjax.classifiers.loading import BUNDLED
from sentjax.datasets import DATASETS, Examples, Splits, load_examples, load_splits
from sentjax.memory import keep_freed_memory
from sentjax.runs import Run
from sentjax.text import TextSettings, fit_reader
from sentjax.training import train_run
from sentjax.types import Json

_TABLES = Path(__file__).resolve().parent / "bundling"
_CLASSES = ("negative", "positive")
_VECTORS = "teacher_vectors.txt"


def _examples(found: Iterable[lessons.Lesson]) -> Examples:
    texts, labels = zip(*found)
    return Examples("the bundled model's texts", list(texts), np.array(labels, np.int32), _CLASSES)


def _table(name: str) -> Examples:
    return load_examples(str(_TABLES / name), _CLASSES)


def taught(imdb: Splits, workdir: Path) -> Splits:
    """IMDB with all the lessons, less any twin of a text that the model is judged on."""
    reviews = [*lessons.labelled(imdb.train), *lessons.guessed_reviews(imdb, workdir / "ngrams")]
    held_out = imdb.validation, DATASETS["sst"]().load("validation"), _table("validation.tsv")
    validation = _examples(lesson for part in held_out for lesson in lessons.labelled(part))
    offered = _examples([*reviews, *lessons.short_texts(reviews)])
    unseen = np.concatenate([validation.fingerprints, _table("negation.tsv").fingerprints])
    train = offered.take(~np.isin(offered.fingerprints, unseen))
    counts = imdb.counts | {"train": len(train), "validation": len(validation), "unlabelled": 0}
    return Splits(train, validation, imdb.test, [], counts)


def without_test(splits: Splits) -> Splits:
    return dataclasses.replace(splits, test=splits.test.take([]), counts=splits.counts | {"test": 0})


def train(config: dict[str, Json], splits: Splits, workdir: Path) -> Run:
    vocabulary = fit_reader(TextSettings.of(config), splits.train.texts).save().vocabulary
    FILMS.write_vectors(vocabulary, config["options"]["embed_dim"], workdir / _VECTORS)
    with contextlib.chdir(workdir):  # The run then names its vectors by no path of this machine.
        return train_run(config, workdir / "model", splits=splits)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    workdir = Path(flags.FLAGS.workdir).resolve()
    imdb = without_test(load_splits(configs.checked(configs.recipe("imdb_bundled"))))
    config = configs.checked(configs.recipe("imdb_bundled", vectors=_VECTORS, vector_epochs=0, unlabelled=False))
    run = train(config, taught(imdb, workdir), workdir)

    shutil.rmtree(BUNDLED / "imdb", ignore_errors=True)
    shutil.copytree(run.path, BUNDLED / "imdb", ignore=shutil.ignore_patterns(".lock", "tensorboard"))
    # The hashes of all the lessons would take 2 MB, and only IMDB's labelled reviews are likely to be evaluated on.
    np.save(BUNDLED / "imdb" / "seen.npy", np.union1d(imdb.train.fingerprints, imdb.validation.fingerprints))
    for name, test in {"IMDB": DATASETS["imdb"]().load("test"), "negation.tsv": _table("negation.tsv")}.items():
        metrics = sentjax.evaluate(sentjax.load(), test.texts, [_CLASSES[label] for label in test.labels])
        print(f"Accuracy on {name}: {metrics['accuracy']:.4f}")


if __name__ == "__main__":
    keep_freed_memory()
    flags.DEFINE_string("workdir", None, "The folder to train in.", required=True)
    app.run(main)
