"""Do the top genes hold up in other people more often than limma's? Writes the tables of docs/benchmarks.md.

Each draw takes a small study from a cohort, and sets half as many samples again aside. A top gene holds up if, in all
the remaining people, limma finds it with the same sign and p < 0.05. The study is planned and listed as any run is,
with the default settings, and no model is trained. Give it an empty workspace with GNNRAI_HOME.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markdown_table import header, row

import gnnrai
from gnnrai.analysis.gene_tests import effects_table, feature_tests
from gnnrai.jobs.choices import build_spec
from gnnrai.names import SAMPLE_ID
from gnnrai.pipeline.gene_list import write_gene_list
from gnnrai.pipeline.plan import write_plan
from gnnrai.sources import library

TOP = 100
DRAWS = 20
SEED = 2024
NETWORK = "pathway-commons-9"
EVIDENCE = "ad-effects"
LANDMARKS = {"bader-csf": ["MAPT", "YWHAG"], "uw-brain": ["APP", "MDK"]}


@dataclass(frozen=True)
class Study:
    """`outcome` makes the outcome's columns from the cohort's sheet. `genes` keeps only the most variable."""

    title: str
    cohort: str
    layers: tuple[str, ...]
    outcome: Callable[[pd.DataFrame], pd.DataFrame]
    samples: int
    genes: int | None = None


def classes(column: str, *cases: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda sheet: sheet[column].dropna().isin(cases).map({True: "case", False: "control"}).to_frame("label")


def number(column: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda sheet: sheet[column].dropna().to_frame("value")


def survival(sheet: pd.DataFrame) -> pd.DataFrame:
    return sheet[["os_months", "os_event"]].dropna()


LATE_STAGE = classes("stage", "Stage III", "Stage IV")
MRNA = ("mrna",)
ALL_LAYERS = ("mrna", "methylation", "cnv")
MAIN = [
    Study("`bader-csf`, diagnosis", "bader-csf", ("protein",), classes("diagnosis", "AD"), 40),
    Study("`uw-brain`, diagnosis", "uw-brain", ("protein",), classes("diagnosis", "AD"), 16),
    Study("`tcga-lgg` mRNA, grade", "tcga-lgg", MRNA, classes("grade", "G3"), 50),
    Study("`tcga-kirc` mRNA, stage III or IV", "tcga-kirc", MRNA, LATE_STAGE, 60),
    Study("`glioma-freije`, grade", "glioma-freije", MRNA, classes("grade", "IV"), 20, genes=4000),
]
OTHERS = [
    Study("`glioma-phillips`, grade", "glioma-phillips", MRNA, classes("grade", "IV"), 20, genes=4000),
    Study("`tcga-kirc` mRNA, survival", "tcga-kirc", MRNA, survival, 70),
    Study("`tcga-lgg` mRNA, survival", "tcga-lgg", MRNA, survival, 60),
    Study("`tcga-kirc`, three layers, stage", "tcga-kirc", ALL_LAYERS, LATE_STAGE, 60),
    Study("`bader-csf`, age", "bader-csf", ("protein",), number("age"), 40),
    Study("`tcga-kirc` mRNA, sex", "tcga-kirc", MRNA, classes("sex", "male"), 80),
]
OUTCOME_OPTIONS: dict[str, dict[str, Any]] = {
    "label": {"label": "label", "case": "case", "control": "control"},
    "value": {"value": "value"},
    "os_months": {"time": "os_months", "event": "os_event"},
}


def imported(study: Study, data: Path) -> gnnrai.Cohort:
    folder = data / "cohorts" / study.cohort
    sheet = study.outcome(pd.read_csv(folder / "samples.csv", index_col=0))
    layers = {name: pd.read_csv(folder / f"{name}.csv.gz", index_col=0) for name in study.layers}
    sheet = sheet[sheet.index.isin(layers[study.layers[0]].index)]
    with tempfile.TemporaryDirectory() as scratch:
        files = {name: Path(scratch) / f"{name}.csv" for name in [*layers, "samples"]}
        for name, values in layers.items():
            if study.genes:
                values = values[values.var().nlargest(study.genes).index]
            values[values.index.isin(sheet.index)].to_csv(files[name])
        sheet.to_csv(files["samples"])
        sheet_file = files.pop("samples")
        return gnnrai.import_cohort(study.title, files, sheet_file, **OUTCOME_OPTIONS[sheet.columns[0]])


def our_list(cohort: str, **choices: Any) -> pd.DataFrame:
    """The first step of a run, which is all that its ranks and q-values depend on."""
    with tempfile.TemporaryDirectory() as folder:
        write_plan(build_spec(cohort, **choices), Path(folder))
        run = gnnrai.Run(Path(folder))
        write_gene_list(run, run.cohort())
        return run.biomarkers()


def limma_list(cohort: gnnrai.Cohort, ids: pd.Index) -> pd.DataFrame:
    """limma's test, or Cox's, of the values as they were imported."""
    parts = []
    for layer, values in cohort.layers.items():
        tests = feature_tests(values, cohort.samples.loc[ids], cohort.design)
        parts.append(effects_table(tests, values.columns, cohort.design.task).assign(layer=layer))
    return pd.concat(parts).sort_values("plain_p")


def held_up(ranked: pd.DataFrame, in_others: pd.DataFrame) -> float:
    top = ranked.head(TOP).merge(in_others, "left", ["gene", "layer"], suffixes=("", "_again"))
    return float(((top["effect"] * top["effect_again"] > 0) & (top["plain_p_again"] < 0.05)).mean())


def shuffled_in_proportion(cohort: gnnrai.Cohort, rng: np.random.Generator) -> pd.Index:
    """The samples in a random order, of which any first part has the outcome's groups in their usual shares."""
    groups = cohort.design.task.groups(cohort.samples).cat.codes.sample(frac=1, random_state=rng)
    by_group = groups.groupby(groups)
    return ((by_group.cumcount() + 0.5) / by_group.transform("size")).sort_values(kind="stable").index


