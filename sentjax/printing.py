"""Makes users' text safe to print on a terminal."""

import re

# Controls, characters that reorder or break lines, and the surrogates that no encoding can write.
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """The text with its newlines, and with anything else that a terminal would obey spelt out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n").replace("\t", " "))
