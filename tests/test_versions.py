"""The engines read jaxprs, which change between releases, so their tests also run on the oldest and newest JAX."""

import configparser
import subprocess

import pytest
from samples import ROOT
from uv import find_uv_bin


def oldest(package):
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    (requirement,) = (line for line in setup["options"]["install_requires"].split() if line.startswith(f"{package}>="))
    return requirement.replace(">=", "==")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("python", "packages"),
    [("3.11", [oldest("jax"), oldest("flax")]), ("3.13", ["jax", "flax"])],
    ids=["oldest", "newest"],
)
def test_the_engines_on_another_jax(python, packages, tmp_path, monkeypatch):
    uv, interpreter = find_uv_bin(), tmp_path / "env" / "bin" / "python"
    monkeypatch.setenv("PYENV_VERSION", python)  # Where pyenv has this Python, uv need not download it.
    subprocess.run([uv, "venv", "--no-project", f"--python={python}", tmp_path / "env"], cwd=tmp_path, check=True)
    subprocess.run([uv, "pip", "install", "--upgrade", f"--python={interpreter}", "pytest", *packages], check=True)
    subprocess.run(
        [interpreter, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/occlusion"], cwd=ROOT, check=True
    )
