import jax
import pytest
import samples

from sentjax import devices

COMPILE = """
import jax, sentjax.devices
sentjax.devices.cache_compilations()
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
print(jax.jit(lambda x: x + 1)(1), jax.jit(lambda x: x * {factor})(2))
"""


@pytest.fixture
def compile_with_cache(monkeypatch):
    def run(cache, factor):
        monkeypatch.setenv("SENTJAX_CACHE", str(cache))
        monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR", raising=False)
        return samples.python("-c", COMPILE.format(factor=factor))

    return run


@pytest.mark.slow
def test_a_damaged_compile_cache_mends_itself(compile_with_cache, tmp_path):
    compile_with_cache(tmp_path, factor=3)
    entries = {path: path.read_bytes() for path in tmp_path.glob("xla/*-cache")}
    assert len(entries) == 2
    for path, content in entries.items():
        path.write_bytes(content[:20])
    (tmp_path / "xla" / "jit_other-1-cache").write_bytes(content)  # Whole, but a kill lost its time.
    done = compile_with_cache(tmp_path, factor=3)
    assert (done.stdout, done.stderr) == ("2 6\n", "")
    assert set(tmp_path.glob("xla/*-cache")) == set(entries) and all(path.stat().st_size > 20 for path in entries)


def test_a_cache_that_cannot_be_written_stops_nothing(compile_with_cache, tmp_path):
    """A file in the folder's place stands in for a read-only home, which would not stop root."""
    (tmp_path / "home").touch()
    assert compile_with_cache(tmp_path / "home" / "cache", factor=4).stdout == "2 8\n"


@pytest.mark.parametrize("flag", ["--num_processes=2", "--process_id=0"])
def test_a_flag_for_several_hosts_needs_a_coordinator(flag, cli, reviews_csv, tmp_path):
    status, _, err = cli("train", f"--data={reviews_csv}", f"--workdir={tmp_path}", flag)
    assert status == 2 and "without --coordinator" in err


def test_a_scheduler_does_not_choose_a_hosts_devices(monkeypatch):
    calls = []
    monkeypatch.setattr(jax.distributed, "initialize", lambda *_, **keywords: calls.append(keywords))
    devices.join_hosts("127.0.0.1:1234", 2, 0)
    assert calls == [{"coordinator_bind_address": "127.0.0.1:1234", "cluster_detection_method": "deactivate"}]
