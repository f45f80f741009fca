"""How much room a figure's text takes, and how to break it into lines. Texts are in Plotly's markup."""

import html
import re

from gnnrai.plots import theme

_LETTERS_BY_WIDTH = {
    0.23: "ijl'|",
    0.28: " ftI.,:;/![]\\",
    0.34: 'r()-"{}',
    0.5: "cksvxyzJ",
    0.56: "abdeghnopquL0123456789_?$#",
    0.62: "FTZ+=<>~\N{MINUS SIGN}≤≥",
    0.67: "ABEKPSVXY&",
    0.73: "CDHNRUw",
    0.78: "GOQ",
    0.89: "mM%",
}
"""Arial's widths as shares of the type size, rounded up. Any other character counts as wide as the size."""
_WIDTHS = {letter: width for width, letters in _LETTERS_BY_WIDTH.items() for letter in letters}
_PIECE = re.compile(r"[^ _/]*[ _/]+|[^ _/]+")
"""A line may end after each of these. Gene sets' names often have underscores for spaces."""


def _plain_width(text: str, size: float) -> float:
    return size * sum(_WIDTHS.get(letter, 1) for letter in text)


def width(text: str, size: float = theme.FONT_PIXELS) -> float:
    """The pixels of its longest line."""
    return max(_plain_width(html.unescape(line), size) for line in text.split("<br>"))


def line_count(text: str) -> int:
    return text.count("<br>") + 1 if text else 0


def wrapped(text: str, pixels: float, size: float = theme.FONT_PIXELS) -> str:
    """With line breaks that keep it within the width. A word is broken only if it is wider than that by itself."""
    paragraphs = []
    for paragraph in text.split("<br>"):
        if width(paragraph, size) <= pixels:
            paragraphs.append(paragraph)
        else:
            paragraphs += theme.all_plain(_lines(html.unescape(paragraph), pixels, size))
    return "<br>".join(paragraphs)


def _lines(text: str, pixels: float, size: float) -> list[str]:
    lines = [""]
    for piece in _PIECE.findall(text):
        for part in _parts(piece, pixels, size):
            if lines[-1] and _plain_width((lines[-1] + part).rstrip(), size) > pixels:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]


def _parts(word: str, pixels: float, size: float) -> list[str]:
    """A word that is too wide is broken after its punctuation or, failing that, anywhere."""
    if _plain_width(word.rstrip(), size) <= pixels:
        return [word]
    parts = re.split(r"(?<=[-.|;,])", word)
    return parts if all(_plain_width(part, size) <= pixels for part in parts) else list(word)
