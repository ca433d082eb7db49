"""Explanations as a cell's output in Jupyter."""

from collections.abc import Sequence

from sentjax.explanation import Explanation
from sentjax.render import capacity, pages


def html(explanations: Sequence[Explanation]) -> str:
    count = capacity.CELL.fit([explanation.text for explanation in explanations])
    footer = f"Showing {count} of {len(explanations):,}; sentjax.render.save writes a page with more."
    return pages.fragment(explanations[:count], footer if count < len(explanations) else "")
