"""Held-out accuracy of the default settings on real cohorts, beside the baselines, as a Markdown table.

    python benchmarks/accuracy.py DATA [RUN]...

DATA holds mirror/ (the catalogue's files), cohorts/ (tidy CSV files) and priors/. Finished runs in the workspace are
reused, so give it an empty one with GNNRAI_HOME.
"""

import os
import sys
from pathlib import Path
from typing import Any

import gnnrai
from gnnrai.results import findings


def imported(folder: Path, **design: Any) -> gnnrai.Cohort:
    omics = {path.name.split(".")[0]: path for path in sorted(folder.glob("*.csv.gz"), reverse=True)}
    return gnnrai.import_cohort(folder.name, omics, folder / "samples.csv", **design)


def train(name: str, data: Path) -> gnnrai.Run:
    if name in ("tcga-lgg", "tcga-kirc", "tcga-gbm"):
        cohort = imported(data / "cohorts" / name, time="os_months", event="os_event", covariates=["age"])
        priors = {"gene_sets": data / "priors" / "kegg_146.gmt", "network": data / "priors" / "tf_targets.csv.gz"}
        return gnnrai.train(cohort, name, repeats=3, **priors)  # type: ignore[arg-type]
    if name == "tcga-acc":
        return gnnrai.train(name, name, network="inferred")
    if name == "allen-aging":
        cohort = imported(data / "cohorts" / name, label="diagnosis", case="AD", group="donor_id")
        return gnnrai.train(cohort, name, gene_sets="ad-biodomains", network="pathway-commons-9")
    adjust_for = ["age", "pmi"] if name.endswith("adjusted") else []
    return gnnrai.train(name.split()[0], name, network="pathway-commons-9", adjust_for=adjust_for)


RUNS = ["uw-brain", "uw-brain adjusted", "bader-csf", "rosmap-mogonet", "allen-aging"]
RUNS += ["tcga-lgg", "tcga-kirc", "tcga-gbm", "tcga-acc"]


def main(data: Path, names: list[str]) -> None:
    os.environ["GNNRAI_MIRROR"] = str(data / "mirror")
    print("| Run | Measure | Network | Ridge | Network minus ridge | Clinical columns |\n|---|---|---|---|---|---|")
    for name in names or RUNS:
        figures = findings.headline(train(name, data))
        for metric in filter(figures.__contains__, ("auc", "concordance")):
            own, gain = (
                "{value:.3f} ({ci_low:.3f} to {ci_high:.3f})".format(**figures[key])
                for key in (metric, f"{metric}_minus_ridge")
            )
            ridge, clinical = (
                f"{figures[key]['value']:.3f}" if key in figures else ""
                for key in (f"ridge {metric}", f"clinical {metric}")
            )
            print(
                f"| `{name}` | {findings.METRIC_TITLES[metric]} | {own} | {ridge} | {gain} | {clinical} |", flush=True
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
