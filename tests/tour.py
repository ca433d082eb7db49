"""Runs the README's examples, every command and every method in the current folder, and fails on any warning.

test_versions.py runs this script in other environments. It is one process, so that the libraries load once.
"""

import contextlib
import io
import os
import re
import shlex
import warnings
import zipfile
from pathlib import Path

import samples

README = (samples.ROOT / "README.md").read_text("utf-8")
TEXT = "The plot was dull, but what a wonderful ending! :)"
TINY = "--config.options.embed_dim=8 --epochs=1"
COMMANDS = f"""
sentjax train --data=reviews.csv --model=lstm --config.vectors=word2vec {TINY} --config.options.hidden=4 --workdir=lstm
sentjax train --data=posts.csv --model=nb --config.stem=True --config.stop_words=english --workdir=zh
sentjax predict --run=zh --input=posts.csv --output=posts.xlsx
sentjax predict --run=zh --input=posts.xlsx --output=posts.parquet
sentjax evaluate --run=lstm --data=sst
sentjax explain --text="{TEXT}" --unit=sentence --output=explanation.png
sentjax explain --text="{TEXT}" --counterfactual
sentjax explain --text="{TEXT}" --run=lstm --exact=2
sentjax compare --text="{TEXT}" --run=imdb --run=lstm --figure=comparison.svg
sentjax sweep --data=reviews.csv --model=nb --vary=vocab_size=10,20 --workdir=sweep
sentjax reproduce --table=weibo --data=posts.csv --rows=textcnn --seeds=1 --config.stop_words=none {TINY} --workdir=t
sentjax benchmark --lengths=16 --options='{{"width": 8}}' --engines=incremental,vmap
sentjax audit --data=reviews.csv --output=doubtful.csv
sentjax models
"""


def write_data():
    samples.write_csv("reviews.csv", *samples.corpus(100))
    samples.write_csv("held_out.csv", *samples.corpus(30, seed=1))
    samples.write_csv("posts.csv", *samples.corpus(90, cues=samples.CUES_ZH, filler=samples.FILLER_ZH, space=""))
    with zipfile.ZipFile("trainDevTestTrees_PTB.zip", "w") as archive:
        for part in ("train", "dev", "test"):
            archive.writestr(f"trees/{part}.txt", "(4 (4 great) (2 film))\n(0 (0 awful) (2 plot))\n")
    os.environ["SENTJAX_DATA"] = str(Path.cwd())


def run_commands():
    from sentjax import cli

    lines = re.findall(r"^sentjax (.*)", README + COMMANDS, re.MULTILINE)
    commands = [shlex.split(line, comments=True) for line in lines if line.split()[0] in cli.COMMANDS]
    left_out = set(cli.COMMANDS) - {arguments[0] for arguments in commands}
    assert not left_out, f"Add these commands to the tour: {left_out}"
    for arguments in commands:
        assert cli.execute(arguments) == 0, arguments


def run_methods():
    import numpy as np

    import sentjax
    from sentjax.attribution import METHODS

    for run in ("imdb", "lstm"):
        classifier = sentjax.load(run)
        for method in METHODS:
            if method == "attention" or (run, method) == ("lstm", "tds"):  # They are for other layers.
                continue
            (explanation,) = classifier.explain(TEXT, method=method)
            assert np.isfinite(explanation.scores).all() and np.any(explanation.scores), (run, method)


def main():
    write_data()
    with warnings.catch_warnings(record=True) as shown, contextlib.redirect_stdout(io.StringIO()):
        warnings.filterwarnings("error", module="sentjax")  # Even the kinds that Python hides from users.
        run_commands()
        run_methods()
        for block in re.findall(r"^```python\n(.*?)^```", README, re.MULTILINE | re.DOTALL):
            exec(block, {})
    # A library may warn about a call of ours from a line of its own.
    assert not shown, [f"{warning.filename}: {warning.message}" for warning in shown]


if __name__ == "__main__":
    main()
