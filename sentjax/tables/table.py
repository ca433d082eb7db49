"""The records of reading: what is asked, the columns that a file holds, and the table that is made of them."""

import collections
import dataclasses
import itertools
from collections.abc import Sequence
from typing import TypeVar

from sentjax.errors import UserError
from sentjax.tables.cells import Columns

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Request:
    """What to read from a file. `read_table` describes the fields, but for `name`, which messages call the file by."""

    name: str
    labelled: bool | None = None
    paired: bool = False
    text_column: str | None = None
    pair_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    lines: bool = False

    @property
    def chooses_columns(self) -> bool:
        return bool(self.text_column or self.label_column or self.paired)


@dataclasses.dataclass
class Grid:
    """A file's columns, before any is chosen as the text or the label. The fields are as in `Table`."""

    columns: Columns = dataclasses.field(default_factory=dict)
    rows: list[int] = dataclasses.field(default_factory=list)
    skipped: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)

    @classmethod
    def numbered(cls, columns: Columns, first_row: int = 1) -> "Grid":
        """A grid whose rows follow one another, with none skipped."""
        length = max(map(len, columns.values()), default=0)
        return cls(columns, list(range(first_row, first_row + length)))


@dataclasses.dataclass
class Table:
    """A user's file. Every list has one entry for each row that was kept, in the file's order."""

    name: str
    texts: list[str]
    labels: list[str | None] | None  # As class names; None for a row, or a file, without any.
    rows: list[int]  # As a spreadsheet or an editor numbers them.
    columns: Columns  # All of the file's columns, as JSON values.
    text_column: str
    label_column: str | None
    skipped: dict[str, int]  # The number of rows that were left out, by reason.
    pair_column: str | None = None  # The column of second texts, in a table of pairs.

    def pairs(self) -> list[tuple[str, str]]:
        """Each row's first and second text."""
        if self.pair_column is None:
            raise UserError(f"{self.name} was read as single texts; name the second texts' column with pair_column.")
        return list(zip(self.texts, map(str, self.columns[self.pair_column])))

    def without(self, reasons: Sequence[str | None]) -> "Table":
        """The table less each row that has a reason to be left out. The reasons are counted in `skipped`."""
        keep = [reason is None for reason in reasons]
        if all(keep):
            return self

        def kept(values: list[T]) -> list[T]:
            return list(itertools.compress(values, keep))

        return dataclasses.replace(
            self,
            texts=kept(self.texts),
            labels=None if self.labels is None else kept(self.labels),
            rows=kept(self.rows),
            columns={name: kept(values) for name, values in self.columns.items()},
            skipped=dict(collections.Counter(self.skipped) + collections.Counter(filter(None, reasons))),
        )
