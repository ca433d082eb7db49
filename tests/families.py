"""Tiny random models of every family, in the files and names of transformers. It needs no PyTorch."""

import functools
import io
import json

import encoders
import numpy as np
import samples
import tokenizers
from safetensors.numpy import save_file

ENCODERS = (*encoders.FAMILIES, "xlm-roberta", "camembert", "deberta-v2", "modernbert")
DECODERS = ("gpt2", "llama", "qwen2")
FAMILIES = (*ENCODERS, *DECODERS)
WIDTH, HEADS, HIDDEN, VOCABULARY, CONTEXT = 16, 4, 24, 400, 96
PROMPT = "Review: {text}\nThe film was"
# In the byte pairs, the first answers have one piece each and the second have several.
ANSWERS, LONG_ANSWERS = ["awful", "great"], ["bad", "great", "so so"]
CHAT = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
# What transformers gives for these ids, which a slow test confirms.
KNOWN_IDS = [1, *range(30, 390, 19), 5]
KNOWN_LOGITS = {
    "deberta-v2": [-0.4698, 1.30474, 0.94253],
    "modernbert": [0.30398, -0.07858, 2.06564],
    "gpt2": [-2.19433, -0.27132, 0.37502],
    "llama": [0.133, 0.22184, 1.12214],
    "qwen2": [-0.077, 0.94109, -1.5391],
}

_WORDS = [*samples.FILLER, *samples.CUES["negative"], *samples.CUES["positive"]]
_SIZES = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "intermediate_size": HIDDEN}
_SIZES |= {"max_position_embeddings": CONTEXT}


def _write(path, value):
    path.write_text(json.dumps(value))


@functools.cache
def _sentencepiece(controls=()):
    import sentencepiece

    model, sentences = (
        io.BytesIO(),
        [*_WORDS, "Didn't I love the CAFÉ, or <s> [it]? No! / . : abcdefghijklmnopqrstuvwxyz"],
    )
    options = {"vocab_size": 120, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
    if controls:
        options |= {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
        options |= dict(zip(("pad_piece", "bos_piece", "eos_piece", "unk_piece"), controls))
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(sentences * 3), model_writer=model, **options)
    return model.getvalue()


def _byte_pairs(folder, special, template=None, **settings):
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    text = " " + " ".join(_WORDS)
    tokenizer.train_from_iterator([text, "\n\n"], VOCABULARY - 10, 1, show_progress=False, special_tokens=special)
    if template:
        ids = [(token, tokenizer.token_to_id(token)) for token in special]
        tokenizer.post_processor = tokenizers.processors.TemplateProcessing(*template, special_tokens=ids)
    tokenizer.save(str(folder / "tokenizer.json"))
    _write(folder / "tokenizer_config.json", settings)


def _linear(name, outputs, inputs=WIDTH, bias=True):
    return {f"{name}.weight": (outputs, inputs)} | ({f"{name}.bias": (outputs,)} if bias else {})


def _norm(name, bias=True):
    return {f"{name}.weight": (WIDTH,)} | ({f"{name}.bias": (WIDTH,)} if bias else {})


def _deberta(folder, config, outputs):
    (folder / "spm.model").write_bytes(_sentencepiece(("[PAD]", "[CLS]", "[SEP]", "[UNK]")))
    config = _SIZES | {"hidden_act": "gelu", "relative_attention": True, "position_buckets": 8} | config
    config = {"share_att_key": True, "pos_att_type": "p2c|c2p", "norm_rel_ebd": "layer_norm"} | config
    config = {"position_biased_input": False, "max_relative_positions": 20} | config
    shapes = {"deberta.embeddings.word_embeddings.weight": (VOCABULARY, WIDTH)} | _norm("deberta.embeddings.LayerNorm")
    shapes["deberta.encoder.rel_embeddings.weight"] = 2 * config["position_buckets"], WIDTH
    shapes |= _norm("deberta.encoder.LayerNorm") | _linear("pooler.dense", WIDTH) | _linear("classifier", outputs)
    for number in range(config["num_hidden_layers"]):
        layer = f"deberta.encoder.layer.{number}"
        for name in ("self.query_proj", "self.key_proj", "self.value_proj", "output.dense"):
            shapes |= _linear(f"{layer}.attention.{name}", WIDTH)
        shapes |= _linear(f"{layer}.intermediate.dense", HIDDEN) | _linear(f"{layer}.output.dense", WIDTH, HIDDEN)
        shapes |= _norm(f"{layer}.attention.output.LayerNorm") | _norm(f"{layer}.output.LayerNorm")
    return config, shapes


def _modernbert(folder, config, outputs):
    roles = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "cls", "sep", "pad", "mask")}
    template = "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]"
    _byte_pairs(folder, list(roles.values()), template, tokenizer_class="PreTrainedTokenizerFast", **roles)
    config = _SIZES | {"local_attention": 6, "classifier_pooling": "mean", "local_rope_theta": 50.0} | config
    config |= {"pad_token_id": 3, "bos_token_id": 1, "eos_token_id": 2, "cls_token_id": 1, "sep_token_id": 2}
    biased = {part: config.get(f"{part}_bias", False) for part in ("attention", "mlp", "norm", "classifier")}
    shapes = {"model.embeddings.tok_embeddings.weight": (VOCABULARY, WIDTH)} | _linear("classifier", outputs)
    shapes |= _linear("head.dense", WIDTH, bias=biased["classifier"])
    norms = ["model.embeddings.norm", "model.final_norm", "head.norm"]
    for number in range(config["num_hidden_layers"]):
        layer = f"model.layers.{number}"
        norms += [f"{layer}.mlp_norm", f"{layer}.attn_norm"] if number else [f"{layer}.mlp_norm"]
        shapes |= _linear(f"{layer}.attn.Wqkv", 3 * WIDTH, bias=biased["attention"])
        shapes |= _linear(f"{layer}.attn.Wo", WIDTH, bias=biased["attention"])
        shapes |= _linear(f"{layer}.mlp.Wi", 2 * HIDDEN, bias=biased["mlp"])
        shapes |= _linear(f"{layer}.mlp.Wo", WIDTH, HIDDEN, biased["mlp"])
    for name in norms:
        shapes |= _norm(name, biased["norm"])
    return config, shapes


