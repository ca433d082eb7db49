"""What every command does with its flags, its inputs and its outputs."""

import io
import json
import os
import queue
import subprocess
import sys
import threading

import pytest
import samples
from absl import flags
from lexicon import Lexicon

from sentjax.cli import command_named, inputs, parsing
from sentjax.tables import read_table, writing


@pytest.fixture
def lexicon(monkeypatch):
    monkeypatch.setattr(inputs, "classifier", lambda flags, **options: Lexicon())


@pytest.fixture
def here(tmp_path, monkeypatch):
    files = ["in.csv", "in.json", "in.xlsx", "mine.py", "vectors.txt", "texts/1.txt", "hub/config.json", "run/run.json"]
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("text,label\na great film,5\na dull plot,1\nthe film,3\nvery awful,4\n")
    (tmp_path / "in.svg").symlink_to("in.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict --input=~/in.csv --output=in.csv", "overwrite the input"),
        ("predict --input=texts --output=texts/1.txt", "overwrite the input"),
        ("models --code=mine.py --output=mine.py --format=text", "overwrite the input"),
        ("predict --run=hub --text=great --output=hub/config.json", "overwrite the input"),
        ("train --config=mine.py --workdir=new --output=mine.py --format=text", "overwrite the input"),
        (
            "train --data=in.csv --config.vectors=~/vectors.txt --workdir=new --output=vectors.txt",
            "overwrite the input",
        ),
        ("sweep --data=in.csv --vary=test_data=a,in.json --workdir=new --output=in.json", "overwrite the input"),
        ("compare --run=imdb --run=imdb --input=in.csv --figure=in.svg", "overwrite the input"),
        ("compare --run=imdb --run=imdb --text=a --figure=a.svg --output=./a.svg --format=text", "both name"),
        ("evaluate --run=run --data=in.csv --output=run/result.json", "belongs to the run"),
        ("train --data=in.csv --workdir=new --output=new/result.json", "belongs to the run"),
        ("benchmark --plot=in.csv/speed.png", "cannot be written"),
        ("explain --input=in.csv --format=xlsx", "needs a file"),
        ("predict --text=great --output=", "names no file"),
        ("predict --input=in.csv --input=in.json", "--input is given 2 times"),
        ("train --data=in.csv --workdir=new --epochs=1 --config.epochs=2", "--epochs is given 2 times"),
        ("train --data=in.csv --workdir=new --config.seed=1 --config.seed=2", "--config.seed is given 2 times"),
        ("explain --text=great --size=2", "--size does not apply without --unit=phrase"),
        ("explain --text=great --unit=sentence --stride=2", "--stride does not apply"),
        ("explain --text=great --unit=phrase --size=99999999999999999999", "range"),
        ("explain --text=great --max_words=2", "--max_words does not apply without --counterfactual"),
        ("explain --text=great --effort=2", "--effort does not apply without --exact"),
        ("explain --text=great --counterfactual --exact=2", "--exact does not apply to a counterfactual"),
        ("explain --text=great --method=lrp --engine=vmap", "--engine does not apply"),
        ("explain --text=great --text_column=a", "--text_column does not apply to --text"),
        ("predict --text=great --limit=1", "--limit does not apply to --text"),
        ("predict --text=great --mask=unk", "--mask does not apply"),
        ("predict --input=in.csv --label_column=label", "--label_column does not apply"),
        ("predict --input=in.csv --lines --text_column=text", "--text_column does not apply with --lines"),
    ],
)
def test_a_mistake_is_refused_before_a_model_is_loaded(cli, here, monkeypatch, arguments, cause):
    monkeypatch.setattr(inputs, "import_code", lambda flags: pytest.fail("The work has started."))
    before = contents(here)
    status, out, err = cli(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err
    assert contents(here) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict --data=imdb --encoding=big5", "--encoding is for files"),
        ("predict --input=in.xlsx --encoding=big5", "--encoding does not apply"),
        ("explain --text=great --seed=2", "seed has no effect"),
    ],
)
def test_a_flag_that_the_source_or_the_method_ignores_is_refused(cli, here, lexicon, arguments, cause):
    status, _, err = cli(*arguments.split())
    assert status == 2 and cause in err


def test_the_flags_for_estimates_reach_the_classifier(cli, lexicon, monkeypatch):
    asked, explanations = [], Lexicon.explanations

    def recorded(self, texts, **question):
        asked.append(question)
        return explanations(self, texts, **question)

    monkeypatch.setattr(Lexicon, "explanations", recorded)
    assert cli("explain", "--text=a great film", "--exact=0", "--effort=1.5", "--punctuation")[0] == 0
    assert asked == [{"exact": 0, "effort": 1.5, "punctuation": True}]


@pytest.mark.parametrize(("seconds", "more", "advised"), [(600, [], True), (5, [], False), (600, ["--exact=1"], False)])
def test_estimates_are_named_before_a_long_wait(cli, lexicon, monkeypatch, seconds, more, advised):
    monkeypatch.setattr(Lexicon, "seconds", lambda self, texts, over, **_: seconds if seconds > over else None)
    assert ("about 10 min. --exact=5" in cli("explain", f"--text={'a great film ' * 50}", *more)[2]) == advised


@pytest.mark.parametrize("command", ["train", "sweep --vary=seed=1,2"])
def test_a_file_that_a_config_names_is_an_input_too(cli, here, command):
    config = "from sentjax import configs\ndef get_config(): return configs.base(data='in.csv', vectors='vectors.txt')"
    (here / "mine.py").write_text(config)
    before = (here / "vectors.txt").read_text()
    status, _, err = cli(*command.split(), "--config=mine.py", "--workdir=new", "--output=vectors.txt")
    assert status == 2 and "overwrite the input vectors.txt" in err
    assert (here / "vectors.txt").read_text() == before and not (here / "new").exists()


