import numpy as np
import pytest

from sentjax import storage
from sentjax.errors import UserError


@pytest.fixture
def here(tmp_path, monkeypatch):
    for name in ("in.csv", "texts/pos/1.txt", "run/run.json", "run/weights/d/0", "run/report.html"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    (tmp_path / "link.csv").symlink_to("in.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "in.csv")
    (tmp_path / "alias").symlink_to("run")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        *((path, "overwrite the input in.csv") for path in ("in.csv", "link.csv", "hard.csv", "~/run/../in.csv")),
        ("texts/pos/1.txt", "overwrite the input texts"),
        *((path, "belongs to the run") for path in ("run/run.json", "run/result.json", "alias/weights/d/new.json")),
        ("new/result.json", "belongs to the run"),
        ("texts", "is a folder"),
        ("absent/", "is a folder"),
        ("in.csv/out.csv", "cannot be written"),
    ],
)
def test_an_output_that_would_lose_something_is_refused(here, path, cause):
    with pytest.raises(UserError, match=cause):
        storage.check_output(path, ["in.csv", "texts", "imdb", ""], workdirs=["new"])


@pytest.mark.parametrize("path", ["run/report.html", "result.json", "texts/scores.csv", "a/b/c.csv", "/dev/null"])
def test_checking_a_harmless_output_changes_nothing(here, path):
    before = sorted(here.rglob("*"))
    storage.check_output(path, ["in.csv", "texts"])
    assert sorted(here.rglob("*")) == before


def test_a_ledger_replaces_only_what_it_wrote(here):
    for content in ("first", "second"):
        with storage.Ledger(here).writing("table.csv") as scratch:
            scratch.write_text(content)
    assert (here / "table.csv").read_text() == "second"
    with pytest.raises(UserError, match="overwrite the input"):
        storage.Ledger(here, ["table.csv"]).check("table.md", "table.csv")
    (here / "table.csv").write_text("edited")
    for name in ("table.csv", "in.csv"):
        with pytest.raises(UserError, match="would be lost"), storage.Ledger(here).writing(name):
            pass


def test_a_tilde_is_the_home_folder(here):
    storage.write_text("~/out.txt", "text")
    assert (here / "out.txt").read_text() == "text" and not (here / "~").exists()


def test_work_goes_on_where_no_cache_can_be_made(here, monkeypatch):
    monkeypatch.setenv("SENTJAX_CACHE", str(here / "in.csv" / "cache"))
    assert storage.cached_arrays("tokens", "key", lambda: {"ids": np.arange(3)})["ids"].tolist() == [0, 1, 2]
    assert storage.cache_dir("xla").stat().st_mode & 0o777 == 0o700
