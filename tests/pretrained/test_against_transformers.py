"""Tiny random models of every family and head, and their tokenizers, against transformers."""

import json

import encoders
import families
import numpy as np
import pytest
from families import peer

import sentjax

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiles")]

TEXT = "Didn't it, greatly dull film"
LLAMA_3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMA_3 |= {"original_max_position_embeddings": 48}
BIASES = {"attention_bias": True, "mlp_bias": True}
VARIANTS = [
    *((family, {}) for family in families.FAMILIES),
    ("bert", {"hidden_act": "gelu_pytorch_tanh"}),
    ("modernbert", BIASES | {"classifier_pooling": "cls", "norm_bias": True, "classifier_bias": True}),
    ("llama", BIASES | {"head_dim": 12, "rope_scaling": LLAMA_3}),
    ("llama", {"rope_scaling": {"type": "linear", "factor": 2.0}}),
]


def saved_again(theirs, folder):
    """transformers 5 writes other keys and files than most published models have."""
    theirs.model.save_pretrained(folder)
    theirs.tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(("family", "changes"), VARIANTS)
def test_classifiers(tmp_path, family, changes):
    folder = families.save(tmp_path / "model", family, **changes)
    theirs, text = peer(folder), "It was a dull film" if family in ("xlm-roberta", "camembert") else TEXT
    theirs.check(sentjax.load(folder), text)
    if not changes:
        theirs.check_pair(sentjax.load(folder), ("a great film", "it was dull"))
    theirs.check(sentjax.load(saved_again(theirs, tmp_path / "again"), mask="delete"), text)


@pytest.mark.parametrize("family", families.FAMILIES[::3])
@pytest.mark.parametrize(
    "changes",
    [
        {"problem_type": "multi_label_classification"},
        {"problem_type": "regression"},
    ],
    ids=["several labels", "regression"],
)
def test_other_heads_answer_as_a_pipeline_does(tmp_path, family, changes):
    import transformers

    folder = families.save(tmp_path, family, **changes)
    text = "a dull film"  # A pipeline reads one window, and these models' are short.
    classifier = sentjax.load(folder)
    (answers,) = transformers.pipeline("text-classification", str(folder), top_k=None)([text])
    expected = {answer["label"]: answer["score"] for answer in answers}
    assert dict(zip(classifier.class_names, classifier.predict(text)[0])) == pytest.approx(expected, abs=1e-4)
    peer(folder).check(classifier, text, outcome=lambda logits, target: logits[..., target])


def test_a_long_pair_is_cut_as_transformers_cuts_it(tmp_path):
    folder, pair = families.save(tmp_path, "bert"), ("the film " * 20, "it was dull " * 2)
    classifier = sentjax.load(folder, truncate=True)
    theirs = peer(folder).pair_logits(pair, truncation=True, max_length=encoders.WINDOW + 2)
    np.testing.assert_allclose(classifier.logits([classifier.read(pair)])[0], theirs, rtol=0, atol=1e-4)


def test_debertas_real_buckets_over_a_whole_window(tmp_path):
    changes = {"position_buckets": 256, "max_relative_positions": -1, "max_position_embeddings": 512}
    folder = families.save(tmp_path, "deberta-v2", **changes)
    classifier, text = sentjax.load(folder, truncate=True), " ".join(families.samples.corpus(200)[0])
    reading, theirs = classifier.read(text), peer(folder)
    logits = theirs.model(**theirs.tokenizer(text, truncation=True, max_length=512, return_tensors="pt")).logits
    assert len(reading.ids) == 512
    np.testing.assert_allclose(classifier.logits([reading]), logits.detach(), rtol=0, atol=1e-4)


@pytest.mark.parametrize("family", families.DECODERS)
@pytest.mark.parametrize("answers", [families.ANSWERS, families.LONG_ANSWERS], ids=["one piece", "several"])
@pytest.mark.parametrize("mask", ["attention", "delete"])
def test_prompted_decoders(tmp_path, family, answers, mask):
    folder = families.save(tmp_path, family, "ForCausalLM", tie_word_embeddings=family != "llama")
    classifier = sentjax.load(folder, prompt=families.PROMPT, answers=answers, mask=mask)
    theirs = peer(folder, families.PROMPT, [f" {answer}" for answer in answers])
    theirs.check(classifier, TEXT + ".\n")


@pytest.mark.parametrize("family", ["llama", "qwen2"])
def test_chats(tmp_path, family):
    asked = {"prompt": 'Is "{text}" good?', "answers": ["yes", "no"], "chat": True}
    theirs = peer(families.save(tmp_path / "model", family, "ForCausalLM"), **asked)
    for folder in (tmp_path / "model", saved_again(theirs, tmp_path / "again")):
        theirs.check(sentjax.load(folder, **asked), TEXT)


def token(content, **flags):
    return {"content": content, "single_word": False, "lstrip": False, "rstrip": False, "normalized": False} | flags


