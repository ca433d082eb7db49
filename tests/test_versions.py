"""Installs sentjax with the lowest versions that setup.cfg allows, and with the newest on the newest Python."""

import configparser
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
import samples
from samples import run
from uv import find_uv_bin


class Versions(NamedTuple):
    python: str
    resolution: str


def find_python(version, folder):
    """One that the machine has, or else conda-forge's if micromamba is here. Given only a version, uv downloads one."""
    with_pyenv = os.environ | {"PYENV_VERSION": version}
    installed = run(find_uv_bin(), "python", "find", "--system", "--no-project", version, env=with_pyenv, check=False)
    if installed:
        return run(installed, "-c", "import sys; print(sys.executable)", env=with_pyenv)
    if shutil.which("micromamba"):
        run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", f"python={version}")
        return folder / "bin" / "python"
    return version


def lowest_jax():
    setup = configparser.ConfigParser()
    setup.read(samples.ROOT / "setup.cfg")
    requirements = setup["options"]["install_requires"].split()
    return next(line.removeprefix("jax>=") for line in requirements if line.startswith("jax>="))


@pytest.mark.slow
@pytest.mark.parametrize("versions", [Versions("3.11", "lowest-direct"), Versions("3.14", "highest")], ids="-".join)
def test_every_command_and_method_runs_without_a_warning(versions, tmp_path):
    uv, python, work = find_uv_bin(), tmp_path / "env" / "bin" / "python", tmp_path / "work"
    source = samples.copy_of_checkout(tmp_path / "source")
    run(uv, "venv", "--no-project", "--python", find_python(versions.python, tmp_path / "python"), tmp_path / "env")
    run(uv, "pip", "install", "--python", python, "--resolution", versions.resolution, source)
    jax = run(python, "-c", "import importlib.metadata as m; print(m.version('jax'))")
    assert (jax == lowest_jax()) == (versions.resolution == "lowest-direct")

    work.mkdir()
    installed_only = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run(python, Path(__file__).with_name("tour.py"), cwd=work, env=installed_only)

    # The engines read jaxprs, which change between releases of JAX.
    run(uv, "pip", "install", "--python", python, "pytest")
    run(python, "-m", "pytest", "-qx", "tests/occlusion", cwd=source, env=installed_only)
