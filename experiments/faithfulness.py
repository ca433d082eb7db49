"""taskset -c 0 python experiments/faithfulness.py [--run=DIR] [--reviews=32] [--methods=occlusion,lime]

Compares methods of explanation on film reviews in which people marked their evidence. LIME needs the `bench` extra.
The method `estimates` is occlusion with `exact=0`.
"""

import time
from collections.abc import Sequence

import numpy as np
from absl import app, flags, logging

import sentjax
from sentjax.analysis.faithfulness import Interval, Measurements, compare_methods, scorer
from sentjax.datasets import Examples, load_splits
from sentjax.datasets.overlap import shared_words
from sentjax.datasets.rationales import load_rationales
from sentjax.memory import keep_freed_memory
from sentjax.render.grids import markdown

DEVELOPMENT = 100  # The reviews numbered below this served to design the iterative method and to set up LIME.
COPIED_WORDS = 32  # Fewer words in common may be a stock phrase or a quoted line.
USUAL_METHODS = "occlusion,iterative,gradient_x_input,integrated_gradients,lrp,tds,random,lime"
SCALES = ("log_odds", "probability")
METRICS = (*(f"{name}_{scale}" for scale in SCALES for name in ("comprehensiveness", "sufficiency")), "agreement")
STYLES = {metric: ".2f" if metric.endswith("log_odds") else ".3f" for metric in METRICS}


def unseen(reviews: Examples, classifier: sentjax.Classifier) -> Examples:
    """The reviews that copy none of the texts that the model was trained or validated on."""
    if classifier.run is None:
        print(f"What {classifier.name} was trained on is not on record, so no review is left out.")
        return reviews
    splits = load_splits(dict(classifier.run.config) | {"unlabelled": True})
    corpus = [*splits.train.texts, *splits.validation.texts, *splits.unlabelled]
    shared = shared_words(reviews.texts, corpus)
    print(
        f"Left out {np.sum(shared >= COPIED_WORDS)} of {len(reviews)} reviews as copies of {len(corpus)} training, "
        f"validation and unlabelled texts. The most words in common were {shared.max()}."
    )
    return reviews.take(shared < COPIED_WORDS)


def estimates(classifier: sentjax.Classifier, text: str) -> list[float]:
    """Occlusion with every score estimated."""
    return classifier.explain(text, exact=0)[0].scores


def cell(interval: Interval, style: str) -> str:
    return f"{interval.estimate:{style}} ({interval.low:{style}}, {interval.high:{style}})"


def means(comparison: Measurements) -> str:
    rows = [["method", *METRICS, "CPU ms"]]
    for method in comparison.values:
        cells = [cell(comparison.mean(method, metric), STYLES[metric]) for metric in METRICS]
        rows.append([method, *cells, cell(Interval(*(1000 * end for end in comparison.seconds(method))), ".0f")])
    return markdown(rows)


def leads(comparison: Measurements, method: str) -> str:
    rows = [[f"{method} minus", *METRICS, "times as fast"]]
    for other in comparison.values:
        if other != method:
            cells = [cell(comparison.difference(method, other, metric), f"+{STYLES[metric]}") for metric in METRICS]
            rows.append([other, *cells, cell(comparison.speedup(method, other), ".4g")])
    return markdown(rows)


def counterfactuals(classifier: sentjax.Classifier, texts: Sequence[str]) -> str:
    sizes, seconds = [], []
    for text in texts:
        started = time.process_time()
        sizes += [len(found.tokens) for found in classifier.counterfactual(text) if found.tokens]
        seconds.append(time.process_time() - started)
    medians = f"a median of {np.median(sizes):g} words and {1000 * np.median(seconds):.0f} CPU ms"
    return f"Counterfactuals were found for {len(sizes)} of {len(texts)} reviews, with {medians}."


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    given = flags.FLAGS
    classifier = sentjax.load(given.run)
    reviews = unseen(load_rationales(), classifier)
    lengths = np.array([len(classifier.read(text).spans) for text in reviews.texts])
    reviews = reviews.take((np.array(reviews.columns["number"]) >= DEVELOPMENT) & (lengths <= given.max_words))
    sample = reviews.take(np.random.default_rng(given.seed).permutation(len(reviews))[: given.reviews])
    words = np.median([len(classifier.read(text).spans) for text in sample.texts])
    scorers = {method: estimates if method == "estimates" else scorer(method) for method in given.methods}
    comparison = compare_methods(classifier, sample, scorers)
    right = np.isfinite(comparison.values[given.methods[0]]["agreement"]).sum()
    print(f"{len(sample)} of {len(reviews)} reviews, of a median {words:g} words. The model is right on {right}.")
    tables = [means(comparison), *(leads(comparison, method) for method in given.methods[:2])]
    print("", *tables, sep="\n\n", flush=True)
    if given.counterfactuals:
        print("", counterfactuals(classifier, sample.texts), sep="\n")


if __name__ == "__main__":
    flags.DEFINE_string("run", "imdb", "The bundled model, a run's folder, or a Hugging Face classifier.")
    flags.DEFINE_integer("reviews", 32, "How many reviews to draw.", lower_bound=2)
    flags.DEFINE_integer("max_words", 512, "Longer reviews are left out, since LIME takes so long over them.")
    flags.DEFINE_list("methods", USUAL_METHODS, "The first two are each compared with the rest.")
    flags.DEFINE_bool("counterfactuals", True, "Also time the search for counterfactuals.")
    flags.DEFINE_integer("seed", 0, "For the draw.")
    keep_freed_memory()
    app.run(main)
