"""Where a decoder's pieces stand, and which of them see each other. Axes: B texts, Q queries, S keys."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import jax
import numpy as np

TRUNK = 0


class Places(NamedTuple):
    """Each piece's `position` in its text, and its `branch`: the `TRUNK`, or the number of an answer from 1."""

    position: "np.ndarray | jax.Array"
    branch: "np.ndarray | jax.Array"


def sees(queries: Places, keys: Places) -> "np.ndarray | jax.Array":
    """[B, Q, S]: a piece sees itself and those before it, on the trunk and on its own branch."""
    branch_BQS = keys.branch[:, None, :]
    is_earlier_BQS = keys.position[:, None, :] <= queries.position[:, :, None]
    return is_earlier_BQS & ((branch_BQS == TRUNK) | (branch_BQS == queries.branch[:, :, None]))


class Tail(NamedTuple):
    """Every answer but for its last piece, one after another, so that one pass scores them all.

    Each answer is a branch that goes on from the end of the prompt. `steps` count each piece's place on its branch.
    """

    ids: tuple[int, ...]
    branches: tuple[int, ...]
    steps: tuple[int, ...]

    @classmethod
    def of(cls, answers: Sequence[Sequence[int]]) -> Self:
        return cls(
            ids=tuple(piece for answer in answers for piece in answer[:-1]),
            branches=tuple(branch for branch, answer in enumerate(answers, 1) for _ in answer[:-1]),
            steps=tuple(step for answer in answers for step in range(len(answer) - 1)),
        )

    @property
    def reads(self) -> int:
        """The positions that the head reads: the last one before the tail, and all of the tail's."""
        return 1 + len(self.ids)

    def predictors(self, answer: int) -> list[int]:
        """For each piece of the answer with this number, which of the `reads` predicts it."""
        return [0, *(read for read, branch in enumerate(self.branches, 1) if branch == answer + 1)]

    def places(self, at: "np.ndarray | jax.Array", length: "int | jax.Array") -> Places:
        """The places of the ids numbered `at`, in a text of `length` ids that ends with this tail."""
        xp = at.__array_namespace__()
        if not self.ids:
            return Places(at, xp.zeros_like(at))
        start = length - len(self.ids)
        into = xp.clip(at - start, 0, len(self.ids) - 1)
        position = xp.where(at < start, at, start + xp.asarray(self.steps)[into])
        return Places(position, xp.where(at < start, TRUNK, xp.asarray(self.branches)[into]))
