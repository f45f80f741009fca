"""Writing subtypes, or a comparison of samples, to a folder."""

from pathlib import Path

from gnnrai import atomic
from gnnrai.analysis.chosen_samples import SampleComparison
from gnnrai.analysis.subtyping import Subtypes
from gnnrai.csv_text import to_csv

_SOMETIMES_WRITTEN = ("markers", "columns", "survival")


def save_groups(found: Subtypes | SampleComparison, folder: str | Path) -> list[Path]:
    """Write the tables of subtypes, or of a comparison of samples, as CSV files.

    Args:
        found: From `subtypes` or `compare_samples`.
        folder: Where to write. It is created if need be.

    Returns:
        The files. Their names begin with "subtype_" or "selected_", and one of them names samples.

    Example:
        >>> gnnrai.save_groups(gnnrai.subtypes("tcga-acc"), "subtypes")
    """
    prefix = "subtype" if isinstance(found, Subtypes) else "selected"
    Path(folder).mkdir(parents=True, exist_ok=True)
    tables = found.tables()
    files = {name: Path(folder) / f"{prefix}_{name}.csv" for name in (*tables, *_SOMETIMES_WRITTEN)}
    for name, file in files.items():
        if name in tables:
            atomic.write(file, to_csv(tables[name], found.cohort.about.simulated))
        else:
            file.unlink(missing_ok=True)  # An earlier search's markers must not pass for this one's.
    return [files[name] for name in tables]
