"""Runs every ```python block of the manual, and checks its commands and links."""

import re
import shlex

import pytest
import samples
from absl import flags

from sentjax import cli
from sentjax.cli import parsing

PAGES = [samples.ROOT / "README.md", *sorted((samples.ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    samples.write_csv(tmp_path / "reviews.csv", *samples.corpus(200))
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    assert "Traceback" not in samples.python("example.py", cwd=tmp_path).stderr


def test_commands_use_real_flags():
    pattern = r"^(?:.*\| )?(?:sentjax|python launch\.py) (\w+ .*?)(?: [>|] .*)?$"
    text = "\n".join(block for page in PAGES for block in blocks(page, "(?:sh|bash)")).replace("\\\n", " ")
    commands = [shlex.split(line, comments=True) for line in re.findall(pattern, text, re.MULTILINE)]
    assert len(commands) > 20
    for name, *arguments in commands:
        known = flags.FlagValues()
        cli.command_named(name).define(known)
        parsing.parse(name, known, [argument for argument in arguments if argument != "--help"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
def test_the_model_in_the_manual_works_with_every_command(tmp_path):
    page = samples.ROOT / "docs" / "extending.md"
    source = blocks(page, "python")[0]
    assert len(source.splitlines()) < 40
    (tmp_path / "gated.py").write_text(source)
    samples.write_csv(tmp_path / "reviews.csv", *samples.corpus(200))
    outputs = [
        samples.python("-m", *shlex.split(line), cwd=tmp_path).stdout for line in blocks(page, "sh")[0].splitlines()
    ]
    assert "validation_accuracy" in outputs[1] and "wonderful" in outputs[2] and (tmp_path / "report.html").exists()
    failed = samples.python("-m", "sentjax", "predict", "--run=runs/gated", "--text=dull", cwd=tmp_path, check=False)
    assert failed.returncode == 2 and "--code=FILE" in failed.stderr
