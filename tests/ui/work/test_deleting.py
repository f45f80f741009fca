"""Deleting, renaming and restoring act once, on the thing that they name, and damage spares the rest."""

import getpass
import io
import shutil
import zipfile

from playwright.sync_api import expect

import gnnrai
from gnnrai.data.priors import GeneSets, Network
from gnnrai.jobs import queue
from gnnrai.sources import library
from gnnrai.store import bin, workspace
from gnnrai.store.status import Job
from gnnrai.ui.navigation import ICONS


def in_bin():
    return [(entry.kind, entry.name) for entry in bin.entries()]


def test_a_run_is_renamed_deleted_and_brought_back(released, dashboard, hands, serve):
    run = released("classes")
    shutil.copytree(run.path, run.path.with_name("twin"))
    dashboard.open(serve(), "train?run=twin")
    dashboard.click("Runs", "tab")
    dashboard.see("these sample columns: diagnosis. It holds no other column")
    checkpoint = dashboard.download("Download checkpoint").read_bytes()
    hands.double_click("Rename")
    dashboard.type("New name", "classes")
    hands.double_click("Save the name")
    hands.expect_on_top("There is already a run called 'classes'")
    dashboard.page.get_by_label("New name", exact=True).fill("copy")
    hands.double_click("Save the name")
    dashboard.see("Run 'copy' is finished")

    for gap in (0, 120, 250, 400):
        hands.button("Delete").click()
        hands.double_click("Move to the bin", gap)
        hands.expect_on_top("Moved to the bin: the run 'copy'")
        assert in_bin() == [("run", "copy")]
        hands.expect_absent("Delete the run")
        hands.double_click("Undo", gap)
        dashboard.see("Run 'copy' is finished")
        assert workspace.names("runs") == ["classes", "copy", "survival"]

    hands.double_click("Delete")
    hands.double_click("Move to the bin")
    dashboard.see("Moved to the bin")
    gnnrai.delete_run(released("survival"), by="a colleague")
    dashboard.click("Bin", "tab")
    dashboard.see("deleted by a colleague on")
    dashboard.see(f"deleted by {getpass.getuser()} on")
    # The next entry's Restore takes the place of the first.
    hands.double_click("Restore", gap=400)
    dashboard.see("Restored the run 'survival'")
    assert in_bin() == [("run", "copy")]
    hands.double_click("Empty the bin")
    hands.double_click("Delete for good")
    dashboard.see("The bin is empty")
    assert workspace.names("runs") == ["classes", "survival"]

    whole_run = io.BytesIO()
    with zipfile.ZipFile(whole_run, "w") as archive:
        archive.writestr("README.txt", "A run's zip holds its checkpoint beside other files.")
        archive.writestr("twin.gnnrai", checkpoint)
    dashboard.click("Upload a checkpoint", "tab")
    hands.upload("a run's zip", {"from a colleague.zip": whole_run.getvalue()})
    dashboard.click("Bin", "tab")
    dashboard.click("Upload a checkpoint", "tab")
    hands.double_click("Add as a run")
    dashboard.see("Run 'from a colleague' is finished")
    assert workspace.names("runs") == ["classes", "from a colleague", "survival"]


def test_cohorts_and_priors_are_deleted_with_a_word_on_what_depends_on_them(released, dashboard, hands, serve):
    queue.resume(released("classes"), Job(permutations=5))
    dashboard.open(serve(), "data?cohort=classes")
    dashboard.click("Chosen cohort", "tab")
    hands.double_click("Delete this cohort")
    dashboard.see("It has 1 run: classes. Each run keeps its own copy of the sample sheet")
    hands.double_click("Move to the bin")
    hands.expect_on_top("Runs are training on 'classes'")
    queue.cancel(released("classes"))
    hands.expect_absent("waiting for its turn")
    dashboard.page.get_by_text("Delete its 1 run too").click()
    hands.double_click("Move to the bin", gap=250)
    dashboard.see("Moved to the bin: the cohort 'classes', the run 'classes'")
    assert in_bin() == [("cohort", "classes"), ("run", "classes")]
    hands.double_click("Undo")
    dashboard.see("Restored the cohort 'classes', the run 'classes'")
    assert released("classes").cohort().name == "classes"
    hands.expect_value("Cohort", "classes")

    dashboard.click("Prior knowledge", "tab")
    dashboard.page.get_by_text("classes-sets (gene sets)").click()
    dashboard.see("Download every set's genes")
    hands.double_click("Rename")
    dashboard.type("New name", "reactome")
    hands.double_click("Save the name")
    hands.expect_on_top("There is already a gene set collection called 'reactome'")
    dashboard.type("New name", "my lists")
    hands.double_click("Save the name")
    dashboard.see("my lists (gene sets)")
    assert library.imported(GeneSets) == ["my lists", "survival-sets"]
    dashboard.page.get_by_text("classes-network (network)").click()
    dashboard.see(f"{len(library.load(Network, 'classes-network').edges)} edges between")
    hands.double_click("Delete")
    dashboard.see("cannot be trained again without it: classes")
    hands.double_click("Move to the bin")
    dashboard.see("Moved to the bin: the network 'classes-network'")
    assert library.imported(Network) == ["survival-network"]


def test_damage_is_named_and_deleted_and_spares_the_rest(released, home, dashboard, hands, serve):
    sound = released("classes").path
    for name in ("cut", "no manifest"):
        shutil.copytree(sound, sound.with_name(name))
    (home / "runs/cut/results/all/metrics.parquet").write_bytes(b"PAR1")
    (home / "runs/no manifest/manifest.json").write_text("{")
    shutil.copytree(home / "cohorts/classes", home / "cohorts/broken")
    (home / "cohorts/broken/samples.parquet").write_bytes(b"")
    (home / "gene-sets/survival-sets/manifest.json").write_text("")

    dashboard.open(serve(), "?run=cut")
    dashboard.see("metrics.parquet")
    for title in ICONS:
        dashboard.visit(title)
        hands.expect_value("Run", "cut")
    dashboard.visit("Train")
    dashboard.click("Runs", "tab")
    dashboard.see("'no manifest' is damaged")
    hands.expect_absent("is finished")
    hands.double_click("Delete it")
    hands.double_click("Move to the bin", gap=400)
    dashboard.see("Moved to the bin: the run 'cut'")
    assert in_bin() == [("run", "cut")]

    dashboard.pick("Cohort", "broken")
    dashboard.visit("Home")
    dashboard.see("This cohort has no run yet")
    dashboard.visit("Data")
    dashboard.see("'survival-sets' is damaged")
    dashboard.click("Chosen cohort", "tab")
    hands.double_click("Delete it")
    hands.double_click("Move to the bin")
    dashboard.see("Moved to the bin: the cohort 'broken'")
    dashboard.pick("Cohort", "classes")
    dashboard.see("PCA of mRNA")
    dashboard.visit("Biomarkers")
    dashboard.see("Click a gene to open it")
    expect(dashboard.page.get_by_test_id("stAlertContentError")).to_have_count(0)
