"""One file for each family of Hugging Face models. Importing this package registers them all."""

from sentjax.pretrained.families import (  # noqa: F401
    bert,
    camembert,
    deberta,
    distilbert,
    gpt2,
    llama,
    modernbert,
    qwen2,
    roberta,
    xlm_roberta,
)
