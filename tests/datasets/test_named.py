"""What is particular to each built-in data set."""

import functools
import hashlib
import http.server
import io
import threading

import pytest
import samples

from sentjax import configs, downloads
from sentjax.datasets import DATASETS, load_examples, load_splits
from sentjax.errors import UserError
from sentjax.text.stop_words import stop_words


class Response(io.BytesIO):
    length = None


def test_imdb_holds_out_whole_films_and_drops_twins_of_test(imdb):
    splits = load_splits(configs.base(unlabelled=True).to_dict())
    films = [{text.split()[-1] for text in part.texts} for part in (splits.train, splits.validation)]
    assert films[1] and not films[0] & films[1]
    assert (len(splits.test), splits.counts["twins_dropped"], len(splits.unlabelled)) == (60, 2, 29)
    assert all(("pos" in text) == label for text, label in zip(splits.train.texts, splits.train.labels))
    assert list(imdb.parent.iterdir()) == [imdb]


@pytest.mark.parametrize("kept", [0.5, 0.995])
def test_a_truncated_archive_gets_one_line(imdb, cli, run_dir, kept):
    content = imdb.read_bytes()
    imdb.write_bytes(content[: int(kept * len(content))])
    status, out, err = cli("evaluate", f"--run={run_dir}", "--data=imdb")
    assert (status, out) == (2, "") and "truncated or damaged" in err.splitlines()[-1]


def test_sst_trains_on_phrases_and_tests_on_sentences(sst):
    splits = load_splits(configs.base(data="sst").to_dict())
    phrases = {text.removesuffix(" .") for text in splits.train.texts}
    assert phrases == {
        "It is great",
        "is great",
        "great",
        "dull",
        "no fun",
    }
    assert splits.test.texts == ["an awful film"] and splits.test.texts[0].heights == [0, 2, 1]


def test_the_unlabelled_texts_of_sst_are_its_neutral_training_phrases(sst):
    splits = load_splits(configs.base(data="sst", unlabelled=True).to_dict())
    assert set(splits.unlabelled) == {"It", "is", ".", "(", "dull (", "no", "fun"}


def test_a_download_of_sst_must_match_its_checksum(sst, monkeypatch):
    monkeypatch.delenv("SENTJAX_DATA")
    monkeypatch.setattr("urllib.request.urlopen", lambda url, timeout: Response(sst.read_bytes()))
    with pytest.raises(UserError, match="checksum"):
        load_splits(configs.base(data="sst").to_dict())


def test_weibo_merges_its_repeated_class_without_a_leak(weibo):
    splits = load_splits(configs.recipe("weibo_cnn_bilstm").to_dict())
    assert (splits.counts["repeats_dropped"], splits.counts["test_leaked"]) == (30, 0)
    assert load_examples("weibo", splits.test.class_names).texts == splits.test.texts


def test_weibo_never_falls_back_to_a_sample(data, monkeypatch):
    samples.write_csv(data / "simplifyweibo_sample.csv", *samples.corpus(20))
    monkeypatch.setattr(DATASETS["weibo"], "url", (data / "absent.csv").as_uri())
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
