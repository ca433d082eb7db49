"""Small files in `$SENTJAX_DATA` that are laid out as the published ones are. Each fixture has its data set's name."""

import io
import tarfile
import zipfile

import pytest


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


@pytest.fixture
def sst(data):
    trees = {
        "train": "(3 (2 It) (4 (4 (2 is) (4 great)) (2 .)))\n(2 (1 dull) (2 -LRB-))\n(1 (2 no) (2 fun))\n",
        "dev": "(1 (2 so) (1 bad))\n",
        "test": "(0 (2 an) (0 (0 awful) (2 film)))\n(2 (2 a) (2 film))\n",
    }
    with zipfile.ZipFile(data / "trainDevTestTrees_PTB.zip", "w") as archive:
        for name, text in trees.items():
            archive.writestr(f"trees/{name}.txt", text)
    return data / "trainDevTestTrees_PTB.zip"


@pytest.fixture
def weibo(data):
    posts = [f"微博{number}号" for number in range(90)]
    rows = [f"{number // 30},{post}" for number, post in enumerate(posts)] + [f"3,{post}" for post in posts[60:]]
    (data / "simplifyweibo_4_moods.csv").write_text("\n".join(["label,review", *rows]), "utf-8")
    return data / "simplifyweibo_4_moods.csv"
