"""The reader for each suffix, and compressed files, which hold one of the other kinds."""

import bz2
import contextlib
import gzip
import io
import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from sentjax.errors import UserError
from sentjax.tables.cells import listing
from sentjax.tables.decoding import decode, log_encodings, read_bytes
from sentjax.tables.delimited import read_delimited
from sentjax.tables.folders import is_hidden, read_files, read_folder
from sentjax.tables.layouts import read_lines
from sentjax.tables.limits import check_shape, check_size
from sentjax.tables.parquet import read_parquet
from sentjax.tables.records import read_json
from sentjax.tables.sheets import read_workbook
from sentjax.tables.table import Grid, Request

log = logging.getLogger(__name__)

_LINE_SUFFIXES = (".txt", "", ".ft", ".train", ".valid", ".dev", ".test")
_TEXT_READERS: dict[str, Callable[[Request, str], Grid]] = {
    **dict.fromkeys((".csv", ".tsv"), read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys(_LINE_SUFFIXES, read_lines),
}
_BINARY_READERS: dict[str, Callable[[Request, bytes], Grid]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    ".parquet": read_parquet,
}
_DECOMPRESSORS: dict[str, Callable[[Path], io.BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}
_NOTES = ("readme", "license", "licence", "notice", "citation")


def _suffix(path: PurePath) -> str:
    return path.suffix.lower()


def is_binary(path: str | PurePath) -> bool:
    """Whether the suffix names a format that fixes its own encoding, as Excel's and Parquet do."""
    return _suffix(PurePath(path)) in _BINARY_READERS


def _is_readable(path: PurePath) -> bool:
    return _suffix(path) in _TEXT_READERS or _suffix(path) in _BINARY_READERS


def _read_content(request: Request, path: PurePath, data: bytes) -> Grid:
    """Reads the bytes of a file that has this name."""
    if is_binary(path):
        if request.lines:
            raise UserError(f"{request.name} is not a file of lines, so --lines does not apply; leave it out.")
        return _BINARY_READERS[_suffix(path)](request, data) if data else Grid()
    if not data:
        return Grid()
    text, encoding = decode(data, request.name, request.encoding)
    log_encodings(request.name, [encoding])
    check_shape(request.name, text.count("\n"))
    reader = read_lines if request.lines else _TEXT_READERS[_suffix(path)]
    return reader(request, text)


@contextlib.contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError) as error:
        raise UserError(f"{name} cannot be unpacked ({error}); get a whole copy, without a password.") from None


def _without_shared_folders(members: dict[PurePath, zipfile.ZipInfo]) -> dict[PurePath, zipfile.ZipInfo]:
    """Zipping a folder puts its name in front of every path."""
    while len({path.parts[0] for path in members}) == 1 and all(len(path.parts) > 1 for path in members):
        members = {path.relative_to(path.parts[0]): member for path, member in members.items()}
    return members


def _read_zip(request: Request, archive: zipfile.ZipFile) -> Grid:
    """The one file of data in the archive, or its folders of classes."""
    files = {PurePath(member.filename): member for member in archive.infolist() if not member.is_dir()}
    members = _without_shared_folders({path: member for path, member in files.items() if not is_hidden(path)})
    found = [path for path in members if _is_readable(path) and not path.name.lower().startswith(_NOTES)]

    def read(path: PurePath) -> bytes:
        check_size(f"{request.name}, once uncompressed,", members[path].file_size)
        with _unpacking(request.name):
            return archive.read(members[path])

    if len(found) == 1:
        log.info("Reading %s from %s.", listing([str(found[0])]), request.name)
        return _read_content(request, found[0], read(found[0]))
    # A few .txt files side by side are more often splits, with a text a line, than texts.
    if len({path.parent for path in found}) > 1 and all(_suffix(path) == ".txt" for path in found):
        return read_files(request, {path: member.file_size for path, member in members.items()}, read)
    cause = "several files of data" if found else "no file of data"
    raise UserError(f"{request.name} holds {cause} ({listing(map(str, found or members))}); unpack it, and pass one.")


def read_grid(request: Request, path: Path) -> Grid:
    """Reads a folder, or a file as its suffix says."""
    if path.is_dir():
        if request.lines:
            raise UserError(f"{request.name} is a folder, so --lines does not apply; leave it out.")
        return read_folder(request, path)
    check_size(request.name, path.stat().st_size)
    if _suffix(path) == ".zip":
        with _unpacking(request.name):
            archive = zipfile.ZipFile(path)
        with archive:
            return _read_zip(request, archive)

    decompressor = _DECOMPRESSORS.get(_suffix(path))
    inner = path.with_suffix("") if decompressor else path
    if not _is_readable(inner):
        raise UserError(
            f"Cannot read a {_suffix(inner)} file; save {request.name} as .csv, .tsv, .xlsx, .jsonl, .parquet or .txt."
        )
    if decompressor:
        with _unpacking(request.name), decompressor(path) as unpacked:
            data = read_bytes(unpacked, f"{request.name}, once uncompressed,")
    else:
        with path.open("rb") as file:
            data = read_bytes(file, request.name)
    return _read_content(request, inner, data)
