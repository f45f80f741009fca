"""Writing subtypes, or a comparison of samples, to a folder."""

from pathlib import Path

from gnnrai import atomic, plots
from gnnrai.analysis.chosen_samples import SampleComparison
from gnnrai.analysis.subtyping import Subtypes
from gnnrai.csv_text import to_csv
from gnnrai.exports.images import FORMATS, write_figures

_SOMETIMES_TABLES = ("markers", "columns", "survival")
_FIGURES = ("subtype_map", "subtype_consensus", "subtype_curves")


def save_groups(found: Subtypes | SampleComparison, folder: str | Path, figures: bool = True) -> list[Path]:
    """Write the tables of subtypes, or of a comparison of samples, as CSV files.

    Args:
        found: From `subtypes` or `compare_samples`.
        folder: Where to write. It is created if need be.
        figures: For subtypes, whether to write their figures too, into its folder "subtype_figures".

    Returns:
        The tables' files, whose names begin with "subtype_" or "selected_". The first of them names samples.

    Example:
        >>> gnnrai.save_groups(gnnrai.subtypes("tcga-acc"), "subtypes")
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    prefix = "subtype" if isinstance(found, Subtypes) else "selected"
    tables = found.tables()
    files = {name: folder / f"{prefix}_{name}.csv" for name in (*tables, *_SOMETIMES_TABLES)}
    for name, file in files.items():
        if name in tables:
            atomic.write(file, to_csv(tables[name], found.cohort.about.simulated))
        else:
            file.unlink(missing_ok=True)  # An earlier search's markers must not pass for this one's.
    if isinstance(found, Subtypes):
        _replace_figures(found, folder / "subtype_figures", figures)
    return [files[name] for name in tables]


def _replace_figures(found: Subtypes, folder: Path, is_wanted: bool) -> None:
    for name in _FIGURES:
        for suffix in (*FORMATS, "data.csv"):
            (folder / f"{name}.{suffix}").unlink(missing_ok=True)
    if not is_wanted:
        return
    drawings = {"subtype_map": plots.subtype_map(found)}
    if found.count:
        drawings["subtype_consensus"] = plots.subtype_consensus(found)
    if not found.survival.empty:
        drawings["subtype_curves"] = plots.subtype_curves(found)
    write_figures(drawings, folder, "double")
