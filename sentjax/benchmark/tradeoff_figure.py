"""The plot of speed against correlation."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from sentjax.benchmark.tradeoff import Result
from sentjax.storage import atomic


def plot(results: Sequence[Result], title: str, hardware: str, path: str | Path) -> None:
    """The first result is the yardstick. The suffix of `path` sets the format."""
    yardstick = results[0]
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()

    def point(result: Result) -> tuple[float, float]:
        return (yardstick.seconds or 0) / (result.seconds or 1), result.correlation

    for exact in dict.fromkeys(result.exact for result in results):
        line = sorted((result for result in results if result.exact == exact), key=point)
        label = "all exact" if exact is None else f"exact={exact}"
        axes.plot(*zip(*map(point, line)), "s" if exact is None else "o-", label=label)
        for result in line:
            effort = "default" if result.effort is None else f"effort {result.effort:g}"
            name = result.contender if exact is None else effort
            axes.annotate(name, point(result), (4, 4 if name != "exact" else -11), textcoords="offset points", size=8)
    axes.set_xlabel(f"times as fast as {'Captum' if yardstick.contender == 'captum' else 'exact scores'}")
    axes.set_ylabel("correlation with exact scores")
    axes.set_title(title, size=10, parse_math=False)
    axes.margins(0.12)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower left")
    figure.supxlabel(hardware, fontsize="small", color="#555555")
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=120)
