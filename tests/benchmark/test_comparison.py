import json
import subprocess
import sys
import types

import numpy as np
import pytest

from sentjax.benchmark import comparison, timing
from sentjax.benchmark.timing import Case, Timing

TINY = ("--models=cnn_shallow", '--options={"embed_dim": 4, "width": 4}', "--lengths=12")


def stand_in(deltas):
    """A timer under which the forward pass takes 1 ms, the engines 4 ms, and Captum 400 ms."""

    def timer(case, contender, code=()):
        seconds = {"forward": 0.001, "captum": 0.4}.get(contender, 0.004)
        return Timing(seconds, 0.5, 100, np.array(deltas[contender]), 1.0, "a setting", "a machine")

    return timer


def test_ratios_come_from_the_times():
    timer = stand_in({"forward": [1, np.nan], "incremental": [1, 2], "captum": [1, 2]})
    ((_, ours, captum),) = comparison.compare([Case("cnn", 200, 1)], ["incremental", "captum"], timer)
    assert [ours[key] for key in ("passes", "times_captum", "variants_per_second")] == pytest.approx([4, 100, 50_000])
    assert ours["agrees"] and captum["agrees"]


@pytest.mark.parametrize("wrong", [[1.001, 2], [1, 2.001], [1, np.nan]])
def test_scores_that_differ_fail_the_command(cli, monkeypatch, wrong):
    timer = stand_in({"forward": [1, np.nan], "vmap": [1, 2], "incremental": wrong})
    monkeypatch.setattr(comparison, "measure_apart", timer)
    with pytest.raises(RuntimeError, match="scores for cnn at 2 tokens differ"):
        cli("benchmark", "--lengths=2", "--engines=vmap,incremental")


def test_a_sweep_gives_a_table_and_a_plot(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(comparison, "measure_apart", stand_in({"forward": [1], "auto": [1]}))
    sweep = "--models=cnn,dilated_cnn", "--lengths=8,2000", "--batch_sizes=1,4", "--engines=auto"
    status, out, _ = cli("benchmark", *sweep, f"--plot={tmp_path / 'speed.svg'}")
    rows = [line.split() for line in out.splitlines()]
    assert status == 0 and rows[0] == ["a", "machine"]
    assert ["dilated_cnn", "2,000", "4", "auto", "4.00", "500,000", "4.0", "0.5", "100", "0e+00"] in rows
    assert sum("forward" in row for row in rows) == 8
    assert "auto, batch 4" in (tmp_path / "speed.svg").read_text()


@pytest.mark.parametrize("replacements", [0, 2])
def test_a_real_measurement_agrees_with_the_loop(quick_compiles, monkeypatch, replacements):
    monkeypatch.setattr(timing, "RUN_SECONDS", 0.01)
    case = Case("cnn_shallow", 12, 1, {"embed_dim": 4, "width": 4}, replacements)
    forward, ours = (timing.measure(case, contender) for contender in ("forward", "incremental"))
    assert np.abs(ours.deltas).max() > 1e-4
    np.testing.assert_allclose(ours.deltas, forward.deltas, atol=1e-6)


def test_an_accelerators_memory_gets_a_column(cli, monkeypatch):
    device = types.SimpleNamespace(memory_stats=lambda: {"peak_bytes_in_use": 1234e6})
    monkeypatch.setattr(timing.jax, "local_devices", lambda: [device])
    measured = stand_in({"forward": [1]})(None, "forward")._replace(device_megabytes=timing._device_megabytes())
    monkeypatch.setattr(comparison, "measure_apart", lambda case, contender, code: measured)
    out = cli("benchmark", "--lengths=8", "--engines=vmap")[1]
    assert "device MB" in out and "1,234" in out


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--models=cnnn", "Unknown model"),
        ("--lengths=0", "above 0"),
        ("--batch_sizes=many", "above 0"),
        ("--engines=fast", "Unknown engine"),
        ("--options=[1]", "JSON object"),
        ('--options={"wide": 1}', "Unknown option"),
        ("--plot=speed.txt", "suffix"),
    ],
)
def test_mistakes_get_one_line(cli, flag, message):
    status, out, err = cli("benchmark", flag)
    assert (status, out) == (2, "") and message in err.splitlines()[-1]


@pytest.mark.slow
def test_the_command_times_each_engine_without_text_or_data_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "sentjax", "benchmark", *TINY, "--format=json"]
    done = subprocess.run([*command, "--engines=incremental,vmap"], capture_output=True, text=True, check=True)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [record["contender"] for record in records] == ["forward", "incremental", "vmap"]
    assert all(record["agrees"] and record["peak_megabytes"] > 50 for record in records)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "flax" in imported and not imported & {"nltk", "jieba", "tensorflow_datasets", "pandas", "torch"}
