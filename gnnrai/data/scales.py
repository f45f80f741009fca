"""The scale on which a layer's file held its values, and what an import did about it."""

from typing import Literal

from gnnrai.frozen import Frozen

Scale = Literal["logged", "unlogged", "counts"]
"""Values to use as they are, to take log2 of, or to divide by their library's size first."""
Zeros = Literal["measured", "undetected"]
"""Whether a zero is a value like any other, or stands for a gap."""

TRANSFORMS: dict[Scale, str] = {
    "logged": "used on the scale given",
    "unlogged": "taken as log2(value + 1)",
    "counts": "divided by each sample's library size, as log2(counts per million + 1)",
}


class ScaleVerdict(Frozen):
    scale: Scale
    zeros: Zeros
    reason: str
    """What showed the scale, as a clause that follows "since"."""

    @property
    def transform(self) -> str:
        """What was done, as words that follow "the values were"."""
        return TRANSFORMS[self.scale]
