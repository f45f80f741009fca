import gzip
import io
import re
import tarfile

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.sources import study_archive, study_matrices

PATIENTS = [f"TCGA-00-Z{number:03}" for number in range(12)]
SAMPLES = [f"{patient}-01" for patient in PATIENTS]
EXTRA = [f"{PATIENTS[0]}-02", f"{PATIENTS[1]}-11", f"{PATIENTS[2]}-03"]


def table(*rows):
    return "\n".join("\t".join(map(str, row)) for row in rows)


def matrix(samples, start):
    values = [[gene, entrez, *(start + n for n in range(len(samples)))] for gene, entrez in (("TP53", 7157), ("", 9))]
    return table(["Hugo_Symbol", "Entrez_Gene_Id", *samples], *values)


FILES = {
    "data_clinical_patient.txt": table(
        ["#Id", "Status", "Months", "Age"],
        ["#STRING", "STRING", "NUMBER", "NUMBER"],
        ["PATIENT_ID", "OS_STATUS", "OS_MONTHS", "AGE"],
        *(
            [name, ["0:LIVING", "1:DECEASED"][n % 2], 5 + 5 * n, 40 + n if n else "[Not Available]"]
            for n, name in enumerate(PATIENTS)
        ),
    ),
    "data_clinical_sample.txt": table(["PATIENT_ID", "SAMPLE_ID"], *([name[:12], name] for name in EXTRA + SAMPLES)),
    "data_mrna_seq_v2_rsem.txt": matrix(SAMPLES + EXTRA, 1023),
    "data_mrna_seq_v2_rsem_zscores_ref_all_samples.txt": matrix([*SAMPLES, *EXTRA, "more"], 0),
    "data_mrna_agilent_microarray.txt": matrix(SAMPLES[:4], 3),
    "data_cna.txt": matrix(SAMPLES[::-1][:10], -2),
    "data_methylation_hm27_hm450_merged.txt": table(
        ["ENTITY_STABLE_ID", "NAME", "DESCRIPTION", *SAMPLES],
        ["cg1", "TP53", "Body", *[0.25] * 12],
        ["cg2", "TP53", "TSS", *[0.75] * 12],
    ),
    "../../stray.txt": "never unpacked",
}


def archive(path, files=FILES):
    with tarfile.open(path, "w:gz") as packed:
        for name, text in files.items():
            member = tarfile.TarInfo(f"study/{name}")
            member.size = len(text)
            packed.addfile(member, io.BytesIO(text.encode()))
        link = tarfile.TarInfo("study/data_rppa.txt")
        link.type, link.linkname = tarfile.SYMTYPE, "data_cna.txt"
        packed.addfile(link)
    return path


@pytest.fixture
def portal(file_server, monkeypatch):
    monkeypatch.setenv("GNNRAI_CBIOPORTAL_URL", file_server)


@pytest.mark.parametrize(("study", "horizon"), [("gbm_tcga", 24), ("other_study_2030", 35)])
def test_a_study_is_fetched_with_one_primary_tumour_per_patient(portal, tmp_path, study, horizon):
    archive(tmp_path / f"{study}.tar.gz")
    gnnrai.fetch(study)
    cohort = gnnrai.load_cohort(study)
    assert list(cohort.samples.index) == SAMPLES
    assert cohort.samples.loc[SAMPLES[3], ["time_months", "event", "AGE"]].tolist() == [20, 1, 43]
    assert (cohort.design.horizon, cohort.design.covariates) == (horizon, ("AGE",))
    assert {name: values.shape for name, values in cohort.layers.items()} == {
        "mrna": (12, 2),
        "cnv": (10, 2),
        "methylation": (12, 1),
    }
    assert [
        cohort.layers[name].at[SAMPLES[at], "TP53"] for name, at in (("mrna", 0), ("cnv", 11), ("methylation", 0))
    ] == [10, -2, 0.5]
    assert list(tmp_path.rglob("stray.txt")) == []


def test_a_cut_off_download_is_refused_and_can_be_fetched_again(portal, tmp_path):
    path = archive(tmp_path / "lgg_tcga.tar.gz")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(gnnrai.UserError, match="cut off"):
        gnnrai.fetch("lgg_tcga")
    archive(path)
    assert len(gnnrai.load_cohort("lgg_tcga").samples) == 12


