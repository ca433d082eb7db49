"""Fixtures for the whole suite. No test sees the user's cache or data folder."""

import os
import tempfile

import pytest
import samples

_CACHE = tempfile.TemporaryDirectory(prefix="sentjax-tests-")
os.environ["SENTJAX_CACHE"] = _CACHE.name
os.environ.pop("SENTJAX_DATA", None)
os.environ["SENTJAX_ENCODER"] = "none"  # Or else the default for files would download its encoder.

SMALL = {"batch_size": 32, "epochs": 8, "patience": 0, "learning_rate": 0.01}


@pytest.fixture(scope="session")
def reviews_csv(tmp_path_factory):
    """400 texts of `samples.corpus`, with the columns text, label and shop."""
    path = tmp_path_factory.mktemp("data") / "reviews.csv"
    return samples.write_csv(path, *samples.corpus(400), shop=["north", "north", "south", "south"] * 100)


def _train(folder, data, **changes):
    from sentjax import configs
    from sentjax.training import train_run

    options = {"embed_dim": 16, "width": 16, "dropout": 0.0}
    config = configs.base("cnn", options, data=str(data), word_dropout=0.05, **SMALL, **changes)
    return train_run(configs.checked(config), folder).path


@pytest.fixture(scope="session")
def run_dir(tmp_path_factory, reviews_csv):
    """A finished run of a small `cnn` that has learnt the cues of `reviews_csv`. Do not change it."""
    return _train(tmp_path_factory.mktemp("run"), reviews_csv)


@pytest.fixture(scope="session")
def chinese_run_dir(tmp_path_factory):
    """The same for three classes of Chinese, read as characters that are hidden a word at a time."""
    folder = tmp_path_factory.mktemp("chinese")
    posts = samples.corpus(450, cues=samples.CUES_ZH, filler=samples.FILLER_ZH, space="")
    return _train(folder / "run", samples.write_csv(folder / "posts.csv", *posts), characters=True, punctuation=True)


@pytest.fixture(scope="session")
def classifier(run_dir):
    import sentjax

    return sentjax.load(run_dir)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its status, stdout and stderr."""
    from sentjax.cli import execute

    def run(*arguments):
        capsys.readouterr()
        return execute([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


@pytest.fixture
def quick_compiles():
    """Trades the speed of compiled programs for that of compiling them, which is what tiny models spend."""
    import jax

    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)
