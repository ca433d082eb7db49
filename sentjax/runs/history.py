"""Writes the metrics of each epoch, as JSON Lines and for TensorBoard."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from sentjax.devices import is_primary
from sentjax.storage import write_text
from sentjax.types import Json


def write_history(folder: Path, history: Sequence[Mapping[str, Json]]) -> None:
    """Rewrites the metrics whole, and adds the newest epoch's events, so a resumed run shows each epoch once."""
    if not is_primary():
        return
    write_text(folder / "metrics.jsonl", "".join(json.dumps(row) + "\n" for row in history))
    suffix = f".{len(history):05}"
    if not any(folder.glob(f"tensorboard/events.*{suffix}")):
        _write_events(folder / "tensorboard", suffix, history[-1])


def _write_events(folder: Path, suffix: str, row: Mapping[str, Json]) -> None:
    from tensorboardX import SummaryWriter

    # tensorboardX would take a relative path with a colon in it for a cloud address.
    with SummaryWriter(str(folder.absolute()), filename_suffix=suffix) as writer:
        for name in sorted(row.keys() - {"stage", "epoch"}):
            writer.add_scalar(f"{row['stage']}/{name}", row[name], row["epoch"])
