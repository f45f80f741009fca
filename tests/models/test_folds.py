import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnrai import Design, UserError
from gnnrai.models.folds import assign_folds

DESIGN = Design(label="label", classes=("a", "b"), group="donor")


@given(st.integers(0, 1000), st.integers(2, 5), st.integers(1, 4))
def test_folds_are_stratified_grouped_and_seeded(seed, folds, most_samples):
    donors = np.repeat(np.arange(40), np.random.default_rng(seed).integers(1, most_samples + 1, 40))
    samples = pd.DataFrame({"donor": donors, "label": np.where(donors < 12, "a", "b")})
    assignment = assign_folds(samples, DESIGN, folds, 2, seed)
    for row in assignment:
        assert pd.Series(row).groupby(donors).nunique().max() == 1
        counts = pd.crosstab(row, samples["label"])
        assert len(counts) == folds
        assert (counts.max() - counts.min()).max() <= most_samples
    assert (assignment == assign_folds(samples, DESIGN, folds, 2, seed)).all()
    assert (assignment[0] != assignment[1]).any()


def test_a_split_holds_out_only_its_test_rows_and_never_a_training_donor():
    samples = pd.DataFrame({"donor": list("uvwxyz"), "label": list("ababab"), "part": ["train"] * 4 + ["test"] * 2})
    design = DESIGN.model_copy(update={"split": "part"})
    assert assign_folds(samples, design, 3, 1, 0).tolist() == [[-1, -1, -1, -1, 0, 0]]
    with pytest.raises(UserError, match="donor"):
        assign_folds(samples.assign(donor=list("uvwxyu")), design, 3, 1, 0)


def test_a_class_with_too_few_donors_is_named():
    samples = pd.DataFrame({"donor": list("uuuvwxyz"), "label": list("aaaabbbb")})
    with pytest.raises(UserError, match="'a' has 2 donors"):
        assign_folds(samples, DESIGN, 3, 1, 0)


BY_SITE = DESIGN.model_copy(update={"hold_out": "site"})
SITES = pd.DataFrame({"donor": list("stuvwxyz"), "label": list("abababab"), "site": list("nnssnnee")})


def test_each_held_out_site_is_one_fold():
    assert assign_folds(SITES, BY_SITE, 5, 1, 0).tolist() == [[1, 1, 2, 2, 1, 1, 0, 0]]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"donor": list("stuvwxys")}, "more than one site"),
        ({"site": [*"nnssnne", None]}, "is empty for 7"),
        ({"site": "n"}, "It has 1"),
        ({"site": list("nsnsnsns")}, "missing from the training"),
    ],
)
def test_a_column_that_cannot_be_held_out_is_refused(changes, words):
    with pytest.raises(UserError, match=words):
        assign_folds(SITES.assign(**changes), BY_SITE, 3, 1, 0)
