"""How a model with a limited context reads a longer text: in the fewest even windows, whose logits are averaged."""

import dataclasses
from typing import TypeVar

import jax
import numpy as np

# Python's integers cut a text on the host, and JAX's arrays cut a batch inside a model.
Count = TypeVar("Count", int, jax.Array)


@dataclasses.dataclass(frozen=True)
class Windows:
    """A window has up to `size` positions. Each repeats the first `before` and the last `after` of the text's.

    Those frame the body of the text: they are its special tokens, or a prompt.
    """

    size: int
    before: int = 0
    after: int = 0

    @property
    def frame(self) -> int:
        return self.before + self.after

    def count(self, length: Count) -> Count:
        """The number of windows for a text of `length` positions, its frame included. It is at least 1."""
        body = length - self.frame
        return (body > 0) * ((body - 1) // (self.size - self.frame)) + 1

    def stride(self, length: Count) -> Count:
        """The positions of the body in each window but the last."""
        return -((self.frame - length) // self.count(length))

    def length(self, length: Count, number: Count) -> Count:
        """The positions in one window of a text."""
        stride = self.stride(length)
        overhang = (number + 1) * stride - (length - self.frame)
        return self.frame + stride - (overhang > 0) * overhang

    def source(self, length: Count, number: Count, at: "np.ndarray | jax.Array") -> "np.ndarray | jax.Array":
        """The position of the text that each position `at` of one of its windows shows."""
        xp = at.__array_namespace__()
        window_length = self.length(length, number)
        after_body = xp.where(at < window_length - self.after, number * self.stride(length), length - window_length)
        return at + xp.where(at < self.before, 0, after_body)

    def cut(self, length: int) -> list[np.ndarray]:
        """The positions of a text that each of its windows shows."""
        numbers = range(self.count(length))
        return [np.asarray(self.source(length, n, np.arange(self.length(length, n)))) for n in numbers]
