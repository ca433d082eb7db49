"""Explanations as HTML: a page of their own, or a part of someone else's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sentjax.explanation import Explanation
from sentjax.render import capacity, captions, documents, marks
from sentjax.render.documents import ASSETS

SHADES = 10  # card.css has a class for each.
NEGLIGIBLE = 1e-3  # The share of a text's largest score below which a tooltip gives no number.
_LISTED = 6
_CHART_HEIGHT = 100


class Word(NamedTuple):
    """A piece of the text, with its CSS classes and its tooltip. Between tokens there is no tooltip."""

    text: str
    classes: str = ""
    tip: str = ""


def _tip(piece: marks.Piece, score: float, peak: float, sides: marks.Sides) -> str:
    if abs(score) >= NEGLIGIBLE * peak:
        lines = [sides.of(score).meaning, marks.strength(score, piece.exact)]
    else:
        lines = ["next to no effect" if score else "no effect"]
    if not piece.exact:
        lines.append("an estimate")
    if piece.status in marks.STATUSES:
        lines.append(marks.STATUSES[piece.status])
    if piece.overlap > 1:
        lines.append(f"mean of {piece.overlap}")
    return "\n".join(lines)


def _word(piece: marks.Piece, is_verified: bool, peak: float, sides: marks.Sides) -> Word:
    if piece.score is None:
        return Word(piece.text)
    shade = round(SHADES * abs(piece.score) / peak)
    classes = [sides.of(piece.score).colour.name, f"s{shade}"] if shade else []
    if piece.status in marks.STATUSES:
        classes.append(piece.status)
    if is_verified:
        classes.append("verified")
    return Word(piece.text, " ".join(classes), _tip(piece, piece.score, peak, sides))


class Chart(NamedTuple):
    """A bar a token, in a box that is one unit a token wide, and reaches from `top` down past 0.

    `paths` has an SVG path for each set of CSS classes. `ticks` are the sizes at the top and at the bottom.
    """

    paths: dict[str, str]
    top: float
    ticks: tuple[str, str]
    names_fit_level: bool


def _chart(explanation: Explanation, sides: marks.Sides) -> Chart:
    positions = [sides.position(score) for score in explanation.scores]
    high, low = max(0, *positions), min(0, *positions)
    unit = _CHART_HEIGHT / (high - low or 1)
    # Among many bars, each is widened so that it stays visible.
    width = 0.7 if len(positions) <= 150 else max(1, len(positions) / 500)
    bars: dict[str, list[str]] = {}
    for place, (score, exact) in enumerate(zip(explanation.scores, explanation.exact)):
        height = round(sides.position(score) * unit, 1)
        if height:
            classes = sides.of(score).colour.name + ("" if exact else " estimate")
            bars.setdefault(classes, []).append(f"M{place + (1 - width) / 2:.2f} 0v{-height}h{width:.2f}V0z")
    return Chart(
        paths={classes: "".join(path) for classes, path in bars.items()},
        top=round(-high * unit, 1),
        ticks=(marks.strength(high), marks.strength(low)),
        names_fit_level=len(explanation.tokens) * max(map(len, explanation.tokens)) <= 100,
    )


class CardView(NamedTuple):
    """What card.html shows. `strongest` lists the tokens of the left side, then those of the right."""

    card: captions.Card
    words: list[Word]
    sides: marks.Sides
    peak: float
    statuses: list[str]
    chart: Chart | None
    strongest: list[list[marks.ScoredToken]]


def _view(card: captions.Card) -> CardView:
    explanation = card.explanation
    parts, sides = marks.pieces(explanation), marks.sides_of(explanation)
    peak = marks.peak(parts)
    return CardView(
        card=card,
        words=[_word(part, is_verified, peak, sides) for part, is_verified in zip(parts, marks.verified(parts))],
        sides=sides,
        peak=peak,
        statuses=marks.statuses(parts),
        chart=_chart(explanation, sides) if explanation.scores else None,
        strongest=[marks.strongest(explanation, side.sign, _LISTED) for side in sides],
    )


def page(
    explanations: Sequence[Explanation],
    remarks: Iterable[str] = (),
    labels: Iterable[str | None] = (),
    provenance: captions.Provenance | None = None,
) -> str:
    """A self-contained page. Each remark and each true label belongs to the explanation in the same place."""
    capacity.PAGE.check([explanation.text for explanation in explanations])
    cards = captions.cards(explanations, remarks, labels)
    return documents.document(
        ASSETS / "cards.html",
        style=documents.styles([ASSETS / "page.css", ASSETS / "card.css"]),
        script=documents.bundle(ASSETS / "words.js"),
        title=provenance.title if provenance else "Explanations",
        provenance=provenance,
        wrong=sum(card.is_wrong for card in cards),
        views=map(_view, cards),
    )


def fragment(explanations: Sequence[Explanation], footer: str = "") -> str:
    """The same cards with no script, for use inside another page. They take its text colour, and leave its style."""
    views = map(_view, captions.cards(explanations, remarks=(), labels=()))
    style = documents.styles([ASSETS / "card.css"])
    return documents.fill(ASSETS / "fragment.html", style=style, views=views, footer=footer)
