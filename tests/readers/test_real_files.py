"""Public files as their programs wrote them, each against a plain reading with pandas."""

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai import LayerFile
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.sheet import read_sheet


@pytest.fixture
def real(public_data):
    if not (public_data / "real").is_dir():
        pytest.skip("The public data has no folder of real files.")
    return public_data / "real"


def test_olink_workbook(real):
    sheet = real / "olink_npx_data1_meta.csv"
    cohort = gnnrai.import_cohort("own", {"plasma": real / "olink_npx_data1.xlsx"}, sheet, "Treatment")
    layer = cohort.layers["plasma"]
    cells = pd.read_excel(real / "olink_npx_data1.xlsx", header=3, index_col=0)
    assert (layer.shape, cohort.kind_of("plasma")) == ((156, 184), "protein")
    np.testing.assert_allclose(layer, cells.loc[layer.index].iloc[:, :184].astype(float), rtol=1e-6)
    assert layer.columns[cells.columns.get_indexer(["IL8", "MCP-3", "FGF-5"])].tolist() == ["CXCL8", "CCL7", "FGF5"]


def test_somascan(real):
    path = real / "example_data10.adat"
    cohort = gnnrai.import_cohort("own", {"protein": path}, path, "Sex", control="F")
    cells = pd.read_csv(path, sep="\t", skiprows=45, header=None, dtype=str)
    aptamers = cells.iloc[:20, 34:].set_index(34).T
    is_human_protein = (aptamers["Type"] == "Protein") & (aptamers["Organism"] == "Human")
    expected = cells.loc[cells[7] == "Sample", aptamers.index[is_human_protein]].astype(float)
    assert expected.shape == (9, 4979)
    np.testing.assert_allclose(cohort.layers["protein"], np.log2(expected + 1), rtol=1e-6)
    assert cohort.samples["Age"].tolist()[:3] == [76, 55, 47]


def test_fragpipe(real):
    path = real / "fragpipe_combined_protein.tsv"
    cells = pd.read_csv(path, sep="\t").query("not Protein.str.startswith('contam_')").set_index("Gene")
    expected = cells.filter(like="MaxLFQ").replace(0, np.nan).rename(columns=lambda title: title.split()[0]).T
    pd.testing.assert_frame_equal(read_matrix(path).values, expected, check_names=False)
    layer = gnnrai.import_cohort("own", {"protein": path}).layers["protein"]
    np.testing.assert_allclose(layer["ADNP"], np.log2(expected["Adnp"] + 1), rtol=1e-6)


def test_spectronaut_long_report(real):
    path = real / "spectronaut_results.tsv"
    cohort = gnnrai.import_cohort("own", {"protein": path}, real / "spectronaut_metadata.xlsx")
    rows = pd.read_csv(path, sep="\t")
    expected = rows.pivot_table("PG.Quantity", "R.FileName", "PG.ProteinGroups", sort=False)
    assert list(cohort.layers["protein"].index) == list(expected.index)
    np.testing.assert_allclose(cohort.layers["protein"], np.log2(expected + 1), rtol=1e-6)


def test_mutation_list(real):
    path = real / "tcga_laml.maf.gz"
    sheet = real / "tcga_laml_annot.tsv"
    rows = pd.read_csv(path, sep="\t")
    rows = rows[rows["Variant_Classification"].str.match("Missense|Nonsense|Splice_Site|Frame_Shift|In_Frame")]
    expected = pd.crosstab(rows["Tumor_Sample_Barcode"], rows["Hugo_Symbol"]).clip(upper=1)
    values = read_matrix(path).values
    assert (values.shape, values.sum().sum()) == ((193, 1241), expected.sum().sum())
    np.testing.assert_array_equal(values.loc[expected.index, expected.columns], expected)
    layer = gnnrai.import_cohort("own", {"mutation": LayerFile(path, sequenced=sheet)}, sheet).layers["mutation"]
    assert (len(layer), layer["FLT3"].sum(), layer["DNMT3A"].sum()) == (200, 52, 48)


def test_antibodies(real):
    path = real / "brca_data_rppa.txt.gz"
    layer = gnnrai.import_cohort("own", {"protein": path}).layers["protein"]
    cells = pd.read_csv(path, sep="\t", index_col=0)
    np.testing.assert_allclose(layer, cells.T, rtol=1e-6)
    np.testing.assert_allclose(layer["SRC|Src_pY416"], cells.loc["SRC|Src_pY416"], rtol=1e-6)


def test_unlogged_array(real):
    layer = gnnrai.import_cohort("own", {"mrna": real / "leukemia.gct.gz"}).layers["mrna"]
    cells = pd.read_csv(real / "leukemia.gct.gz", sep="\t", skiprows=2, index_col=0).drop(columns="Description")
    assert layer.shape == (48, 9020)
    np.testing.assert_allclose(layer["AAMP"], np.log2(cells.loc["AAMP"] + 1), rtol=1e-6)


def test_old_anndata(real):
    h5py = pytest.importorskip("h5py")
    pytest.importorskip("mudata")
    path = real / "legacy.h5ad"
    with h5py.File(path) as file:
        np.testing.assert_array_equal(gnnrai.import_cohort("own", {"mrna": path}).layers["mrna"], file["X"])
    assert set(read_sheet(path).cells["phase"]) == {"G1", "S", "G2M"}
