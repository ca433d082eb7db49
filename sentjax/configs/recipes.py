"""The recipes that ship with sentjax. `--config` takes any of their names."""

from typing import NamedTuple

from sentjax.errors import check_choice
from sentjax.types import Json

Changes = dict[str, Json]


class Recipe(NamedTuple):
    """A model, and how its options and the settings differ from their defaults."""

    model: str
    options: Changes
    settings: Changes


# Rajwadi et al. (2019), sections 2.2 and 2.3.
_RAJWADI: Changes = {"vocab_size": 4000, "emoji": False, "optimizer": "rmsprop", "batch_size": 128, "epochs": 8}
# Ours: at the paper's fixed rate, accuracy otherwise swings by points between epochs, and then overfits.
_RAJWADI |= {"average": 0.99, "word_dropout": 0.25}

# The paper gives no settings for its baselines, so they share ones that converge in a few epochs.
_IMDB: Changes = {
    "vocab_size": 15_000,
    "unlabelled": True,
    "vectors": "word2vec",
    "vector_epochs": 3,
    "learning_rate": 2e-3,
    "batch_size": 64,
    "epochs": 4,
    "patience": 1,
    "clip_norm": 1.0,
    "word_dropout": 0.2,
    "average": 0.995,
}

_ADVERSARIAL: Changes = {"epochs": 5, "patience": 0, "schedule": "slanted"}

_BUNDLED: Changes = {"vocab_size": 21_500, "learning_rate": 3e-3, "adversarial": 0.02, "word_dropout": 0.1, "epochs": 3}

_BEST: Changes = {
    "validation_share": 0.04,
    "vocab_size": 50_000,
    "min_count": 2,
    "punctuation": True,
    "vector_epochs": 6,
    "pretrain_epochs": 3,
    "pretrain_learning_rate": 3e-3,
    "adversarial": 0.03,
    "epochs": 3,
    "self_training_epochs": 1,
}

_ULMFIT: Changes = {
    "vocab_size": 4000,
    "schedule": "slanted",
    "learning_rate": 0.01,
    "batch_size": 64,
    "epochs": 3,
    "clip_norm": 1.0,
    "word_dropout": 0.05,
}
_TRANSFER: Changes = {"unlabelled": True, "pretrain_epochs": 1, "pretrain_learning_rate": 0.015, "learning_rate": 0.02}
# After so little pretraining, the published decay of 2.6 and a slower thaw leave the lower layers underfitted.
_TRANSFER |= {"layer_decay": 1.6, "thaw_epochs": 0.1}

# With few labels, both rows start from word2vec, so that they differ in the language model alone.
_FEW_LABELS: Changes = {
    "labelled": 1000.0,
    "unlabelled": True,
    "vectors": "word2vec",
    "vector_epochs": 3,
    "word_dropout": 0.2,
    "learning_rate": 0.004,
    "epochs": 8,
    "patience": 0,
}
_PRETRAINED: Changes = {"pretrain_epochs": 1, "pretrain_learning_rate": 0.008, "learning_rate": 0.005}

# Kalchbrenner et al. (2014) fix the optimizer and the kind of penalty. The numbers and the neutral phrases are ours.
_KALCHBRENNER: Changes = {
    "data": "sst",
    "punctuation": True,
    "optimizer": "adagrad",
    "learning_rate": 0.07,
    "l2": 1e-5,
    "embedding_l2": 3e-4,
    "unlabelled": True,
    "neutral": 1.5,
    "batch_size": 64,
    "epochs": 4,
    "patience": 0,
    "average": 0.999,
}

# Strong weight decay matters here: it shrinks the vectors of rare words, which would otherwise memorize their phrases.
_RECNTN: Changes = {
    "data": "sst",
    "learning_rate": 2e-3,
    "schedule": "slanted",
    "weight_decay": 0.7,
    "batch_size": 128,
    "epochs": 5,
    "patience": 0,
    "clip_norm": 1.0,
    "average": 0.995,
}

_WEIBO_LABELS: Changes = {"data": "weibo", "label_names": ("pleased", "angry", *["disgusted/depressed"] * 2)}

# Zhang et al. (2020), sections 4.3 and 4.4.
_ZHANG: Changes = _WEIBO_LABELS | {
    "tokenizer": "jieba",
    "stop_words": "chinese",
    "keep_negations": False,
    "emoji": False,
    "vocab_size": 100_000,
    "min_count": 2,
    "vectors": "word2vec",
    "batch_size": 16,
    "epochs": 6,
    "patience": 1,
}

_GAN: Changes = {"stages": ("gan",)}
_VIRTUAL: Changes = {"virtual_adversarial": 0.05}
_TENTH: Changes = {"labelled": 0.1}

# A network for users' files, which may be small, unbalanced, English or Chinese.
_FILES: Changes = {
    "characters": True,
    "punctuation": True,
    "balance": 1.0,
    "epochs": 40,
    "metric": "macro_f1",
    "learning_rate": 2e-3,
    "word_dropout": 0.1,
    "average": 0.995,
}

# For users' files with other labels than one class a text.
_SEVERAL_LABELS: Changes = _FILES | {
    "stem": True,
    "min_count": 2,
    "balance": 0.4,
    "epochs": 6,
    "patience": 0,
    "schedule": "slanted",
    "learning_rate": 5e-3,
    "adversarial": 0.05,
    "word_dropout": 0.15,
    "average": 0.99,
}
_WIDER: Changes = {"embed_dim": 128, "width": 192, "share": 0.5, "inverse_penalty": 15.0}
_NUMBERS: Changes = _FILES | {"balance": 0.0, "metric": "r2"}

