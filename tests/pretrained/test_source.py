import encoders
import huggingface_hub
import jax
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import sentjax
from sentjax.text import Status


@pytest.fixture
def requests(monkeypatch, tmp_path):
    """Stands in for the Hub, which has one model, and records what is asked of it."""
    asked, folder = [], encoders.save(tmp_path / "cache" / "snapshot", "bert")

    def download(name, allow_patterns, **_):
        asked.append((name, allow_patterns))
        if name != "owner/model":
            raise huggingface_hub.errors.LocalEntryNotFoundError("There is no network.")
        return str(folder)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.chdir(tmp_path)
    return asked


def test_a_name_fetches_no_code_and_no_pickle(requests):
    assert sentjax.load("owner/model").class_names == ("NEGATIVE", "NEUTRAL", "POSITIVE")
    suffixes = {pattern.rpartition(".")[2] for _, patterns in requests for pattern in patterns}
    assert suffixes == {"json", "txt", "safetensors"}


def test_a_model_that_cannot_be_fetched_gets_one_line(requests, cli):
    status, _, err = cli("predict", "--run=owner/other", "--text=dull")
    assert status == 2 and err.count("\n") == 1 and "neither a folder nor a cached model" in err


@pytest.mark.parametrize("name", ["some/mistyped/run", "cache/typo", "./owner/model", "../model", "/model", "typo"])
def test_a_path_never_goes_to_the_network(requests, name):
    with pytest.raises(sentjax.UserError, match="There is no run"):
        sentjax.load(name)
    assert requests == []


def test_a_folder_hides_a_name_unless_it_has_the_prefix(requests, tmp_path):
    encoders.save(tmp_path / "owner" / "model", "roberta")
    assert sentjax.load("owner/model").model.unplaced_id == 1 and requests == []
    assert sentjax.load("hf://owner/model").model.unplaced_id is None


def test_weights_are_not_fetched_for_another_architecture(requests, tmp_path):
    encoders.save(tmp_path / "cache" / "snapshot", "bert", model_type="gpt2")
    with pytest.raises(sentjax.UserError, match="owner/model has the architecture 'gpt2'"):
        sentjax.load("owner/model")
    assert requests == [("owner/model", ["config.json"])]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"auto_map": {"AutoModel": "code.Model"}}, "auto_map"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"hidden_act": "swish"}, "swish"),
        ({"architectures": ["BertForMaskedLM"]}, "BertForMaskedLM.*fine-tune"),
        ({"problem_type": "multi_label_classification"}, "multi_label"),
        ({"id2label": {"0": "score"}}, "regression"),
        ({"num_hidden_layers": 3}, "do not fit"),
        ({"vocab_size": 10}, "more pieces"),
        ({"tokenizer_class": "BertJapaneseTokenizer"}, "BertJapaneseTokenizer"),
    ],
)
def test_what_would_be_read_wrongly_is_refused(tmp_path, changes, message):
    with pytest.raises(sentjax.UserError, match=message):
        sentjax.load(encoders.save(tmp_path, "bert", whole_tokenizer=False, **changes))


def test_pickled_weights_are_refused(tmp_path):
    (encoders.save(tmp_path, "bert") / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(sentjax.UserError, match="pickled"):
        sentjax.load(tmp_path)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_file_is_a_users_error(tmp_path, name):
    path = encoders.save(tmp_path, "bert") / name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(sentjax.UserError, match="damaged"):
        sentjax.load(tmp_path)


def test_shards_half_precision_and_old_names_are_read(tmp_path):
    whole = sentjax.load(encoders.save(tmp_path, "bert")).variables
    tensors = [
        (name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"), tensor.astype(ml_dtypes.bfloat16))
        for name, tensor in load_file(tmp_path / "model.safetensors").items()
    ]
    (tmp_path / "model.safetensors").unlink()
    for shard in (0, 1):
        save_file(dict(tensors[shard::2]), tmp_path / f"model-0000{shard + 1}-of-00002.safetensors")
    jax.tree.map(lambda *both: np.testing.assert_allclose(*both, atol=0.02), whole, sentjax.load(tmp_path).variables)


@pytest.mark.parametrize("family", ["bert", "roberta"])
@pytest.mark.parametrize("whole_tokenizer", [True, False])
def test_words_are_the_users_and_own_their_pieces(tmp_path, family, whole_tokenizer):
    classifier = sentjax.load(encoders.save(tmp_path, family, whole_tokenizer))
    text = "😀 I didn't,  greatly<br />[SEP] </s> dull."
    reading, tokenizer = classifier.read(text), classifier.reader.tokenizer
    words = [text[start:end] for start, end in reading.spans]
    assert words == ["😀", "I", "didn't", "greatly", "SEP", "s", "dull"]
    pieces = [map(tokenizer.id_to_token, reading.ids[start:end]) for start, end in reading.slots]
    spelt = ["".join(own).replace("##", "").replace("Ġ", "").lower() for own in pieces]
    assert spelt[1:] == [word.lower() for word in words[1:]]
    assert classifier.reader.after[0] not in reading.ids[:-1]
    assert reading.status[0] == (Status.UNKNOWN if family == "bert" else Status.KNOWN)
