"""How much each kind of picture holds."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from sentjax.errors import UserError


class Capacity(NamedTuple):
    name: str
    texts: int
    characters: int

    def fit(self, texts: Sequence[str]) -> int:
        """How many of the first texts there is room for."""
        totals = itertools.accumulate(map(len, texts[: self.texts]))
        return sum(total <= self.characters for total in totals)

    def check(self, texts: Sequence[str]) -> None:
        if self.fit(texts) < len(texts):
            limits = f"{self.texts:,} texts and {self.characters:,} characters"
            raise UserError(f"A {self.name} holds at most {limits}; give fewer, or use another format.")


PAGE = Capacity("page", texts=2000, characters=2_000_000)
FIGURE = Capacity("figure", texts=20, characters=30_000)
CELL = Capacity("cell", texts=20, characters=100_000)