def test_limits_and_missing_files_are_named(tmp_path, monkeypatch):
    without = {name: text for name, text in FILES.items() if "patient" not in name}
    with pytest.raises(gnnrai.UserError, match="data_clinical_patient"):
        gnnrai.import_study("x", archive(tmp_path / "a.tar.gz", without))
    monkeypatch.setattr(study_archive, "MAX_ARCHIVE_BYTES", 2000)
    with pytest.raises(gnnrai.UserError, match="limit"):
        gnnrai.import_study("y", archive(tmp_path / "b.tar.gz"))


def test_the_built_in_cancer_is_whole():
    cohort = gnnrai.load_cohort("tcga-acc")
    assert (len(cohort.samples), cohort.samples["event"].sum()) == (92, 34)
    assert {name: values.shape for name, values in cohort.layers.items()} == {
        "mrna": (79, 198),
        "cnv": (90, 198),
        "protein": (46, 33),
    }
    assert "NKX2-1" in cohort.layers["protein"]
    assert "TTF1" not in cohort.layers["protein"]


CLINICAL = {name: text for name, text in FILES.items() if "clinical" in name}


def meta(file_name, kind, datatype, stable_id=""):
    fields = {"genetic_alteration_type": kind, "datatype": datatype, "stable_id": stable_id, "data_filename": file_name}
    return "\n".join(["cancer_study_identifier: study", *(f"{name}: {value}" for name, value in fields.items())])


def test_meta_files_say_what_each_file_holds(tmp_path):
    files = {
        "people.tsv": FILES["data_clinical_patient.txt"],
        "meta_people.txt": meta("people.tsv", "CLINICAL", "PATIENT_ATTRIBUTES"),
        "data_clinical_sample.txt": FILES["data_clinical_sample.txt"],
        "tables/illumina.txt": matrix(SAMPLES[:8], 3),
        "meta_a.txt": meta("tables/illumina.txt", "MRNA_EXPRESSION", "CONTINUOUS", "mrna"),
        "data_expression.txt": matrix(SAMPLES, -5),
        "meta_b.txt": meta("data_expression.txt", "MRNA_EXPRESSION", "Z-SCORE"),
        "data_mrna_small.txt": matrix(SAMPLES, 20),
        "meta_c.txt": meta("data_mrna_small.txt", "MRNA_EXPRESSION", "CONTINUOUS", "mirna"),
        "data_cna.txt": "ID\tchrom",
        "meta_d.txt": meta("data_cna.txt", "COPY_NUMBER_ALTERATION", "SEG"),
        "meta_e.txt": meta("../../etc/data_rppa.txt", "PROTEIN_LEVEL", "LOG2-VALUE"),
        "normals/data_mrna_seq.txt": matrix(SAMPLES + EXTRA, 9),
    }
    for name, text in files.items():
        (tmp_path / "study" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "study" / name).write_text(text)
    for name, source in {"folder": tmp_path / "study", "packed": archive(tmp_path / "a.tar.gz", files)}.items():
        cohort = gnnrai.import_study(name, source)
        assert {name: values["TP53"].iloc[0] for name, values in cohort.layers.items()} == {"mrna": 3, "mirna": 20}
        assert cohort.about.notes[:2] == (
            "These files of the study were not read: data_cna.txt.",
            "The meta files name files that the study lacks: data_rppa.txt.",
        )


def test_the_two_methylation_arrays_are_joined_and_declared_as_the_batch(tmp_path):
    files = CLINICAL | {
        "data_methylation_hm27.txt": table(["Hugo_Symbol", *SAMPLES[:8]], ["TP53", *[0.25] * 8], ["APP", *[0.5] * 8]),
        "data_methylation_hm450.txt": table(["Hugo_Symbol", *SAMPLES[7:]], ["MDK", *[0.1] * 5], ["TP53", *[0.75] * 5]),
    }
    cohort = gnnrai.import_study("both", archive(tmp_path / "a.tar.gz", files))
    assert cohort.layers["methylation"].loc[SAMPLES, "TP53"].tolist() == [0.25] * 7 + [0.75] * 5
    assert cohort.samples[cohort.design.batch].tolist() == ["HM27"] * 7 + ["HM450"] * 5
    merged = {name: text for name, text in FILES.items() if "merged" in name}
    cohort = gnnrai.import_study("merged", archive(tmp_path / "b.tar.gz", files | merged))
    assert (set(cohort.layers["methylation"]["TP53"]), cohort.design.batch) == ({0.5}, None)


