"""python experiments/sst_distilbert.py --workdir=runs/sst_distilbert

DistilBERT, fine-tuned on the 6,920 training sentences of the binary SST.
"""

from ml_collections import ConfigDict

from sentjax import cli, configs


def get_config() -> ConfigDict:
    config = configs.for_data("sst", "distilbert/distilbert-base-uncased")
    config.update(phrases=False, learning_rate=5e-5, epochs=1)
    return config


if __name__ == "__main__":
    cli.main("train", f"--config={__file__}")
