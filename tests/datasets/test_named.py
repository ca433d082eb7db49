"""The builders, on small files that are laid out as the published ones are."""

import functools
import hashlib
import http.server
import io
import tarfile
import threading
import zipfile

import pytest
import samples

from sentjax import configs, downloads
from sentjax.datasets import builders, load_examples, load_splits
from sentjax.errors import UserError
from sentjax.text.stop_words import stop_words


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTJAX_DATA", str(tmp_path))
    return tmp_path


@pytest.fixture
def imdb(data):
    members = {}
    for split, kind in [("train", "neg"), ("train", "pos"), ("train", "unsup"), ("test", "neg"), ("test", "pos")]:
        urls = (f"http://www.imdb.com/title/tt{number // 3:07}/usercomments\n" for number in range(30))
        members[f"{split}/urls_{kind}.txt"] = "".join(urls)
        for number in range(30):
            text = f"{split} {kind} review {number} of film {number // 3}" if number else f"A twin {kind == 'neg'}"
            members[f"{split}/{kind}/{number}_5.txt"] = text
    with tarfile.open(data / "aclImdb_v1.tar.gz", "w:gz") as archive:
        for name, text in members.items():
            info = tarfile.TarInfo(f"aclImdb/{name}")
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return data / "aclImdb_v1.tar.gz"


def test_imdb_holds_out_whole_films_and_drops_twins_of_test(imdb):
    splits = load_splits(configs.base(unlabelled=True).to_dict())
    films = [{text.split()[-1] for text in part.texts} for part in (splits.train, splits.validation)]
    assert films[1] and not films[0] & films[1]
    assert (len(splits.test), splits.counts["twins_dropped"], len(splits.unlabelled)) == (60, 2, 29)
    assert all(("pos" in text) == label for text, label in zip(splits.train.texts, splits.train.labels))
    assert list(imdb.parent.iterdir()) == [imdb]


def test_two_runs_can_start_on_unprepared_data_together(imdb):
    first, second = builders.SentjaxImdb(), builders.SentjaxImdb()
    assert first.columns("test") == second.columns("test")


@pytest.mark.parametrize("kept", [0.5, 0.995])
def test_a_truncated_archive_gets_one_line(imdb, cli, run_dir, kept):
    content = imdb.read_bytes()
    imdb.write_bytes(content[: int(kept * len(content))])
    status, out, err = cli("evaluate", f"--run={run_dir}", "--data=imdb")
    assert (status, out) == (2, "") and "truncated or damaged" in err.splitlines()[-1]


def test_sst_trains_on_phrases_and_tests_on_sentences(data):
    trees = {
        "train": "(3 (2 It) (4 (4 (2 is) (4 great)) (2 .)))\n(2 (1 dull) (2 -LRB-))\n",
        "dev": "(1 (2 so) (1 bad))\n",
        "test": "(0 (2 an) (0 (0 awful) (2 film)))\n(2 (2 a) (2 film))\n",
    }
    with zipfile.ZipFile(data / "trainDevTestTrees_PTB.zip", "w") as archive:
        for name, text in trees.items():
            archive.writestr(f"trees/{name}.txt", text)
    splits = load_splits(configs.base(data="sst").to_dict())
    assert {text.removesuffix(" .") for text in splits.train.texts} == {"It is great", "is great", "great", "dull"}
    assert splits.test.texts == ["an awful film"] and splits.test.texts[0].heights == [0, 2, 1]


def test_weibo_merges_its_repeated_class_without_a_leak(data):
    posts = [f"微博{number}号" for number in range(90)]
    rows = [f"{number // 30},{post}" for number, post in enumerate(posts)] + [f"3,{post}" for post in posts[60:]]
    (data / "simplifyweibo_4_moods.csv").write_text("\n".join(["label,review", *rows]), "utf-8")
    splits = load_splits(configs.recipe("weibo_cnn_bilstm").to_dict())
    assert (splits.counts["repeats_dropped"], splits.counts["test_leaked"]) == (30, 0)
    assert load_examples("weibo", splits.test.class_names).texts == splits.test.texts


def test_weibo_never_falls_back_to_a_sample(data, monkeypatch):
    samples.write_csv(data / "simplifyweibo_sample.csv", *samples.corpus(20))
    monkeypatch.setattr("sentjax.datasets.builders.SentjaxWeibo.URL", (data / "absent.csv").as_uri())
    with pytest.raises(UserError, match=r"Could not download.*simplifyweibo_4_moods\.csv"):
        load_splits(configs.base(data="weibo").to_dict())


def test_stop_words_are_those_in_all_three_lists(data):
    (data / "stopwords").mkdir()
    for name, words in {"baidu": "的\n别\n了", "hit": "的\n别\n啊", "scu": "\ufeff的\r\n别\r\n了"}.items():
        (data / "stopwords" / f"{name}_stopwords.txt").write_text(words, "utf-8")
    assert stop_words("chinese", keep_negations=False) == ("别", "的")
    assert stop_words("chinese", keep_negations=True) == ("的",)
    assert "not" in set(stop_words("english", False)) - set(stop_words("english", True))


@pytest.mark.slow
def test_a_download_is_kept_only_if_it_matches_its_checksum(tmp_path):
    (tmp_path / "served.txt").write_bytes(b"content")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/served.txt"
        try:
            with pytest.raises(UserError, match="checksum"):
                downloads.fetch("served.txt", url, "0" * 64)
            with pytest.raises(UserError, match="Could not download"):
                downloads.fetch("served.txt", url + ".absent")
            path = downloads.fetch("served.txt", url, hashlib.sha256(b"content").hexdigest())
        finally:
            server.shutdown()
    assert path.read_bytes() == b"content" and downloads.fetch("served.txt", url) == path
