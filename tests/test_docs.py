"""Runs every ```python block of the manual, and checks its commands and links."""

import re
import shlex
import textwrap

import pytest
import samples
from absl import flags

from sentjax import cli
from sentjax.cli import parsing

PAGES = [samples.ROOT / "README.md", *sorted((samples.ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    """The code in the fences of these languages, of which "" is a fence that names none."""
    fences = FENCE.findall(page.read_text("utf-8"))
    return [textwrap.dedent(code) for language, code in fences if language in languages]


def commands_in(pages):
    """The arguments of each `sentjax` command, in every fence that does not hold Python."""
    pattern = r"^(?:.*\| )?(?:\w+=\S+ |taskset -c \S+ )*(?:sentjax|python launch\.py) (\w+(?: .*?)?)(?: [<>|] .*)?$"
    text = "\n".join(block for page in pages for block in blocks(page, "sh", "bash", "")).replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(pattern, text, re.MULTILINE)]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    samples.write_csv(tmp_path / "reviews.csv", *samples.corpus(200))
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    assert "Traceback" not in samples.python("example.py", cwd=tmp_path).stderr


def test_commands_use_real_flags():
    commands = commands_in(PAGES)
    assert len(commands) > 20
    for name, *arguments in commands:
        known = flags.FlagValues()
        cli.command_named(name).define(known)
        parsing.parse(name, known, [argument for argument in arguments if argument != "--help"])


def test_a_fence_that_names_no_language_is_checked_too(tmp_path):
    (tmp_path / "page.md").write_text(
        "```python\nx = 1\n```\n\nsentjax is prose.\n\n```\nsentjax explain --txet=a\n```\n"
    )
    assert commands_in([tmp_path / "page.md"]) == [["explain", "--txet=a"]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_escapes_the_tests(page):
    """Python runs only from a fence that names it, and a script that a command names must exist."""
    others = "\n".join(blocks(page, "", "py", "python3", "sh", "bash"))
    assert not re.findall(r"^(?:import \w|from [\w.]+ import |\w+ = |sentjax\.\w).*", others, re.MULTILINE)
    scripts = re.findall(r"\bexperiments/\w+\.py", others)
    assert [script for script in scripts if not (samples.ROOT / script).exists()] == []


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
