import re
import shlex
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

import gnnrai
from gnnrai.analysis import participants
from gnnrai.analysis.caveats import caveats
from gnnrai.cli import runs
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.exports.command import command as command_of
from gnnrai.exports.report import report_page
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec


def test_the_methods_say_what_ran_and_nothing_else(released):
    classes, survival = (gnnrai.methods(released(name)).text() for name in ("classes", "survival"))
    for words in (
        "48 simulated samples",
        "GNNRAI [1]",
        "3 epochs",
        "2-fold",
        "3 permutations",
        "support vector",
        "Janizek",
    ):
        assert words in classes
    for words in ("Multilevel-GNN [1]", "Cox's partial", "log-rank", "not tested for significance", "bbae184"):
        assert words in survival
        assert words not in classes
    assert "Hessians" not in survival
    assert "were averaged" not in classes


def test_caveats_are_this_runs_own(run, released):
    first, classes = " ".join(caveats(run)), " ".join(caveats(released("classes")))
    assert "age is confounded" in first
    assert "age is confounded" not in classes
    assert "Significance was not tested" in " ".join(caveats(released("survival")))
    assert "Significance was not tested" not in first + classes
    assert "only 3 permutations" in classes


def test_the_report_counts_its_samples_and_uses_only_this_runs_words(run):
    table = participants.cohort_table(run).set_index("Characteristic")
    cases = run.samples[run.samples["diagnosis"] == "AD"]
    assert table.at["Samples", "AD"] == str(len(cases))
    assert table.at["age, median (quartiles)", "AD"].startswith(f"{cases['age'].median():.1f} (")
    missing = participants.missing_values(run).set_index("Layer")
    assert missing.at["protein", "Samples without it"] == len(run.samples) - len(run.cohort().layers["protein"])
    text = re.sub(r"<script.*?</script>", "", report_page(run), flags=re.S)
    for words in ("TRIPOD+AI checklist", "From the cohort to the analysis", "Added value", "What each part of the"):
        assert words in text
    assert not re.search("surviv|hazard|censor", text, re.I)


def test_the_flow_counts_the_samples_that_each_step_left_out(tiny):
    cohort, choices = tiny
    run = queue.submit(build_spec(cohort, drop={"sample_id": cohort.samples.index[:5]}, **choices), "r")
    flow = participants.sample_flow(run)
    assert flow[["Samples", "Left out"]].to_numpy().tolist() == [[48, 0], [43, 5], [43, 0], [43, 0]]


def test_the_report_names_no_sample_even_one_that_was_dropped(tiny):
    cohort, choices = tiny
    run = gnnrai.train(cohort, "r", drop={"sample_id": cohort.samples.index[:2]}, **choices)
    page = report_page(run)
    assert run.biomarkers()["gene"][0] in page
    assert [name for name in cohort.samples.index if name in page] == []


def test_the_bundles_command_reproduces_the_run_in_an_empty_workspace(tiny, command, tmp_path, monkeypatch):
    run = gnnrai.train(tiny[0], "it's mine", seed=5, permutations=2, **tiny[1])
    expected = run.predictions(), run.biomarkers()
    assert "individual samples" in command('bundle "it\'s mine" all.zip')
    zipfile.ZipFile("all.zip").extractall(tmp_path)
    assert list(pd.read_csv("tables/biomarkers.csv").query("gene_set == 'all'")["gene"]) == list(expected[1]["gene"])
    (line,) = (line for line in (tmp_path / "README.txt").read_text().splitlines() if line.startswith("gnnrai "))
    command(line.removeprefix("gnnrai "))
    again = gnnrai.load_run("it's mine again")
    assert again.path.is_relative_to(tmp_path / "inputs")
    for table, earlier in zip((again.predictions(), again.biomarkers()), expected, strict=True):
        pd.testing.assert_frame_equal(table, earlier, check_exact=True)


@pytest.mark.parametrize(
    ("survival", "choices"),
    [
        (False, {"covariates": [], "keep": {"age": "-5..200"}, "graph": "shuffled", "edge_weights": False}),
        (
            False,
            {"preset": "paper", "domains": ["set 2"], "adjust_for": ["age"], "search": True, "learning_rate": 1e-5},
        ),
        (False, {"hold_out": "site", "prespecified": True}),
        (False, {"outcome": OutcomeChoice(kind="number", column="age"), "convolution": "gin"}),
        (True, {"horizon": 20.5, "aggregation": "pca", "cox_loss": False, "complete_only": True, "repeats": 2}),
    ],
)
def test_the_command_gives_the_same_spec(survival, choices, command, monkeypatch):
    made = gnnrai.simulate_genes(60, 24, sets=2, survival=survival, name="-odd $name")
    cohort = replace(made.cohort, design=made.cohort.design.model_copy(update={"covariates": ("age",)}))
    run = queue.submit(build_spec(cohort, gene_sets=made.gene_sets, network=made.network, **choices), "-x")
    monkeypatch.setattr(queue, "finish", lambda *_: None)
    monkeypatch.setattr(runs, "_print_findings_and_peers", lambda _: None)
    command(shlex.join(shlex.split(command_of(run))[1:]))
    assert gnnrai.load_run("-x again").spec == run.spec
