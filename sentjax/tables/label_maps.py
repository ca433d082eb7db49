"""Maps a file's labels onto classes, such as stars onto negative and positive."""

import dataclasses
import logging
import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from sentjax.errors import UserError
from sentjax.tables.cells import NUMBER, as_text, json_safe, listing
from sentjax.tables.labels import in_class_order, labels_of, place_of
from sentjax.tables.names import class_name
from sentjax.tables.table import Table

log = logging.getLogger(__name__)

# "1,2=negative,3=,4..5=positive", or {1: "negative", 2: "negative", 3: None, "4..5": "positive"}.
LabelMap: TypeAlias = str | Mapping[str, object] | Mapping[int, object]

_EXAMPLE = "--label_map=1,2=negative,3=,4,5=positive"
_LEFT_OUT = "left out by the label map"


class _Rule(NamedTuple):
    labels: str  # One label, or a range of numbers such as "1..4".
    new_label: str | None  # None leaves the rows out.

    def covers(self, label: str) -> bool:
        low, _, high = self.labels.replace(" ", "").partition("..")
        if all(map(NUMBER.fullmatch, (low, high, label))):
            return float(low) <= float(label) <= float(high)
        return class_name(self.labels) == label


def _rules(label_map: LabelMap) -> list[_Rule]:
    if not isinstance(label_map, str):
        return [_Rule(as_text(json_safe(old)), class_name(as_text(json_safe(new)))) for old, new in label_map.items()]
    rules = []
    waiting = []
    for item in filter(str.strip, re.split("[,;，；]", label_map)):
        label, equals, new_label = item.partition("=")
        waiting.append(label)
        if equals:
            rules += [_Rule(label, class_name(new_label)) for label in waiting]
            waiting = []
    if waiting or not rules:
        raise UserError(f"The label map gives no class for {listing(waiting or [label_map])}; write it as {_EXAMPLE}.")
    return rules


def _describe(new_labels: Mapping[str, str | None]) -> str:
    groups: dict[str | None, list[str]] = {}
    for label in in_class_order(new_labels):
        groups.setdefault(new_labels[label], []).append(label)
    return "; ".join(f"{listing(labels)} as {new_label!r}" for new_label, labels in groups.items() if new_label)


def map_labels(table: Table, label_map: LabelMap | None, required: bool = True) -> Table:
    """The table with each label replaced by its class, and without the rows whose label is mapped to nothing.

    A label that the map lacks is refused. If the map is not `required`, such a table is returned as it is instead:
    that lets a run's map apply to another file of stars, and leave alone one that has class names already.
    """
    if not label_map or (table.labels is None and not required):
        return table
    rules = _rules(label_map)
    labels = labels_of(table)
    new_labels: dict[str, str | None] = {}
    for label in dict.fromkeys(filter(None, labels)):
        found = {rule.new_label for rule in rules if rule.covers(label)}
        if len(found) > 1:
            raise UserError(f"The label map gives {listing([label])} several classes; give it one.")
        if not found and not required:
            return table
        if not found:
            raise UserError(
                f"{place_of(table, label)} has the label {listing([label])}, which the label map lacks; "
                f"give every label a class, or nothing to leave its rows out, as in {_EXAMPLE}."
            )
        new_labels[label] = found.pop()

    mapped = dataclasses.replace(table, labels=[label and new_labels[label] for label in labels])
    kept = mapped.without([_LEFT_OUT if label and not new_labels[label] else None for label in labels])
    if not kept.rows:
        raise UserError(f"The label map leaves out every row of {table.name}; give some labels a class.")
    left_out = f", and leaving out {kept.skipped[_LEFT_OUT]:,} row(s)" if _LEFT_OUT in kept.skipped else ""
    log.warning("%s: reading %s%s.", table.name, _describe(new_labels), left_out)
    return kept
