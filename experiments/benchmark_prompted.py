"""python experiments/benchmark_prompted.py

Times the exact score of every word of one IMDB review, by a prompted SmolLM2, in sentjax and in Captum. Both hide a
word from attention, in float32. It needs the `bench` extra, and transformers.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import transformers
from absl import app, flags, logging
from captum.attr import FeatureAblation

import sentjax
from sentjax.benchmark.timing import hardware
from sentjax.datasets import load_examples
from sentjax.memory import keep_freed_memory
from sentjax.text import Reading

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "Review: {text}\nThe sentiment of this review is"
ANSWERS = ["negative", "positive"]


class Timed(NamedTuple):
    seconds: float
    scores: np.ndarray


def timed(call: Callable[[], np.ndarray]) -> Timed:
    start = time.perf_counter()
    scores = call()
    return Timed(time.perf_counter() - start, scores)


def ablate(model: torch.nn.Module, answer_ids: list[int], reading: Reading, words: int, per_pass: int) -> np.ndarray:
    """Captum's scores of the first `words` words. It ablates one switch a word, which sets the attention mask."""
    ids_1L, owns_WL = torch.tensor(reading.ids)[None].long(), torch.zeros(words, len(reading.ids))
    for word, (start, end) in enumerate(reading.slots[:words]):
        owns_WL[word, start:end] = 1

    def log_odds(shown_BW: torch.Tensor) -> torch.Tensor:
        visible_BL = (1 - shown_BW) @ owns_WL == 0
        output = model(ids_1L.expand_as(visible_BL), attention_mask=visible_BL, use_cache=False, logits_to_keep=1)
        return output.logits[:, -1, answer_ids].diff()[:, 0]

    with torch.inference_mode():
        return FeatureAblation(log_odds).attribute(torch.ones(1, words), perturbations_per_eval=per_pass)[0].numpy()


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    keep_freed_memory()
    classifier = sentjax.load(MODEL, prompt=PROMPT, answers=ANSWERS)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    answer_ids = [tokenizer.encode(f" {answer}")[0] for answer in ANSWERS]
    reviews = load_examples("imdb", ANSWERS).texts
    text = next(text for text in reviews if len(tokenizer.encode(text)) == flags.FLAGS.pieces)
    reading, per_pass = classifier.read(text), flags.FLAGS.per_pass
    words = len(reading.spans)

    classifier.explain(text)
    ablate(model, answer_ids, reading, per_pass, per_pass)
    ours = timed(lambda: np.array(classifier.explain(text, target="positive")[0].scores))
    theirs = timed(lambda: ablate(model, answer_ids, reading, words, per_pass))
    print(
        f"{words} words, {len(reading.ids)} pieces with the prompt. sentjax: {ours.seconds:.1f} s. "
        f"Captum: {theirs.seconds:.1f} s. Ratio: {theirs.seconds / ours.seconds:.2f}×. "
        f"Largest difference in a score: {np.abs(ours.scores - theirs.scores).max():.0e}. {hardware()}."
    )


if __name__ == "__main__":
    flags.DEFINE_integer("pieces", 232, "The first test review of this many pieces is used.")
    flags.DEFINE_integer("per_pass", 16, "The variants in each of Captum's passes.")
    app.run(main)
