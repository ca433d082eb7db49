"""The colours of classes. A class has the same one in every picture."""

from typing import NamedTuple


class Colour(NamedTuple):
    """`name` is its CSS class, and `ramp` its tints among a terminal's 256 colours, from pale to full."""

    name: str
    rgb: tuple[int, int, int]
    ramp: tuple[int, ...]

    @property
    def hex(self) -> str:
        return "#" + bytes(self.rgb).hex()


ORANGE = Colour("orange", (232, 118, 16), (230, 223, 216, 215, 208))
BLUE = Colour("blue", (43, 131, 226), (195, 153, 117, 75, 33))
GREY = Colour("grey", (120, 127, 138), (255, 253, 251, 249, 246))  # For what opposes a class, and belongs to none.
_BETWEEN = (
    Colour("purple", (166, 110, 190), (189, 183, 177, 141, 135)),
    Colour("green", (16, 160, 120), (194, 158, 122, 79, 36)),
    Colour("pink", (236, 84, 130), (225, 218, 212, 211, 205)),
    Colour("gold", (200, 170, 0), (230, 229, 228, 221, 178)),
    Colour("cyan", (30, 185, 210), (195, 159, 123, 87, 44)),
    Colour("brown", (156, 104, 66), (224, 187, 181, 180, 137)),
    Colour("lime", (120, 176, 40), (194, 193, 156, 149, 106)),
)
COLOURS = (ORANGE, BLUE, GREY, *_BETWEEN)


def of_class(number: int, classes: int) -> Colour:
    """The first class is orange and the last blue. Those between take the other colours in turn."""
    if number == classes - 1:
        return BLUE
    return _BETWEEN[(number - 1) % len(_BETWEEN)] if number else ORANGE
