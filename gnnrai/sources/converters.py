"""One converter per catalogue entry, from its downloaded files to a cohort or a prior."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata

from gnnrai.data import genes
from gnnrai.data.cohort import About, Cohort
from gnnrai.data.columns import as_text
from gnnrai.data.design import Design
from gnnrai.data.evidence import Evidence, by_part
from gnnrai.data.priors import PAPER_BIODOMAINS, GeneSets, Network
from gnnrai.errors import UserError
from gnnrai.names import NO_GENE_SETS, SAMPLE_ID
from gnnrai.readers.network import read_network
from gnnrai.sources import catalogue
from gnnrai.sources.layers import tidy_layer
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.studies import DamagedArchive, read_study

Files = dict[str, Path]
_DIAGNOSIS = {"label": "diagnosis", "classes": ("control", "AD")}


def _read_r(path: Path) -> Any:
    """The object in an .rds file, or the one that an .rda file is named after."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # R classes that become plain data frames
        if path.suffix == ".rds":
            return rdata.read_rds(path)
        return rdata.read_rda(path)[path.stem]


def _sheet(table: pd.DataFrame, new_names: dict[str, str], ids: Iterable[str]) -> pd.DataFrame:
    """These columns under their new names. Those that do not hold floats become text."""
    sheet = table[list(new_names)].set_axis(list(new_names.values()), axis=1)
    sheet.index = pd.Index(ids, name=SAMPLE_ID)
    return sheet.apply(lambda column: column if column.dtype == float else as_text(column.astype(object)))


def _with_current_symbols(ends: pd.DataFrame) -> pd.DataFrame:
    """Two columns of genes as source and target. A gene that has no current symbol becomes NaN."""
    ends = ends.astype(str).set_axis(["source", "target"], axis=1)
    symbols = genes.to_symbols(pd.unique(ends.to_numpy().ravel()))
    return ends.apply(lambda column: column.map(symbols))


def uw_brain(name: str, files: Files) -> Cohort:
    runs = _read_r(files["metaDT.rda"])
    donors = runs[runs["Study Name"] != "Pool"]
    columns = {
        "Cognitive Status": "diagnosis",
        "Condition": "group",
        "Age": "age",
        "Sex": "sex",
        "PMI (hrs)": "pmi",
        "APOE Alleles": "apoe",
        "Batch": "batch",
        "Study Name": "study",
        "B Score": "b_score",
        "C Score": "c_score",
    }
    samples = _sheet(donors, columns, [str(replicate) for replicate in donors["Replicate"]])
    samples = samples.assign(
        diagnosis=samples["diagnosis"].map({"Dementia": "AD", "No dementia": "control"}),
        sex=samples["sex"].str[0],
        batch=as_text(samples["batch"]),
    )
    protein_groups = _read_r(files["noBatchProt.rda"]).to_pandas()
    # A row is named "peptides @ sp|accession|name, sp|accession|name".
    protein_groups.index = protein_groups.index.str.findall(r"sp\|([^|]+)\|").str.join(";")
    values = protein_groups[protein_groups.index != ""].T.loc[samples.index]
    ledger = Ledger()
    protein = tidy_layer("protein", values.where(values >= 1), ledger, "logged")
    about = About(
        caveat="The familial cases died young and the controls old, so age is confounded with diagnosis.",
        notes=("Pooled reference runs were dropped.", "protein: log2 values under 1 mean not detected.", *ledger.notes),
        scales=ledger.scales,
        gene_sets="ad-biodomains",
    )
    design = Design.checked(**_DIAGNOSIS, batch="batch", check=("age", "sex", "pmi"))
    return Cohort(name, {"protein": protein}, samples, design, about, ledger.table())


