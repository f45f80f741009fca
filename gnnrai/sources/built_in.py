"""The cohorts and priors that need no download."""

from gnnrai.data.cohort import About, Cohort
from gnnrai.data.priors import GeneSets, Network
from gnnrai.paths import APP_ROOT
from gnnrai.readers.gene_sets import read_gene_sets
from gnnrai.sources import simulate, simulate_cancer
from gnnrai.sources.studies import read_study

REACTOME = "reactome"
SIMULATORS = {
    simulate.COHORT: simulate.simulate_alzheimers,
    simulate_cancer.COHORT: simulate_cancer.simulate_cancer,
}
TCGA_ACC = "tcga-acc"
_SIMULATED_PARTS = {"": Cohort, "-sets": GeneSets, "-network": Network}
"""Each simulator gives three things, which are named by these endings."""
KINDS: dict[str, type] = {TCGA_ACC: Cohort, REACTOME: GeneSets}
KINDS |= {demo + ending: kind for demo in SIMULATORS for ending, kind in _SIMULATED_PARTS.items()}
_ADRENOCORTICAL = About(
    description="Adrenocortical carcinoma in 92 patients of The Cancer Genome Atlas: 198 cancer genes' mRNA and copy "
    "number, and 33 proteins. From miniACC in Bioconductor's MultiAssayExperiment, under the Artistic-2.0 licence."
)


def make(name: str) -> Cohort | GeneSets | Network:
    """Read or simulate the thing that has this name in `KINDS`."""
    if name == REACTOME:
        return read_gene_sets(APP_ROOT / "data" / "reactome.gmt")
    if name == TCGA_ACC:
        return read_study(name, APP_ROOT / "data" / name, about=_ADRENOCORTICAL)
    demo = next(demo for demo in SIMULATORS if name.startswith(demo))
    simulation = SIMULATORS[demo](name=demo)
    if KINDS[name] is GeneSets:
        return simulation.gene_sets
    if KINDS[name] is Network:
        return simulation.network
    return simulation.cohort
