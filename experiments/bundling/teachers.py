"""Pretrained models that label short texts for the bundled model, and give it its first word vectors."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from flax import traverse_util

import sentjax
from sentjax.storage import cached_arrays, digest, digest_texts


class Teacher:
    """A sentiment classifier whose classes run from the most negative to the most positive."""

    def __init__(self, name: str) -> None:
        self.name = name

    @functools.cached_property
    def classifier(self) -> sentjax.Classifier:
        return sentjax.load(self.name)

    def log_odds(self, texts: Sequence[str]) -> np.ndarray:
        """Of the upper classes against the lower. A middle class counts for both sides."""

        def compute() -> dict[str, np.ndarray]:
            return {"logits": self.classifier.logits([self.classifier.read(text) for text in texts])}

        logits = cached_arrays("teachers", digest(self.name, digest_texts(texts)), compute)["logits"]
        side = (logits.shape[1] + 1) // 2
        return np.logaddexp.reduce(logits[:, -side:], axis=1) - np.logaddexp.reduce(logits[:, :side], axis=1)

    def words(self) -> list[str]:
        """The English words that it reads as one piece."""
        return [word for word in self.classifier.whole_words.values() if word.isascii() and len(word) > 2]

    def write_vectors(self, words: Sequence[str], size: int, path: Path) -> None:
        """In GloVe's format: the principal components of the mean embedding of each word's pieces."""
        params = traverse_util.flatten_dict(self.classifier.variables["params"])
        table = np.asarray(max(params.values(), key=len))
        known = [word for word in words if any(map(str.isalpha, word)) and word.isascii()]
        vectors = np.array([table[self.classifier.read(word).ids[1:-1]].mean(axis=0) for word in known])
        vectors -= vectors.mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        _, directions = np.linalg.eigh(vectors.T @ vectors)
        rows = zip(known, (vectors @ directions[:, -size:]).round(5).tolist())
        path.write_text("".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in rows), "utf-8")


FILMS = Teacher("distilbert/distilbert-base-uncased-finetuned-sst-2-english")  # Apache-2.0.
PRODUCTS = Teacher("nlptown/bert-base-multilingual-uncased-sentiment")  # MIT.
