"""From a stream to bytes, and from bytes to text."""

import codecs
import io
import logging
import re
from collections.abc import Iterable
from typing import IO, NamedTuple

from sentjax.errors import UserError
from sentjax.tables.limits import check_size

log = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 20
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_LEGACY = ("gb18030", "cp1252")
_ASCII = bytes(range(128))
_NO_WESTERN_WORD = re.compile(rb"[\x80-\xff]{4,}")


class Decoded(NamedTuple):
    text: str
    encoding: str


def read_bytes(stream: IO[bytes] | io.BufferedIOBase, name: str) -> bytes:
    """All of a stream. A pipe or a compressed file does not tell its size, so it is measured as it is read."""
    data = io.BytesIO()
    while chunk := stream.read(CHUNK_BYTES):
        data.write(chunk)
        check_size(name, data.tell())
    return data.getvalue()


def check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise UserError(f"Unknown encoding {encoding!r}; pass one such as --encoding=utf-8 or gb18030.") from None


def undecodable(name: str, encoding: str, error: UnicodeDecodeError, first_line: int = 1) -> UserError:
    """The refusal of bytes that are not in the encoding, with their line."""
    line = first_line + codecs.decode(error.object[: error.start], encoding, "replace").count("\n")
    return UserError(f"{name}, line {line}, is not valid {encoding}; mend it, or name the encoding with --encoding.")


def _detect(data: bytes, name: str) -> str:
    import chardet

    # By default chardet reads only the start, which can be plain ASCII in any of these encodings.
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_UNICODE + _LEGACY, compat_names=False)
    if found["encoding"] is None:
        raise UserError(f"{name} does not look like text; if it is, name its encoding with --encoding.")
    if found["encoding"] in _LEGACY:
        _refuse_garbling(data, name, found["encoding"])
    return found["encoding"]


def _refuse_garbling(data: bytes, name: str, guess: str) -> None:
    """One bad byte makes chardet rule out the true encoding, and its confidence is as low for sound files."""
    as_utf8 = data.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    beyond_ascii = len(data.translate(None, _ASCII))
    sound = len(as_utf8) - damaged - (len(data) - beyond_ascii)
    if 0 < damaged <= sound:
        line = as_utf8.count("\n", 0, as_utf8.index("\ufffd")) + 1
        raise UserError(
            f"{name} looks like UTF-8, but line {line} has a stray byte or half a character; "
            "mend that line, or name the encoding with --encoding."
        )
    if guess == "cp1252" and sum(map(len, _NO_WESTERN_WORD.findall(data))) > beyond_ascii / 2:
        raise UserError(
            f"{name} has a damaged character, or is in an encoding that is not detected; "
            "name it with --encoding, as in --encoding=gb18030 or cp1251."
        )


def decode(data: bytes, name: str, encoding: str | None) -> Decoded:
    """The text, without a byte-order mark and with "\\n" for each line end. None for `encoding` detects it."""
    encoding = encoding or _detect(data, name)
    check_encoding(encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise undecodable(name, encoding, error) from None
    return Decoded(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), encoding)


def log_encodings(name: str, encodings: Iterable[str]) -> None:
    for encoding in sorted(set(encodings)):
        if not encoding.lower().startswith(("ascii", "utf-8", "utf8")):
            log.info("Reading %s as %s; --encoding chooses another.", name, encoding)


def split_lines(text: str) -> list[str]:
    """Only "\\n" ends a line. `str.splitlines` would also cut a text at a form feed or a Unicode separator."""
    return text.removesuffix("\n").split("\n")
