import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gnnrai
from gnnrai import UserError
from gnnrai.readers import limits
from gnnrai.readers.gene_sets import read_gene_sets
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.network import read_network

IDS = [f"Zoë-{number:02}" for number in range(8)]
VALUES = pd.DataFrame(np.random.default_rng(0).uniform(-2, 12, (8, 4)).round(2), IDS, ["TP53", "APP", "MDK", "EGFR"])
VALUES.iloc[2, 1] = np.nan
SHEET = pd.DataFrame(
    {"status": ["AD", "control"] * 4, "age": np.arange(8) + 70.5, "site": ["São Paulo, Brazil", "Köln"] * 4}, IDS
)

styles = st.fixed_dictionaries(
    {
        "separator": st.sampled_from([",", "\t", ";", " "]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "missing": st.sampled_from(["NA", "", "NaN", "#N/A"]),
        "title": st.sampled_from([None, "bare", "padded"]),
        **{flag: st.booleans() for flag in ("quoted", "comma", "gaps", "padding", "zipped")},
    }
)


def saved(path, frame, style):
    def cell(value):
        if isinstance(value, str):
            return f" {value} " if style["padding"] else value
        if np.isnan(value):
            return style["missing"] or ("NA" if style["separator"] == " " else "")
        return str(value).replace(".", "," if style["comma"] else ".")

    rows = [["id", *frame.columns], *([cell(value) for value in row] for row in frame.itertuples())]
    empty = [""] * len(rows[0])
    if style["gaps"]:
        rows = [*rows[:3], [], *rows[3:], empty, empty]
    if style["title"]:
        rows = [["Table_S1", *(empty[1:] if style["title"] == "padded" else [])], [], *rows]
    text, quoting = io.StringIO(), csv.QUOTE_ALL if style["quoted"] else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=style["separator"], lineterminator=style["line_end"], quoting=quoting).writerows(rows)
    content = text.getvalue().encode(style["encoding"])
    path = path.with_suffix(".gz" if style["zipped"] else ".txt")
    path.write_bytes(gzip.compress(content) if style["zipped"] else content)
    return path


@given(styles, styles, st.booleans(), st.permutations(range(8)))
def test_however_files_are_saved_the_cohort_is_the_same(tmp_path, matrix_style, sheet_style, turned, order):
    values = VALUES.iloc[order]
    matrix = saved(tmp_path / "matrix", values.T if turned else values, matrix_style)
    cohort = gnnrai.import_cohort("own", {"mrna": matrix}, saved(tmp_path / "sheet", SHEET, sheet_style), "Status")
    pd.testing.assert_frame_equal(cohort.layers["mrna"], VALUES.astype("float32"), check_names=False)
    pd.testing.assert_frame_equal(cohort.samples, SHEET, check_names=False)
    assert cohort.design.classes == ("control", "AD")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gene,a,b\nTP53,1,2\nAPP,1\nMDK,1,2", "line 3"),
        ("gene,a,b\nTP53,1,2\nAPP,1,2,3\nMDK,1,2", "line 3"),
        ("gene,a,b\nTP53,1,2\nAPP,1,<0.5\nMDK,1,2", "line 3, column 'b'"),
        ("gene,a,a\nTP53,1,2\nAPP,3,4", "twice"),
        ("gene\ta\tb\nTP53\t1,234\t2,345\nAPP\t3,456\t4", "decimal comma"),
        ('gene,a,b\n"TP53,1,2\nAPP,1,2', "never closed"),
        ("gene,a,b\n", "no values"),
        ("a,b,c\n1.5,2,3\n2.5,1,2", "values, not ids"),
        ("", "no table"),
        ("\0\1\2\3", "not a text file"),
    ],
)
def test_a_bad_matrix_names_its_fault(file, text, words):
    with pytest.raises(UserError, match=words):
        read_matrix(file(text))