def test_a_user_may_replace_a_launchers_flags():
    known = flags.FlagValues()
    command_named("sweep").define(known)
    parsing.parse("sweep", known, ["--seeds=3", "--vary=b=1,2"], presets=["--seeds=2", "--vary=a=1,2", "--data=x"])
    assert (known.seeds, known.vary, known.data) == (3, ["a=1,2", "b=1,2"], "x")


def test_a_tilde_is_the_home_folder(cli, here, lexicon):
    assert cli("predict", "--input=~/in.csv", "--output=~/out.csv")[0] == 0
    assert len(read_table(here / "out.csv", labelled=False).texts) == 4 and not (here / "~").exists()


def test_an_output_may_be_replaced_in_a_runs_folder(cli, here, lexicon):
    assert [cli("predict", "--run=run", "--text=great", "--output=run/scores.csv")[0] for _ in range(2)] == [0, 0]


def test_a_sheet_keeps_every_score_of_a_long_text(cli, here, lexicon):
    text = "a great film " * 1500
    assert cli("explain", "--text=dull", f"--text={text}", "--output=out.xlsx")[0] == 0
    table = read_table("out.xlsx", labelled=False)
    assert table.texts == ["dull", text] and len(json.loads(table.columns["spans"][1])) == 4500


def test_too_many_rows_for_a_sheet_are_refused_before_the_work(cli, here, lexicon, monkeypatch):
    monkeypatch.setattr(writing, "_SHEET_ROWS", 3)
    monkeypatch.setattr(Lexicon, "predictions", lambda *_: (pytest.fail("The work has started.") for _ in [0]))
    assert "holds 2 rows" in cli("predict", "--input=in.csv", "--output=out.xlsx")[2]


def test_predict_and_evaluate_read_the_same_texts(cli, here, lexicon):
    (here / "tabs.txt").write_text("a great film\t1\na dull plot\t0\nvery fine\t1\nvery awful\t0\n")
    _, out, err = cli("predict", "--input=tabs.txt", "--format=json")
    assert json.loads(out.splitlines()[0])["text"] == "a great film" and "reading the lines as a table" in err
    assert "4 texts: accuracy 1.0000" in cli("evaluate", "--data=tabs.txt")[1]
    assert cli("predict", "--input=tabs.txt", "--lines")[1].splitlines()[0].endswith("a great film 1")


def test_evaluate_maps_stars_onto_classes(cli, here, lexicon):
    out = cli("evaluate", "--data=in.csv", "--label_map=1,2=neg,3=,4..5=pos", "--format=json")[1]
    assert json.loads(out)["confusion"] == [[1, 0], [1, 1]]


def test_csv_on_a_terminal_spells_out_escapes(cli, lexicon, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = cli("explain", "--text=great \x1b[2J\u202e film", "--format=csv")[1]
    assert "great \\x1b[2J\\u202e film" in out and not {"\x1b", "\u202e"} & set(out)


@pytest.mark.parametrize(("format", "header"), [("text", 0), ("json", 0), ("csv", 1)])
def test_each_line_of_stdin_is_answered_before_the_next_is_read(cli, lexicon, monkeypatch, format, header):
    written, answered = io.StringIO(), []

    class Typist(io.BytesIO):
        def read1(self, size):
            answered.append(written.getvalue().count("\n"))
            return self.readline()

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Typist(b"great\ndull\nawful\nfine\n")))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", written)
        assert cli("predict", "--input=-", "--limit=3", f"--format={format}")[0] == 0
    assert answered == [0, header + 1, header + 2] and written.getvalue().count("\n") == header + 3


@pytest.mark.slow
def test_a_real_pipe_is_answered_while_it_is_open_and_no_cache_can_be_made(tmp_path):
    (tmp_path / "home").write_text("A file, in which no folder can be made.")
    hidden = ("SENTJAX_CACHE", "XDG_CACHE_HOME", "JAX_COMPILATION_CACHE_DIR", "PYTHONUNBUFFERED")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, "-m", "sentjax", "predict", "--input=-"]
    options = {"env": environment | {"HOME": str(tmp_path / "home")}, "cwd": samples.ROOT, "text": True}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        answers = queue.Queue()
        threading.Thread(target=lambda: [answers.put(line) for line in process.stdout], daemon=True).start()
        try:
            for text, label in [("A wonderful film.", "positive"), ("An awful, boring mess.", "negative")]:
                print(text, file=process.stdin, flush=True)
                assert answers.get(timeout=120).startswith(label)
        finally:
            process.stdin.close()
        assert process.wait(60) == 0


def test_an_output_never_replaces_the_data_that_the_run_was_trained_on(cli, run_dir, reviews_csv):
    before = reviews_csv.read_bytes()
    status, _, err = cli("predict", f"--run={run_dir}", "--text=dull", f"--output={reviews_csv}")
    assert status == 2 and "overwrite the input" in err and reviews_csv.read_bytes() == before


@pytest.mark.parametrize(
    ("command", "remedy"),
    [("predict --model=x", "--run?"), ("evaluate --input=x", "--data?"), ("train --rdrop=3", "--config.rdrop=VALUE")],
)
def test_another_commands_flag_leads_to_this_ones(cli, command, remedy):
    assert remedy in cli(*command.split())[2]
