"""A run's outside evidence: finding what the user named, refusing what is not from outside, and storing it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gnnrai.analysis.listing import load_run
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.data.evidence import Evidence, Origin, by_part
from gnnrai.data.feature_names import has_feature
from gnnrai.data.fingerprints import fingerprints
from gnnrai.errors import UserError, some
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.readers.evidence import read_evidence
from gnnrai.readers.source import Source
from gnnrai.sources import evidence as shelf
from gnnrai.store import workspace
from gnnrai.store.layout import RunFolder

Given = str | Path | Run
"""A name from the catalogue, a file, or a run or its name."""


def named(given: Given | Sequence[Given]) -> tuple[str, ...]:
    """The names under which the workspace keeps this evidence, for a spec."""
    several = [given] if isinstance(given, Given) else given
    return tuple(dict.fromkeys(map(_name, several)))


def _name(given: Given) -> str:
    if isinstance(given, Run):
        return shelf.keep(_of_run(given))
    runs = workspace.names("runs")
    if isinstance(given, str) and given in (*shelf.listed(), *shelf.kept()):
        return given
    if isinstance(given, str) and given in runs:
        return shelf.keep(_of_run(load_run(given)))
    if not Source.of(given).path.is_file():
        raise UserError(f"The evidence '{given}' is neither a file nor one of: {some([*shelf.listed(), *runs], 20)}.")
    return shelf.keep(read_evidence(Path(given)))


def _of_run(run: Run) -> Evidence:
    """Its genes' own tests, which owe nothing to the evidence that it was given."""
    table = run.biomarkers()
    parts = table["layer"] + " " + table["class"] if "class" in table else table["layer"]
    values = by_part(table["gene"], parts, table["z"] if run.has_gene_list else table["effect"])
    origin = Origin(
        run=run.name,
        cohort_checksum=run.manifest.cohort_checksum,
        samples=list(run.samples.index.astype(str)),
        features=run.features(ALL),
        fingerprints=list(run.table("fingerprints")["fingerprint"]),
    )
    return Evidence(f"run {run.name}", values, origin)


def store_with(run: RunFolder, cohort: Cohort) -> None:
    """Check the evidence that a planned run's spec names, and put a copy into its folder."""
    for name, file in zip(run.spec.evidence, run.evidence_files(), strict=True):
        evidence = shelf.load(name)
        if evidence.origin:
            _require_other_people(evidence.origin, cohort, run.samples)
        features = [feature for layer in run.spec.layers for feature in cohort.layers[layer].columns]
        if not has_feature(evidence.values.index, features).any():
            raise UserError(
                f"The evidence '{evidence.title}' shares no gene with the cohort. It names "
                f"{some(evidence.values.index, 3)}; the cohort has {some(features, 3)}."
            )
        # The run's folder travels as a checkpoint, and the other run's sample ids must not travel with it.
        shelf.write(Evidence(evidence.title, evidence.values), file)


def _require_other_people(origin: Origin, cohort: Cohort, samples: pd.DataFrame) -> None:
    """Samples that were imported again, perhaps under other ids, are known by their values."""
    sheet = cohort.samples
    if origin.cohort_checksum == cohort.checksum:
        is_theirs = sheet.index.astype(str).isin(origin.samples)
    else:
        hashes = fingerprints(cohort.layers, origin.features)
        is_theirs = sheet.index.isin(hashes[SAMPLE_ID][hashes["fingerprint"].isin(origin.fingerprints)])
    donors = pd.Series(cohort.design.donors(sheet), sheet.index)
    shared = donors[samples.index].isin(donors[is_theirs]).sum()
    if shared:
        raise UserError(
            f"The run '{origin.run}' was trained on the people of {shared} of these {len(samples)} samples. As "
            "evidence it would count them twice, and make chance findings look certain. Use a run on other people."
        )
