"""One file for each family of Hugging Face models. Importing this package registers them all."""

from sentjax.pretrained.families import bert, distilbert, roberta  # noqa: F401
