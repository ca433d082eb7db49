"""Real models against transformers. They are downloaded on first use."""

import families
import numpy as np
import pytest
import samples

import sentjax

pytestmark = pytest.mark.slow

TEXT = "I didn't love the café!"
SST = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CLASSIFIERS = (SST, "nlptown/bert-base-multilingual-uncased-sentiment", "cross-encoder/nli-MiniLM2-L6-H768")
BASES = (
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "answerdotai/ModernBERT-base",
    "distilbert/distilgpt2",
)
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "Review: {text}\nThe sentiment of this review is"

# Runs a command on a network where no name resolves, and checks that it needed no PyTorch.
OFFLINE = """
import socket, sys
def fail(*arguments, **options):
    raise socket.gaierror("There is no network.")
socket.getaddrinfo = fail
from sentjax.cli import execute
status = execute(sys.argv[1:])
assert not {"torch", "transformers"} & set(sys.modules)
sys.exit(status)
"""


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers(name):
    families.peer(name).check(sentjax.load(name), TEXT)


def test_a_model_of_pairs():
    name, pair = CLASSIFIERS[2], ("A man eats pizza.", "A man sleeps.")
    classifier = sentjax.load(name)
    families.peer(name).check_pair(classifier, pair)
    (explanation,) = classifier.explain([pair])
    assert explanation.label == "contradiction" and explanation.tokens[np.argmax(explanation.scores)] in (
        "sleeps",
        "eats",
    )


@pytest.mark.parametrize("name", BASES)
def test_base_models_with_a_random_head(tmp_path, name):
    """The folder keeps the published tokenizer's files, and the weights are also read as fine-tuning reads them."""
    import jax
    import torch
    import transformers

    from sentjax.pretrained import Source

    source = Source.open(name, classifier=False)
    for path in source.paths[0].parent.iterdir():
        if path.name not in ("config.json", "model.safetensors"):
            (tmp_path / path.name).symlink_to(path.resolve())
    torch.manual_seed(0)
    padding = {"pad_token_id": 50256} if "gpt2" in name else {}
    labels = {"id2label": {0: "no", 1: "yes"}, "label2id": {"no": 0, "yes": 1}}
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, **labels, **padding)
    model.save_pretrained(tmp_path)
    classifier = sentjax.load(tmp_path)
    families.peer(tmp_path).check(classifier, TEXT)

    fresh = source.variables(classifier.backend.model, seed=0)["params"]
    for part in fresh.keys() - {"head", "pooler"}:
        jax.tree.map(np.testing.assert_array_equal, fresh[part], classifier.variables["params"][part])


@pytest.mark.parametrize(
    ("name", "answers", "options"),
    [
        ("distilbert/distilgpt2", [" negative", " positive"], {"mask": "delete"}),
        ("distilbert/distilgpt2", [" negative", " unquestionably positive"], {}),
        (SMOL, ["Negative", "Positive"], {"chat": True, "dtype": "bfloat16"}),
    ],
)
def test_prompted_models(name, answers, options):
    classifier = sentjax.load(name, prompt=PROMPT, answers=[answer.strip() for answer in answers], **options)
    families.peer(name, PROMPT, answers, options.get("chat", False)).check(classifier, TEXT)


def test_offline_a_cached_model_works_and_another_gets_one_line(tmp_path, monkeypatch):
    sentjax.load(SST)
    command = "predict", f"--run={SST}", "--text=A wonderful film."
    cached = samples.python("-c", OFFLINE, *command)
    assert cached.stdout.startswith("POSITIVE") and cached.stderr == ""
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    missing = samples.python("-c", OFFLINE, *command, check=False)
    assert missing.returncode == 2 and missing.stderr.count("\n") == 1 and "could not be downloaded" in missing.stderr
