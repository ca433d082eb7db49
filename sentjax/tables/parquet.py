"""Parquet files. One stores a repeated value once, so its size says little of what it expands to."""

from typing import TYPE_CHECKING

from sentjax.errors import UserError
from sentjax.tables.cells import Cell, json_safe
from sentjax.tables.limits import check_shape, check_size
from sentjax.tables.table import Grid, Request

if TYPE_CHECKING:
    import pyarrow as pa

_MEASURED_ROWS = 256


def _expanded_bytes(array: "pa.Array") -> int:
    """The size of an array once each value of a dictionary is written out wherever it occurs."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(array, pa.DictionaryArray) and not pa.types.is_primitive(array.type.value_type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_expanded_bytes, array.flatten()))
    if isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return _expanded_bytes(array.values)
    return array.nbytes


def _read_within_limits(name: str, data: bytes) -> "pa.Table":
    import pyarrow as pa
    import pyarrow.parquet as pq

    expanded = f"{name}, once uncompressed,"
    metadata = pq.read_metadata(pa.BufferReader(data))
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks: list[pq.ColumnChunkMetaData] = [group.column(n) for group in groups for n in range(group.num_columns)]
    check_shape(name, metadata.num_rows, sum(chunk.num_values for chunk in chunks))
    check_size(expanded, sum(group.total_byte_size for group in groups))
    widths = {column.path: column.length for column in metadata.schema}  # Above 0 for values of a fixed length.
    check_size(expanded, sum(chunk.num_values * widths[chunk.path_in_schema] for chunk in chunks))

    # Strings are read as dictionaries, which hold each once. pyarrow cannot do that for delta encodings.
    strings = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    deltas = {chunk.path_in_schema for chunk in chunks if any("DELTA" in kind for kind in chunk.encodings)} & strings
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=list(strings - deltas))
    size = 0
    if deltas:
        for batch in file.iter_batches(_MEASURED_ROWS, columns=list(deltas)):
            size += batch.nbytes
            check_size(expanded, size)
    # A group at a time, since pyarrow cannot join the dictionaries of several inside a nested column.
    table = pa.concat_tables([file.read_row_group(number) for number in range(len(groups))] or [file.read()])
    check_size(expanded, sum(_expanded_bytes(chunk) for column in table.columns for chunk in column.chunks))
    return table


def _cells(array: "pa.Array") -> list[Cell]:
    """The rows that repeat a string share it."""
    import pyarrow as pa

    if isinstance(array, pa.DictionaryArray):
        distinct = _cells(array.dictionary)
        return [None if index is None else distinct[index] for index in array.indices.to_pylist()]
    return [json_safe(value) for value in array.to_pylist()]


def read_parquet(request: Request, data: bytes) -> Grid:
    import pyarrow as pa

    grid = Grid()
    try:
        table = _read_within_limits(request.name, data)
        for title, column in zip(table.column_names, table.columns):
            grid.columns[title] = [cell for chunk in column.chunks for cell in _cells(chunk)]
    except (pa.ArrowException, OSError, UnicodeDecodeError, OverflowError):
        raise UserError(f"{request.name} is not a readable Parquet file; export it again.") from None
    return Grid.numbered(grid.columns)
