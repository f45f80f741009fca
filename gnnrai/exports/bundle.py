"""Everything about a finished run as one zip, with what it takes to train it again."""

import tempfile
import zipfile
from pathlib import Path
from typing import IO

from gnnrai import atomic
from gnnrai.analysis.damage import item_problem, require_sound
from gnnrai.analysis.findings import SIMULATED
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.csv_text import SAMPLE_LEVEL, file_name
from gnnrai.data.cohort import Cohort
from gnnrai.data.priors import GeneSets, Network
from gnnrai.errors import UserError
from gnnrai.exports.command import command
from gnnrai.exports.folder import write_illustrated, write_tables
from gnnrai.exports.images import Width
from gnnrai.exports.methods import methods
from gnnrai.jobs import checkpoint
from gnnrai.names import LEARNED_NETWORKS, NO_GENE_SETS
from gnnrai.sources import evidence, library
from gnnrai.store import workspace

_INPUTS = "inputs"
MAX_INPUT_BYTES = 2**30
_CONTENTS = """report.html   The findings, figures, caveats and methods
methods.txt   The methods paragraph, with its references
tables/       Every table, as CSV
figures/      The main figures as SVG, PDF and PNG, with their data and captions
*.gnnrai      The checkpoint, which the Train page can load"""
_INPUTS_LINE = f"{_INPUTS}/       The imported priors and cohort, with its whole sample sheet, as a gnnrai workspace"


def save_bundle(run: Run, target: str | Path | IO[bytes], width: Width = "double") -> list[str]:
    """Write the report, tables, figures, checkpoint, imported inputs and the reproducing command.

    Args:
        run: A finished run.
        target: The zip file to write, or an open binary file.
        width: The figures' column width: "single", "medium" or "double".

    Returns:
        Notes on anything that could not be included.

    Example:
        >>> gnnrai.save_bundle(run, "synapse.zip")
    """
    require_sound(run)
    source = PanelRun.of(run).source() if run.method.is_locked else None
    inputs, notes = _inputs(source or run)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        checkpoint.save_checkpoint(run, folder / f"{file_name(run.name)}{checkpoint.SUFFIX}")
        write_tables(run, folder / "tables")
        notes += write_illustrated(run, folder, folder / "figures", width)
        files = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
        files |= {_INPUTS / path.relative_to(workspace.home()): path for path in inputs}
        with atomic.new_zip(target, zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("README.txt", _readme(run, bool(inputs), notes))
            archive.writestr("methods.txt", methods(run).text())
            for name, path in files.items():
                # Weights and Parquet tables hardly shrink.
                packed = path.suffix in (checkpoint.SUFFIX, ".safetensors", ".parquet", ".png")
                archive.write(path, name, zipfile.ZIP_STORED if packed else None)
    return notes


def _inputs(run: Run) -> tuple[list[Path], list[str]]:
    """The files of the cohort and priors that another workspace could not fetch, and notes on any that are missing."""
    spec = run.spec
    needed = f"To reproduce the run, first import the cohort '{run.spec.cohort}' and its priors"
    named = {Cohort: spec.cohort, GeneSets: spec.gene_sets, Network: spec.network}
    if not library.is_provided(spec.cohort):
        try:
            run.cohort()
        except UserError:
            return [], [f"{needed}: they were not in this workspace."]
    files = []
    notes = []
    for kind, name in named.items():
        if library.is_provided(name) or name in (NO_GENE_SETS, *LEARNED_NETWORKS):
            continue
        folder = library.folder_of(kind, name)
        if not folder.exists() or item_problem(kind, folder):
            notes.append(f"To reproduce the run, first import '{name}': it was missing or damaged in this workspace.")
        else:
            files += sorted(folder.glob("[!.]*"))
    for name in spec.evidence:
        if name in evidence.listed():
            continue
        if name in evidence.kept():
            files.append(evidence.file_of(name))
        else:
            notes.append(f"To reproduce the run, give the evidence '{name}' again: it was not in this workspace.")
    if sum(path.stat().st_size for path in files) > MAX_INPUT_BYTES:
        return [], [f"{needed}: at over {MAX_INPUT_BYTES // 2**30} GiB, they are too large to include."]
    return files, notes


def _readme(run: Run, has_inputs: bool, notes: list[str]) -> str:
    manifest = run.manifest
    paragraphs = [
        f"The gnnrai run '{run.name}'",
        SIMULATED if manifest.about.simulated else SAMPLE_LEVEL,
        f"{_CONTENTS}\n{_INPUTS_LINE}" if has_inputs else _CONTENTS,
        "To reproduce it, run this in the unpacked folder:",
        command(run, _INPUTS if has_inputs else None),
        f"It used gnnrai {manifest.versions['gnnrai']}. Other versions or processors may differ slightly.",
        f"The cohort's checksum is {manifest.cohort_checksum}.",
        *notes,
    ]
    return "\n\n".join(paragraphs) + "\n"
