"""Explanations that draw themselves in Jupyter."""

from collections.abc import Sequence

from sentjax import explanation
from sentjax.render import marks, pages


def html(explanations: Sequence[explanation.Explanation]) -> str:
    count = marks.CELL.fit([one.text for one in explanations])
    footer = f"Showing {count} of {len(explanations):,}; sentjax.render.save writes a page with more."
    return pages.fragment(explanations[:count], footer if count < len(explanations) else "")
