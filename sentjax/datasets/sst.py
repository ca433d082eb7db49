"""The binary Stanford Sentiment Treebank (Socher et al., 2013): phrases to train on, and sentences to test on."""

import dataclasses
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, NamedTuple

from sentjax.datasets.examples import Examples
from sentjax.datasets.interface import register_dataset
from sentjax.datasets.published import Published, Row
from sentjax.text import Parsed

_MEMBERS = {"train": "trees/train.txt", "validation": "trees/dev.txt", "test": "trees/test.txt"}
_BRACKET = re.compile(r"\((?P<grade>\d) (?P<token>[^()]*)|\)")
_NEUTRAL = 2  # Grades run from 0 to 4.


class _Phrase(NamedTuple):
    """A node of a tree. `heights` gives the height of the node before each token."""

    grade: int
    tokens: list[str]
    heights: list[int]


def _joined(grade: int, left: _Phrase, right: _Phrase) -> _Phrase:
    height = 1 + max(left.heights + right.heights)
    return _Phrase(grade, left.tokens + right.tokens, [*left.heights, height, *right.heights[1:]])


def _phrases(tree: str) -> list[_Phrase]:
    """Every node of a bracketed binary tree, the root last."""
    phrases, opened = [], []
    unjoined: list[_Phrase] = []
    for bracket in _BRACKET.finditer(tree):
        if bracket["grade"]:
            opened.append(bracket)
            continue
        opening = opened.pop()
        grade = int(opening["grade"])
        if opening["token"]:
            token = opening["token"].replace("-LRB-", "(").replace("-RRB-", ")").replace("\\", "")
            phrase = _Phrase(grade, [token], [0])
        else:
            right, left = unjoined.pop(), unjoined.pop()
            phrase = _joined(grade, left, right)
        unjoined.append(phrase)
        phrases.append(phrase)
    return phrases


def _row(phrase: _Phrase) -> Row:
    label = -1 if phrase.grade == _NEUTRAL else int(phrase.grade > _NEUTRAL)
    return {"text": " ".join(phrase.tokens), "label": label, "heights": phrase.heights}


def _rows(phrases: Iterable[_Phrase]) -> list[Row]:
    """Those that take a side."""
    return [_row(phrase) for phrase in phrases if phrase.grade != _NEUTRAL]


@register_dataset("sst")
class Sst(Published):
    """Its texts are `Parsed`, so a reader can give a model their trees. Its unlabelled ones are the neutral phrases."""

    parts = ("train", "phrases", "validation", "test", "unlabelled")
    unlabelled_are_neutral = True
    file = "trainDevTestTrees_PTB.zip"
    url = f"https://nlp.stanford.edu/sentiment/{file}"
    sha256 = "5c613a4f673fc74097d523a2c83f38e0cc462984d847b82c7aaf36b01cbbbfcc"
    features: ClassVar = {"heights": (None,)}

    def parse(self, path: Path) -> dict[str, list[Row]]:
        trees = {}
        with zipfile.ZipFile(path) as archive:
            for part, member in _MEMBERS.items():
                trees[part] = [_phrases(line) for line in archive.read(member).decode().splitlines()]
        sentences = {part: _rows(tree[-1] for tree in trees[part]) for part in _MEMBERS}
        distinct = {(phrase.grade, *phrase.tokens): phrase for tree in trees["train"] for phrase in tree}
        neutral = [_row(phrase) for phrase in distinct.values() if phrase.grade == _NEUTRAL]
        return sentences | {"phrases": _rows(distinct.values()), "unlabelled": neutral}

    def load(self, part: str) -> Examples:
        examples = super().load(part)
        texts: list[str] = list(map(Parsed, examples.texts, examples.columns["heights"]))
        return dataclasses.replace(examples, texts=texts, columns={})
