import encoders
import pytest
import samples

import sentjax


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return str(encoders.save(tmp_path_factory.mktemp("encoder"), "bert"))


@pytest.fixture(scope="session")
def blends(tmp_path_factory, tiny_encoder):
    """The default model on 120 reviews, "with" an encoder and "without"."""
    return {
        name: sentjax.train(*samples.corpus(120), workdir=tmp_path_factory.mktemp("blend"), encoder=encoder)
        for name, encoder in {"with": tiny_encoder, "without": "none"}.items()
    }
