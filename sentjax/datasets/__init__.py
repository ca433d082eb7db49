"""Named data sets, users' files, and honest splits of either."""

from sentjax.datasets import imdb, sst, weibo
from sentjax.datasets.examples import Examples, fingerprints
from sentjax.datasets.interface import DATASETS, DataSet, register_dataset
from sentjax.datasets.settings import DataSettings
from sentjax.datasets.sources import count_seen, load_examples, load_splits
from sentjax.datasets.splits import Splits

__all__ = [
    "DATASETS",
    "DataSet",
    "DataSettings",
    "Examples",
    "Splits",
    "count_seen",
    "fingerprints",
    "imdb",
    "load_examples",
    "load_splits",
    "register_dataset",
    "sst",
    "weibo",
]
