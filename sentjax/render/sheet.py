"""A Matplotlib figure that is written like a page: in points, from the top left, with text that wraps."""

import functools
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.typing import ColorType

from sentjax.errors import UserError
from sentjax.printing import plain
from sentjax.render import marks

log = logging.getLogger(__name__)

INK, QUIET, FAINT, LINE, WRONG = "#1b1f24", "#646b75", "#989ea7", "#d5d8dd", "#c62f3e"
CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei"),
    *("SimHei", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Arial Unicode MS", "Noto Sans CJK JP"),
)
_HAN = re.compile(f"[{marks.HAN}]")
_ATOM = re.compile(rf"\n| +|[{marks.HAN}]{{1,4}}|[^ \n{marks.HAN}]{{1,20}}")
_LEADING = 1.65
_TALLEST = 14_400  # 200 inches, where PDF readers stop.

Box = tuple[float, float, float, float]  # Left, top, right and bottom.


class Atom(NamedTuple):
    """Characters that are drawn together, their width, and the piece that they are part of."""

    text: str
    width: float
    piece: marks.Piece
    is_verified: bool


@functools.cache
def _glyphs(family: str) -> frozenset[str]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]), fallback_to_default=False)
    return frozenset(map(chr, font_manager.get_font(path).get_charmap()))


def fonts(texts: Iterable[str]) -> list[str]:
    """Matplotlib's own font, and a Chinese one if the texts need more."""
    missing = set(itertools.chain.from_iterable(texts)) - _glyphs("DejaVu Sans") - {"\n"}
    installed = [name for name in CJK_FONTS if name in font_manager.get_font_names()] if missing else []
    if not installed and any(map(_HAN.match, missing)):
        raise UserError(
            "No font for Chinese is installed; install Noto Sans CJK (fonts-noto-cjk on Debian) and delete "
            "Matplotlib's fontlist-*.json cache, or use the html format."
        )
    return ["DejaVu Sans", *installed[:1]]


def tint(share: float, sides: marks.Sides) -> tuple[float, float, float]:
    """The colour on white of a score that is `share` of the largest, from -1 to 1."""
    red, green, blue = (1 - 0.7 * abs(share) * (1 - channel) for channel in to_rgb(sides.of(share).colour.hex))
    return red, green, blue


def _corners(boxes: Sequence[Box]) -> list[list[tuple[float, float]]]:
    return [[(left, top), (right, top), (right, bottom), (left, bottom)] for left, top, right, bottom in boxes]


