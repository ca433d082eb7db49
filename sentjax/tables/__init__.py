"""Users' files: texts and labels read from tables, lines and folders, and results written as tables."""

from sentjax.tables.cells import Cell, Columns, as_text
from sentjax.tables.formats import is_binary
from sentjax.tables.label_maps import LabelMap, map_labels
from sentjax.tables.labels import (
    class_names_of,
    label_indicators,
    label_lists,
    label_names_of,
    label_numbers,
    match_labels,
)
from sentjax.tables.names import class_name, meaning
from sentjax.tables.objects import is_frame, other_columns, read_labels, texts_of_frame
from sentjax.tables.reading import ReadingOptions, read_table
from sentjax.tables.streaming import stream_stdin
from sentjax.tables.table import Table
from sentjax.tables.writing import TABLE_FORMATS, write_table

__all__ = [
    "TABLE_FORMATS",
    "Cell",
    "Columns",
    "LabelMap",
    "ReadingOptions",
    "Table",
    "as_text",
    "class_name",
    "class_names_of",
    "is_binary",
    "is_frame",
    "label_indicators",
    "label_lists",
    "label_names_of",
    "label_numbers",
    "map_labels",
    "match_labels",
    "meaning",
    "other_columns",
    "read_labels",
    "read_table",
    "stream_stdin",
    "texts_of_frame",
    "write_table",
]
