import json

import encoders
import families
import jax
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import sentjax
from sentjax.pretrained import capacity
from sentjax.text import Status


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"auto_map": {"AutoModel": "code.Model"}}, "auto_map"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"hidden_act": "swish"}, "swish"),
        ({"architectures": ["BertForMaskedLM"]}, "BertForMaskedLM.*fine-tune"),
        ({"model_type": "t5"}, "'t5'.*sentjax.wrap"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"num_hidden_layers": 3}, "do not fit"),
        ({"vocab_size": 10}, "more pieces"),
        ({"tokenizer_class": "BertJapaneseTokenizer"}, "BertJapaneseTokenizer"),
    ],
)
def test_what_would_be_read_wrongly_is_refused(tmp_path, changes, message):
    with pytest.raises(sentjax.UserError, match=message):
        sentjax.load(encoders.save(tmp_path, "bert", whole_tokenizer=False, **changes))


@pytest.mark.parametrize(
    ("family", "changes", "message"),
    [
        ("llama", {"rope_scaling": {"rope_type": "yarn"}}, "rope_type = 'yarn'"),
        ("qwen2", {"use_sliding_window": True}, "use_sliding_window"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "scale_attn_by_inverse_layer_idx"),
        ("deberta-v2", {"conv_kernel_size": 3}, "conv_kernel_size"),
        ("modernbert", {"rope_parameters": {"full_attention": {"rope_type": "yarn"}}}, "yarn"),
        ("llama", {"architectures": ["LlamaForCausalLM"]}, "--prompt=.*--answers=.*fine-tune"),
    ],
)
def test_other_families_refuse_what_their_layers_lack(tmp_path, family, changes, message):
    with pytest.raises(sentjax.UserError, match=message):
        sentjax.load(families.save(tmp_path, family, **changes))


def test_a_model_too_large_for_the_memory_is_refused_with_a_remedy_that_works(tmp_path, monkeypatch, reviews_csv, cli):
    assert 1e7 < capacity.free_memory() < 1e14
    folder = families.save(tmp_path / "model", "llama")
    size = (folder / "model.safetensors").stat().st_size
    monkeypatch.setattr(capacity, "free_memory", lambda: 0.7 * size)
    status, _, err = cli("predict", f"--run={folder}", "--text=dull")
    assert status == 2 and err.count("\n") == 1 and "--dtype=bfloat16" in err
    assert cli("predict", f"--run={folder}", "--text=dull", "--dtype=bfloat16")[0] == 0
    monkeypatch.setattr(capacity, "free_memory", lambda: 0.3 * size)
    with pytest.raises(sentjax.UserError, match="smaller model"):
        sentjax.load(folder, dtype="bfloat16")
    monkeypatch.setattr(capacity, "free_memory", lambda: 2 * size)
    status, _, err = cli("train", f"--model={folder}", f"--data={reviews_csv}", f"--workdir={tmp_path / 'run'}")
    assert status == 2 and "Fine-tuning" in err and "smaller model" in err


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
    (tmp_path / "model-00002-of-00002.safetensors").unlink()
    with pytest.raises(sentjax.UserError, match="1 of its 2 files"):
        sentjax.load(tmp_path)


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


def spelt(folder, text):
    reader = sentjax.load(folder).reader
    return [reader.tokenizer.id_to_token(id_) for id_ in reader.read(text).ids[1:-1]]


