"""The benchmark's plot."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from sentjax.benchmark.comparison import Record
from sentjax.storage import atomic

_COLOURS = {"captum": "#d55e00", "vmap": "#e69f00", "auto": "#009e73", "incremental": "#0072b2", "forward": "#777777"}
_LINES = ("-", "--", ":", "-.")


def plot(records: Sequence[Record], path: str | Path) -> None:
    """Milliseconds a text against its length, with a panel for each model. The suffix of `path` sets the format."""
    names = list(dict.fromkeys(record["model"] for record in records))
    sizes = list(dict.fromkeys(record["batch_size"] for record in records))
    lengths = list(dict.fromkeys(record["length"] for record in records))
    figure = Figure(figsize=(1.5 + 5 * len(names), 4), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names), sharey=True, squeeze=False)[0]):
        for contender, colour in _COLOURS.items():
            for index, size in enumerate(sizes[:1] if contender == "captum" else sizes):
                line = [r for r in records if (r["model"], r["contender"], r["batch_size"]) == (name, contender, size)]
                label = contender if len(sizes) == 1 or contender == "captum" else f"{contender}, batch {size}"
                points = sorted((r["length"], r["ms_per_text"]) for r in line)
                if points:
                    axes.loglog(*zip(*points), "o", linestyle=_LINES[index % len(_LINES)], color=colour, label=label)
        axes.set(title=name, xlabel="tokens in a text", ylabel="milliseconds a text")
        axes.set_xticks(lengths, [f"{length:,}" for length in lengths])
        axes.set_xticks([], minor=True)
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.grid(alpha=0.3)
        axes.legend(frameon=False, fontsize="small")
    figure.supxlabel(records[0]["hardware"], fontsize="small", color="#555555")
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=120)
