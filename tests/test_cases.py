"""Small invented files in real layouts, each with its right reading. cases/README.md explains the keys."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.data import checks
from gnnrai.data.tasks.survival_columns import read_survival
from gnnrai.jobs.choices import build_spec
from gnnrai.jobs.queue import submit
from gnnrai.models.preprocessing import Preprocessor
from gnnrai.readers.gene_sets import read_gene_sets
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.network import read_network
from gnnrai.readers.sheet import read_sheet
from gnnrai.sources import guesses
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.symbols import one_column_per_gene

CASES = sorted(path.parent for path in Path(__file__).parent.glob("cases/*/expected.json"))
SETS = {"sample_ids", "features", "ids", "samples_in_all_layers", "normal_samples"}
CONTAINED = {"features_include": "features", "numeric_columns": "numeric_columns", "without_outcome": "without_outcome"}
ABSENT = {"features_exclude": "features", "not_samples": "sample_ids", "not_nodes": "nodes"}
POLICY = {"or_refuse_mentioning", "time_rel_tol", "among_genes"}


def matrix_facts(path):
    matrix = read_matrix(path)
    table = one_column_per_gene(guesses.layer_name(matrix), matrix.values, Ledger())
    stored = gnnrai.import_cohort(f"only {path.name}", {guesses.layer_name(matrix): path})
    return {
        "table": table,
        "notes": stored.about.notes,
        "n_samples": len(table),
        "sample_ids": list(table.index),
        "n_features": table.shape[1],
        "features": list(table),
        "features_unique": table.columns.is_unique,
        "n_missing": table.isna().sum().sum(),
        "must_not_log_transform": np.allclose(*stored.layers.values(), table, equal_nan=True),
    }


def survival_facts(table):
    known = table.dropna(subset="event")
    return {
        "n_with_outcome": len(known),
        "n_events": known["event"].sum(),
        "events": known["event"].to_dict(),
        "times_months": known["time_months"].to_dict(),
        "without_outcome": table.index.difference(known.index),
    }


def sheet_facts(files, choose):
    sheet, notes = read_sheet(files[0]), []
    table = sheet.typed([sheet.cells.columns[0], choose["event"]]).set_index(sheet.cells.columns[0])
    survival = read_survival(
        table, choose.get("time", "days_to_death"), choose["event"], None, notes, choose.get("event_value")
    )
    facts = {"n_rows": len(table), "ids": list(table.index), "numeric_columns": list(table.select_dtypes("number"))}
    return facts | survival_facts(survival) | {"notes": notes}


def cohort_facts(files, choose):
    matrix, sheet, other = [*files, *files, *files][:3]
    if len(files) > 3:
        cohort = gnnrai.import_study("case", matrix.parent)
        return survival_facts(cohort.samples) | {
            "n_matched": len(cohort.samples),
            "samples_in_all_layers": cohort.samples.index[cohort.has_layers().all(axis=1)],
            "patient_of": cohort.samples["PATIENT_ID"].to_dict(),
        }
    options = {key: value for key, value in choose.items() if key != "classes"}
    options |= dict(zip(("case", "control"), choose.get("classes", ()), strict=False))
    cohort = gnnrai.import_cohort("case", {"mrna": matrix}, sheet, **options)
    samples, design = cohort.samples, cohort.design
    facts = matrix_facts(matrix) | {"n_matched": len(samples), "cohort": cohort}
    facts["table"] = facts["table"].rename(
        index=cohort.ledger.set_index("id")["became"].loc[lambda it: it != ""].to_dict()
    )
    if design.kind == "survival":
        donors = pd.Series(design.donors(samples), samples.index)
        return (
            facts
            | survival_facts(samples)
            | {
                "donors": donors,
                "n_patients": donors.nunique(),
                "n_patients_with_event": donors[samples["event"] == 1].nunique(),
                "normal_samples": samples.index[samples["event"].isna()],
            }
        )
    labels = samples[design.label][design.task.is_known(samples)]
    facts |= {
        "labels": labels.to_dict(),
        "class_counts": Counter(labels),
        "without_outcome": samples.index.difference(labels.index),
    }
    facts["finite_after_scaling"] = all(
        np.isfinite(
            Preprocessor.fit(cohort.layers, samples.drop(one), (), (), True).apply(cohort.layers, samples).values[0]
        ).all()
        for one in samples.index
    )
    if other.suffix == ".gmt":
        submit(build_spec(cohort, gene_sets=other), "planned")
        facts["set_overlap"] = checks.coverage(cohort, read_gene_sets(other)).set_index("gene_set")["in mrna"].to_dict()
    return facts


def network_facts(files, _):
    edges = read_network(files[0]).edges
    return {
        "pairs": {frozenset(pair) for pair in edges[["source", "target"]].to_numpy()},
        "nodes": {*edges["source"], *edges["target"]},
    }


def gene_set_facts(files, _):
    sets = read_gene_sets(files[0]).sets
    return {"n_sets": len(sets), "sets": sets}


READERS = {
    "matrix": lambda files, _: matrix_facts(files[0]),
    "samples": sheet_facts,
    "cohort": cohort_facts,
    "network": network_facts,
    "gene_sets": gene_set_facts,
}


def cell(table, sample, gene):
    return table.at[sample, next(name for name in np.atleast_1d(gene) if name in table)]


def check(facts, expect, folder):
    table = facts.get("table")
    pairs = {pair for pair in facts.get("pairs", ()) if pair <= set(expect.get("among_genes", pair))}
    for key, wanted in expect.items():
        if key in SETS:
            assert set(facts[key]) == set(wanted)
        elif key in CONTAINED:
            assert set(wanted) <= set(facts[CONTAINED[key]])
        elif key in ABSENT:
            assert not set(wanted) & set(facts[ABSENT[key]])
        elif key == "values":
            assert [cell(table, *place) for *place, _ in wanted] == pytest.approx([row[-1] for row in wanted], rel=1e-9)
        elif key == "values_between":
            assert all(low <= cell(table, *place) <= high for *place, low, high in wanted)
        elif key == "missing":
            assert all(np.isnan(cell(table, *place)) for place in wanted)
        elif key == "value_range":
            assert wanted[0] <= table.min().min() <= table.max().max() <= wanted[1]
        elif key == "sample_ids_contain":
            assert all(table.index.str.contains(token).sum() == 1 for token in wanted)
        elif key == "warn_mentions":
            assert all(word in " ".join(facts["notes"]) for word in wanted)
        elif key in ("n_edges", "edges"):
            assert len(pairs) == wanted if key == "n_edges" else pairs == set(map(frozenset, wanted))
        elif key in ("times_months", "events"):
            assert {name: facts[key][name] for name in wanted} == pytest.approx(
                wanted, rel=expect.get("time_rel_tol", 1e-6)
            )
        elif key == "layers":
            for name, own in wanted.items():
                check(matrix_facts(folder / name), own, folder)
        elif key == "never_in_different_folds":
            assert all(facts["donors"][list(group)].nunique() == 1 for group in wanted)
        elif key == "same_prediction":
            run = gnnrai.train(facts["cohort"], ensemble=1, epochs=2)
            new = gnnrai.import_cohort("new", {"mrna": folder / "new_expression.tsv"})
            scores = pd.concat(gnnrai.predict(run, it) for it in (facts["cohort"], new)).set_index("sample_id")["score"]
            assert [scores[a] for a, _ in wanted] == pytest.approx([scores[b] for _, b in wanted], abs=1e-5)
        elif key not in POLICY:
            assert facts[key] == wanted, key


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder):
    case = json.loads((folder / "expected.json").read_text())
    arguments = [folder / name for name in case["files"]], case.get("choose", {})
    if "refuse" in case:
        with pytest.raises(gnnrai.UserError) as refusal:
            READERS[case["kind"]](*arguments)
        assert all(word.lower() in str(refusal.value).lower() for word in case["refuse"]["must_mention"])
    else:
        check(
            READERS[case["kind"]](*arguments),
            case["expect"] | {key: case[key] for key in ["same_prediction"] if key in case},
            folder,
        )
