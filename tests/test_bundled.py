import csv
import json

import samples

import sentjax
from sentjax import configs
from sentjax.classifiers.loading import BUNDLED


def test_it_agrees_with_figure_4_wherever_the_paper_is_confident():
    with open(samples.ROOT / "experiments" / "figure4.tsv", encoding="utf-8") as file:
        paper = {row["text"]: float(row["paper_probability"]) for row in csv.DictReader(file, delimiter="\t")}
    confident = {text: probability > 0.5 for text, probability in paper.items() if not 0.2 <= probability <= 0.9}
    assert len(confident) >= 5
    assert (sentjax.load().predict(list(confident))[:, 1] > 0.5).tolist() == list(confident.values())


def test_it_is_small_takes_the_fast_path_and_comes_from_its_recipe():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*") if path.is_file()) < 5_000_000
    classifier = sentjax.load("imdb")
    plan = classifier.occluder.plan(classifier.variables, [[2] * 2000], [2000])
    assert plan.engine == "incremental" and plan.passes < 10
    recipe = json.loads(configs.recipe("imdb_bundled").to_json())
    different = {name for name, value in classifier.run.config.items() if value != recipe[name]}
    assert different == {"vectors", "vector_epochs", "unlabelled"}  # Teachers take the place of word2vec.


def test_it_reads_negation_and_emoticons():
    with open(samples.ROOT / "experiments" / "bundling" / "negation.tsv", encoding="utf-8") as file:
        texts, labels = zip(*((row["text"], row["label"]) for row in csv.DictReader(file, delimiter="\t")))
    assert len(texts) == 60 and sentjax.evaluate(sentjax.load(), texts, labels)["accuracy"] >= 0.9
