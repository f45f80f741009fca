from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.jobs import choices


def test_a_cancer_cohort_does_not_default_to_alzheimers_biodomains_for_another_outcome(monkeypatch):
    monkeypatch.setattr(choices, "_is_at_hand", lambda name: name == "ad-biodomains")
    outcome = OutcomeChoice.from_options(None, "age", None, None, None, None, None, None, None)
    assert choices.build_spec("tcga-acc", outcome=outcome).gene_sets == "none"