class Sheet:
    """`texts` are all the words of the user's that will be drawn, which decide the fonts."""

    def __init__(self, texts: Iterable[str], width: float = 504) -> None:
        self.width, self.families = width, fonts(texts)
        self._glyphs = frozenset("\n").union(*map(_glyphs, self.families))
        self._lacking: set[str] = set()
        self.figure = Figure(facecolor="white")
        self.figure.set_layout_engine("none")
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()
        self.measure = functools.cache(self._measure)

    def drawable(self, text: str) -> str:
        """The text with U+FFFD for each character that the fonts lack."""
        text = plain(text).replace("\ufe0f", "")
        self._lacking |= set(text) - self._glyphs
        return "".join(character if character in self._glyphs else "\ufffd" for character in text)

    def restyle(self, label: Text, size: float, colour: str = INK) -> None:
        """Gives a label the sheet's fonts, and has it drawn as it is written, dollar signs and all."""
        label.set(family=self.families, size=size, color=colour, parse_math=False, usetex=False)

    def _measure(self, text: str, size: float, weight: str = "normal") -> float:
        font = font_manager.FontProperties(family=self.families, size=size, weight=weight)
        # Matplotlib measures ink, so the bars make spaces and side bearings count.
        full, _, _ = text_to_path.get_text_width_height_descent(f"|{text}|", font, ismath=False)
        bars, _, _ = text_to_path.get_text_width_height_descent("||", font, ismath=False)
        return full - bars

    def fitted(self, text: str, size: float, room: float) -> str:
        """The text on one line, cut short if it is wider than `room`."""
        cuts = (self.drawable(marks.shortened(text, length)) for length in range(48, 0, -4))
        return next(cut for cut in cuts if self.measure(cut, size) < room)

    def write(
        self, x: float, y: float, text: str, size: float, weight: str = "normal", colour: str = INK, align: str = "left"
    ) -> float:
        """One line on the baseline `y`. Returns where it ends, if it is flush left."""
        text = self.drawable(" ".join(text.split()))
        self.restyle(self.axes.text(x, y, text, weight=weight, ha=align), size, colour)
        return x + self.measure(text, size, weight)

    def fill(self, boxes: Sequence[Box], colours: Sequence[ColorType]) -> None:
        self.axes.add_collection(PolyCollection(_corners(boxes), facecolors=colours, linewidths=0, antialiaseds=False))

    def outline(self, boxes: Sequence[Box]) -> None:
        self.axes.add_collection(PolyCollection(_corners(boxes), facecolors="none", edgecolors=INK, linewidths=0.5))

    def rule(self, left: float, right: float, y: float, colour: str = LINE, linestyle: str = "-") -> None:
        self.axes.plot([left, right], [y, y], color=colour, linestyle=linestyle, linewidth=0.6)

    def _runs(self, parts: Sequence[marks.Piece], size: float, widest: float) -> Iterator[list[Atom]]:
        """What stays on one line: up to a space or the next Chinese word, so punctuation never opens a line."""
        run: list[Atom] = []
        for part, is_verified in zip(parts, marks.verified(parts)):
            for text in _ATOM.findall(self.drawable(part.text)):
                may_break = run and (run[-1].text.isspace() or text == "\n" or _HAN.match(text))
                if may_break or sum(atom.width for atom in run) > widest:
                    yield run
                    run = []
                run.append(Atom(text, 0 if text == "\n" else self.measure(text, size), part, is_verified))
        if run:
            yield run

    def marked(self, x: float, y: float, text: str, size: float, status: str) -> float:
        """Writes a word in the manner of its status."""
        end = self.write(x, y, text, size, colour=FAINT if status in ("dropped", "unread") else INK)
        if status == "unknown":
            self.rule(x, end, y + 0.2 * size, colour=INK, linestyle=":")
        if status == "unread":
            self.rule(x, end, y - 0.28 * size, colour=QUIET)
        return end

    def paragraph(
        self, left: float, right: float, top: float, parts: Sequence[marks.Piece], size: float, sides: marks.Sides
    ) -> float:
        """Wraps the pieces, coloured as `sides` says up to their largest score. Returns the bottom of the last line."""
        x, y, peak = left, top + 1.15 * size, marks.peak(parts)
        boxes, colours, outlined = [], [], []
        for run in self._runs(parts, size, (right - left) / 3):
            overflows = x > left and x + sum(atom.width for atom in run if atom.text.strip()) > right
            if overflows or run[0].text == "\n":
                x, y = left, y + _LEADING * size
            if y > _TALLEST:
                raise UserError("The texts have more lines than a figure holds; give fewer, or use the html format.")
            for atom in run:
                if atom.piece.score and atom.width:
                    pad = 0 if _HAN.match(atom.text) else 0.6  # Chinese has no spaces for the colour to spread into.
                    box = (x - pad, y - 0.98 * size, min(x + atom.width, right) + pad, y + 0.32 * size)
                    boxes.append(box)
                    colours.append(tint(atom.piece.score / peak, sides))
                    if atom.is_verified:
                        outlined.append(box)
                if atom.text.strip():
                    self.marked(x, y, atom.text, size, atom.piece.status)
                x += atom.width
        self.fill(boxes, colours)
        self.outline(outlined)
        return y + 0.5 * size

    def finish(self, height: float) -> Figure:
        if self._lacking:
            log.warning("The figure's fonts lack %s; the html format shows them.", " ".join(sorted(self._lacking)[:10]))
        self.axes.set(xlim=(0, self.width), ylim=(height, 0))
        self.figure.set_size_inches(self.width / 72, height / 72)
        return self.figure
