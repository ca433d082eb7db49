"""Explanations for people to read: in a terminal, on a page, in a notebook or in a figure.

The command line imports this package for every command, so it loads its heavy modules only where they are used.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sentjax.errors import check_choice
from sentjax.render.captions import Provenance

if TYPE_CHECKING:
    from sentjax.explanation import Explanation

FORMATS = ("html", "png", "svg", "pdf")

__all__ = ["FORMATS", "Provenance", "save"]


def save(
    explanations: "Explanation | Iterable[Explanation]",
    path: str | Path,
    format: str | None = None,
    remarks: Sequence[str] = (),
    *,
    labels: Sequence[str | None] = (),
    provenance: Provenance | None = None,
) -> None:
    """Writes a page or a figure, by default in the format that the suffix names.

    Args:
        remarks: A line to go under each text.
        labels: Each text's true class, or None. A prediction that differs is marked as wrong.
        provenance: The model and the data, for a page's heading.
    """
    from sentjax.storage import check_output, write_text

    format = format or Path(path).suffix.lower().removeprefix(".")
    check_choice("format", format, FORMATS)
    check_output(path)  # Before a stream of explanations is computed.
    listed = list(explanations) if isinstance(explanations, Iterable) else [explanations]
    if format == "html":
        from sentjax.render.pages import page

        write_text(path, page(listed, remarks, labels, provenance))
    else:
        from sentjax.render import figures

        figures.write(figures.figure(listed, remarks, labels), path, format)
