"""Training, validation and test sets that share no text."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sentjax.datasets.examples import Examples
from sentjax.datasets.settings import DataSettings
from sentjax.errors import UserError

log = logging.getLogger(__name__)

_FEWEST_LABELLED = 4


@dataclasses.dataclass(frozen=True)
class Splits:
    """`counts` says how many rows each split has, how many were dropped, and how many test texts leak."""

    train: Examples
    validation: Examples
    test: Examples
    unlabelled: list[str]
    counts: dict[str, int]


class Division(NamedTuple):
    rest: Examples
    held: Examples


def hold_out(examples: Examples, groups: np.ndarray, share: float, seed: int) -> Division:
    """Holds out about `share` of each class, in whole groups. Every class keeps a group among the rest."""
    _, first_row, group_of_row, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    is_held = np.zeros(len(sizes), bool)
    strata = examples.labelling.strata(examples.labels)
    for stratum in np.unique(strata):
        candidates = shuffled[strata[first_row[shuffled]] == stratum]
        rows_before = np.cumsum(sizes[candidates]) - sizes[candidates]
        is_wanted = rows_before < share * sizes[candidates].sum()
        is_wanted[-1:] = False
        is_held[candidates[is_wanted]] = True
    return Division(examples.take(~is_held[group_of_row]), examples.take(is_held[group_of_row]))


def _without_repeats(examples: Examples) -> Examples:
    """Keeps the first of the twins that have one label."""
    _, kinds = np.unique(examples.labels, axis=0, return_inverse=True)
    keys = examples.fingerprints + kinds.ravel().astype(np.uint64)
    _, first_rows = np.unique(keys, return_index=True)
    return examples.take(np.sort(first_rows))


def _has_twin(examples: Examples, *others: Examples) -> np.ndarray:
    return np.isin(examples.fingerprints, np.concatenate([other.fingerprints for other in others]))


def _divide(pool: Examples, given: Examples | None, share: float, settings: DataSettings, by: str | None) -> Division:
    """Takes a share out of the pool, unless a set is given. The rest keeps no twin of it, if the split is distinct."""
    if given is not None:
        rest, held = pool, given
    elif by is not None:
        rest, held = hold_out(pool, np.array(pool.columns[by]), share, settings.split_seed)
    elif settings.split == "distinct":
        rest, held = hold_out(pool, pool.fingerprints, share, settings.split_seed)
    else:
        rest, held = hold_out(pool, np.arange(len(pool)), share, settings.split_seed)
    if settings.split == "distinct":
        rest = rest.take(~_has_twin(rest, held))
    return Division(rest, held)


def _with_fewer_labels(train: Examples, settings: DataSettings) -> Division:
    """The texts that lose their labels, and those that are `held` with theirs. Each class keeps its share."""
    count = round(settings.labelled * len(train) if settings.labelled < 1 else settings.labelled)
    if count > len(train):
        raise UserError(f"labelled is {settings.labelled:g}, and only {len(train):,} texts are trained on; lower it.")
    strata, rng = train.labelling.strata(train.labels), np.random.default_rng(settings.split_seed)
    turns = np.zeros(len(train))
    for stratum in np.unique(strata):
        size = np.count_nonzero(strata == stratum)
        turns[strata == stratum] = rng.permutation(size) / size
    is_held = np.isin(np.arange(len(train)), np.argsort(turns, kind="stable")[:count])
    if count < _FEWEST_LABELLED:
        raise UserError(f"labelled is {settings.labelled:g}, which leaves under {_FEWEST_LABELLED} labels; raise it.")
    return Division(train.take(~is_held), train.take(is_held))


def split(pool: Examples, given: Mapping[str, Examples], settings: DataSettings, group_by: str | None = None) -> Splits:
    """Takes whichever of "validation" and "test" is not `given` out of the pool, and trains on the rest.

    The split "distinct" drops repeats of a text with the same label, and leaves no twin in two sets: the test set stays
    whole, validation loses its twins, and training loses those of both. "random" deals out rows as they are.
    """
    is_distinct = settings.split == "distinct"
    unrepeated = _without_repeats(pool) if is_distinct else pool
    rest, test = _divide(unrepeated, given.get("test"), settings.test_share, settings, group_by)
    given_validation = given.get("validation")
    if given_validation is not None and is_distinct:
        given_validation = given_validation.take(~_has_twin(given_validation, test))
        if not len(given_validation):
            raise UserError(f"Every text of {given_validation.name} is also a test text; validate on other texts.")
    train, validation = _divide(rest, given_validation, settings.validation_share, settings, group_by)
    if len(np.unique(train.labels, axis=0)) < 2 or (settings.validation_share > 0 and not len(validation)):
        raise UserError(f"{pool.name} has too few distinct texts to train and validate on; {pool.labelling.too_few}.")

    offered = len(unrepeated) + sum(len(given[part]) for part in ("validation", "test") if part in given)
    counts = {
        "repeats_dropped": len(pool) - len(unrepeated),
        "twins_dropped": offered - len(train) - len(validation) - len(test),
        "train": len(train),
        "validation": len(validation),
        "test": len(test),
        "test_leaked": int(_has_twin(test, train, validation).sum()),
    }
    offered_texts = list(given["unlabelled"].texts) if "unlabelled" in given else []
    if settings.labelled != 1:
        stripped, train = _with_fewer_labels(train, settings)
        offered_texts = [*stripped.texts, *offered_texts]
        counts["train"] = len(train)
    unlabelled = []
    if offered_texts:
        texts = Examples.of(offered_texts)
        unlabelled = texts.take(~_has_twin(texts, test, validation)).texts
        counts["unlabelled"] = len(unlabelled)
        counts["unlabelled_dropped"] = len(texts) - len(unlabelled)
    _log(counts)
    return Splits(train, validation, test, unlabelled, counts)


def _log(counts: Mapping[str, int]) -> None:
    log.info(
        "%(train)d texts for training, %(validation)d for validation and %(test)d for test. "
        "Dropped: %(repeats_dropped)d repeats, and %(twins_dropped)d twins of held-out texts.",
        counts,
    )
    if "unlabelled" in counts:
        log.info("%(unlabelled)d unlabelled texts. Dropped: %(unlabelled_dropped)d twins of held-out texts.", counts)
    if counts["test_leaked"]:
        message = "%(test_leaked)d of %(test)d test texts have a twin in another split, which flatters the scores."
        log.warning(message, counts)