def _decoder_head(config, outputs, tied):
    if config["architectures"][0].endswith("Classification"):
        return _linear("score", outputs, bias=False)
    return {} if config.get("tie_word_embeddings", tied) else _linear("lm_head", VOCABULARY, bias=False)


def _gpt2(folder, config, outputs):
    _byte_pairs(folder, ["<|endoftext|>"])
    layers = config.pop("num_hidden_layers")
    config = {"n_embd": WIDTH, "n_head": HEADS, "n_layer": layers, "n_positions": CONTEXT} | config
    config |= {"pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0}
    shapes = {"transformer.wte.weight": (VOCABULARY, WIDTH), "transformer.wpe.weight": (config["n_positions"], WIDTH)}
    shapes |= _norm("transformer.ln_f") | _decoder_head(config, outputs, tied=True)
    sizes = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for number in range(layers):
        layer = f"transformer.h.{number}"
        shapes |= _norm(f"{layer}.ln_1") | _norm(f"{layer}.ln_2")
        for name, (rows, columns) in sizes.items():
            shapes[f"{layer}.{name}.weight"] = rows * WIDTH, columns * WIDTH
            shapes[f"{layer}.{name}.bias"] = (columns * WIDTH,)
    return config, shapes


def _llama(folder, config, outputs):
    is_qwen = config["model_type"] == "qwen2"
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    template = None if is_qwen else ("<|endoftext|> $A", "<|endoftext|> $A <|endoftext|> $B")
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|im_end|>", "chat_template": CHAT}
    _byte_pairs(folder, special, template, **settings)
    config = _SIZES | {"num_key_value_heads": 2, "rope_theta": 100.0, "pad_token_id": 2} | config
    head_size = config.get("head_dim", WIDTH // HEADS)
    biased, mlp_biased = config.get("attention_bias", False), config.get("mlp_bias", False)
    shapes = {"model.embed_tokens.weight": (VOCABULARY, WIDTH)} | _norm("model.norm", bias=False)
    shapes |= _decoder_head(config, outputs, tied=False)
    for number in range(config["num_hidden_layers"]):
        layer = f"model.layers.{number}"
        shapes |= _norm(f"{layer}.input_layernorm", False) | _norm(f"{layer}.post_attention_layernorm", False)
        for name, heads in {"q": HEADS, "k": 2, "v": 2}.items():
            shapes |= _linear(f"{layer}.self_attn.{name}_proj", heads * head_size, bias=biased or is_qwen)
        shapes |= _linear(f"{layer}.self_attn.o_proj", WIDTH, HEADS * head_size, biased)
        for name in ("gate", "up"):
            shapes |= _linear(f"{layer}.mlp.{name}_proj", HIDDEN, bias=mlp_biased)
        shapes |= _linear(f"{layer}.mlp.down_proj", WIDTH, HIDDEN, mlp_biased)
    return config, shapes


_WRITERS = {"deberta-v2": _deberta, "modernbert": _modernbert, "gpt2": _gpt2, "llama": _llama, "qwen2": _llama}
_CLASSES = {"xlm-roberta": "XLMRoberta", "camembert": "Camembert", "deberta-v2": "DebertaV2"}
_CLASSES |= {"modernbert": "ModernBert", "gpt2": "GPT2", "llama": "Llama", "qwen2": "Qwen2"}


def save(folder, family, head="ForSequenceClassification", spread=0.3, **changes):
    """Writes a model with random weights: a classifier of three classes, or with `head="ForCausalLM"` a language model.

    `changes` go into its config.json.
    """
    if family in encoders.FAMILIES:
        return encoders.save(folder, family, **changes)
    config = {"model_type": family, "architectures": [_CLASSES[family] + head]} | changes
    if family not in _WRITERS:
        encoders.save(folder, "roberta", **config)
        (folder / "tokenizer.json").unlink()
        (folder / "sentencepiece.bpe.model").write_bytes(_sentencepiece())
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    labels = {"0": "NEGATIVE", "1": "NEUTRAL", "2": "POSITIVE"}
    config = {"id2label": labels, "vocab_size": VOCABULARY, "num_hidden_layers": 2} | config
    config, shapes = _WRITERS[family](folder, config, len(config["id2label"]))
    rng = np.random.default_rng(0)
    tensors = {}
    for name, shape in sorted(shapes.items()):
        is_scale = len(shape) == 1 and name.endswith("weight")
        tensors[name] = rng.normal(is_scale, spread, shape).astype(np.float32)
    save_file(tensors, folder / "model.safetensors")
    _write(folder / "config.json", config)
    return folder


def peer(*arguments, **options):
    """The same model in transformers, which only the slow tests have."""
    from pretrained_peer import Peer

    return Peer(*arguments, **options)
