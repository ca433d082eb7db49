import json
import sys

import pytest
import samples
from lexicon import Lexicon, reviews

from experiments import figure4
from sentjax.analysis import summarize
from sentjax.cli import inputs


@pytest.fixture
def lexicon(monkeypatch):
    monkeypatch.setattr(inputs, "classifier", lambda flags, **options: Lexicon())


@pytest.fixture
def data(tmp_path, lexicon):
    examples = reviews()
    labels = [examples.class_names[label] for label in examples.labels]
    return f"--data={samples.write_csv(tmp_path / 'reviews.csv', examples.texts, labels, id=examples.columns['id'])}"


def test_only_errors_gives_the_cases_of_the_report(cli, data):
    records = [json.loads(line) for line in cli("explain", data, "--only=errors", "--format=json")[1].splitlines()]
    assert [record["id"] for record in records] == [f"r{row}" for row in summarize(Lexicon(), reviews()).cases]
    assert (records[0]["truth"], records[0]["fix"]) == ("positive", "But the script is very awful!")
    for format in ("text", "html"):
        assert "without the sentence “But the script" in cli("explain", data, "--only=errors", f"--format={format}")[1]


def test_pages_name_their_model_and_data_and_say_when_a_limit_cut_it(cli, data, tmp_path):
    status, _, err = cli("report", data, "--limit=45", f"--output={tmp_path / 'report.html'}")
    assert status == 0 and "the column 'id': its values hardly repeat" in err
    explained = cli("explain", data, "--limit=45", "--format=html")[1]
    for page in (explained, (tmp_path / "report.html").read_text("utf-8")):
        assert "<title>Model lexicon on reviews.csv</title>" in page and "The first 45 of 52 texts" in page
    assert explained.count("wrong: labelled negative") == 5
    assert "--limit" not in cli("explain", data, "--limit=52", "--format=html")[1]


def test_the_default_output_replaces_only_an_earlier_report(cli, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.html").write_text("mine")
    assert cli("report", data)[0] == 2 and (tmp_path / "report.html").read_text() == "mine"
    assert cli("report", data, "--output=report.html")[0] == cli("report", data)[0] == 0


def test_no_mistakes_is_no_error(cli, data):
    assert cli("explain", data, "--limit=9", "--only=errors") == (0, "", "Mistakes: 0 of 9 texts.\n")


def test_the_suffix_chooses_a_picture(cli, lexicon, tmp_path):
    assert cli("explain", "--text=A great film", f"--output={tmp_path / 'a.svg'}") == (0, "", "")
    assert "<!-- great -->" in (tmp_path / "a.svg").read_text()


def test_a_counterfactual_marks_its_words(cli, lexicon):
    arguments = ("explain", "--text=A great film, but dull", "--counterfactual")
    assert "A [-great-] film, but dull\nIt becomes negative (p = 0.731)" in cli(*arguments)[1]
    assert json.loads(cli(*arguments, "--format=json")[1])["tokens"] == ["great"]
    assert "with “great” hidden" in cli(*arguments, "--format=html")[1]


def test_method_and_seed_reach_the_classifier(cli, lexicon):
    outputs = [cli("explain", "--text=A great film", "--method=random", f"--seed={seed}")[1] for seed in (0, 0, 1)]
    assert "random by word" in outputs[0] and outputs[0] == outputs[1] != outputs[2]


@pytest.mark.parametrize("terminal, no_color, coloured", [(True, "", True), (True, "1", False), (False, "", False)])
def test_colour_needs_a_terminal_and_no_objection(cli, lexicon, monkeypatch, terminal, no_color, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    out = cli("explain", "--text=A great \x1b[2J film")[1]
    assert ("\x1b" in out) == coloured and "\x1b[2J" not in out


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("explain --text=great --format=png", "needs a file"),
        ("explain --text=great --only=errors", "needs labels"),
        ("explain --text=great --counterfactual --unit=sentence", "--unit does not apply"),
        ("explain DATA --output=TMP/a.png", "at most 20 texts"),
        ("report", "--data"),
        ("report DATA --by=town --output=TMP/a.html", "no column 'town'"),
        ("report DATA --output=TMP/a.pdf", "writes only html"),
        ("report DATA --output=TMP", "is a folder"),
    ],
)
def test_mistakes_get_one_line(cli, data, tmp_path, arguments, message):
    status, out, err = cli(*(word.replace("DATA", data).replace("TMP", str(tmp_path)) for word in arguments.split()))
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_a_report_on_a_run_shows_its_training(cli, run_dir, reviews_csv, tmp_path):
    output = tmp_path / "report.html"
    assert (
        cli("report", f"--run={run_dir}", f"--data={reviews_csv}", "--limit=30", "--phrases=0", f"--output={output}")[0]
        == 0
    )
    page = output.read_text("utf-8")
    assert "<title>epoch 8:" in page and "Seen in training" in page and "<b><bdi>shop</bdi></b>" in page


def test_figure_4_is_redrawn(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(figure4.sentjax, "load", lambda run: Lexicon(), raising=False)
    figure4.redraw("lexicon", None)
    assert "Figure 4(j): p(positive) is 0.8808 here, and 0.9615 in the paper." in capsys.readouterr().out
    figure4.redraw("lexicon", str(tmp_path / "figure4.svg"))
    assert all(
        f"<!-- {row['paper_probability']} -->" in (tmp_path / "figure4.svg").read_text() for row in figure4.quoted()
    )
