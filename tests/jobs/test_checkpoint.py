import io
import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gnnrai
from gnnrai.analysis import findings


@pytest.fixture
def packed(run):
    content = io.BytesIO()
    gnnrai.save_checkpoint(run, content)
    return content


def repacked(packed, changes, compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(packed) as old, zipfile.ZipFile(content, "w", compression) as new:
        for name, data in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if data is not None:
                new.writestr(name, data)
    return content


def test_a_checkpoint_reproduces_its_predictions_in_another_workspace(run, packed, simulation, tmp_path, monkeypatch):
    monkeypatch.setenv("GNNRAI_HOME", str(tmp_path / "elsewhere"))
    loaded = gnnrai.load_checkpoint(packed, "copy")
    pd.testing.assert_frame_equal(loaded.biomarkers(), run.biomarkers())
    stored = run.predictions("all").query("model == 'gnnrai'")
    np.testing.assert_allclose(gnnrai.predict(loaded, simulation.cohort)["score"], stored["score"], atol=1e-5)


@pytest.mark.parametrize(
    "changes", [{"manifest.json": b"[]"}, {"folds.parquet": b"x"}, {"models/0/0-0-0.safetensors": None}]
)
def test_a_damaged_checkpoint_is_refused_and_leaves_nothing(packed, home, changes):
    for content in (repacked(packed, changes), io.BytesIO(packed.getvalue()[:-200])):
        with pytest.raises(gnnrai.UserError, match=r"'broken' is .*damaged"):
            gnnrai.load_checkpoint(content, "broken")
    assert [path.name for path in (home / "runs").iterdir()] == ["first"]


def test_a_newer_format_is_refused(packed):
    with pytest.raises(gnnrai.UserError, match="newer gnnrai wrote 'future'"):
        gnnrai.load_checkpoint(repacked(packed, {"manifest.json": json.dumps({"format": 99})}), "future")


def test_stray_members_are_not_unpacked(packed, tmp_path):
    gnnrai.load_checkpoint(repacked(packed, {"../../stray": b"x", "models/stray": b"x"}), "copy")
    assert list(tmp_path.rglob("stray")) == []


def test_a_pickle_is_never_run(packed, tmp_path):
    class Touches:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    content = pickle.dumps(Touches())
    for file in (repacked(packed, {"models/0/0-0-0.safetensors": content}), io.BytesIO(content)):
        with pytest.raises(gnnrai.UserError, match="damaged"):
            gnnrai.load_checkpoint(file, "pickled")
    assert not (tmp_path / "ran").exists()


def test_a_well_formed_table_of_other_columns_is_refused(packed):
    other = pd.DataFrame({"x": [1]}).to_parquet()
    with pytest.raises(gnnrai.UserError, match="damaged"):
        gnnrai.load_checkpoint(repacked(packed, {"results/all/metrics.parquet": other}), "other")


def test_a_small_file_cannot_exhaust_disk_or_memory(run, packed, home):
    with pytest.raises(gnnrai.UserError, match="more than the limit"):
        gnnrai.load_checkpoint(repacked(packed, {"folds.parquet": bytes(2**27)}, zipfile.ZIP_DEFLATED), "zeros")

    many = run.manifest.model_dump() | {"format": 2, "folds": 20, "gene_sets": {str(n): {} for n in range(3000)}}
    many["spec"] |= {"folds": 20, "repeats": 30, "ensemble": 20}
    with pytest.raises(gnnrai.UserError, match="damaged"):
        gnnrai.load_checkpoint(repacked(packed, {"manifest.json": json.dumps(many)}), "many")

    # One long word, 5,000 times over: 5 GB from a few kilobytes.
    words = pa.DictionaryArray.from_arrays(np.zeros(5000, "int32"), ["x" * 2**20])
    pq.write_table(
        pa.table({"gene": words}), table := io.BytesIO(), store_schema=False, dictionary_pagesize_limit=2**22
    )
    assert table.tell() < 2**17
    with pytest.raises(gnnrai.UserError, match="far more memory"):
        gnnrai.load_checkpoint(repacked(packed, {"network.parquet": table.getvalue()}), "words")
    assert [path.name for path in (home / "runs").iterdir()] == ["first"]


def readable_content(checkpoint):
    """Every member as text, with tables unpacked."""
    with zipfile.ZipFile(checkpoint) as archive:
        for name in archive.namelist():
            yield archive.read(name).decode("latin-1")
            if name.endswith(".parquet"):
                yield pd.read_parquet(io.BytesIO(archive.read(name))).to_csv()


def test_a_checkpoint_holds_no_undeclared_column_and_loads_from_a_runs_zip(tiny, tmp_path, monkeypatch):
    cohort, choices = tiny
    samples = cohort.samples.assign(
        age=np.arange(48.0), remarks=[f"PRIVATE remark {n}" for n in range(48)], ward=["PRIVATE a", "PRIVATE b"] * 24
    )
    about = cohort.about.model_copy(update={"notes": ("The cell 'PRIVATE remark 3' is not a number.",)})
    cohort = replace(cohort, samples=samples, about=about)
    rules = {"keep": {"ward": ["PRIVATE a", "PRIVATE b"]}, "drop": {"remarks": "PRIVATE remark 0"}}
    run = gnnrai.train(cohort, "noted", covariates=["age"], **rules, **choices)
    gnnrai.save_bundle(run, tmp_path / "noted.zip")
    with zipfile.ZipFile(tmp_path / "noted.zip") as archive:
        checkpoint = io.BytesIO(archive.read("noted.gnnrai"))
    assert not any("PRIVATE" in text for text in readable_content(checkpoint))

    monkeypatch.setenv("GNNRAI_HOME", str(tmp_path / "elsewhere"))
    loaded = gnnrai.load_checkpoint(tmp_path / "noted.zip", "copy")
    assert set(loaded.samples) == {"diagnosis", "age"}
    scores = gnnrai.predict(loaded, cohort).set_index("sample_id")["score"]
    np.testing.assert_allclose(scores[run.risk().index], run.risk(), atol=1e-5)
    gnnrai.save_report(loaded, tmp_path / "report.html")
    assert run.biomarkers()["gene"][0] in (tmp_path / "report.html").read_text("utf-8")


def test_a_checkpoint_in_a_zip_has_the_limits_of_that_zip(packed):
    outer = io.BytesIO()
    with zipfile.ZipFile(outer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.gnnrai", repacked(packed, {"folds.parquet": bytes(2**26)}).getvalue())
    with pytest.raises(gnnrai.UserError, match="more than the limit"):
        gnnrai.load_checkpoint(outer, "zeros")


def test_a_held_out_column_travels_beside_another_batch(tiny):
    cohort, _ = tiny
    samples = cohort.samples.assign(study=np.repeat(["first", "second"], 24))
    cohort = replace(cohort, samples=samples, design=cohort.design.model_copy(update={"batch": "site"}))
    run = gnnrai.train(cohort, model="linear", gene_sets="none", network="correlation", hold_out="study")
    gnnrai.save_checkpoint(run, packed := io.BytesIO())
    verdict = findings.verdict(gnnrai.load_checkpoint(packed, "copy"))
    assert "With each study held out in turn" in verdict
    assert verdict == findings.verdict(run)