_POSTS: Changes = {
    "vectors": "word2vec",
    "vector_epochs": 5,
    "batch_size": 64,
    "learning_rate": 3e-3,
    "adversarial": 0.02,
    "word_dropout": 0.2,
    "balance": 0.8,
}

BLEND = "blend"  # The default for users' files and lists.

_RECIPES: dict[str, Recipe] = {
    BLEND: Recipe("blend", {}, {"stages": ("cross_validation",), "validation_share": 0.0, "test_share": 0.0}),
    "imdb_cnn": Recipe("cnn", {}, _RAJWADI),
    "imdb_cnn_glove": Recipe("cnn", {"embed_dim": 50}, _RAJWADI | {"vectors": "glove.6B.50d.top10k.txt"}),
    "imdb_cnn_stop_words": Recipe("cnn", {}, _RAJWADI | {"stop_words": "english", "keep_negations": False}),
    "imdb_cnn_stem": Recipe("cnn", {}, _RAJWADI | {"stem": True}),
    **{f"imdb_{name}": Recipe(name, {}, _IMDB) for name in ("rnn", "bilstm", "cnn_lstm", "rcnn", "rcnn_hw")},
    **{f"imdb_{name}": Recipe(name, {}, _IMDB | {"schedule": "slanted", "epochs": 3}) for name in ("han", "hcan")},
    "imdb_cnn_shallow": Recipe("cnn_shallow", {"pooling": "both", "dropout": 0.3}, _IMDB),
    "imdb_bundled": Recipe(
        "cnn",
        {"embed_dim": 48, "width": 64, "pooling": "both", "dropout": 0.2},
        _IMDB | _ADVERSARIAL | _BUNDLED,
    ),
    "imdb_best": Recipe(
        "region_ngram",
        {"order": 3, "bits": 24, "inverse_penalty": 300.0, "topics": 500, "share": 0.5},
        _IMDB | _ADVERSARIAL | _BEST,
    ),
    "imdb_nb": Recipe("nb", {}, {}),
    "imdb_binb": Recipe("binb", {"bits": 22}, {}),
    "imdb_ulmfit": Recipe("ulmfit", {}, _ULMFIT | _TRANSFER),
    "imdb_ulmfit_no_pretraining": Recipe("ulmfit", {}, _ULMFIT),
    "imdb_ulmfit_1000": Recipe("ulmfit", {"foresight": 20.0}, _ULMFIT | _FEW_LABELS | _PRETRAINED),
    "imdb_ulmfit_no_pretraining_1000": Recipe("ulmfit", {}, _ULMFIT | _FEW_LABELS),
    "imdb_ulmfit_published": Recipe(
        "ulmfit",
        {"embed_dim": 400, "hidden": 1150, "depth": 3, "dropout": 0.7},
        _ULMFIT
        | {"vocab_size": 60_000, "unlabelled": True, "pretrain_epochs": 15, "epochs": 15}
        | {"layer_decay": 2.6, "thaw_epochs": 1.0},
    ),
    "sst_nb": Recipe("nb", {}, {"data": "sst"}),
    "sst_binb": Recipe("binb", {}, {"data": "sst"}),
    "sst_recntn": Recipe("recntn", {}, _RECNTN),
    "sst_dcnn": Recipe("dcnn", {}, _KALCHBRENNER),
    "weibo_best": Recipe(
        "cnn_ngram",
        {"embed_dim": 96, "width": 256, "order": 3, "share": 0.5},
        _WEIBO_LABELS | _FILES | _ADVERSARIAL | _POSTS,
    ),
    "weibo_cnn": Recipe("cnn", {"embed_dim": 128}, _ZHANG),
    **{
        f"weibo_{name}": Recipe(name, {}, _ZHANG)
        for name in ("lstm", "textcnn", "textcnn_bn", "cnn_gru", "cnn_bilstm", "cnn_bilstm_attention")
    },
    "weibo_cnn_bilstm_gan": Recipe("cnn_bilstm", {}, _ZHANG | _GAN),
    "weibo_cnn_bilstm_vat": Recipe("cnn_bilstm", {}, _ZHANG | _VIRTUAL),
    "weibo_cnn_bilstm_tenth": Recipe("cnn_bilstm", {}, _ZHANG | _TENTH),
    "weibo_cnn_bilstm_gan_tenth": Recipe("cnn_bilstm", {}, _ZHANG | _GAN | _TENTH),
    "weibo_cnn_bilstm_vat_tenth": Recipe("cnn_bilstm", {}, _ZHANG | _VIRTUAL | _TENTH),
}

# What `base` and `for_data` start from. `--config` does not take these names.
PLAIN, FOR_FILES = "", "files"
_UNLISTED = {PLAIN: Recipe("cnn", {}, {}), FOR_FILES: Recipe("cnn_ngram", {}, _FILES)}

_UNLISTED["several labels"] = Recipe("cnn_ngram", _WIDER, _SEVERAL_LABELS)
_UNLISTED["a number"] = Recipe("cnn_ngram", {}, _NUMBERS)


def for_labels(form: str) -> str:
    """The name of the recipe for users' files whose labels have this form."""
    return form if form in _UNLISTED else FOR_FILES


def names() -> list[str]:
    return sorted(_RECIPES)


def find(name: str) -> Recipe:
    if name in _UNLISTED:
        return _UNLISTED[name]
    check_choice("recipe", name, names())
    return _RECIPES[name]
