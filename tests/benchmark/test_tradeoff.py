"""`benchmark --run`: estimates of real texts beside exact scores."""

import json

import encoders
import families
import numpy as np
import pytest
import samples
from lexicon import Lexicon

import sentjax
from sentjax.benchmark import tradeoff

TEXTS = ["great", "A very great film", "The plot is dull but fine", "zebra okapi gnu", "An awful script, very dull"]
PROMPT = ["--prompt={text} was", "--answers=great,dull"]


def test_texts_are_chosen_by_length_and_must_have_words_to_correlate():
    assert tradeoff.choose_texts(Lexicon(), TEXTS, None, 2) == TEXTS[1:3]
    assert tradeoff.choose_texts(Lexicon(), TEXTS, range(5, 6), 9) == TEXTS[4:]
    with pytest.raises(sentjax.UserError, match="widen --pieces"):
        tradeoff.choose_texts(Lexicon(), TEXTS, range(50, 60), 9)


def test_each_contender_is_measured_against_the_exact_scores():
    classifier, texts = Lexicon(), [TEXTS[1], TEXTS[2], TEXTS[4]]

    def backwards(text):
        return -np.array(classifier.explain(text)[0].scores)

    peer, exact, estimate = tradeoff.measure(classifier, texts, [tradeoff.Setting(0, None)], 2, backwards)
    assert (peer.texts, peer.correlation, peer.strongest, peer.error) == (2, pytest.approx(-1), 1, 8)
    assert (exact.error, estimate.texts, estimate.correlation) == (0, 3, pytest.approx(1))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--efforts=1"], "--efforts does not apply without --run"),
        (["--run=imdb", "--lengths=40"], "--lengths does not apply with --run"),
        (["--run=imdb", "--data=imdb", "--pieces=200"], "two whole numbers"),
    ],
)
def test_flags_of_the_other_benchmark_are_refused(cli, flags, message):
    status, _, err = cli("benchmark", *flags)
    assert status == 2 and message in err


@pytest.mark.slow
@pytest.mark.parametrize("prompted", [False, True])
def test_captum_gets_the_same_scores_and_the_plot_is_drawn(cli, tmp_path, prompted):
    if prompted:
        model = [f"--run={families.save(tmp_path / 'model', 'llama', head='ForCausalLM')}", *PROMPT]
    else:
        model = [f"--run={encoders.save(tmp_path / 'model', 'distilbert')}"]
    data = samples.write_csv(tmp_path / "texts.csv", ["the film was greatly dull", "the plot was great"], ["a", "b"])
    flags = [f"--data={data}", "--exact=0", "--timed=1", "--format=json", f"--plot={tmp_path / 'plot.png'}"]
    status, out, err = cli("benchmark", *model, *flags)
    assert status == 0, err
    captum, exact, estimate = map(json.loads, out.splitlines())
    assert [captum["contender"], exact["contender"], estimate["texts"]] == ["captum", "exact", 2]
    assert captum["error"] < 1e-4 and captum["correlation"] > 0.9999 and (tmp_path / "plot.png").stat().st_size
