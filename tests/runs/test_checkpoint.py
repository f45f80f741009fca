import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import gnnrai


@pytest.fixture
def packed(run):
    content = io.BytesIO()
    gnnrai.save_checkpoint(run, content)
    return content


def repacked(packed, changes):
    content = io.BytesIO()
    with zipfile.ZipFile(packed) as old, zipfile.ZipFile(content, "w") as new:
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
        with pytest.raises(gnnrai.UserError, match="damaged"):
            gnnrai.load_checkpoint(content, "broken")
    assert [path.name for path in (home / "runs").iterdir()] == ["first"]


def test_a_newer_format_is_refused(packed):
    with pytest.raises(gnnrai.UserError, match="newer gnnrai"):
        gnnrai.load_checkpoint(repacked(packed, {"manifest.json": json.dumps({"format": 99})}), "future")


def test_stray_members_are_not_unpacked(packed, tmp_path):
    gnnrai.load_checkpoint(repacked(packed, {"../../stray": b"x", "models/stray": b"x"}), "copy")
    assert list(tmp_path.rglob("stray")) == []