def compare(studies: list[Study], data: Path, draws: int, seed: int, choices: dict[str, dict[str, Any]]) -> None:
    header("Task", "Samples", "limma", "limma with 1.5 times the samples", *choices)
    means = []
    for study in studies:
        is_stored = study.title in library.available(gnnrai.Cohort)
        cohort = gnnrai.load_cohort(study.title) if is_stored else imported(study, data)
        rng = np.random.default_rng(seed)
        shares = []
        for _ in range(draws):
            ids = shuffled_in_proportion(cohort, rng)
            small = ids[: study.samples]
            larger = ids[: study.samples * 3 // 2]
            lists = [limma_list(cohort, small), limma_list(cohort, larger)]
            lists += [our_list(cohort.name, keep={SAMPLE_ID: small}, **options) for options in choices.values()]
            in_others = limma_list(cohort, ids.drop(larger))
            shares.append([held_up(ranked, in_others) for ranked in lists])
        means.append(np.mean(shares, axis=0))
        row(study.title, str(study.samples), *cells(means[-1]))
    if len(studies) > 1:
        row("**Mean**", "", *cells(np.mean(means, axis=0)))


def cells(shares: np.ndarray) -> list[str]:
    limma, *others = shares
    return [f"{limma:.3f}", *(f"{share:.3f} ({share - limma:+.3f})" for share in others)]


def landmarks() -> None:
    """The ranks of well-known genes, in the catalogue's whole cohorts."""
    header("Cohort", "Choices", "Ranks", "Genes at q ≤ 0.05", "By limma's q")
    variants: dict[str, dict[str, Any]] = {
        "default": {},
        "not adjusted": {"adjust_for": ["none"]},
        "with evidence": {"evidence": EVIDENCE},
    }
    for cohort, genes in LANDMARKS.items():
        for title, choices in variants.items():
            table = our_list(cohort, **choices).set_index("gene")
            ranks = ", ".join(f"{gene} {table.at[gene, 'rank']}" for gene in genes)
            hits = (table[["q_value", "plain_q"]] <= 0.05).sum()
            row(f"`{cohort}`", title, ranks, *map(str, hits))


def main() -> None:
    parts = ["main", "evidence", "landmarks", "others"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds mirror/ (the catalogue's files) and cohorts/")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the tables to write")
    parser.add_argument("--draws", type=int, default=DRAWS)
    parser.add_argument("--seed", type=int, default=SEED)
    arguments = parser.parse_args()
    os.environ["GNNRAI_MIRROR"] = str(arguments.data / "mirror")
    gnnrai.fetch(NETWORK)
    draws = (arguments.data, arguments.draws, arguments.seed)
    if "main" in arguments.only:
        compare(MAIN, *draws, {"gnnrai": {}})
    if "evidence" in arguments.only:
        compare(MAIN[:2], *draws, {f"gnnrai with `{EVIDENCE}`": {"evidence": EVIDENCE}})
    if "landmarks" in arguments.only:
        landmarks()
    if "others" in arguments.only:
        compare(OTHERS, *draws, {"gnnrai": {}})


if __name__ == "__main__":
    main()
