import pytest

from gnnrai.data.tasks.endpoints import other_endpoint


@pytest.mark.parametrize(
    ("columns", "differs"),
    [
        (("PFS_MONTHS", "PFS_STATUS"), True),
        (("dss_time", "dss_event"), True),
        (("overall survival", "OS event"), False),
        (("days_to_death", "dead"), False),
        (("time", "event"), False),
    ],
)
def test_a_validation_on_another_endpoint_than_overall_survival_says_so(columns, differs):
    notes = other_endpoint(("os_months", "os_event"), columns)
    assert len(notes) == differs
    assert all("learned overall survival" in note for note in notes)
