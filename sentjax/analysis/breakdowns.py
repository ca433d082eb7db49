"""Compares the groups of one column: how their texts divide among the classes, and what they say."""

import dataclasses

import numpy as np

from sentjax.analysis.answers import AnswerSheet
from sentjax.analysis.distinctions import Contrast, Distinction
from sentjax.analysis.groupings import Grouping
from sentjax.analysis.slices import Share, share


@dataclasses.dataclass(frozen=True)
class Mix:
    """Each class's share of some texts, by the answers and by the labels. A list is empty if there are none."""

    texts: int
    predicted: list[Share]
    labelled: list[Share]


def mix(answers: AnswerSheet, members: np.ndarray) -> Mix:
    """Of the rows that are true in `members`."""

    def shares(classes: np.ndarray) -> list[Share]:
        return [share(is_member) for is_member in classes.T] if len(classes) else []

    predicted = answers.given[members & (answers.predicted >= 0)]
    return Mix(int(members.sum()), shares(predicted), shares(answers.true[members & answers.judged]))


@dataclasses.dataclass(frozen=True)
class Voice:
    """A group's texts with one answer: what sets them apart from the other groups', and the surest one's row."""

    distinctions: list[Distinction]
    surest: int


@dataclasses.dataclass(frozen=True)
class Group:
    """`voices` has the classes that any of the group's texts got. `over_time` has a mix for each period, if asked."""

    name: str
    mix: Mix
    voices: dict[str, Voice]
    over_time: list[Mix]


def _voice(answers: AnswerSheet, members: np.ndarray, distinctions: list[Distinction]) -> Voice:
    rows = np.flatnonzero(members)
    return Voice(distinctions, surest=int(rows[answers.confidence[rows].argmax()]))


def break_down(
    grouping: Grouping, periods: Grouping | None, answers: AnswerSheet, contrast: Contrast, class_names: tuple[str, ...]
) -> list[Group]:
    """Each group, followed through `periods` if there are any."""
    distinctions = [contrast.distinctions(grouping, target) for target in range(len(class_names))]
    in_period = [periods.groups == number for number in range(len(periods.names))] if periods else []
    groups = []
    for number, name in enumerate(grouping.names):
        members = grouping.groups == number
        voices = {
            class_names[target]: _voice(answers, members & (answers.predicted == target), distinctions[target][number])
            for target in np.unique(answers.predicted[members & (answers.predicted >= 0)]).tolist()
        }
        groups.append(Group(name, mix(answers, members), voices, [mix(answers, members & rows) for rows in in_period]))
    return groups
