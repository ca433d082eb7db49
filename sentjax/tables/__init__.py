"""Users' files: texts and labels read from tables, lines and folders, and results written as tables."""

from sentjax.tables.labels import class_names_of, match_labels
from sentjax.tables.objects import is_frame, read_labels, texts_of_frame
from sentjax.tables.reading import read_table
from sentjax.tables.table import Table
from sentjax.tables.writing import TABLE_FORMATS, write_table

__all__ = [
    "TABLE_FORMATS",
    "Table",
    "class_names_of",
    "is_frame",
    "match_labels",
    "read_labels",
    "read_table",
    "texts_of_frame",
    "write_table",
]
