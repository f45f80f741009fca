"""Gene sets and networks as labs keep them."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from gnnrai import UserError
from gnnrai.readers.gene_sets import gene_list, read_gene_sets
from gnnrai.readers.network import read_network
from gnnrai.sources.examples import example_files

REPORTS = Path(__file__).parents[1] / "reports"
SETS = {"Amyloid": ["APP", "MDK", "APOE"], "Synapse": ["SNAP25", "SYT1"]}
ROWS = [(name, gene) for name, members in SETS.items() for gene in members]
ENTREZ = {"APP": 351, "MDK": 4192, "APOE": 348, "SNAP25": 6616, "SYT1": 6857}
ENSEMBL = {"APP": 142192, "MDK": 110492, "APOE": 130203, "SNAP25": 132639, "SYT1": 67715}


def long(header, row):
    ids = [{"set": name, "gene": gene, "entrez": ENTREZ[gene], "ensembl": ENSEMBL[gene]} for name, gene in ROWS]
    return "\n".join([header, *(row.format(n=n, **own) for n, own in enumerate(ids))])


SHAPES = {
    "columns": "Amyloid;Synapse\nAPP;SNAP25\nMDK;SYT1\nAPOE;",
    "columns from R": '"","Amyloid","Synapse"\n"1","APP","SNAP25"\n"2","MDK","SYT1"\n"3","APOE",NA',
    "columns under a title": "Table S2,\nAmyloid,Synapse\nAPP,SNAP25\nMDK,SYT1\nAPOE,",
    "columns with descriptions": "Amyloid\tSynapse\nplaques\tna\nAPP\tSNAP25\nMDK\tSYT1\nAPOE",
    "columns of Entrez ids": "Amyloid,Synapse\n351,6616\n4192,6857\n348,",
    "columns of mouse genes": "Amyloid,Synapse\nApp,Snap25\nMdk,Syt1\nApoe,",
    "rows": "Amyloid,APP,MDK,APOE\nSynapse,SNAP25,SYT1,",
    "rows between tabs": "Amyloid\tAPP\tMDK\tAPOE\nSynapse\tSNAP25\tSYT1",
    "rows with a header": "Name,About,Genes,,\nAmyloid,plaques,APP,MDK,APOE\nSynapse,vesicles,SNAP25,SYT1,",
    "long without a header": long("", "{set}\t{gene}"),
    "long in German": long("Gen;Gruppe;Gewicht", "{gene};{set};0,{n}"),
    "long with several ids": long("id,kME,Symbol,Colour,Species", "ENSG{ensembl:011},0.{n},{gene},{set},human"),
    "long with Entrez ids": long("x,y", "{set},{entrez}"),
    "long with descriptions": long(",a,b,c", "{n},{gene},protein {n},{set}"),
    "long with merged cells": "Group,Gene\nAmyloid,APP\n,MDK\n,APOE\nSynapse,SNAP25\n,SYT1",
    "lists in cells": "ID,Description,Ratio,p,geneID\nG1,Amyloid,3/9,0.1,APP/MDK/APOE\nG2,Synapse,2/9,0.2,SNAP25/SYT1",
    "lists between commas": 'Amyloid,"APP, MDK, APOE"\nSynapse,"SNAP25, SYT1"',
    "marks": "gene,Amyloid,Synapse\nAPP,1,0\nMDK,1,0\nAPOE,1,0\nSNAP25,0,1\nSYT1,0,1\nCLU,0,0",
}


def workbook(path, worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in worksheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_sets(file, shape):
    assert read_gene_sets(file(SHAPES[shape])).sets == SETS


@pytest.mark.parametrize("name", ["by-column.csv", "long.csv"])
def test_a_labs_sets_are_read_from_text_and_from_a_workbook(tmp_path, name):
    path = REPORTS / "gene-sets-as-labs-keep-them" / name
    pd.read_csv(path).to_excel(tmp_path / "sets.xlsx", index=False)
    for place in (path, tmp_path / "sets.xlsx"):
        found = read_gene_sets(place)
        assert {name: len(members) for name, members in found.sets.items()} == {"Amyloid": 4, "Synapse": 3, "Immune": 3}
        assert "Amyloid (4 genes)" in found.notes[0]


def test_each_worksheet_is_a_set_and_notes_are_none(tmp_path):
    worksheets = {
        "Read me": [["Made in the spring"]],
        "Amyloid": [["Up in plaques"], ["APP"], ["MDK"], ["APOE"]],
        "Synapse": [["Gene", "logFC"], ["SNAP25", 1.5], ["SYT1", -2.5]],
    }
    path = workbook(tmp_path / "book.xlsx", worksheets)
    assert read_gene_sets(path).sets == SETS
    assert read_gene_sets(path / "Synapse").sets == {"Synapse": SETS["Synapse"]}


@pytest.mark.parametrize(
    "text",
    [
        "TP53,MYC,JUN\nMDM2,CDK4,FOS\nBAX,ODC1,ATF3\nFAS,,CCND1",
        "TP53,MDM2,BAX,FAS\nMYC,CDK4,ODC1,\nJUN,FOS,,\nATF4,ASNS,DDIT3,TRIB3",
        "tf,target\nTP53,MDM2\nTP53,BAX\nTP53,FAS\nMYC,CDK4\nMYC,ODC1",
    ],
)
def test_sets_may_be_named_after_genes(file, text):
    sets = read_gene_sets(file(text)).sets
    assert (sets["TP53"], sets["MYC"]) == (["MDM2", "BAX", "FAS"], ["CDK4", "ODC1"])


def test_what_the_file_cannot_settle_is_asked(file):
    with pytest.raises(UserError, match="rows or its columns"):
        read_gene_sets(file("TP53,MYC\nMDM2,CDK4\nBAX,ODC1"))
    two_groupings = file("gene,cell,change\nAPP,neuron,up\nMDK,neuron,down\nCLU,glia,up\nGFAP,glia,up")
    with pytest.raises(UserError, match=r"cell, change.*--set-column"):
        read_gene_sets(two_groupings)
    assert read_gene_sets(two_groupings, set_column="Cell").sets == {"neuron": ["APP", "MDK"], "glia": ["CLU", "GFAP"]}


@pytest.mark.parametrize("text", ["", "set,gene", "id,S1,S2\nfoo,1.5,2.5\nbar,0.5,3.5"])
def test_a_file_without_sets_is_refused(file, text):
    with pytest.raises(UserError, match="holds no gene set"):
        read_gene_sets(file(text))


def test_numbered_modules_and_sets_of_other_things(file):
    assert list(read_gene_sets(file("gene,module\nAPP,1\nMDK,2\nCLU,1\nGFAP,2")).sets) == ["module 1", "module 2"]
    text = "Pathway,Compound\nTCA,citric acid\nTCA,malate\nTCA,fumarate\nUrea,ornithine\nUrea,arginine"
    assert read_gene_sets(file(text)).sets["TCA"] == ["citric acid", "malate", "fumarate"]


def test_a_gmt_file_without_descriptions_keeps_its_first_genes(file):
    assert read_gene_sets(file("Amyloid\tAPP\tMDK\tAPOE\nSynapse\tSNAP25\tSYT1", "sets.gmt")).sets == SETS


def test_priors_take_orthologues_and_repair_dates(file):
    assert gene_list("mouse", "Gpi1 Trp53 Ins1 Ins2").sets == {"mouse": ["GPI", "TP53", "INS"]}
    mixed = gene_list("mixed", "APP MDK APOE CLU GFAP Gpi1 2-Sep 1-Mar")
    assert mixed.sets == {"mixed": ["APP", "MDK", "APOE", "CLU", "GFAP", "GPI", "SEPTIN2"]}
    assert "1-Mar (MARCHF1 or MTARC1)" in " ".join(mixed.notes)
    edges = read_network(file("Gpi1,Hba-a1\nTrp53,1-Mar\nFh1,Hc")).edges
    assert edges[["source", "target"]].to_numpy().tolist() == [["GPI", "HBA1"], ["GPI", "HBA2"], ["FH", "C5"]]


@pytest.mark.parametrize("name", ["adjacency.csv", "bait-prey.csv"])
def test_a_labs_network_is_read_from_text_and_from_a_workbook(tmp_path, name):
    path = REPORTS / "network-as-labs-keep-it" / name
    workbook(tmp_path / "network.xlsx", {"Edges": [line.split(",") for line in path.read_text().splitlines()]})
    for place in (path, tmp_path / "network.xlsx"):
        edges = read_network(place).edges
        assert edges.to_numpy().tolist() == [["APP", "MDK", 1], ["APP", "APOE", 1], ["APOE", "CLU", 1]]


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("gene;TP53;MDM2;APP;MDK\nTP53;1;0,5;;\nMDM2;;1;;\nAPP;;;1;-2\nMDK;;;;1", [0.5, -2]),
        ("TP53,MDM2,APP,MDK\n0,1,0,0\n1,0,0,0\n0,0,0,1\n0,0,1,0", [1, 1]),
        (",MDM2,MDK\nTP53,TRUE,FALSE\nAPP,FALSE,TRUE", [1, 1]),
        (",7157,4193,351,4192\n7157,0,1,0,0\n4193,1,0,0,0\n351,0,0,0,1\n4192,0,0,1,0", [1, 1]),
        (",tp53,mdm2,app,mdk,Total,\nTP53,0,1,0,0,1,\nMDM2,1,0,0,0,1,\nAPP,0,0,0,1,1,\nMDK,0,0,1,0,1,", [1, 1]),
        ("Köder;Beute\nTP53;MDM2\nAPP;MDK", [1, 1]),
        ("Prot1,Prot2\nTP53,MDM2\nAPP,MDK", [1, 1]),
        ("Assay,Kinase,Substrate,Year,p-value\nY2H,TP53,MDM2,1999,0.01\nY2H,APP,MDK,2004,0.5", [1, 1]),
        ("A id,A name,B id,B name,SAINT\nP04637,TP53,Q00987,MDM2,0.9\nP05067,APP,P21741,MDK,0.8", [0.9, 0.8]),
    ],
)
def test_matrices_and_unknown_headers(file, text, weights):
    edges = read_network(file(text)).edges
    assert edges.to_dict("list") == {"source": ["TP53", "APP"], "target": ["MDM2", "MDK"], "weight": weights}


def test_the_example_files_are_read_though_their_genes_are_invented(tmp_path):
    for name, content in example_files().items():
        (tmp_path / name).write_bytes(content)
    lines = [line.split("\t") for line in (tmp_path / "gene-sets.gmt").read_text().splitlines()]
    assert read_gene_sets(tmp_path / "gene-sets.gmt").sets == {name: members for name, _, *members in lines}
    assert len(read_network(tmp_path / "network.csv").edges) == len(pd.read_csv(tmp_path / "network.csv"))


def test_a_first_edge_with_an_unknown_gene_is_no_header(file):
    assert len(read_network(file("LOC123,MDM2\nAPP,MDK")).edges) == 2


@pytest.mark.parametrize("text", ["gene,S1,S2\nAPP,1.5,2.5\nMDK,0.5,3.5", "gene,hit\nAPP,1\nMDK,0", "Bait,Prey"])
def test_measurements_are_no_network(file, text):
    with pytest.raises(UserError, match="holds no edges"):
        read_network(file(text))
