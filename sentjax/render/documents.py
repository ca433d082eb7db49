"""Fills templates to make HTML that needs no network, and in which users' text stays text."""

import base64
import functools
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from sentjax.render import captions, marks, palette, turns

if TYPE_CHECKING:
    import jinja2

ASSETS = Path(__file__).parent / "assets"
# A browser drops or replaces some of these, an override would reorder the page, and a surrogate cannot be saved.
UNSHOWN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_HEAD = 100_000  # Bytes, with the style.
_IMPORT = re.compile(r'^import (?:\{[^}]*\} from )?"([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def showable(text: str) -> str:
    """The text with U+FFFD for each character that a page cannot show."""
    return UNSHOWN.sub("\ufffd", text)


def styles(paths: Iterable[Path]) -> str:
    """The style sheets as one, after a class for each colour of the palette."""
    hues = (f".sentjax .{colour.name} {{ --hue: {' '.join(map(str, colour.rgb))}; }}\n" for colour in palette.COLOURS)
    return "".join([*hues, *(path.read_text("utf-8") for path in paths)])


def bundle(entry: Path) -> str:
    """A JavaScript module as one script, after all that it imports. Names at the top of modules must differ."""
    sources: dict[Path, str] = {}

    def add(path: Path) -> None:
        source = path.read_text("utf-8")
        for name in _IMPORT.findall(source):
            add((path.parent / name).resolve())
        sources.setdefault(path, _EXPORT.sub("", _IMPORT.sub("", source)))

    add(entry.resolve())
    return "".join(sources.values())


@functools.cache
def _environment(folder: Path) -> "jinja2.Environment":
    import jinja2
    from markupsafe import Markup

    def finalize(value: object) -> object:
        return showable(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, ASSETS]),
        autoescape=True,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {"marks": marks, "captions": captions, "turns": turns, "zip": zip}
    environment.filters |= {"commas": "{:,}".format, "percent": "{:.1%}".format, "count": captions.count}
    return environment


def fill(template: Path, **fields: object) -> str:
    """A template may import those in its own folder and in `ASSETS`."""
    return _environment(template.parent).get_template(template.name).render(**fields)


def is_our_page(path: Path) -> bool:
    with path.open("rb") as file:
        return b'<main class="sentjax">' in file.read(_LONGEST_HEAD)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def document(template: Path, style: str, script: str, **fields: object) -> str:
    """A whole page, whose content security policy allows this style and this script and nothing else."""
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'"
    return fill(template, policy=policy, style=style, script=script, **fields)
