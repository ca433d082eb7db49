"""Training in real processes: killed, short of disk, and spread over devices and hosts."""

import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
import samples

from sentjax.runs import Run

pytestmark = pytest.mark.slow

# Saving after every batch makes most kills land in a write.
EAGER = "from sentjax import cli; from sentjax.training import loop; loop.CHECKPOINT_SECONDS = 0; cli.main()"


@pytest.fixture
def train(reviews_csv):
    # Adam would magnify the rounding noise in gradients that are zero in theory.
    settings = ("optimizer=sgd", "learning_rate=0.02", "patience=0", "batch_size=32", "vectors=", "options.embed_dim=8")
    changes = [f"--config.{setting}" for setting in (*settings, "options.width=8")]
    return ["train", f"--data={reviews_csv}", "--model=textcnn_bn", *changes]


def assert_same_weights(one, other, tolerance=0.0):
    weights = (Run.open(folder).variables() for folder in (one, other))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=0, atol=tolerance), *weights)


def test_twenty_kills_change_nothing(train, tmp_path):
    command, rng = [*train, "--epochs=30"], np.random.default_rng(0)
    samples.python("-m", "sentjax", *command, f"--workdir={tmp_path}/unbroken")
    folder = tmp_path / "killed" / "checkpoints" / "classifier"
    for kill in range(20):
        before = set(folder.glob("*"))
        with subprocess.Popen([sys.executable, "-c", EAGER, *command, f"--workdir={tmp_path}/killed"]) as process:
            while kill % 5 and set(folder.glob("*")) == before and process.poll() is None:
                time.sleep(0.002)  # Four kills in five wait until a checkpoint is being written.
            time.sleep(rng.uniform(0, 0.15 if kill % 5 else 3))
            process.kill()
        assert process.returncode == -signal.SIGKILL
    assert "Resuming" in samples.python("-m", "sentjax", *command, f"--workdir={tmp_path}/killed").stderr
    assert_same_weights(tmp_path / "unbroken", tmp_path / "killed")


def test_a_write_that_fails_gets_one_error_and_training_resumes(train, tmp_path):
    """A limit on file size stands in for a full disk."""
    others = [flag for flag in train if "options.width" not in flag]
    command = [*others, "--epochs=1", "--config.options.width=2000", f"--workdir={tmp_path}"]
    limited = "import resource as r, sentjax.cli; r.setrlimit(r.RLIMIT_FSIZE, (400_000, 400_000)); sentjax.cli.main()"
    failed = samples.python("-c", limited, *command, check=False)
    assert failed.returncode == 2 and "Traceback" not in failed.stderr, failed.stderr[:3000]
    assert failed.stderr.splitlines()[-1].startswith("error: Could not write") and not Run.open(tmp_path).finished
    samples.python("-m", "sentjax", *command)
    assert Run.open(tmp_path).finished


def test_four_devices_and_two_hosts_match_one_device(train, tmp_path):
    command = ["-m", "sentjax", *train, "--epochs=2"]
    samples.python(*command, f"--workdir={tmp_path}/one")
    samples.python(*command, f"--workdir={tmp_path}/four", devices=4)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        hosts = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--num_processes=2", f"--workdir={tmp_path}/hosts"]
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda host: samples.python(*command, *hosts, f"--process_id={host}"), (0, 1))
    assert "accuracy" in first.stdout and "accuracy" not in second.stdout
    for other in ("four", "hosts"):
        assert_same_weights(tmp_path / "one", tmp_path / other, tolerance=1e-5)
