"""The rows of the papers' tables: their published figures, and the recipe that stands for each."""

from typing import NamedTuple


class Row(NamedTuple):
    """`one_seed` marks a row that gets a single seed where there is no accelerator."""

    recipe: str
    paper_accuracy: float | None = None
    paper_f1: float | None = None
    one_seed: bool = False


# Rajwadi et al. (2019), Table 1. Its first four rows come from papers that evaluated on binary SST.
_SST = {
    "nb": Row("sst_nb", 0.818),
    "binb": Row("sst_binb", 0.831),
    "recntn": Row("sst_recntn", 0.854),
    "dcnn": Row("sst_dcnn", 0.868),
}
_IMDB = {
    "nb": Row("imdb_nb"),
    "binb": Row("imdb_binb"),
    "rnn": Row("imdb_rnn", 0.880, one_seed=True),
    "bilstm": Row("imdb_bilstm", 0.881, one_seed=True),
    "cnn_shallow": Row("imdb_cnn_shallow", 0.895),
    "cnn_lstm": Row("imdb_cnn_lstm", 0.896, one_seed=True),
    "rcnn": Row("imdb_rcnn", 0.900, one_seed=True),
    "rcnn_hw": Row("imdb_rcnn_hw", 0.903, one_seed=True),
    "cnn_glove": Row("imdb_cnn_glove", 0.903),
    "cnn": Row("imdb_cnn", 0.905),
    "ulmfit": Row("imdb_ulmfit", 0.950, one_seed=True),
    "ulmfit_no_pretraining": Row("imdb_ulmfit_no_pretraining", one_seed=True),
    "ulmfit_1000": Row("imdb_ulmfit_1000", one_seed=True),
    "ulmfit_no_pretraining_1000": Row("imdb_ulmfit_no_pretraining_1000", one_seed=True),
    "han": Row("imdb_han", one_seed=True),
    "hcan": Row("imdb_hcan", one_seed=True),
    "cnn_stop_words": Row("imdb_cnn_stop_words"),
    "cnn_stem": Row("imdb_cnn_stem"),
    "best": Row("imdb_best", one_seed=True),
}
# Zhang et al. (2020), Table 4. The paper does not say which F1 it gives.
_WEIBO = {
    "cnn": Row("weibo_cnn", 0.74645, 0.8136),
    "lstm": Row("weibo_lstm", 0.73942, 0.8361),
    "textcnn": Row("weibo_textcnn", 0.73156, 0.8125),
    "textcnn_bn": Row("weibo_textcnn_bn", 0.73562, 0.8264),
    "cnn_gru": Row("weibo_cnn_gru", 0.75154, 0.7973),
    "cnn_bilstm": Row("weibo_cnn_bilstm", 0.77439, 0.8720),
    "cnn_bilstm_attention": Row("weibo_cnn_bilstm_attention"),
    **{
        f"cnn_bilstm_{variant}": Row(f"weibo_cnn_bilstm_{variant}")
        for variant in ("gan", "vat", "tenth", "gan_tenth", "vat_tenth")
    },
    "best": Row("weibo_best"),
}
TABLES = {"imdb": _IMDB, "sst": _SST, "weibo": _WEIBO}
