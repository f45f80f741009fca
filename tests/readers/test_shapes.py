"""Long tables, several columns per sample and several header rows, in tables that no known program wrote."""

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai import UserError
from gnnrai.readers import table
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.picks import LayoutQuestion

IDS = [f"K{number:02}" for number in range(1, 7)]
GENES = ["TP53", "APP", "MDK", "EGFR", "APOE", "CLU", "GFAP", "NEFL", "MAPT", "SNCA", "SOD1", "VGF"]
RANDOM = np.random.default_rng(0)
VALUES = pd.DataFrame(RANDOM.uniform(100, 900, (6, 12)).round(2), IDS, GENES)
COUNTS = pd.DataFrame(RANDOM.integers(1, 30, (6, 12)), IDS, GENES)
LONG = VALUES.stack().rename_axis(["wer", "was"]).rename("wert").reset_index()
GROUPS = ["AD", "AD", "AD", "control", "control", "control"]


def assert_read(path, expected=VALUES, sample_ids=(), **picks):
    values = read_matrix(path, sample_ids, **picks).values
    pd.testing.assert_frame_equal(values, expected, check_names=False, check_like=True, check_dtype=False)


def assert_asked(path, pick, sample_ids=(), **picks):
    with pytest.raises(LayoutQuestion, match=f"--{pick.replace('_', '-')}") as asked:
        read_matrix(path, sample_ids, **picks)
    assert asked.value.pick == pick
    return asked.value.options


LONG_TABLES = {
    "by sample": LONG,
    "by feature": LONG.sort_values("was")[["wert", "was", "wer"]],
    "shuffled and numbered": LONG.sample(frac=1, random_state=0).reset_index(),
    "with what describes samples and features": LONG.assign(
        alter=np.repeat([70.5, 61, 55, 80, 72, 66], 12), gruppe=np.repeat(GROUPS, 12), grenze=np.tile(range(12), 6) / 7
    ),
    "with an id for each row": LONG.assign(zeile=LONG["wer"] + "x" + LONG["was"]).iloc[:, ::-1],
    "with rows that repeat and agree": pd.concat([LONG, LONG[:3]]),
}


@pytest.mark.parametrize("sample_ids", [(), IDS])
@pytest.mark.parametrize("form", LONG_TABLES)
def test_long_tables(file, form, sample_ids):
    assert_read(file(LONG_TABLES[form].to_csv(index=False)), sample_ids=sample_ids)


def test_a_long_table_whose_first_sample_fills_several_chunks(file, monkeypatch):
    monkeypatch.setattr(table, "_CHUNK_CHARACTERS", 1)
    assert_read(file(LONG.to_csv(index=False)))


def test_a_long_table_can_be_its_own_sheet(file):
    path = file(LONG_TABLES["with what describes samples and features"].to_csv(index=False))
    cohort = gnnrai.import_cohort("own", {"protein": path}, path, "gruppe")
    assert cohort.samples["gruppe"].to_dict() == dict(zip(IDS, GROUPS, strict=True))
    np.testing.assert_allclose(cohort.layers["protein"], np.log2(VALUES + 1), rtol=1e-6)


def test_a_missing_row_is_a_gap(file):
    assert_read(file(LONG[1:].to_csv(index=False)), VALUES.mask(VALUES.iloc[0, 0] == VALUES))


def test_numbered_samples_in_a_long_table(file):
    numbers = [str(number) for number in range(1, 7)]
    path = file(LONG.assign(wer=np.repeat(numbers, 12)).to_csv(index=False))
    assert "wer" in assert_asked(path, "sample_column")
    assert_read(path, VALUES.set_axis(numbers), sample_column="wer")


def test_a_long_table_of_nothing_but_numbers(file):
    path = file(LONG.assign(wer=np.repeat(range(101, 107), 12), was=np.tile(ENTREZ, 6)).to_csv(index=False))
    assert set(assert_asked(path, "sample_column")) == {"wer", "was"}


def test_what_a_long_table_cannot_tell_is_asked(file):
    path = file(LONG.assign(was="m" + LONG["was"] + "x", roh=LONG["wert"] * 1.7).to_csv(index=False))
    assert set(assert_asked(path, "sample_column")) == {"wer", "was"}
    assert assert_asked(path, "value_column", IDS)[:2] == ["wert", "roh"]
    assert_read(path, VALUES.add_prefix("m").add_suffix("x"), sample_column="WER", value_column="wert")


def test_two_values_for_one_cell_are_refused_unless_a_column_tells_them_apart(file):
    again = LONG[LONG["was"] == "APP"].assign(wert=1.5)
    with pytest.raises(UserError, match="line 74: K01 has a second, different value for APP"):
        read_matrix(file(pd.concat([LONG, again]).to_csv(index=False)), IDS)
    probes = pd.concat([LONG.assign(sonde="p_" + LONG["was"]), again.assign(sonde="extra")])
    expected = VALUES.rename(columns={"APP": "APP|p_APP"}).assign(**{"APP|extra": 1.5})
    assert_read(file(probes.to_csv(index=False)), expected, IDS)


