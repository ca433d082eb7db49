"""python experiments/benchmark_distilbert.py

Times the occlusion of every word of one text by DistilBERT, in sentjax and in Captum with the same groups and mask.
It needs the `pretrained` and `bench` extras, and transformers.
"""

import functools
import itertools
import resource
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from absl import app, flags, logging

import sentjax
from sentjax.benchmark.timing import hardware
from sentjax.memory import keep_freed_memory
from sentjax.render.grids import markdown

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REVIEW = (
    "I didn't expect much from a sequel, and the first half hour is as slow as I feared. Then the two sisters meet "
    "again, the script finds its feet, and the last scenes are funny, tender and quite unforgettable."
)
TRIAL_POSITIONS = (512, 1024, 2048)  # About this many in each of Captum's passes.


def text_of(tokens: int, count: Callable[[str], int]) -> str:
    """The longest start of the review, repeated, that has at most `tokens` tokens with the two special ones."""
    starts = itertools.accumulate(itertools.cycle(REVIEW.split()), "{} {}".format)
    return list(itertools.takewhile(lambda text: count(text) + 2 <= tokens, starts))[-1]


def ablate(model: Any, ids: list[int], words: list[list[int]], mask_id: int, per_pass: int) -> np.ndarray:
    """[words]: Captum's scores for the log-odds of the second of two classes. `words` are positions in `ids`."""
    import torch
    from captum.attr import FeatureAblation

    ids_1L, positions = torch.tensor([ids]), [position for word in words for position in word]
    groups_1P = torch.tensor([[number for number, word in enumerate(words) for _ in word]])

    def log_odds(pieces_BP: Any) -> Any:
        # Captum hides every input that it is given, so it is given only the pieces of words.
        ids_BL = ids_1L.repeat(len(pieces_BP), 1)
        ids_BL[:, positions] = pieces_BP
        return model(ids_BL).logits.diff()[:, 0]

    with torch.inference_mode():
        scores_1P = FeatureAblation(log_odds).attribute(
            ids_1L[:, positions], mask_id, feature_mask=groups_1P, perturbations_per_eval=per_pass
        )
    return scores_1P[0].numpy()[[positions.index(word[0]) for word in words]]


def timed(call: Callable[[], Any], seconds: float = 0) -> tuple[float, float, Any]:
    """The median time of as many calls as start within `seconds`, the cores that they kept busy, and the result."""
    times: list[float] = []
    cpu = time.process_time()
    while not times or sum(times) < seconds:
        start, result = time.perf_counter(), call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), (time.process_time() - cpu) / sum(times), result


def best_pass(peer: Callable[..., Any], words: list[list[int]], tokens: int) -> int:
    """The number of variants in a pass that is fastest on a short trial."""
    choices = sorted({max(1, min(len(words), positions // tokens)) for positions in TRIAL_POSITIONS})
    trial = words[: 2 * choices[-1]]
    return min(choices, key=lambda per_pass: timed(functools.partial(peer, trial, per_pass=per_pass), 1)[0])


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    keep_freed_memory()
    classifier: Any = sentjax.load(MODEL)
    texts = [text_of(int(tokens), lambda text: len(classifier.read(text).ids)) for tokens in flags.FLAGS.tokens]
    ours = []
    for text in texts:
        classifier.explain(text)
        ours.append(timed(functools.partial(classifier.explain, text, target="POSITIVE"), flags.FLAGS.seconds))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # PyTorch is not loaded yet.

    from transformers import AutoModelForSequenceClassification

    model, encoder = AutoModelForSequenceClassification.from_pretrained(MODEL), classifier.model
    rows = [["tokens", "words", "sentjax", "Captum", "ratio", "cores busy", "Captum's pass", "largest difference"]]
    for text, (seconds, cores, (explanation,)) in zip(texts, ours):
        reading = classifier.read(text)
        ids = [encoder.cls_id, *reading.ids.tolist(), encoder.sep_id]
        words = [list(range(start + 1, end + 1)) for start, end in reading.slots]
        peer = functools.partial(ablate, model, ids, mask_id=encoder.mask_id)
        per_pass = best_pass(peer, words, len(ids))
        theirs, their_cores, scores = timed(functools.partial(peer, words, per_pass=per_pass), flags.FLAGS.seconds)
        times = f"{seconds:.2f} s", f"{theirs:.2f} s", f"{theirs / seconds:.2f}×", f"{cores:.2f}, {their_cores:.2f}"
        difference = np.abs(scores - explanation.scores).max()
        rows.append([str(len(ids)), str(len(words)), *times, str(per_pass), f"{difference:.0e}"])
    print(markdown(rows), f"sentjax's peak memory: {peak:.2f} GB. {hardware()}.", sep="\n\n")


if __name__ == "__main__":
    flags.DEFINE_list("tokens", ["40", "232"], "The lengths of the texts.")
    flags.DEFINE_float("seconds", 4, "Each measurement is repeated until it has taken this long.")
    app.run(main)
