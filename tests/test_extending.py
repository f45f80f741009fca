"""A task, a method and a kind of layer are each added by at most one new file, and one line in their table."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gnnrai

ROOT = Path(gnnrai.__file__).parents[1]

TASK = """
import numpy as np

from gnnrai.data.tasks.number import Number


class Concentration(Number):
    title = "A concentration, on the log scale"

    @classmethod
    def read(cls, sheet, choice, notes):
        sheet, fields = super().read(sheet, choice, notes)
        return sheet.assign(**{choice.column: np.log10(sheet[choice.column])}), fields
"""

METHOD = """
from gnnrai.models.linear.method import GraphGuidedLinear
from gnnrai.models.per_gene_set import attribution_words


class Unsmoothed(GraphGuidedLinear):
    title = "Unsmoothed model"
    learner = "gnnrai.models.toy:learner"
    words = attribution_words("Unsmoothed: no use of the graph", "unsmoothed model")


def learner():
    from gnnrai.models.linear.learner import LinearLearner

    class Learner(LinearLearner):
        def layer_graphs(self, fit, prepared):
            return {}

    return Learner()
"""

LINES = {
    "data/tasks/__init__.py": ("TASKS: ", '"concentration": toy.Concentration', "gnnrai.data.tasks"),
    "models/table.py": ("METHODS: ", '"unsmoothed": toy.Unsmoothed()', "gnnrai.models"),
    "data/layer_kinds.py": ("LAYER_KINDS: ", '"glycan": LayerKind("glycan", zero_is_undetected=True)', None),
}

USE = """
import gnnrai
from gnnrai.exports.command import command

if __name__ == "__main__":
    cohort = gnnrai.import_cohort("toy", {"glycan": "glycans.csv"}, "samples.csv", "diagnosis")
    print("gaps", cohort.layers["glycan"].isna().sum().sum())
    run = gnnrai.train("toy", label="tau", task="concentration", model="unsmoothed", workers=1)
    print("top", run.biomarkers()["gene"][0], run.biomarkers()["direction"][0])
    print("median", round(gnnrai.predict(run, "toy")["score"].median()))
    print(command(run))
    gnnrai.save_report(run, "report.html")
"""


def extend(package):
    (package / "data" / "tasks" / "toy.py").write_text(TASK)
    (package / "models" / "toy.py").write_text(METHOD)
    for file, (table, entry, home_of_toy) in LINES.items():
        lines = (package / file).read_text("utf-8").splitlines()
        start = next(number for number, line in enumerate(lines) if line.startswith(table))
        lines.insert(start + 1, f"    {entry},")
        if home_of_toy:
            lines.insert(start, f"from {home_of_toy} import toy")
        (package / file).write_text("\n".join(lines), "utf-8")


def test_toys_of_all_three_work_from_import_to_report(tmp_path):
    for folder in ("gnnrai", "data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "app.py", tmp_path)
    extend(tmp_path / "gnnrai")

    rng = np.random.default_rng(0)
    ids = pd.Index([f"S{number}" for number in range(60)], name="sample_id")
    levels = pd.DataFrame(rng.normal(size=(60, 12)), ids, [f"glycan_{letter}" for letter in "abcdefghijkl"])
    intensities = 2 ** (14 + levels)
    intensities.iloc[:7, -1] = 0
    intensities.to_csv(tmp_path / "glycans.csv")
    level = levels["glycan_c"] + rng.normal(0, 0.3, 60)
    sheet = pd.DataFrame({"diagnosis": ["AD", "control"] * 30, "tau": 10 ** (3 + level / 3)})
    sheet.to_csv(tmp_path / "samples.csv")

    (tmp_path / "use.py").write_text(USE)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "use.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[:3] == ["gaps 7", "top glycan_c rises with tau", "median 3"]
    assert "--task concentration --label tau --model unsmoothed" in done.stdout
    assert "the unsmoothed model predicts tau" in (tmp_path / "report.html").read_text("utf-8")