@pytest.mark.parametrize("sample_ids", [(), IDS])
def test_rows_of_peptides_and_fragments_never_become_samples(file, sample_ids):
    rows = LONG.merge(pd.DataFrame({"ion": ["y3", "y4", "b2"], "ladung": [1, 2, 2]}), "cross")
    rows["wert"] = RANDOM.uniform(1, 9, len(rows))
    with pytest.raises(UserError, match=r"--(sample|value|id)-column"):
        read_matrix(file(rows.to_csv(index=False)), sample_ids)


def test_a_long_table_needs_its_header(file):
    with pytest.raises(UserError, match="no header"):
        read_matrix(file(LONG.to_csv(index=False, header=False)))


def test_a_word_among_the_values_of_a_long_table_is_refused(file):
    with pytest.raises(UserError, match="line 5, column 'wert': 'high'"):
        read_matrix(file(LONG.assign(wert=LONG["wert"].mask(LONG.index == 3, "high")).to_csv(index=False)))


def test_a_list_of_mutations_in_no_known_layout_is_asked_about(file):
    path = file(pd.DataFrame({"patient": IDS * 2, "gene": GENES, "vaf": np.arange(12) / 20}).to_csv(index=False))
    assert "none" in assert_asked(path, "value_column")
    assert read_matrix(path, value_column="none").values.sum(axis=1).to_dict() == dict.fromkeys(IDS, 2)


def test_a_repeated_well_is_left_out_only_if_the_sheet_does_not_want_it(file):
    pool = VALUES[:2].set_axis(["pool", "pool"])
    wide = pd.concat([VALUES, pool])
    for frame in (wide, wide.stack().rename("wert").rename_axis(["wer", "was"])):
        path = file(frame.to_csv())
        assert_read(path, sample_ids=IDS)
        with pytest.raises(UserError, match="pool"):
            read_matrix(path, [*IDS, "pool"])


def blocks(pattern, **by_title):
    parts = [
        values.T.rename(columns=lambda sample, title=title: pattern.format(sample=sample, title=title))
        for title, values in by_title.items()
    ]
    return pd.concat(parts, axis=1).to_csv()


@pytest.mark.parametrize("sample_ids", [(), IDS])
@pytest.mark.parametrize("pattern", ["{sample}_{title}", "{title}: {sample}", "{sample}.{title}"])
def test_several_columns_for_each_sample(file, pattern, sample_ids):
    path = file(blocks(pattern, Menge=VALUES, Zahl=COUNTS))
    assert assert_asked(path, "value_column", sample_ids) == ["Menge", "Zahl"]
    assert_read(path, sample_ids=sample_ids, value_column="menge")
    assert len(read_matrix(path, value_column="all").values) == 12
    assert_read(file(blocks(pattern, Menge=VALUES, pval=COUNTS / 31)), sample_ids=sample_ids)


def test_blocks_of_like_numbers_are_told_by_the_sheet_or_by_their_titles(file):
    path = file(blocks("{sample}_{title}", pre=VALUES, post=VALUES + 1))
    assert len(read_matrix(path).values) == 12
    assert len(read_matrix(path, [*IDS, "K01_pre", "K01_post"]).values) == 12
    assert assert_asked(path, "value_column", IDS) == ["pre", "post"]
    assert assert_asked(file(blocks("{sample}_{title}", TPM=VALUES, FPKM=VALUES + 1)), "value_column")


@pytest.mark.parametrize(
    "names",
    [
        ["WT_1", "WT_2", "WT_3", "KO_1", "KO_2", "KO_3"],
        ["P1_tumor", "P1_normal", "P2_tumor", "P2_normal", "P3_tumor", "P3_normal"],
        ["CV_1", "CV_2", "CV_3", "SD_1", "SD_2", "SD_3"],
        ["a_1_count", "a_2_count", "a_3_count", "b_1_count", "b_2_count", "b_3_count"],
        ["normoxia_1", "normoxia_2", "normoxia_3", "hypoxia_1", "hypoxia_2", "hypoxia_3"],
        ["ctrl", "ctrl.1", "ctrl.2", "drug", "drug.1", "drug.2"],
        ["Ctrl_A", "Ctrl_B", "Ctrl_C", "RT_A", "RT_B", "RT_C"],
    ],
)
def test_groups_of_samples_are_no_blocks(file, names):
    assert_read(file(VALUES.set_axis(names).T.to_csv()), VALUES.set_axis(names))


