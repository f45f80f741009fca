import gzip
import zipfile
from datetime import datetime

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gnnrai
from gnnrai import LayerFile, UserError
from gnnrai.readers import limits, table
from gnnrai.readers.gene_sets import gene_list, read_gene_sets
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.network import read_network
from gnnrai.readers.sheet import read_sheet

IDS, GENES = [f"P{number:02}" for number in range(6)], ["TP53", "APP", "MDK", "EGFR"]
VALUES = pd.DataFrame(np.random.default_rng(0).uniform(1, 12, (6, 4)).round(2), IDS, GENES)
VALUES.iloc[2, 3] = np.nan
SHEET = pd.DataFrame({"status": ["AD", "control"] * 3, "age": np.arange(6) + 70.0}, IDS)
ROWS = VALUES.T.reset_index(drop=True)


def tsv(**annotations):
    return pd.DataFrame(annotations).join(ROWS).to_csv(sep="\t", index=False)


def read(path, *others, **options):
    SHEET.to_csv(path.parent / "sheet.csv")
    cohort = gnnrai.import_cohort(
        "own", {"mrna": LayerFile(path, **options)}, *others or [path.parent / "sheet.csv"], "status"
    )
    pd.testing.assert_frame_equal(cohort.layers["mrna"], VALUES.astype("float32"), check_names=False)
    pd.testing.assert_frame_equal(cohort.samples[list(SHEET)], SHEET, check_names=False)
    return cohort


