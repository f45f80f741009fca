"""Files as the programs of proteomics and array labs write them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai import LayerFile, UserError
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.sheet import read_sheet

REPORTS = Path(__file__).parents[1] / "reports"
SAMPLES = [f"K0{number}" for number in range(1, 9)]


def imported(case, file_name, with_sheet, kind="protein", **options):
    folder = REPORTS / case
    sheet = (folder / "samples.csv", "diagnosis") if with_sheet else ()
    cohort = gnnrai.import_cohort(file_name, {kind: LayerFile(folder / file_name, **options)}, *sheet)
    return cohort.layers[kind]


@pytest.mark.parametrize("with_sheet", [True, False])
@pytest.mark.parametrize(
    ("case", "file_name", "apoe", "gaps"),
    [
        ("fragpipe-combined-protein", "combined_protein.tsv", 20, [("K02", "CLU")]),
        ("spectronaut-pivot", "report.tsv", 20, [("K02", "CLU")]),
        ("spectronaut-pivot", "report-quantity-only.tsv", 20, [("K02", "CLU")]),
        ("olink-long", "npx.csv", 4.25, []),
        ("olink-wide", "npx.csv", 4.25, []),
        ("somascan-adat", "study.adat", 10, []),
    ],
)
def test_proteomics_exports(case, file_name, apoe, gaps, with_sheet):
    layer = imported(case, file_name, with_sheet)
    assert (list(layer.index), layer.shape[1]) == (SAMPLES, 12)
    assert layer.at["K01", "APOE"] == pytest.approx(apoe)
    is_gap = layer.isna().stack()
    assert list(is_gap.index[is_gap]) == gaps


@pytest.mark.parametrize("with_sheet", [True, False])
@pytest.mark.parametrize("file_name", ["beta-geo.tsv", "beta-genomestudio.tsv"])
def test_detection_p_values_are_no_samples(file_name, with_sheet):
    case = "illumina-detection-pval"
    manifest = REPORTS / case / "manifest.csv"
    layer = imported(case, file_name, with_sheet, "methylation", annotation=manifest)
    assert layer.shape == (8, 6)
    assert layer.at["K01", "APOE"] == pytest.approx(0.3)
    pd.testing.assert_frame_equal(layer, imported(case, "beta-plain.tsv", True, "methylation", annotation=manifest))


def test_a_beta_value_that_was_not_detected_is_missing_but_an_intensity_is_low(file):
    text = "ID_REF,A1,Detection.Pval,A2,Detection.Pval.1\ncg1,{},0,0.5,0.2\ncg2,0.7,0,0.1,0\n"
    assert read_matrix(file(text.format(0.2))).values.isna().to_numpy().tolist() == [[False, False], [True, False]]
    assert read_matrix(file(text.format(250))).values.notna().all(axis=None)


def test_a_carriage_return_inside_a_geo_cell(file):
    folder = REPORTS / "geo-carriage-return"
    plain = folder / "plain_series_matrix.txt"
    pd.testing.assert_frame_equal(read_matrix(folder / "series_matrix.txt").values, read_matrix(plain).values)
    lines = ['!Sample_geo_accession\t"G1"\t"G2"', '!Sample_characteristics_ch1\t"note: a\rb"\t"note: c"']
    path = file("\n".join([*lines, "!series_matrix_table_begin", "ID_REF\tG1\tG2", "1_at\t1\t2"]))
    assert read_sheet(path).cells["note"].tolist() == ["a b", "c"]


def test_the_format_tells_the_kind_and_scale_whatever_the_layer_is_called():
    cohort = gnnrai.import_cohort("own", {"plasma": REPORTS / "olink-wide" / "npx.csv"})
    assert cohort.kind_of("plasma") == "protein"
    assert cohort.about.scales["plasma"].scale == "logged"


def test_another_block_can_be_picked():
    path = REPORTS / "fragpipe-combined-protein" / "combined_protein.tsv"
    assert read_matrix(path, value_column="intensity").values["APOE"].to_dict().keys() == set(SAMPLES)
    assert read_matrix(path, value_column="intensity").values.at["K01", "APOE"] == 1782578
    with pytest.raises(UserError, match="no column 'iBAQ'"):
        read_matrix(path, value_column="iBAQ")


def test_olink_explore_keeps_assays_apart_and_leaves_out_controls(tmp_path):
    assays = pd.DataFrame(
        [
            ("OID1", "P05231", "IL6", "assay"),
            ("OID2", "P05231", "IL6", "assay"),
            ("OID3", "P15514", "AR", "assay"),
            ("OID4", "P29459_P29460", "IL12A_IL12B", "assay"),
            ("OID5", "NT-proBNP", "NT-proBNP", "assay"),
            ("OID6", "EXT1", "Extension control 1", "ext_ctrl"),
        ],
        columns=["OlinkID", "UniProt", "Assay", "AssayType"],
    )
    wells = pd.DataFrame({"SampleID": ["S1", "S2", "PC", "PC"], "SampleType": ["SAMPLE"] * 2 + ["PLATE_CONTROL"] * 2})
    rows = wells.merge(assays, "cross").assign(Count=range(100, 124), NPX=np.arange(24) / 4, SampleQC="PASS")
    rows.loc[7, "SampleQC"] = "WARN"
    rows.astype({"SampleID": "category"}).to_parquet(tmp_path / "npx.parquet")
    matrix = read_matrix(tmp_path / "npx.parquet")
    assert list(matrix.values) == ["IL6|OID1", "IL6|OID2", "AREG", "IL12A IL12B|OID4", "NT-proBNP"]
    assert matrix.values["AREG"].to_dict() == {"S1": 0.5, "S2": 2}
    assert matrix.left_out == {"control wells": ["PC"], "control assays": ["OID6"]}
    assert "QC warning: S2" in " ".join(matrix.notes)


def test_an_adat_file_is_its_own_sheet_without_the_calibrator():
    cells = read_sheet(REPORTS / "somascan-adat" / "study.adat").cells
    assert cells["SampleId"].tolist() == SAMPLES


def test_a_dia_nn_report_gives_each_protein_group_once(file):
    header = (
        "File.Name\tRun\tProtein.Group\tGenes\tPG.Quantity\tPG.MaxLFQ\tPrecursor.Id\tPG.Q.Value\tPrecursor.Quantity"
    )
    rows = [
        "D:\\a.raw\ta\tP02649\tAPOE\t1\t100\tAAK2\t0.001\t7",
        "D:\\a.raw\ta\tP02649\tAPOE\t1\t100\tCCK2\t0.001\t8",
        "D:\\a.raw\ta\tP10909\t\t1\t0\tDDK2\t0.001\t9",
        "D:\\b.raw\tb\tP02649\tAPOE\t1\t300\tAAK2\t0.2\t7",
        "D:\\b.raw\tb\tP10909\t\t1\t400\tDDK2\t0.001\t7",
    ]
    values = read_matrix(file("\n".join([header, *rows]))).values
    assert values.fillna(-1).to_dict() == {"APOE": {"a": 100, "b": -1}, "CLU": {"a": -1, "b": 400}}


@pytest.mark.parametrize(
    "text",
    [
        "Code.Class,Name,Accession,S1,S2\nPositive,POS_A(128),E1,900,800\nEndogenous,TP53,N1,5,6\nHousekeeping,ACTB,N2,7,9",
        "Probe Name,NS Probe ID,Class Name,Avg Count,S1.RCC,S2.RCC\nTP53,a,Endogenous,5.5,5,6\n"
        "ACTB,b,Housekeeping,8,7,9\nNEG_A,c,Negative,1,1,1",
        "sample,CodeClass,Name,count\nS1,Endogenous,TP53,5\nS1,Housekeeping,ACTB,7\nS1,Negative,NEG_A,1\n"
        "S2,Endogenous,TP53,6\nS2,Housekeeping,ACTB,9\nS2,Negative,NEG_A,2",
        "Accession,Gene Symbol,# PSMs,Abundances (Normalized): S1,Abundances (Normalized): S2,Abundance: F1: S1\n"
        "P04637,TP53,3,5,6,1\nP60709,ACTB,4,7,9,1",
    ],
    ids=["NanoString", "nSolver", "long NanoString", "Proteome Discoverer"],
)
def test_other_programs(file, text):
    assert read_matrix(file(text)).values.to_dict() == {"TP53": {"S1": 5, "S2": 6}, "ACTB": {"S1": 7, "S2": 9}}


MAF = """#version 2.4
{comment}
Hugo_Symbol\tEntrez_Gene_Id\tVariant_Classification\tTumor_Sample_Barcode\tMutation_Status\tt_depth
TP53\t7157\tMissense_Mutation\tT1\tSomatic\t30
TP53\t7157\tNonsense_Mutation\tT1\tSomatic\t41
KRAS\t3845\tSilent\tT1\tSomatic\t52
KRAS\t3845\tIn_Frame_Del\tT2\t\t17
BRCA1\t672\tFrame_Shift_Del\tT2\tGermline\t60
Unknown\t0\tIGR\tT2\tSomatic\t33
EGFR\t1956\t3'UTR\tT3\tSomatic\t28
"""
MUTATED = {"T1": [0, 1], "T2": [1, 0], "T3": [0, 0]}


def test_a_mutation_list_counts_somatic_changes_to_proteins(file):
    cohort = gnnrai.import_cohort("own", {"snv": file(MAF.format(comment=""))})
    assert cohort.kind_of("snv") == "mutation"
    assert list(cohort.layers["snv"]) == ["KRAS", "TP53"]
    assert cohort.layers["snv"].T.to_dict("list") == MUTATED
    assert "3 mutations count" in " ".join(cohort.about.notes)


@pytest.mark.parametrize(
    "listing", ["id,age\nt1,50\nt2,60\nt4,70", "sample\nT1\nT4", "stable_id: x\ncase_list_ids: T1\tT4", None]
)
def test_a_sequenced_sample_without_mutations_is_zero(file, listing):
    path = file(MAF.format(comment="" if listing else "#sequenced_samples: T1 T2 T3 T4"))
    values = LayerFile(path, sequenced=file(listing, "sequenced.txt") if listing else None).read().values
    assert values.rename(index=str.upper).T.to_dict("list") == MUTATED | {"T4": [0, 0]}
