"""Species, antibodies, sites, repeated names and dates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai import UserError
from gnnrai.data import genes
from gnnrai.data.feature_names import edges_among, genes_of, reach
from gnnrai.readers.matrix import read_matrix
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.symbols import one_column_per_gene

MOUSE = Path(__file__).parents[1] / "reports" / "mouse-symbols-wrong-human-gene"


def named(given, layer="mrna", **options):
    """Each new name with the place of its id in the list, and the notes."""
    ids = given.split() if isinstance(given, str) else given
    ledger = Ledger()
    values = one_column_per_gene(
        layer, pd.DataFrame([np.arange(len(ids))], columns=ids, dtype=float), ledger, **options
    )
    return values.iloc[0].to_dict(), " ".join(ledger.notes)


def test_mouse_genes_become_their_orthologues_and_never_a_human_alias():
    cohort = gnnrai.import_cohort("m", {"mrna": MOUSE / "mrna.csv"}, MOUSE / "samples.csv", "diagnosis")
    given = pd.read_csv(MOUSE / "mrna.csv", index_col=0)
    layer = cohort.layers["mrna"]
    for mouse, human in {"Gpi1": "GPI", "Fh1": "FH", "Hc": "C5", "Trp53": "TP53", "Car2": "CA2"}.items():
        np.testing.assert_allclose(layer[human], given.loc[mouse], rtol=1e-6)
    assert not {"PIGQ", "FLNB", "CLTC"} & set(layer)
    assert layer.shape[1] == len(given)
    assert "as mouse genes" in " ".join(cohort.about.notes)


@pytest.mark.parametrize(
    ("ids", "expected", "species"),
    [
        ("ENSMUSG00000059552.13 ENSMUSG00000036427", ["TP53", "GPI"], "mouse"),
        ("ENSRNOG00000010756 ENSRNOG00000017701", ["TP53", "ASIP"], "rat"),
        ("Tp53 Fh Actb", ["TP53", "FH", "ACTB"], "rat"),
        ("Znf423 Znf462 Pcx Hist1h4a", ["ZNF423", "ZNF462", "PC", "H4C15 H4C5|H4c1"], "mouse"),
        ("Gapdh Actb", ["GAPDH", "ACTB"], "mouse or rat"),
        ("Ins1 Ins2 Trp53 Sept2 Mcpt1", ["INS|Ins1", "INS|Ins2", "TP53", "SEPTIN2", "Mcpt1"], "mouse"),
    ],
)
def test_the_species_is_recognised_in_a_layer_of_any_name(ids, expected, species):
    names, notes = named(ids, "liver")
    assert list(names) == expected
    assert f"as {species} genes" in notes


def test_the_species_is_asked_only_where_it_matters():
    with pytest.raises(UserError, match=r"GPI1.*PIGQ.*GPI.*--species"):
        named("GAPDH ACTB GPI1")
    assert list(named("GAPDH ACTB GPI1", species="mouse")[0])[-1] == "GPI"
    assert list(named("GAPDH ACTB GPI1", species="human")[0])[-1] == "PIGQ"
    assert list(named("GAPDH ACTB CYP3A4 C9orf72 ZNF423 Gpi1")[0])[-1] == "Gpi1"
    with pytest.raises(UserError, match="human, mouse, rat"):
        named("APP", species="zebrafish")


def test_many_ids_overrule_their_letter_case():
    mouse = [symbol.upper() for symbol in sorted(genes.rodent_symbols("mouse"))[::200]]
    assert "GPI" in named([*mouse, "GPI1"])[0]
    human = [f"Znf{number}" for number in range(700, 790)]
    assert "mouse" not in named([*human, "Gapdh"])[1]


def test_antibodies_and_sites_stay_apart_and_reach_their_genes():
    expected = {
        "SRC|Src": "SRC",
        "SRC|Src_pY416": "SRC|Src_pY416",
        "MAPK1 MAPK3|MAPK_pT202_Y204": "MAPK1 MAPK3|MAPK_pT202_Y204",
        "NKX2-1|TTF1": "NKX2-1|TTF1",
        "BIRC2 |cIAP": "BIRC2|cIAP",
        "IL6|OID00482": "IL6|OID00482",
        "APP|P05067": "APP",
        "AKT1_S473": "AKT1|S473",
        "P31749-pT308": "AKT1|pT308",
        "AKT1(Ser129)": "AKT1|Ser129",
        "HER2_pY1248": "ERBB2|HER2_pY1248",
    }
    names = list(named(list(expected), "protein")[0])
    assert names == list(expected.values())
    assert genes_of(names[2]) == ("MAPK1", "MAPK3")
    assert np.array(reach(["src", "TTF1", "MAPK3"], names)).tolist() == [[0, 0, 2], [0, 1, 2]]
    rows, ends = edges_among(
        pd.DataFrame({"source": ["X", "MAPK1", "SRC"], "target": ["SRC", "MAPK3", "MAPK1"]}), names
    )
    assert (rows.tolist(), ends.tolist()) == ([2, 2], [[0, 1], [2, 2]])
    assert genes.full_name("APP|pT668") == "amyloid beta precursor protein"


def test_every_antibody_of_a_real_array_is_kept(public_data):
    matrix = read_matrix(public_data / "real" / "brca_data_rppa.txt.gz")
    layer = one_column_per_gene("protein", matrix.values, Ledger())
    assert layer.shape == matrix.values.shape
    assert layer["SRC"].equals(matrix.values["SRC|Src"])
    assert all(genes.is_approved(gene) for feature in layer for gene in genes_of(feature))


def test_only_the_same_gene_is_merged():
    names, notes = named("TP53 ENSG00000141510 novel novel Novel HBA1;HBA2 HBA1", "protein")
    assert names == {"TP53": 1, "novel": 2, "novel (2)": 3, "Novel (3)": 4, "HBA1 HBA2|group": 5, "HBA1": 6}
    assert "numbered" in notes
    assert list(named("glucose glucose lactate", "metabolite")[0]) == ["glucose", "glucose (2)", "lactate"]
    assert list(named("p53 LFS1")[0]) == ["p53", "LFS1"]


def test_a_gene_is_mutated_if_it_is_under_any_name():
    mutations = pd.DataFrame({"TP53": [1.0, 0, 0], "APP": [0.0, 0, 1], "ENSG00000141510": [0.0, 1, 0]})
    assert one_column_per_gene("mutation", mutations, Ledger()).to_dict("list") == {"TP53": [1, 1, 0], "APP": [0, 0, 1]}


def test_a_column_of_panels_does_not_name_the_features():
    panels = ["Cardiometabolic"] * 92 + ["Inflammation"] * 92
    with pytest.raises(UserError, match="--id-column protein="):
        named(panels, "protein")
    assert len(named(panels, "protein", ids="other")[0]) == 184


@pytest.mark.parametrize(
    ("date", "gene"),
    [
        ("2-Sep", "SEPTIN2"),
        ("Sep-02", "SEPTIN2"),
        ("15-Sep", "SELENOF"),
        ("05.Mrz", "MARCHF5"),
        ("2021-09-07", "SEPTIN7"),
        ("9/7/2021", "SEPTIN7"),
        ("43715", "SEPTIN7"),
        ("1-Mar", None),
        ("3/9/2021", None),
        ("2002-09-01", None),
        ("42978", None),
    ],
)
def test_a_date_is_repaired_only_where_it_can_be_one_gene(date, gene):
    names, notes = named(["APP", "MDK", date, "HSP.27"])
    assert list(names) == list(filter(None, ["APP", "MDK", gene, "HSP.27"]))
    assert date in notes


def test_a_date_is_not_a_gene_that_is_there_already():
    assert list(named("MOSC1 1-Mar APP")[0]) == ["MTARC1", "MARCHF1", "APP"]
