"""python experiments/imdb_best.py --workdir=runs/imdb_best

A recurrent network, pretrained and self-trained on the unlabelled reviews, and mixed with regressions on n-grams.
"""

from ml_collections import ConfigDict

from sentjax import cli, configs


def get_config() -> ConfigDict:
    return configs.recipe("imdb_best")


if __name__ == "__main__":
    cli.main("train", f"--config={__file__}")