@pytest.mark.parametrize("whole_tokenizer", [True, False])
@pytest.mark.parametrize(
    ("family", "file", "settings", "text", "expected"),
    [
        ("bert", "tokenizer_config", {}, "Dúll @USER", "dull @ u ##s ##e ##r"),
        ("bert", "tokenizer_config", {"do_lower_case": False}, "Dull dull", "[UNK] dull"),
        ("bert", "tokenizer_config", {"strip_accents": False}, "dúll Dull", "[UNK] dull"),
        ("bert", "tokenizer_config", {"additional_special_tokens": ["@USER"]}, "dull @USER", "dull @USER"),
        ("bert", "tokenizer_config", {"extra_special_tokens": ["@USER"]}, "dull@USER", "dull @USER"),
        ("bert", "special_tokens_map", {"additional_special_tokens": ["@USER"]}, "@USER", "@USER"),
        ("bert", "added_tokens", {"meh": 900}, "MEH", "meh"),
        ("roberta", "tokenizer_config", {"add_prefix_space": True}, "dull film", "Ġdull Ġfilm"),
        ("roberta", "tokenizer_config", {"additional_special_tokens": ["@USER"]}, "@USER dull", "@USER Ġdull"),
    ],
)
def test_the_tokenizers_settings_are_followed(tmp_path, whole_tokenizer, family, file, settings, text, expected):
    encoders.save(tmp_path, family, whole_tokenizer)
    tensors, config = load_file(tmp_path / "model.safetensors"), json.loads((tmp_path / "config.json").read_text())
    table = f"{family}.embeddings.word_embeddings.weight"
    save_file(tensors | {table: np.pad(tensors[table], ((0, 1), (0, 0)))}, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(config | {"vocab_size": config["vocab_size"] + 1}))
    (tmp_path / f"{file}.json").write_text(json.dumps(settings))
    assert spelt(tmp_path, text) == expected.split()


def test_an_added_token_has_the_next_id_and_one_without_an_embedding_is_text(tmp_path):
    folder = families.save(tmp_path, "gpt2", vocab_size=families.VOCABULARY)
    size = sentjax.load(folder).reader.tokenizer.get_vocab_size()
    added = [f"<{number}>" for number in range(families.VOCABULARY - size + 1)]
    (folder / "tokenizer_config.json").write_text(json.dumps({"additional_special_tokens": added}))
    reader = sentjax.load(folder).reader
    assert reader.read("<0><1>").ids.tolist() == [size, size + 1]
    assert reader.read(added[-2]).ids.tolist() == [families.VOCABULARY - 1]
    assert reader.read(added[-1]).ids.max() < size


@pytest.mark.parametrize("family", ["xlm-roberta", "deberta-v2", "modernbert"])
def test_a_special_token_in_a_text_is_only_text(tmp_path, family):
    reader = sentjax.load(families.save(tmp_path, family)).reader
    ids = reader.read("a <s> </s> <mask> <pad> [SEP] [CLS] [PAD] [MASK]").ids[1:-1]
    assert not set(ids) & set(reader.settings.special_ids.values()) - {reader.unknown_id}


@pytest.mark.parametrize(
    ("changes", "task"),
    [
        ({}, "multiclass"),
        ({"problem_type": "multi_label_classification"}, "multilabel"),
        ({"problem_type": "regression", "id2label": {"0": "stars"}}, "regression"),
    ],
)
def test_the_config_names_the_task(tmp_path, changes, task):
    assert sentjax.load(families.save(tmp_path, "gpt2", **changes)).task.name == task


@pytest.mark.parametrize(
    ("family", "pieces", "types"),
    [
        ("bert", "[CLS] the [SEP] a [SEP]", [0, 0, 0, 1, 1]),
        ("distilbert", "[CLS] the [SEP] a [SEP]", [0, 0, 0, 0, 0]),
        ("roberta", "<s> Ġthe </s> </s> a </s>", [0, 0, 0, 0, 0, 0]),
        ("llama", "<|endoftext|> Ġthe <|endoftext|> a", [0, 0, 0, 0]),
    ],
)
def test_a_pair_is_framed_as_its_family_does(tmp_path, family, pieces, types):
    classifier = sentjax.load(families.save(tmp_path, family))
    arrays = classifier.reader.arrays([classifier.read((" the", "a"))], ["token_types"])
    assert [classifier.reader.tokenizer.id_to_token(id_) for id_ in arrays["ids"][0]] == pieces.split()
    assert arrays["token_types"][0].tolist() == types
