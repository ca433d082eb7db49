"""Random scores, which any method should beat."""

import zlib

import numpy as np

from sentjax.attribution.methods import Case, WordMethod, register_method


@register_method("random")
class Random(WordMethod):
    """The numbers depend on the seed and the text, and not on its place in a batch."""

    scale = "random"
    reads = ("target", "seed", "punctuation")

    def score_words(self, case: Case) -> np.ndarray:
        rng = np.random.default_rng([case.question.seed, zlib.crc32(case.reading.text.encode(errors="surrogatepass"))])
        start_W, end_W = case.reading.slots.T
        return np.where(start_W < end_W, rng.uniform(-1, 1, len(start_W)), 0)
