"""A run's folder: its format, its metrics and its Orbax checkpoints."""

from sentjax.runs.checkpoints import Checkpoints
from sentjax.runs.folder import FORMAT_VERSION, Run, claim

__all__ = ["FORMAT_VERSION", "Checkpoints", "Run", "claim"]
