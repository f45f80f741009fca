"""Data: the catalogue, importing, the chosen cohort's summary, and the bin."""

import streamlit as st

from gnnrai.ui import (
    check_panel,
    choice,
    data_panels,
    deleting,
    downloads,
    import_form,
    prior_forms,
    prior_panels,
    widgets,
)


def alzheimers() -> None:
    data_panels.entries("cohort")
    data_panels.built_in("demo-alzheimers")


def cancer() -> None:
    data_panels.any_cancer()
    data_panels.built_in("tcga-acc")
    data_panels.entries("cancer")
    data_panels.built_in("demo-cancer")
    data_panels.other_study()


def priors() -> None:
    st.write(
        "A model is guided by gene sets, such as pathways or Alzheimer's biodomains, and by a network of the genes "
        "that act on each other. Reactome's pathways are built in."
    )
    data_panels.entries("gene sets", "network")
    prior_forms.show()
    prior_panels.show()


def chosen_cohort() -> None:
    widgets.mark_simulated(choice.current().simulated)
    cohort = choice.cohort()
    if cohort:
        downloads.name_files_after(cohort.name)
        data_panels.summary(cohort)


st.title("Data")
# The files of this page are named after their own cohort or prior.
downloads.name_files_after()
deleting.show_damaged("cohort", "gene-sets", "network")
widgets.tabs(
    data_panels.TAB_KEY,
    {
        "Alzheimer's": alzheimers,
        "Cancer": cancer,
        "Prior knowledge": priors,
        "Your own files": lambda: import_form.show(on_saved=data_panels.open_cohort),
        data_panels.COHORT_TAB: chosen_cohort,
        "Bin": deleting.show_bin,
        "Check": check_panel.show,
    },
)
