"""Searching for genes and pathways as people type and paste them."""

import pandas as pd
import pytest

from gnnrai.analysis.gene_search import search_genes, search_pathways
from gnnrai.data.genes import other_names

FEATURES = [
    *("APPL1", "APP", "APOE", "MAPT", "ERBB2", "TP53BP1", "CDKN2A", "HLA-DRA", "IL1B", "C3AR1", "C3", "SEPT5", "GPI"),
    *("PIGQ", "SRC|Src_pY416", "MAPK1 MAPK3|MAPK_pT202", "citric acid", "2,3-diphosphoglycerate", "Siglec.6"),
]


def found(text, features=FEATURES, search=search_genes):
    return list(search(features, text).rows(pd.DataFrame({"gene": features}))["gene"])


@pytest.mark.parametrize(
    "separator", ["; ", ";", ",", " ", "\t", "\r\n", "|", "/", " /// ", " + ", ":", ". ", "_", "-"]
)
def test_a_list_has_any_separator_and_letter_case(separator):
    assert found(separator.join(["app", "ApoE", "MAPT"])) == ["APP", "APOE", "MAPT"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('["APP", "APOE"]', ["APP", "APOE"]),
        ("APP;", ["APP", "APPL1"]),
        ("apo", ["APOE"]),
        ("HER2, tau", ["MAPT", "ERBB2"]),
        ("p16", ["CDKN2A"]),
        ("IL-1β", ["IL1B"]),
        ("hla-dra, APP", ["APP", "HLA-DRA"]),
        ("ENSG00000142192.21 P02649", ["APP", "APOE"]),
        ("SEPTIN5", ["SEPT5"]),
        ("C3, AR1", ["C3"]),
        ("mapk3; src", ["SRC|Src_pY416", "MAPK1 MAPK3|MAPK_pT202"]),
        ("Citric acid; 2,3-diphosphoglycerate", ["citric acid", "2,3-diphosphoglycerate"]),
        ("citric ac", ["citric acid"]),
        ("siglec-6", ["Siglec.6"]),
        ("apolipoprotein E", ["APOE"]),
        ("(nothing", []),
    ],
)
def test_names_are_read_as_a_biologist_means_them(text, expected):
    assert found(text) == expected


def test_what_matched_nothing_is_named_and_an_alias_is_spelled_out():
    search = search_genes(FEATURES, "APP, PS1, TP53, HER2, NOSUCH-1")
    assert search.exact == ["APP", "ERBB2"]
    assert search.readings() == "Read PS1 as PSEN1, HER2 as ERBB2."
    assert search.failures("Not measured") == "Not measured: PSEN1, TP53. No gene of that name: NOSUCH-1."


def test_a_symbol_is_never_taken_for_the_gene_that_once_had_it():
    assert "HTT" in other_names()["SLC6A4"].split(", ")
    search = search_genes(["SLC6A4"], "HTT")
    assert search.exact == []
    assert search.absent == ["HTT"]


def test_an_alias_of_several_genes_is_not_taken_for_the_one_that_was_measured():
    search = search_genes(["TCEAL1"], "p21")
    assert search.exact == ["TCEAL1"]
    assert "CDKN1A" in search.absent


def test_a_pathway_needs_every_main_word():
    pathways = [
        "Transcriptional Regulation by E2F6",
        "Negative regulation of signaling by WNT",
        "Signaling by WNT",
        "KEGG_WNT_SIGNALING_PATHWAY",
        "Digestion, absorption",
    ]
    assert found("Signaling by WNT", pathways, search_pathways) == [pathways[2], pathways[1], pathways[3]]
    assert found("wnt signalling", pathways, search_pathways) == pathways[1:4]
    assert found("digestion, abs", pathways, search_pathways) == [pathways[4]]
    assert found("E2F6, kegg", pathways, search_pathways) == [pathways[0], pathways[3]]
    assert search_pathways(pathways, "E2F6; Notch").failures("", "pathway") == "No pathway of that name: Notch."
