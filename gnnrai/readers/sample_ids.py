"""Sample ids, as programs and spreadsheets rewrite them."""

import re

import pandas as pd

_STEPS = r"[._-]?(sort(ed)?|sortedByCoord|Aligned|out|dedup|markdup|rmdup)"
_FILE_TYPES = re.compile(rf"({_STEPS})*\.(bam|sam|cram|raw|d|wiff|dia|mzml|cel|idat)(\.gz|\.dia)?$", re.IGNORECASE)


def without_paths(names: pd.Index) -> pd.Index:
    """Where samples are named by their raw files: the files' plain names or, if those are alike, their folders'."""
    if len(names) and all(map(_FILE_TYPES.search, names)):
        parts = [["", *re.split(r"[/\\]", _FILE_TYPES.sub("", name))] for name in names]
        for place in (-1, -2):
            if (short := pd.Index([own[place] for own in parts])).is_unique and all(short):
                return short
    return names


def loose_id(sample: str) -> str:
    """What is left of an id after R or a spreadsheet has rewritten it, or without its file's folder and type."""
    if _FILE_TYPES.search(sample):
        sample = re.split(r"[/\\]", _FILE_TYPES.sub("", sample))[-1]
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", re.sub(r"^(\d+)\.0$", r"\1", sample.casefold()))).lstrip("0")