@pytest.mark.parametrize(
    "text",
    [
        "a,b,gene\n1.5,2,TP53\n3,4,APP",
        ",gene,a,b\n1,TP53,1.5,2\n2,APP,3,4",
        "gene,a,b,Mean\nTP53,1.5,2,1.75\nAPP,3,4,3.5\nTotal,4.5,6,5.25",
    ],
)
def test_ids_are_found_and_totals_are_not_data(file, text):
    assert read_matrix(file(text)).values.to_dict() == {"TP53": {"a": 1.5, "b": 2}, "APP": {"a": 3, "b": 4}}


def test_the_size_limit_holds_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"a,b\n" * 1000))
    with pytest.raises(UserError, match="limit"):
        read_matrix(tmp_path / "big.gz")


def test_sample_columns_inside_a_matrix_are_never_features(tmp_path):
    VALUES.join(SHEET).assign(status=[1, 0] * 4, sex=[1, 2] * 4).to_csv(tmp_path / "all.csv")
    cohort = gnnrai.import_cohort("own", {"mrna": tmp_path / "all.csv"}, tmp_path / "all.csv", "status")
    assert list(cohort.layers["mrna"]) == list(VALUES)


def test_a_failed_import_stores_nothing_and_a_name_is_never_overwritten(tmp_path, home):
    VALUES.to_csv(tmp_path / "m.csv")
    SHEET.to_csv(tmp_path / "s.csv")
    files = {"mrna": tmp_path / "m.csv"}, tmp_path / "s.csv"
    with pytest.raises(UserError, match="No sample has status = MCI"):
        gnnrai.import_cohort("own", *files, "status", case="MCI")
    assert not home.exists()
    gnnrai.import_cohort("own", *files, "status")
    with pytest.raises(UserError, match="taken"):
        gnnrai.import_cohort("own", *files, "site", control="Köln")


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("TP53,MDM2\nAPP,MDK", [1, 1]),
        ("Source\tTarget\ntp53\tENSG00000135679\nAPP\tMDK\nAPP\tMDK\nAPP\tAPP", [1, 1]),
        ("left;right;w\nTP53;MDM2;0,5\nAPP;MDK;2", [0.5, 2]),
        ("importance,target,TF\n0.5,MDM2,TP53\n2,MDK,APP", [0.5, 2]),
        ("TP53 MDM2 0.5\nAPP MDK 2", [0.5, 2]),
        ("TP53\tbinds\tMDM2\nAPP\tcuts\tMDK", [1, 1]),
        (",gene1,gene2,year,score\n0,TP53,MDM2,1999,0.5\n1,APP,MDK,2001,2", [0.5, 2]),
    ],
)
def test_edge_lists(file, text, weights):
    assert read_network(file(text)).edges.to_dict("list") == {
        "source": ["TP53", "APP"],
        "target": ["MDM2", "MDK"],
        "weight": weights,
    }


def test_gene_sets_map_ids_and_drop_repeats(file):
    assert read_gene_sets(file("a, b\t\ttp53\tTP53\tSEPT2\t\t\r\n\r\nc\tx\tQ")).sets == {
        "a, b": ["TP53", "SEPTIN2"],
        "c": ["Q"],
    }


@pytest.mark.parametrize(("column", "group"), [("Donor_ID", "Donor_ID"), ("notes", "patient barcode")])
def test_an_undeclared_donor_is_found_and_normal_tissue_has_no_survival(tmp_path, column, group):
    ids = [f"TCGA-00-Z00{n}-01" for n in range(6)] + ["TCGA-00-Z000-02", "TCGA-00-Z001-11"]
    VALUES.set_axis(ids).to_csv(tmp_path / "m.csv")
    pd.DataFrame({column: [0, 1, 2, 3, 4, 5, 0, 1], "months": range(5, 85, 10), "dead": 1}, ids).to_csv(
        tmp_path / "s.csv"
    )
    cohort = gnnrai.import_cohort("own", {"mrna": tmp_path / "m.csv"}, tmp_path / "s.csv", time="months", event="dead")
    assert cohort.design.group == group
    assert cohort.design.donors(cohort.samples).tolist() == [0, 1, 2, 3, 4, 5, 0, 1]
    assert cohort.design.task.is_known(cohort.samples).tolist() == [True] * 7 + [False]