def bader_csf(name: str, files: Files) -> Cohort:
    table = pd.read_excel(files["Alzheimer.xlsx"])
    columns = {
        "_primary biochemical AD classification": "diagnosis",
        "_collection site": "site",
        "_age at CSF collection": "age",
        "_gender": "sex",
        "_clinical AD diagnosis": "clinical_diagnosis",
        "_MMSE score": "mmse",
        "_t-tau [ng/L]": "t_tau",
        "_p-tau [ng/L]": "p_tau",
        "_Abeta-42 [ng/L]": "abeta42",
        "_Abeta-40 [ng/L]": "abeta40",
    }
    table.index = pd.Index([f"CSF{row + 1:03}" for row in range(len(table))], name=SAMPLE_ID)
    sheet = _sheet(table, columns, table.index)
    samples = sheet.dropna(subset="diagnosis")
    samples = samples.assign(diagnosis=samples["diagnosis"].str.split().str[-1], sex=samples["sex"].str.upper())
    is_protein = ~table.columns.str.startswith("_")
    ledger = Ledger()
    protein = tidy_layer("protein", table.loc[samples.index, is_protein], ledger, "unlogged")
    about = About(
        caveat="The diagnosis was made from the tau and amyloid columns: never use those as covariates.",
        notes=(f"{len(sheet) - len(samples)} rows without a diagnosis were dropped.", *ledger.notes),
        scales=ledger.scales,
        gene_sets="ad-biodomains",
    )
    design = Design.checked(**_DIAGNOSIS, batch="site", check=("age", "sex"))
    return Cohort(name, {"protein": protein}, samples, design, about, ledger.table())


def _rosmap_table(files: Files, stem: str) -> pd.DataFrame:
    """The source has no sample ids: every file lists the same people in the same order."""
    parts = []
    for split, suffix in (("train", "tr"), ("test", "te")):
        part = pd.read_csv(files[f"{stem}_{suffix}.csv"], header=None)
        part.index = pd.Index([f"{split}_{row:03}" for row in part.index], name=SAMPLE_ID)
        parts.append(part)
    return pd.concat(parts)


def rosmap_mogonet(name: str, files: Files) -> Cohort:
    labels = _rosmap_table(files, "labels")[0]
    samples = pd.DataFrame({"diagnosis": np.where(labels, "AD", "control")}, labels.index)
    samples["split"] = samples.index.str.split("_").str[0]
    layers = {}
    ledger = Ledger()
    for number, layer in enumerate(("mrna", "methylation", "mirna"), 1):
        values = _rosmap_table(files, str(number))
        values.columns = pd.read_csv(files[f"{number}_featname.csv"], header=None)[0].rename(None)
        layers[layer] = tidy_layer(layer, values, ledger, "logged")
    about = About(
        caveat="Its features were chosen on the training rows' labels, so only the test rows give a fair score.",
        notes=tuple(ledger.notes),
        scales=ledger.scales,
        gene_sets=NO_GENE_SETS,
    )
    design = Design.checked(**_DIAGNOSIS, split="split")
    return Cohort(name, layers, samples, design, about, ledger.table())


def ad_biodomains(name: str, files: Files) -> GeneSets:
    """Each biodomain's genes by falling Target Risk Score. The three that the paper left out stay whole."""
    scores = _read_r(files["scores.rds"])
    overall = scores[scores["name"] == "Overall"]
    risk_by_id = overall.groupby("ENSG")["value"].max()
    risk_by_symbol = risk_by_id.groupby(genes.to_symbols(risk_by_id.index)).max().dropna().round(3)

    terms = _read_r(files["biodom.rds"])
    members = terms[["Biodomain", "ensembl_id"]].explode("ensembl_id").dropna()
    ids = members["ensembl_id"].map(str)
    members = members.assign(gene=ids.map(genes.to_symbols(ids)), risk=ids.map(risk_by_id)).dropna(subset="gene")
    ranked = members.sort_values(["risk", "gene"], ascending=[False, True]).drop_duplicates(["Biodomain", "gene"])
    sets = {str(domain): list(rows["gene"]) for domain, rows in ranked.groupby("Biodomain")}
    for domain, (size, _, _) in PAPER_BIODOMAINS.items():
        sets[domain] = sets[domain][:size]
    return GeneSets(name, sets, defaults=tuple(PAPER_BIODOMAINS), scores=risk_by_symbol.to_dict())