def test_several_columns_for_each_gene(file):
    assert_read(file(VALUES.add_suffix("_conc").join(COUNTS.add_suffix("_LOD")).to_csv(index_label="sample_id")))


def test_a_table_of_results_is_refused(file):
    with pytest.raises(UserError, match="results of a test"):
        read_matrix(file(VALUES.set_axis(["logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"]).T.to_csv()))


def test_tumours_and_their_normal_tissues_are_no_blocks(file):
    patients = [f"TCGA-00-Z00{number}" for number in range(3)]
    values = VALUES.set_axis([f"{patient}-{tissue}" for patient in patients for tissue in ("01A", "11A")])
    assert_read(file(values.T.to_csv()), values, patients)


def with_header(values, *rows, turned=False):
    frame = values.T if turned else values
    lines = [",".join(map(str, row)) for row in rows]
    return "\n".join([*lines, frame.to_csv(header=False)])


ENTREZ = [7157, 351, 4192, 1956, 348, 1191, 2670, 4747, 4137, 6622, 6647, 7425]
HEADERS = {
    "groups above samples": with_header(VALUES, ["gruppe", *GROUPS], ["name", *IDS], turned=True),
    "merged groups above samples": with_header(VALUES, ["", "AD", "", "", "control", "", ""], ["", *IDS], turned=True),
    "kits and units around genes": with_header(
        VALUES, ["kit", *"aaaaaabbbbbb"], ["nr", *ENTREZ], ["was", *GENES], ["einheit", *["pg/mL"] * 12]
    ),
    "pandas": VALUES.set_axis(pd.MultiIndex.from_arrays([GROUPS, IDS])).rename_axis(columns="gene").T.to_csv(),
    "both sides described": "\n".join(
        [
            ",,box," + ",".join("xxxyyy"),
            ",,nummer," + ",".join("123456"),
            ",,name," + ",".join(IDS),
            "gene,mass,gruppe," + ",".join(GROUPS),
            pd.DataFrame({"mass": np.arange(12) * 31.7, "gap": ""}, GENES).join(VALUES.T).to_csv(header=False),
        ]
    ),
}


@pytest.mark.parametrize("sample_ids", [(), IDS])
@pytest.mark.parametrize("form", HEADERS)
def test_several_header_rows(file, form, sample_ids):
    assert_read(file(HEADERS[form]), sample_ids=sample_ids)


def test_a_row_of_the_header_can_be_picked(file):
    assert_read(file(HEADERS["both sides described"]), VALUES.set_axis(list("123456")), sample_column="nummer")


def test_merged_cells_name_a_sample_above_its_quantities(file):
    both = pd.concat([VALUES, COUNTS]).sort_index(kind="stable")
    samples = ["", *(cell for sample in IDS for cell in (sample, ""))]
    path = file(with_header(both, samples, ["gene", *["Menge", "Zahl"] * 6], turned=True))
    assert assert_asked(path, "value_column") == ["Menge", "Zahl"]
    assert_read(path, value_column="Menge")


def test_without_a_sheet_a_column_of_other_numbers_is_no_sample(file):
    assert_read(file(VALUES.T.assign(sicherheit=0.99, treffer=range(1, 13)).to_csv()))


def test_columns_that_are_not_alike_are_not_taken_for_samples(file):
    names = [f"r{number}x" for number in range(12)]
    measures = (VALUES.T * [1e-4, 1e-2, 1, 1, 1e3, 1e5]).set_axis(names).set_axis(list("abcdef"), axis=1).round(6)
    path = file(measures.to_csv())
    assert_asked(path, "samples_in")
    assert_read(path, measures, samples_in="rows")


def test_the_quantities_of_one_sample_are_not_taken_for_samples(file):
    assert_asked(file(VALUES[:2].set_axis(["TPM", "NumReads"]).T.to_csv()), "samples_in")


def test_a_title_that_is_both_a_total_and_a_block_picks_the_block(file):
    path = file(VALUES.T.add_prefix("iBAQ ").assign(iBAQ=VALUES.sum()).join(COUNTS.T.add_prefix("Zahl ")).to_csv())
    assert_read(path, value_column="iBAQ")
    path = file(LONG.assign(**{"wert roh": 1.5, "wert alt": LONG["wert"] * 2}).to_csv(index=False))
    assert_read(path, value_column="wert")


def test_annotations_that_repeat_do_not_make_a_wide_table_long(file):
    sites = pd.concat([VALUES.T.assign(residue=residue) for residue in "STY"])
    assert list(read_matrix(file(sites.to_csv())).values.index) == IDS
    visits = VALUES.add_prefix("m").assign(patient=list("aabbcc"), visit=["pre", "post"] * 3)
    assert_read(file(visits.rename_axis("sample_id").to_csv()), VALUES.add_prefix("m"))
