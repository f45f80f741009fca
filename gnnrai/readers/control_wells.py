"""Wells that hold a control and no sample, where no column says so."""

import re
from collections.abc import Collection

import pandas as pd

from gnnrai.readers.layouts import Layout
from gnnrai.readers.picks import KnownSamples


def spare_samples(
    names: pd.Index, repeated: Collection[str], layout: Layout, known: KnownSamples
) -> dict[str, list[str]]:
    """The samples to leave out, by the reason. `repeated` are those that were measured more than once.

    A name that the layout gives to controls is one, unless it occurs once and the sample sheet lists it. So is any
    repeated name that the sheet lacks, if the sheet has most of the others.
    """
    controls = []
    if layout.control_wells:
        named_so = [name for name in names.unique() if re.match(layout.control_wells, name, re.IGNORECASE)]
        controls = [name for name in named_so if name in repeated or name not in known]
    unlisted = [name for name in repeated if name not in known and name not in controls]
    if unlisted and known.share(names.unique()) < 0.5:
        unlisted = []
    found = {"controls, going by their names": controls, "repeated, and not in the sample sheet": unlisted}
    return {reason: own for reason, own in found.items() if own}
