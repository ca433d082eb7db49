"""python experiments/compare_distilbert.py --figure=docs/figures/compare_distilbert.png

The bundled CNN beside DistilBERT, on the shortest reviews of IMDB's test set.
"""

from absl import app, flags, logging

import sentjax
from sentjax.analysis import compare, comparison_views
from sentjax.datasets import load_examples
from sentjax.render import figures, grids

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    cnn = sentjax.load("imdb")
    reviews = sorted(dict.fromkeys(load_examples("imdb", cnn.class_names).texts), key=len)[: flags.FLAGS.reviews]
    comparison = compare(cnn, sentjax.load(MODEL), reviews)
    for table in ("summary", "texts", "words"):
        print(grids.markdown(comparison_views.rows(comparison, table)), end="\n\n")
    print(f"The reviews have {len(reviews[0])} to {len(reviews[-1])} characters.")
    figures.write(comparison_views.figure(comparison), flags.FLAGS.figure, "png")


if __name__ == "__main__":
    flags.DEFINE_integer("reviews", 50, "How many reviews to compare.", lower_bound=1)
    flags.DEFINE_string("figure", None, "The PNG file to draw.", required=True)
    app.run(main)
