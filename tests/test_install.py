"""Installs as a user would, and runs outside the checkout."""

import json
import sys

import pytest
import samples
from samples import run

pytestmark = pytest.mark.slow


def test_a_wheel_and_a_git_url_both_explain(tmp_path):
    source = samples.copy_of_checkout(tmp_path / "source")
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org")
    for arguments in (("init",), ("add", "."), ("commit", "-m", "Snapshot")):
        run(*git, *arguments)
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, source)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, sentjax = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/sentjax"

    def label(text):
        return json.loads(run(sentjax, "explain", f"--text={text}", "--format=json", cwd=tmp_path / "venv"))["label"]

    run(pip, "install", "--no-compile", *tmp_path.glob("*.whl"))
    assert label("A wonderful, moving film.") == "positive"
    run(pip, "uninstall", "--yes", "sentjax")
    run(pip, "install", "--no-deps", f"git+{source.as_uri()}")
    assert label("A dull, awful film.") == "negative"
