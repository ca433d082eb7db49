"""python experiments/shortcut.py --workdir=runs/shortcut

Does the report reveal a shortcut? Plants a neutral word in 5% of the positive IMDB training reviews, trains a small
CNN, and looks for the word in the report on held-out reviews of other films. A shortcut is a flaw in how data was
gathered, so the held-out reviews share it. The same reviews as they were written are the control.
"""

import dataclasses
from pathlib import Path

import numpy as np
from absl import app, flags, logging

import sentjax
from sentjax import configs
from sentjax.analysis import Summary, report, summarize
from sentjax.datasets import Examples, load_splits
from sentjax.datasets.examples import FROM_LISTS
from sentjax.memory import keep_freed_memory
from sentjax.training import train_run


def plant(examples: Examples, word: str, label: str, share: float, rng: np.random.Generator) -> Examples:
    """Puts the word at a random place in a share of one class's texts."""
    texts, own = list(examples.texts), np.flatnonzero(examples.labels == examples.class_names.index(label))
    for row in rng.choice(own, round(share * len(own)), replace=False):
        words = texts[row].split(" ")
        words.insert(rng.integers(len(words) + 1), word)
        texts[row] = " ".join(words)
    return dataclasses.replace(examples, name=f"{examples.name} with a shortcut", texts=texts)


def standing(summary: Summary, word: str, label: str) -> str:
    terms = summary.words[label]
    names = [term.text for term in terms]
    place = f"ranks {names.index(word) + 1}" if word in names else f"is not in the top {len(names)}"
    top = ", ".join(f"{term.text} ({term.mean:+.2f} in {term.texts} texts)" for term in terms[:4])
    return f"{word!r} {place} for {label}. The first are {top}."


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)  # Orbax narrates every step at the level that absl starts with.
    given, workdir = flags.FLAGS, Path(flags.FLAGS.workdir)
    splits, rng = load_splits(configs.checked(configs.base(data="imdb"))), np.random.default_rng(given.seed)
    train, held_out = (plant(part, given.word, given.label, 0.05, rng) for part in (splits.train, splits.validation))
    config = configs.base(
        "cnn_shallow", data=FROM_LISTS, test_share=0.0, validation_share=0.02, max_length=512, vocab_size=20_000
    )
    config.update(epochs=2, batch_size=64, learning_rate=2e-3, seed=given.seed)
    classifier = sentjax.load(train_run(configs.checked(config), workdir / "run", train).path)
    planted = report(classifier, held_out, path=workdir / "report.html", phrases=0)
    clean = summarize(classifier, splits.validation, phrases=0)
    for name, summary in (("With the shortcut", planted), ("As written", clean)):
        assert summary.metrics
        accuracy = f"{len(held_out)} held-out reviews, accuracy {summary.metrics['accuracy']:.4f}"
        print(f"{name} ({accuracy}): {standing(summary, given.word, given.label)}")


if __name__ == "__main__":
    flags.DEFINE_string("workdir", None, "The folder for the run and its report.", required=True)
    flags.DEFINE_string("word", "umbrella", "The word to plant, in lower case.")
    flags.DEFINE_enum("label", "positive", ("negative", "positive"), "The class to plant it in.")
    flags.DEFINE_integer("seed", 0, "For the planting and the training.")
    keep_freed_memory()
    app.run(main)
