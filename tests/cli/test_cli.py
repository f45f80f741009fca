import pandas as pd
import pytest

import gnnrai


def test_from_files_to_exported_biomarkers(command, simulation, tmp_path):
    gnnrai.export(simulation.cohort, "in")
    (tmp_path / "sets.gmt").write_text("\t".join(["Synapse", "", *simulation.gene_sets.sets["Synapse"]]))
    simulation.network.edges.to_csv("edges.tsv", sep="\t", index=False)
    command(
        "import own --omics mrna=in/mrna.csv --omics protein=in/protein.csv "
        "--samples in/samples.csv --label label --check age"
    )
    assert gnnrai.load_cohort("own").layers["protein"].equals(simulation.cohort.layers["protein"])
    output = command(
        "train own --name r --gene-sets sets.gmt --network edges.tsv --ensemble 1 --drop site=west --set width=8"
    )
    assert "age is confounded" in output
    command("export r out")
    command("predict r own --keep site=north --out north.csv")
    expected = {
        "predictions": "sample_id model gene_set repeat fold score",
        "metrics": "model gene_set metric value ci_low ci_high",
        "biomarkers": "gene layer gene_set score rank q_value",
    }
    tables = {name: pd.read_csv(f"out/{name}.csv", usecols=columns.split()) for name, columns in expected.items()}
    assert tables["biomarkers"]["gene"][:5].isin(simulation.planted["gene"]).sum() >= 4
    held_out = tables["predictions"].query("model == 'gnnrai' and gene_set == 'all'").set_index("sample_id")["score"]
    again = pd.read_csv("north.csv", index_col=0)["score"]
    assert (again - held_out[again.index]).abs().max() < 1e-5
    assert (tmp_path / "out" / "report.html").exists()
    assert list(pd.read_csv("out/top_biomarkers.data.csv")["gene"]) == list(
        tables["biomarkers"].query("gene_set == 'all'")["gene"][:20]
    )


def test_runs_are_saved_renamed_and_deleted(command, run):
    command("save-checkpoint first copy.gnnrai")
    command("load-checkpoint copy.gnnrai")
    assert "already" in command("rename copy first", 2)
    command("rename copy second")
    command("delete run first --yes")
    assert [run.name for run in gnnrai.list_runs()] == ["second"]
    assert "second" in command("list")


def test_simulated_exports_say_so(run, tmp_path):
    gnnrai.export(run, tmp_path / "out", figures=False)
    assert {mark for path in (tmp_path / "out").glob("*.csv") for mark in pd.read_csv(path)["data"]} == {"simulated"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train nope --name x", "no cohort called 'nope'"),
        ("train demo-alzheimers --name x --keep age", "NAME=VALUE"),
        ("train demo-alzheimers --name x --epochs 0", "Epochs must be at least 1"),
        ("fetch uw-brain", "by hand"),
        ("export nope out", "no run or cohort"),
        ("import x --omics mrna=gone.csv --samples gone.csv --label y", "Cannot read gone.csv"),
        ("load-checkpoint gone.gnnrai", "gone.gnnrai"),
    ],
)
def test_a_users_error_exits_2_with_a_plain_message(command, line, words):
    assert words in command(line, 2)


def test_a_reading_is_corrected_and_new_samples_need_no_sheet(command, run, simulation, tmp_path):
    values = simulation.cohort.layers["protein"].head(12).rename(index="new {}".format)
    (2 * values).rename_axis(None).to_csv("new.csv")
    assert "samples in columns" in command("inspect new.csv --as matrix")
    command("import new --omics protein=new.csv --samples-in protein=rows --no-log protein")
    assert "no outcome" in command("train new --name r", 2)
    assert "--rescale" in command("predict first new --out scores.csv", 2)
    assert "ranks" in command("predict first new --out scores.csv --rescale --explain why.csv")
    assert list(pd.read_csv("scores.csv")["sample_id"]) == list(values.index)
    assert pd.read_csv("why.csv").groupby("sample_id").size().to_dict() == dict.fromkeys(values.index, 20)
    assert "not one of" in command("import bad --omics protein=new.csv --samples-in protein=diagonal", 2)


def test_deleting_a_cohort_names_its_runs_and_the_bin_gives_it_back(command, released):
    output = command("delete cohort classes --yes")
    assert "Its runs stay: classes" in output
    assert "sample sheet" in output
    assert "--with-runs" in output
    assert "Restored the cohort as 'classes'" in command("bin restore classes")
    assert "Its runs go too: classes" in command("delete cohort classes --with-runs --yes")
    cohort, run = gnnrai.bin.entries()
    assert cohort.id in command("bin")
    assert run.id in command("bin restore classes", 2)
    command(f"bin empty {cohort.id} --yes")
    assert gnnrai.bin.entries() == [run]
    command("bin empty --yes")
    assert "The bin is empty" in command("bin list")


def test_priors_are_shown_renamed_and_deleted(command, released):
    command("rename classes-sets lists --kind gene-sets")
    assert "lists" in command("list")
    assert "Used by: classes" in command("show gene-sets lists --out lists.csv")
    assert pd.read_csv("lists.csv").equals(gnnrai.load_prior(gnnrai.GeneSets, "lists").table())
    assert "The default of: classes" in command("show network classes-network")
    assert "default of classes" in command("delete network classes-network --yes")
    assert "'classes-network' was deleted" in command("train classes --name new", 2)
    assert "Only imported" in command("delete gene-sets reactome --yes", 2)