def ad_effects(name: str, files: Files) -> Evidence:
    """Each gene's standardised difference between Alzheimer's and control brains, in RNA and in protein."""
    table = _read_r(files["omics.rds"]).dropna(subset=["GName", "TE"])
    names = table["GName"].astype(str)
    return Evidence(name, by_part(names.map(genes.to_symbols(names)), table["x"].astype(str), table["TE"]))


def pathway_commons(name: str, files: Files) -> Network:
    """Physical interactions, each pair once. The source's columns are a gene, a relation and a gene."""
    relations = _read_r(files["pc9.rda"])
    is_physical = relations["V2"].isin(["interacts-with", "in-complex-with"])
    ends = _with_current_symbols(relations.loc[is_physical, ["V1", "V3"]]).dropna()
    return Network(name, _each_pair_once(ends.assign(weight=1.0)))


def _each_pair_once(edges: pd.DataFrame) -> pd.DataFrame:
    """Undirected edges between different genes, with the first weight that each pair has."""
    pairs = np.sort(edges[["source", "target"]].to_numpy(str), axis=1)
    table = pd.DataFrame(pairs, columns=["source", "target"]).assign(weight=edges["weight"].to_numpy())
    is_loop = pairs[:, 0] == pairs[:, 1]
    return table[~is_loop].drop_duplicates(["source", "target"])


def string(name: str, files: Files) -> Network:
    """The source lists each pair in both directions, by protein ids that its second file names."""
    links, protein_info = files.values()
    try:
        edges = read_network(links, protein_info).edges
    except UserError:
        # With no checksum to reject a damaged file, it would stand in the way of the next download.
        for path in files.values():
            path.unlink()
        raise
    return Network(name, _each_pair_once(edges.sort_values("weight", ascending=False, kind="stable")))


def dorothea(name: str, files: Files) -> Network:
    """The three highest levels of confidence."""
    return _regulons(name, files, ["A", "B", "C"])


def tf_binding(name: str, files: Files) -> Network:
    """Level D adds single ChIP-seq or curated sources. In level E, the file does not tell motifs from co-expression."""
    return _regulons(name, files, ["A", "B", "C", "D"])


def _regulons(name: str, files: Files, levels: list[str]) -> Network:
    """An edge's weight is its mode of regulation, which has a sign."""
    regulons = _read_r(files["dorothea_hs.rda"])
    confident = regulons[regulons["confidence"].isin(levels)]
    edges = _with_current_symbols(confident[["tf", "target"]]).assign(weight=confident["mor"].astype(float))
    return Network(name, edges.dropna().drop_duplicates(["source", "target"]))


def cbioportal_study(name: str, files: Files) -> Cohort:
    entry = catalogue.study(name)
    (archive,) = files.values()
    try:
        return read_study(name, archive, entry.horizon, About(paper_settings=entry.paper_settings))
    except DamagedArchive:
        archive.unlink()  # With no checksum to reject it, it would stand in the way of the next download.
        raise


CONVERTERS: dict[str, Callable[[str, Files], Cohort | GeneSets | Network]] = {
    "uw-brain": uw_brain,
    "bader-csf": bader_csf,
    "rosmap-mogonet": rosmap_mogonet,
    "ad-biodomains": ad_biodomains,
    "pathway-commons-9": pathway_commons,
    "string-12": string,
    "dorothea": dorothea,
    "tf-binding": tf_binding,
}
EVIDENCE_CONVERTERS: dict[str, Callable[[str, Files], Evidence]] = {"ad-effects": ad_effects}
