"""DistilBERT: BERT's layers under other names."""

from sentjax.models.transformers import ACTIVATIONS
from sentjax.pretrained.families import bert
from sentjax.pretrained.family import FAMILIES, MEAN_POOLING, TOKENIZER_CLASSES, Config, Family, Rename
from sentjax.types import Json

_RENAMES = (
    Rename(r"^distilbert\.", ""),
    Rename(r"^transformer\.layer\.", "layer_"),
    Rename(r"attention\.q_lin", "query"),
    Rename(r"attention\.k_lin\.weight", "key"),
    Rename(r"attention\.v_lin\.weight", "value"),
    Rename(r"attention\.v_lin\.bias", "value_bias"),
    Rename(r"attention\.out_lin", "mix"),
    Rename(r"sa_layer_norm", "mix_norm"),
    Rename(r"ffn\.lin1", "up"),
    Rename(r"ffn\.lin2", "down"),
    Rename(r"output_layer_norm", "down_norm"),
    Rename(r"^pre_classifier", "pooler"),
    *bert.ENDS,
)


def _options(config: Config) -> dict[str, Json]:
    return {
        "layers": config["n_layers"],
        "width": config["dim"],
        "heads": config["n_heads"],
        "hidden": config["hidden_dim"],
        "context": config["max_position_embeddings"],
        "activation": config["activation"],
        "pooler_activation": "relu",
    }


FAMILIES["distilbert"] = Family(
    "bert", _options, {"activation": list(ACTIVATIONS)}, _RENAMES, bert.adjust, "distilbert", new_head=MEAN_POOLING
)
TOKENIZER_CLASSES["distilbert"] = TOKENIZER_CLASSES["bert"]._replace(gives_types=False)