ACCESSIONS = ["P04637;P04637-2", "P05067", "P21741", "P00533"]
LAYOUTS = {
    "DIA-NN": tsv(
        **{
            "Protein.Group": ACCESSIONS,
            "Genes": ["TP53;X", "", "MDK", "EGFR"],
            "N.Sequences": [3, 9, 4, 1],
            "N.Proteotypic.Sequences": 2,
        }
    )
    .replace("\tP0", "\tD:\\runs\\P0")
    .replace("\n", ".raw\n", 1)
    .replace("\tD:", ".raw\tD:")
    .replace("Sequences.raw", "Sequences"),
    "MaxQuant without gene names": pd.DataFrame({"Protein IDs": ACCESSIONS, "Intensity": 5})
    .join(ROWS.fillna(0).add_prefix("Intensity "))
    .join(ROWS.add_prefix("Peptides "))
    .to_csv(sep="\t", index=False),
    "GCT with symbols second": "#1.2\n4\t6\n" + tsv(Name=["1_at", "2_at", "3_at", "4_at"], Description=GENES),
    "probes beside their genes": tsv(
        probe=["1_at", "2_at", "3_at", "4_at"], **{"Gene Symbol": ["TP53 /// WRAP53", *GENES[1:]]}
    ),
    "statistics beside the values": tsv(
        gene=GENES, baseMean=3.5, log2FoldChange=1.5, padj=0.1, length=900, entrez_id=[7, 9, 30, 2]
    ),
    "MaxQuant in capitals": pd.DataFrame({"PROTEIN IDS": ACCESSIONS})
    .join(ROWS.add_prefix("LFQ INTENSITY "))
    .to_csv(index=False),
    "a class before the ids": VALUES.assign(kind="x").set_index("kind", append=True).swaplevel().to_csv(),
    "Entrez": tsv(id=[7157, 351, 4192, 1956]),
    "FASTA headers": tsv(id=[f"sp|{name.split(';')[0]}|X_HUMAN" for name in ACCESSIONS]),
    "a row of classes": tsv(gene=GENES).replace("\nTP53", "\ngroup" + "\tAD\tcontrol" * 3 + "\nTP53"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(file, layout):
    path = file(LAYOUTS[layout])
    assert list(read_matrix(path).values.index) == IDS
    read(path)


def test_gct_1_3_trusts_its_second_line_and_holds_a_sample_sheet(file):
    header, rest = tsv(id=GENES, weight=[1.5, 2, 3, 4]).split("\n", 1)
    notes = "".join("\t".join([name, "-666", *map(str, own)]) + "\n" for name, own in SHEET.items())
    path = file(f"#1.3\n4\t6\t1\t2\n{header}\n{notes}{rest}")
    read(path, path)
    with pytest.raises(UserError, match="cut off"):
        read_matrix(file(f"#1.3\n5\t6\t1\t2\n{header}\n{notes}{rest}"))


@pytest.mark.parametrize("turned", [False, True])
def test_workbooks_and_parquet(tmp_path, turned):
    values = VALUES.T if turned else VALUES
    values.to_parquet(tmp_path / "m.parquet")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Read me"]}).to_excel(book, sheet_name="About", index=False)
        values.to_excel(book, sheet_name="Values", startrow=2, startcol=1)
        book.sheets["Values"]["A1"] = "Table S1"
        SHEET.to_excel(book, sheet_name="Samples")
    with pytest.raises(UserError, match="Values, Samples"):
        read_matrix(tmp_path / "book.xlsx")
    for matrix in ("m.parquet", "book.xlsx/values"):
        cohort = gnnrai.import_cohort("own", {"mrna": tmp_path / matrix}, tmp_path / "book.xlsx/Samples", "status")
        pd.testing.assert_frame_equal(cohort.layers["mrna"], VALUES.astype("float32"), check_names=False)
        pd.testing.assert_frame_equal(cohort.samples, SHEET, check_names=False)


def test_date_cells_among_genes_stay_recognisable(tmp_path):
    VALUES.T.set_axis([datetime(2019, 9, 2), 43715, *GENES[2:]]).to_excel(tmp_path / "m.xlsx")
    assert list(read_matrix(tmp_path / "m.xlsx").values)[:2] == ["2019-09-02", "43715"]


def test_probes_get_their_genes_from_a_platform_file(file):
    platform = "^Annotation\n!Annotation_date = x\n#ID = probe\n!platform_table_begin\nID\tGene title\tGene symbol\n"
    platform += (
        "".join(f"{n}_at\tsome protein\t{gene}\n" for n, gene in enumerate([*GENES, ""])) + "!platform_table_end\n"
    )
    matrix = tsv(ID_REF=[f"{n}_at" for n in range(4)]) + "4_at" + "\t1" * 6
    read(file(matrix), annotation=file(platform, "GPL1.annot"))


def test_anndata_and_mudata_go_out_and_come_back(file, tmp_path):
    pytest.importorskip("mudata")
    cohort = read(file(tsv(gene=GENES)))
    both = gnnrai.Cohort(
        "both", cohort.layers | {"protein": cohort.layers["mrna"].iloc[1:, :2]}, cohort.samples, cohort.design
    )
    gnnrai.export(both, tmp_path, anndata=True)
    read(tmp_path / "mrna.h5ad", tmp_path / "mrna.h5ad")
    omics = {name: tmp_path / "both.h5mu" / name for name in both.layers}
    assert gnnrai.import_cohort("again", omics, tmp_path / "both.h5mu", "status").checksum == both.checksum


@pytest.mark.parametrize("form", ["2024_QE_{}_dia", "rosmap.{}", "aligned/{}.sorted.bam", "{} "])
def test_an_id_is_found_inside_a_longer_name_and_recorded(file, form):
    cohort = read(file(VALUES.rename(index=form.format).T.to_csv()))
    assert set(cohort.ledger["became"]) <= set(IDS)


def test_several_samples_of_one_sheet_row_are_never_guessed_unless_barcodes_tell(file):
    with pytest.raises(UserError, match="P00_a, P00_b all match P00"):
        read(file(VALUES.set_axis(["P00_a", "P00_b", *(f"{name}_a" for name in IDS[2:])]).T.to_csv()))
    patients = [f"TCGA-00-Z00{n}" for n in range(6)]
    values = pd.concat(
        [VALUES.set_axis([f"{patients[0]}-11A", *"abcde"])[:1] + 1, VALUES.set_axis([f"{it}-01A" for it in patients])]
    )
    sheet = file(SHEET.set_axis(patients).to_csv(), "patients.csv")
    cohort = gnnrai.import_cohort("tcga", {"mrna": file(values.T.to_csv())}, sheet, "status")
    np.testing.assert_allclose(cohort.layers["mrna"], VALUES, rtol=1e-6)
    assert cohort.ledger.iloc[0][["id", "fate"]].tolist() == [
        "TCGA-00-Z000-11A",
        "left out: another sample of the patient",
    ]


def test_a_wide_table_can_be_its_own_sheet(file):
    features = pd.DataFrame(np.ones((6, 1200)), IDS).add_prefix("m")
    path = file(SHEET.join(features).to_csv())
    cohort = gnnrai.import_cohort("own", {"metabolite": path}, path, "status")
    assert (list(cohort.samples), list(cohort.layers["metabolite"])) == (list(SHEET), list(features))


def test_a_sheet_keeps_leading_zeros_and_reads_masked_ages(file):
    typed = read_sheet(file("id,projid,age\na,00123,90+\nb,04567,71\n")).typed([])
    assert typed.to_dict("list") == {"id": ["a", "b"], "projid": ["00123", "04567"], "age": [90, 71]}


@given(st.integers(11, 60), st.integers(1, 300), st.sampled_from([(",", "."), (";", ","), (" ", ".")]))
def test_the_size_of_a_chunk_changes_nothing(tmp_path, monkeypatch, rows, characters, marks):
    monkeypatch.setattr(table, "_CHUNK_CHARACTERS", characters)
    values = pd.DataFrame(np.random.default_rng(rows).normal(size=(rows, 3)), columns=list("abc")).rename(
        index="g{}".format
    )
    values.to_csv(tmp_path / "m", sep=marks[0], decimal=marks[1], index_label="gene")
    pd.testing.assert_frame_equal(read_matrix(tmp_path / "m").values, values.T, check_names=False, check_exact=True)


@pytest.mark.parametrize(
    "limit", ["MAX_BYTES", "MAX_LINES", "MAX_LINE_LENGTH", "MAX_VALUES", "MAX_SAMPLES", "MAX_FEATURES"]
)
def test_each_limit_refuses(file, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(UserError, match="limit of"):
        read_matrix(file(tsv(gene=GENES)))


def test_bombs_and_broken_files_are_refused_by_name(tmp_path):
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b"1,2\n" * 2**22) * 1000)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(tsv(gene=GENES).encode())[:-20])
    (tmp_path / "cut.parquet").write_bytes(b"PAR1 and no more")
    (tmp_path / "cut.h5ad").write_bytes(b"\x89HDF and no more")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("a.csv", "a,b")
    for path in tmp_path.glob("*.*"):
        with pytest.raises(UserError, match=f"{path.name}|extra"):
            read_matrix(path)


