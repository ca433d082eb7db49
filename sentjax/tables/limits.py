"""How much a file may hold. A small file can describe a huge table, so readers check before they expand one."""

from sentjax.errors import UserError

MAX_BYTES = 2_000_000_000
MAX_ROWS = 10_000_000
MAX_CELLS = 50_000_000


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_BYTES / 1e9:g} GB; split it into smaller files.")


def check_shape(name: str, rows: int, cells: int = 0) -> None:
    if rows > MAX_ROWS:
        raise UserError(f"{name} has {rows:,} rows, and the limit is {MAX_ROWS:,}; split it into smaller files.")
    if cells > MAX_CELLS:
        raise UserError(f"{name} has {cells:,} cells, and the limit is {MAX_CELLS:,}; keep fewer columns, or split it.")
