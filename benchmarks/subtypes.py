"""False subtypes in single clouds, recovery of planted ones, real cohorts and speed, as tables of docs/benchmarks.md.

The real cohorts are named on the command line, and must be in the workspace or the catalogue.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
import pandas as pd
from markdown_table import header, row
from sklearn.manifold import TSNE
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import gnnrai
from gnnrai.analysis.sample_space import sample_space
from gnnrai.analysis.subtyping import Search
from gnnrai.stats.consensus import LEAST_DEPTH, greatest_depth
from gnnrai.stats.flattening import tsne

FIRST_SEED = 700
GENES = 400
FACTOR_SPREADS = np.array([0.8, 0.5, 0.4, 0.3, 0.2])
MARKERS = 40
SIZES = (30, 60, 150, 300)
NEIGHBOURS = 10
Random = np.random.Generator


def cloud(random: Random, factors: np.ndarray) -> np.ndarray:
    """Genes that go together through a few factors [sample, factor], of which the first is much the strongest."""
    loadings = FACTOR_SPREADS[:, None] * random.normal(size=(len(FACTOR_SPREADS), GENES))
    return factors @ loadings + random.normal(size=(len(factors), GENES))


def gaussian(random: Random, size: int) -> np.ndarray:
    return cloud(random, random.normal(size=(size, len(FACTOR_SPREADS))))


def skewed(random: Random, size: int) -> np.ndarray:
    return cloud(random, random.exponential(size=(size, len(FACTOR_SPREADS))))


def flat(random: Random, size: int) -> np.ndarray:
    return cloud(random, random.uniform(-2, 2, size=(size, len(FACTOR_SPREADS))))


def heavy_tailed(random: Random, size: int) -> np.ndarray:
    """Student's t with 3 degrees of freedom."""
    return gaussian(random, size) / np.sqrt(random.chisquare(3, (size, 1)) / 3)


def with_outliers(random: Random, size: int) -> np.ndarray:
    values = gaussian(random, size)
    values[:3] += random.normal(0, 5, (3, GENES))
    return values


def with_gaps(random: Random, size: int) -> np.ndarray:
    """The lowest fifth is not detected, and each sample loses up to a third more at random."""
    values = gaussian(random, size) + random.normal(0, 1.5, GENES)
    is_lost = random.random(values.shape) < random.uniform(0, 1 / 3, (size, 1))
    return np.where(is_lost | (values < np.quantile(values, 0.2)), np.nan, values)


def repeated(random: Random, size: int) -> np.ndarray:
    """Four samples in a row are of one donor."""
    return np.repeat(gaussian(random, size), 4, axis=0) + random.normal(0, 0.5, (4 * size, GENES))


NULLS: dict[str, Callable[[Random, int], np.ndarray]] = {
    "Correlated Gaussian": gaussian,
    "Skewed": skewed,
    "Heavy tails": heavy_tailed,
    "Flat gradients": flat,
    "Three outliers": with_outliers,
    "Gaps": with_gaps,
    "Four samples of each donor": repeated,
}