def test_large_files_are_read_in_blocks(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    probes = pd.DataFrame(rng.uniform(size=(150, 12)).round(3), columns=SAMPLES).mask(rng.uniform(size=(150, 12)) < 0.2)
    names = rng.choice(["TP53", "APP", "MDK", "APP;MDK"], 150)
    ids = pd.DataFrame({"ENTITY_STABLE_ID": [f"cg{number}" for number in range(150)], "NAME": names})
    levels = (probes * 10).set_axis(pd.Index([f"LOC{number}" for number in range(150)], name="Hugo_Symbol"))
    files = CLINICAL | {
        "data_methylation_hm450.txt": ids.join(probes).to_csv(sep="\t", index=False, na_rep="NA"),
        "data_mrna_array.txt": levels.to_csv(sep="\t", na_rep="NA"),
    }
    monkeypatch.setattr(study_matrices, "BLOCK_BYTES", 2000)
    layers = gnnrai.import_study("large", archive(tmp_path / "a.tar.gz", files)).layers
    means = probes.groupby([name.split(";")[0] for name in names]).mean().T
    np.testing.assert_allclose(layers["methylation"][means.columns], means, rtol=1e-5)
    np.testing.assert_allclose(layers["mrna"], levels.T, rtol=1e-5)
    files["data_mrna_array.txt"] = files["data_mrna_array.txt"].replace("LOC120\t", "LOC120\t1\t")
    with pytest.raises(gnnrai.UserError, match=r"data_mrna_array\.txt, line") as refusal:
        gnnrai.import_study("ragged", archive(tmp_path / "b.tar.gz", files))
    line, offset = re.search(r"line (\d+).*Add (\d+)", str(refusal.value)).groups()
    assert int(line) + int(offset) == 122


def test_mutations_are_zero_only_where_they_were_looked_for(tmp_path):
    mutations = [("TP53", 0), ("APP", 1), ("TP53", 4)]
    files = FILES | {
        "data_mutations.txt": table(
            ["Hugo_Symbol", "Variant_Classification", "Tumor_Sample_Barcode"],
            *([gene, "Missense_Mutation", SAMPLES[place]] for gene, place in mutations),
        ),
        "case_lists/cases_sequenced.txt": "cancer_study_identifier: study\nstable_id: study_sequenced\n"
        + table(["case_list_ids:", *SAMPLES[:6]]),
    }
    layer = gnnrai.import_study("exomes", archive(tmp_path / "a.tar.gz", files)).layers["mutation"].sort_index()
    assert layer.to_dict("list") == {"APP": [0, 1, 0, 0, 0, 0], "TP53": [1, 0, 0, 0, 1, 0]}
    panels = zip(SAMPLES[:6], ["large"] * 3 + ["small"] * 3, strict=True)
    files["data_gene_panel_matrix.txt"] = table(["SAMPLE_ID", "mutations"], *panels)
    layer = gnnrai.import_study("panels", archive(tmp_path / "b.tar.gz", files)).layers["mutation"].sort_index()
    np.testing.assert_array_equal(layer["APP"], [0, 1, 0, np.nan, np.nan, np.nan])


@pytest.mark.parametrize("spoil", [lambda _: b"<html>Sign in</html>", lambda whole: whole[:-8] + bytes(8)])
def test_a_wrong_download_is_refused_and_not_kept(portal, tmp_path, home, spoil):
    path = archive(tmp_path / "lgg_tcga.tar.gz")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(gnnrai.UserError, match=r"lgg_tcga\.tar\.gz is not a study's"):
        gnnrai.fetch("lgg_tcga")
    assert list(home.rglob("*.tar.gz")) == list(home.glob("cohorts/*")) == []


@pytest.mark.parametrize(
    ("kind", "words"), [(tarfile.GNUTYPE_LONGNAME, "more than its files"), (tarfile.REGTYPE, "limit")]
)
def test_an_archive_cannot_exhaust_memory_or_time(tmp_path, kind, words):
    header = tarfile.TarInfo("data_cna.txt")
    header.type, header.size = kind, 2**32
    (tmp_path / "big.tar.gz").write_bytes(
        gzip.compress(header.tobuf(tarfile.GNU_FORMAT)) + gzip.compress(bytes(2**22)) * 1024
    )
    with pytest.raises(gnnrai.UserError, match=words):
        gnnrai.import_study("big", tmp_path / "big.tar.gz")
