"""A folder with a text in each file. The folders in it, if it has any, are the classes."""

import collections
from collections.abc import Callable, Mapping
from pathlib import Path, PurePath

from sentjax.errors import UserError
from sentjax.progress import progress
from sentjax.tables.cells import json_safe
from sentjax.tables.decoding import decode, log_encodings
from sentjax.tables.limits import check_size
from sentjax.tables.table import Grid, Request

_TEXT_SUFFIXES = (".txt", "")


def is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _nested(name: str, path: PurePath) -> UserError:
    return UserError(f"{name}: {path} is a folder inside a class's folder; pass the folder that holds the classes.")


def read_files(request: Request, sizes: Mapping[PurePath, int], read: Callable[[PurePath], bytes]) -> Grid:
    """`sizes` has each file's path within the folder, and its size. `read` gives the content for such a path."""
    for path in sizes:
        if len(path.parts) > 2:
            raise _nested(request.name, path.parent)
    in_classes = [path for path in sizes if len(path.parts) == 2]
    found = sorted(in_classes or sizes)
    files = [path for path in found if path.suffix.lower() in _TEXT_SUFFIXES]
    check_size(request.name, sum(sizes[path] for path in files))
    decoded = [
        decode(read(path), f"{request.name}/{path}", request.encoding)
        for path in progress(files, "Reading", unit="file")
    ]
    log_encodings(f"files in {request.name}", (file.encoding for file in decoded))

    grid = Grid.numbered(
        {
            "file": [json_safe(path.as_posix()) for path in files],
            "text": [file.text.removesuffix("\n") for file in decoded],
        }
    )
    if in_classes:
        grid.columns["label"] = [json_safe(path.parent.name) for path in files]
    grid.skipped = collections.Counter(
        {"not a .txt file": len(found) - len(files), "outside the class folders": len(sizes) - len(found)}
    )
    return grid


def read_folder(request: Request, folder: Path) -> Grid:
    def visible(inner: Path) -> list[Path]:
        return [path for path in inner.iterdir() if not is_hidden(PurePath(path.name))]

    sizes: dict[PurePath, int] = {}
    for entry in visible(folder):
        for path in visible(entry) if entry.is_dir() else [entry]:
            if path.is_dir():
                raise _nested(request.name, path.relative_to(folder))
            sizes[path.relative_to(folder)] = path.stat().st_size
    return read_files(request, sizes, lambda path: (folder / path).read_bytes())