def as_cohort(values: np.ndarray, people: int) -> gnnrai.Cohort:
    ids = pd.Index([f"S{number}" for number in range(len(values))])
    layer = pd.DataFrame(values + 20, ids, [f"SIM-{number}" for number in range(values.shape[1])])
    sheet = pd.DataFrame({"donor": np.arange(len(ids)) // (len(ids) // people)}, ids)
    return gnnrai.Cohort("cloud", {"protein": layer}, sheet, gnnrai.Design(group="donor"))


def false_subtypes(draws: int) -> None:
    """A cohort without a deep enough valley cannot have subtypes, so its null clouds and resamples are spared."""
    header(f"One cloud, of {SIZES[0]} to {SIZES[-1]} people", "Cohorts with false subtypes")
    for number, (title, draw) in enumerate(NULLS.items()):
        false = 0
        for index in range(draws):
            size = SIZES[index % len(SIZES)]
            cohort = as_cohort(draw(np.random.default_rng([FIRST_SEED, number, index]), size), size)
            search = Search.of(sample_space(cohort))
            if greatest_depth(search.clustered_points) >= LEAST_DEPTH:
                false += search.subtypes().count > 0
        row(title, f"{false} of {draws}")


def planted_subtypes(draws: int) -> None:
    header("Planted sizes", f"Shift in {MARKERS} of {GENES} genes", "Right number", "Median adjusted Rand index")
    for sizes, shift in (((15, 15), 2), ((50, 50, 50), 1), ((50, 50, 50), 1.5), ((135, 15), 2), ((40,) * 5, 2)):
        truth = np.repeat(np.arange(len(sizes)), sizes)
        right = 0
        agreements = []
        for index in range(draws):
            random = np.random.default_rng([FIRST_SEED, *sizes, index])
            values = gaussian(random, len(truth))
            for subtype in range(len(sizes)):
                values[truth == subtype, subtype * MARKERS : (subtype + 1) * MARKERS] += shift
            found = gnnrai.subtypes(as_cohort(values, len(truth)))
            right += found.count == len(sizes)
            agreements.append(adjusted_rand_score(truth, found.samples["subtype"].cat.codes))
        row(", ".join(map(str, sizes)), shift, f"{right} of {draws}", float(np.median(agreements)))


def real_cohorts(names: list[str]) -> None:
    header("Cohort", "Adjusted for", "CPU seconds", "Verdict")
    for name in names:
        cohort = gnnrai.load_cohort(name)
        adjustments: list[list[str] | None] = [None, []] if cohort.design.batch else [None]
        for adjust_for in adjustments:
            started = time.process_time()
            found = gnnrai.subtypes(cohort, adjust_for=adjust_for)
            verdict = found.verdict()
            row(name, found.space.adjustment or "nothing", time.process_time() - started, verdict)


def tsne_of_5000() -> None:
    """Beside scikit-learn's defaults: do a sample's ten nearest stay so, and are its 300 nearest of its own group?"""
    random = np.random.default_rng(FIRST_SEED)
    groups = random.integers(6, size=5000)
    values = gaussian(random, len(groups)) + random.normal(0, 0.4, (6, GENES))[groups]
    scores = sample_space(as_cohort(values, len(values))).scores.to_numpy()
    near = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(scores).kneighbors_graph()
    header("t-SNE of 5,000 samples", "CPU seconds", "Neighbours kept", "Groups kept together")
    for title, lay_out in (("Ours", tsne), ("scikit-learn's defaults", TSNE(random_state=0).fit_transform)):
        started = time.process_time()
        layout = lay_out(scores)
        seconds = time.process_time() - started
        search = NearestNeighbors().fit(layout)
        kept = near.multiply(search.kneighbors_graph(n_neighbors=NEIGHBOURS)).sum() / near.sum()
        together = (groups[search.kneighbors(n_neighbors=300)[1]] == groups[:, None]).mean()
        row(title, seconds, kept, together)


def biobank() -> None:
    random = np.random.default_rng(FIRST_SEED)
    values = random.standard_normal((50_000, 3000), "float32")
    values[:10_000, :100] += 1
    cohort = as_cohort(values, len(values))
    header("50,000 samples by 3,000 features", "CPU seconds", "MiB beyond the cohort")
    for title, work in (("PCA", sample_space), ("Subtypes, with their tables", lambda c: gnnrai.subtypes(c).tables())):
        started = time.process_time()
        work(cohort)
        seconds = time.process_time() - started
        tracemalloc.start()
        work(cohort)
        row(title, seconds, tracemalloc.get_traced_memory()[1] // 2**20)
        tracemalloc.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["null", "planted", "real", "tsne", "biobank"])
    parser.add_argument("--draws", type=int, default=12)
    parser.add_argument("--cohorts", nargs="*", default=["tcga-acc", "uw-brain", "bader-csf"])
    arguments = parser.parse_args()
    parts: dict[str, Callable[[], None]] = {
        "null": lambda: false_subtypes(arguments.draws),
        "planted": lambda: planted_subtypes(arguments.draws),
        "real": lambda: real_cohorts(arguments.cohorts),
        "tsne": tsne_of_5000,
        "biobank": biobank,
    }
    for part in arguments.parts:
        parts[part]()
