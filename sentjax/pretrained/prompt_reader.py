"""Reads a text inside a prompt, with the ids that the tokenizer gives to the whole string.

The prompt's pieces next to the text may merge with it, as a space does with the first word. So only the pieces that
are the same for every text count as its frame, and the *loose* characters between them and the text are read with it.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sentjax.errors import UserError
from sentjax.models.transformers.places import Tail
from sentjax.pretrained.prompts import EXAMPLE, Wording
from sentjax.pretrained.reader import PieceReader, Pieces, PieceSettings, encoded, open_tokenizer
from sentjax.text.interface import register_reader

if TYPE_CHECKING:
    import tokenizers

# Texts that begin and end in each of the ways that tokenizers tell apart.
_PROBES = ("a", "The end.", "1", " a ", "\na\n", '"a"', "(a)", "...", "!", "好", "")


@dataclasses.dataclass(frozen=True)
class PromptSettings(PieceSettings):
    """The `prefix` and `suffix` of the text give the ids `head` and `foot`, apart from their loose characters."""

    prefix: str
    suffix: str
    head: list[int]
    foot: list[int]
    loose_prefix: str
    loose_suffix: str


class Framing(NamedTuple):
    """A reader's settings, and the pieces of each answer that follow what all the answers share."""

    settings: PromptSettings
    answers: list[list[int]]


def _shared(rows: Sequence[Sequence[int]]) -> int:
    """How many ids they all begin with."""
    agreeing = itertools.takewhile(lambda column: len(set(column)) == 1, zip(*rows))
    return len(list(agreeing))


def _check_apart(wording: Wording, rows: Sequence[list[int]]) -> None:
    for (answer, ids), (other, others) in itertools.permutations(zip(wording.answers, rows), 2):
        if others[: len(ids)] == ids:
            raise UserError(
                f"The answer {other.strip()!r} begins with the pieces of {answer.strip()!r}, so it could never be "
                "the likelier; reword one, or end each with a full stop."
            )


def frame(tokenizer: "tokenizers.Tokenizer", plain: PieceSettings, wording: Wording) -> Framing:
    """Puts a prompt into the settings of the model's `plain` reader. What the answers share ends the prompt."""
    prefix, suffix = wording.prefix, wording.suffix
    heads, feet = [], []
    for text in _PROBES:
        pieces = encoded(tokenizer, prefix + text + suffix)
        heads.append(pieces.ids[pieces.spans[:, 1] <= len(prefix)].tolist())
        feet.append(pieces.ids[pieces.spans[:, 0] >= len(prefix + text)].tolist()[::-1])
    head, foot = heads[0][: _shared(heads)], feet[0][: _shared(feet)][::-1]

    sample = prefix + _PROBES[0] + suffix
    asked = encoded(tokenizer, sample)
    answered = [encoded(tokenizer, sample + answer).ids.tolist() for answer in wording.answers]
    _check_apart(wording, answered)
    foot_start, fork = len(asked.ids) - len(foot), _shared(answered)
    if not foot or fork <= foot_start or _shared([asked.ids.tolist(), *answered]) < foot_start:
        raise UserError(f"The prompt has too little after the text; add some words there, as in {EXAMPLE}.")
    answers = [ids[fork:] for ids in answered]

    before, after = [*plain.before, *head], [*answered[0][foot_start:fork], *Tail.of(answers).ids]
    window = plain.window + len(plain.before) + len(plain.after) - len(before) - len(after)
    loose_prefix = prefix[asked.spans[len(head) - 1, 1] :] if head else prefix
    loose_suffix = sample[len(prefix + _PROBES[0]) : asked.spans[foot_start, 0]]
    framed = dataclasses.replace(plain, window=window, before=before, after=after, pair=None)
    settings = PromptSettings(
        **dataclasses.asdict(framed),
        prefix=prefix,
        suffix=suffix,
        head=head,
        foot=foot,
        loose_prefix=loose_prefix,
        loose_suffix=loose_suffix,
    )
    return Framing(settings, answers)


def _within(pieces: Pieces, start: int, length: int) -> Pieces:
    """The spans as counted in a text at `start`. A piece outside it gets an empty one, and so belongs to no word."""
    return Pieces(pieces.ids, (pieces.spans - start).clip(0, length))


@register_reader("prompted")
class PromptReader(PieceReader):
    """The prompt's special tokens are read as such, and a text's as ordinary text."""

    kind = "prompted"
    settings_type = PromptSettings
    settings: PromptSettings

    def __init__(self, tokenizer: str, settings: PromptSettings, mask: str = "mask", truncate: bool = False) -> None:
        super().__init__(tokenizer, settings, mask, truncate)
        self._marking = open_tokenizer(tokenizer)
        self._special = [id_ for id_, token in self._marking.get_added_tokens_decoder().items() if token.special]

    def pieces(self, text: str) -> Pieces:
        settings = self.settings
        whole = encoded(self._marking, settings.prefix + text + settings.suffix)
        start, end = len(settings.head), len(whole.ids) - len(settings.foot)
        keeps_frame = whole.ids[:start].tolist() == settings.head and whole.ids[end:].tolist() == settings.foot
        if keeps_frame and not np.isin(whole.ids[start:end], self._special).any():
            return _within(Pieces(whole.ids[start:end], whole.spans[start:end]), len(settings.prefix), len(text))
        apart = encoded(self.tokenizer, settings.loose_prefix + text + settings.loose_suffix)
        return _within(apart, len(settings.loose_prefix), len(text))