CONFIG, MAP, ADDED = "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"
TEXTS = ["The Café's GREAT, @USER: dull@USER HTTPURL  httpurl\tnewword NewWord 好看 ﬁlm 12", " a film \n", "İ é"]
SETTINGS = {
    "none": {},
    "additional": {CONFIG: {"additional_special_tokens": ["@USER", "HTTPURL"]}},
    "extra": {CONFIG: {"extra_special_tokens": ["@USER"], "additional_special_tokens": ["HTTPURL"]}},
    "extra by name": {CONFIG: {"extra_special_tokens": {"user_token": "@USER"}}},
    "no extra": {CONFIG: {"extra_special_tokens": {}, "additional_special_tokens": ["@USER"]}},
    "named": {CONFIG: {"user_token": "@USER"}},
    "in the map": {MAP: {"additional_special_tokens": ["@USER", "HTTPURL"]}},
    "in both": {CONFIG: {"additional_special_tokens": ["@USER"]}, MAP: {"additional_special_tokens": ["HTTPURL"]}},
    "added": {ADDED: {"newword": 901, "@USER": 900}},
    "added and special": {ADDED: {"newword": 900, "HTTPURL": 901}, CONFIG: {"additional_special_tokens": ["HTTPURL"]}},
    "numbered": {
        CONFIG: {
            "added_tokens_decoder": {
                "900": token("@USER", lstrip=True, single_word=True, special=True),
                "901": token("newword", normalized=True, special=False),
            }
        },
        MAP: {"additional_special_tokens": ["HTTPURL"]},
    },
    "another role": {CONFIG: {"cls_token": "<first>", "bos_token": "<first>"}, MAP: {"sep_token": token("<last>")}},
    "cased": {CONFIG: {"do_lower_case": False}},
    "uncased": {CONFIG: {"do_lower_case": True, "strip_accents": False, "split_by_punct": True}},
    "no accents": {CONFIG: {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False}},
    "a space first": {CONFIG: {"add_prefix_space": True, "add_bos_token": True}},
    "no space first": {CONFIG: {"add_prefix_space": False}},
}


def older_files(folder):
    """Replaces tokenizer.json with the files that came before it."""
    import tokenizers

    tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).model.save(str(folder))
    (folder / "tokenizer.json").unlink()


def llama_2_pieces(folder):
    import tokenizers

    tokenizer = tokenizers.SentencePieceBPETokenizer()
    special = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    tokenizer.train_from_iterator(families.samples.FILLER, 330, 1, special_tokens=special, show_progress=False)
    saved = json.loads(tokenizer.to_str())
    saved["model"] |= {"byte_fallback": True, "fuse_unk": True}
    (folder / "tokenizer.json").write_text(json.dumps(saved | {"added_tokens": saved["added_tokens"][:3]}))
    (folder / CONFIG).write_text(json.dumps({"tokenizer_class": "LlamaTokenizer"}))


def as_json(folder):
    import transformers

    transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer.save(str(folder / "tokenizer.json"))


@pytest.mark.parametrize(
    ("family", "change"),
    [
        *((family, None) for family in families.FAMILIES),
        *((family, older_files) for family in ("bert", "roberta", "gpt2", "qwen2")),
        *((family, as_json) for family in ("xlm-roberta", "camembert", "deberta-v2")),
        ("llama", llama_2_pieces),
    ],
)
def test_tokenizers_follow_their_settings(tmp_path, family, change):
    import transformers

    from sentjax.pretrained.family import FAMILIES
    from sentjax.pretrained.hub import Files, read_settings
    from sentjax.pretrained.reader import encoded, open_tokenizer
    from sentjax.pretrained.tokenizer_files import read_tokenizer

    folder = families.save(tmp_path, family)
    if change:
        change(folder)
    config, first = read_settings(folder / "config.json") | {"vocab_size": 1000}, read_settings(folder / CONFIG)
    differing = []
    for name, files in SETTINGS.items():
        for file in (MAP, ADDED):
            (folder / file).write_text(json.dumps(files.get(file, {})))
        (folder / CONFIG).write_text(json.dumps(first | files.get(CONFIG, {})))
        ours = read_tokenizer(Files.find(folder), FAMILIES[family], config)
        tokenizer = open_tokenizer(ours.tokenizer)
        ids = [[*ours.before, *encoded(tokenizer, text).ids.tolist(), *ours.after] for text in TEXTS]
        if ids != transformers.AutoTokenizer.from_pretrained(folder)(TEXTS).input_ids:
            differing.append(name)
    # From a SentencePiece file alone, transformers forgets the map's tokens and renames pieces after the roles.
    excused = {"in the map", "another role"} if change is None and any(folder.glob("*.model")) else set()
    assert set(differing) <= excused


@pytest.mark.parametrize("family", encoders.FAMILIES)
def test_the_reference_of_the_fast_tests(tmp_path, family):
    import torch

    model, pieces = peer(encoders.save(tmp_path, family)).model, [9, 1, 30, 0, 12]
    ids = torch.tensor([[0, *pieces, 2] if family == "roberta" else [2, *pieces, 3]])
    np.testing.assert_allclose(encoders.reference(tmp_path, family)(pieces), model(ids).logits[0].detach(), atol=1e-5)


@pytest.mark.parametrize("family", families.KNOWN_LOGITS)
def test_the_logits_that_the_fast_tests_know(tmp_path, family):
    import torch

    logits = peer(families.save(tmp_path, family)).model(torch.tensor([families.KNOWN_IDS])).logits[0]
    np.testing.assert_allclose(logits.detach(), families.KNOWN_LOGITS[family], rtol=0, atol=2e-5)