@pytest.mark.parametrize(
    "text",
    [
        "TP53 pp MDM2 APP\nLONE\nAPP pp MDK\n",
        "PARTICIPANT_A\tINTERACTION_TYPE\tPARTICIPANT_B\tINTERACTION_PUBMED_ID\nTP53\tx\tMDM2\t123\nTP53\tx\tAPP\t\n"
        "APP\tx\tMDK\t9\n\nPARTICIPANT\tPARTICIPANT_TYPE\nTP53\tProteinReference\n",
        "\n".join(nx.generate_graphml(nx.DiGraph([("TP53", "MDM2"), ("TP53", "APP"), ("APP", "MDK")]))),
    ],
)
def test_sif_and_graphml(file, text):
    edges = read_network(file(text, "net.graphml" if "graphml" in text else "net.sif")).edges
    assert edges.to_numpy().tolist() == [["TP53", "MDM2", 1], ["TP53", "APP", 1], ["APP", "MDK", 1]]


def test_graphml_nodes_take_their_names_and_string_needs_its_own(file):
    graph = nx.Graph([("n1", "n2", {"stringdb::score": 0.7})])
    nx.set_node_attributes(graph, {"n1": "TP53", "n2": "MDM2"}, "name")
    assert read_network(file("\n".join(nx.generate_graphml(graph)))).edges.to_numpy().tolist() == [
        ["TP53", "MDM2", 0.7]
    ]
    links = file("protein1 protein2 combined_score\n9606.ENSP1 9606.ENSP2 700\n9606.ENSP1 9606.ENSP3 150\n")
    with pytest.raises(UserError, match=r"protein\.info"):
        read_network(links)
    names = file("#string_protein_id\tpreferred_name\n9606.ENSP1\tTP53\n9606.ENSP2\tMDM2\n9606.ENSP3\tAPP\n", "names")
    assert read_network(links, names).edges.to_numpy().tolist() == [["TP53", "MDM2", 0.7]]


def test_gene_sets_come_as_tables_lists_and_pasted_text(file):
    assert read_gene_sets(file("set;gene\na;tp53\nb;APP\na;MDK\n")).sets == {"a": ["TP53", "MDK"], "b": ["APP"]}
    assert read_gene_sets(file("Gene\ntp53\nAPP\n", "mine.txt")).sets == {"mine": ["TP53", "APP"]}
    assert gene_list("x", "tp53, APP;\nENSG00000141510 ").sets == {"x": ["TP53", "APP"]}
    assert list(read_gene_sets(file("http://x/1\tname: Wnt; datasource: pid; organism: 9606\tAPP\n")).sets) == [
        "Wnt (pid)"
    ]


def test_a_clinical_column_is_no_gene_even_if_the_sheet_lacks_it_and_what_is_left_out_is_listed(file):
    cohort = read(file(VALUES.assign(SEX=[1, 2] * 3, Total=9).to_csv()))
    assert cohort.ledger.set_index("id")["fate"].to_dict() == {
        "Total": "left out: totals or averages",
        "SEX": "left out: a sample column",
    }


def test_thousands_marks(file):
    assert read_matrix(file("gene\ta b\nTP53\t1,234,567\nAPP\t2,345,678\n")).values.sum(axis=1).item() == 3580245
    assert read_matrix(file("gene;a;b\nTP53;1 234 567,5;1'000\nAPP;+2;\u22123\n")).values.to_numpy().tolist() == [
        [1234567.5, 2],
        [1000, -3],
    ]
