"""The guided import: upload, check each reading, say what the columns mean, check the result, save."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from gnnrai.data.design import Design
from gnnrai.readers import limits
from gnnrai.readers.sheet import Sheet
from gnnrai.sources import examples
from gnnrai.sources.importing import assemble, store_cohort
from gnnrai.ui import actions, cohort_panels, downloads, import_files, import_roles, uploads, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.import_files import Layers
from gnnrai.ui.import_roles import Declared
from gnnrai.ui.uploads import Upload


def show(on_saved: Callable[[str], None]) -> None:
    """`on_saved` gets the name of the new cohort."""
    form = Form("import")
    st.subheader("1. Upload your files", anchor=False)
    layer_files, sheet_file = _ask_for_files(form)
    if not layer_files:
        return
    sheet = None
    if sheet_file:
        with widgets.errors_in_place():
            sheet = import_files.sheet(form, sheet_file)

    st.subheader("2. Check how each file was read", anchor=False)
    layers = import_files.layers(form, layer_files, sheet)

    st.subheader("3. Choose the outcome", anchor=False)
    declared: Declared | None = None
    if sheet:
        declared = import_roles.ask(form.part("roles"), sheet, layers)
    elif sheet_file:
        st.info("Upload a sample sheet that can be read. Your other files and your choices are kept.")
    else:
        st.info("Upload a sample sheet to train on these samples. Without one, they can only be predicted.")
        declared = Declared(Design(), outcome=None)

    if layers and declared is not None:
        st.subheader("4. Check and save", anchor=False)
        with widgets.errors_in_place():
            _check_and_save(form, layers, sheet, declared, on_saved)


def _ask_for_files(form: Form) -> tuple[list[Upload], Upload | None]:
    left, right = st.columns(2, gap="large")
    with left:
        layer_files = uploads.several(form, "Measurements: one file for each layer")
    with right:
        explanation = "A GEO series matrix, AnnData file or workbook that holds both can be uploaded on both sides."
        sheet_file = uploads.one(form, "Sample sheet: one row for each sample", help=explanation)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        downloads.button("Example files", examples.example_archive, "simulated-example", ".zip")
        st.caption(
            "Wide or long tables in CSV, Excel or Parquet, and files from Olink, SomaScan, MaxQuant, DIA-NN, FragPipe, "
            "Spectronaut, featureCounts, GEO, cBioPortal or Xena, GCT, MAF or AnnData, as they are. "
            f"Up to {limits.MAX_SAMPLES:,} samples and {limits.MAX_VALUES // 10**6} million values in a layer.",
            width="stretch",
        )
        if layer_files or sheet_file:
            _start_again(form)
    return layer_files, sheet_file


def _start_again(form: Form) -> None:
    with st.popover("Start again", icon=":material/restart_alt:"):
        st.write("This removes the uploaded files and your choices from this form.")
        actions.button("Clear the form", "clear the import form", form.clear)


def _check_and_save(
    form: Form, layers: Layers, sheet: Sheet | None, declared: Declared, on_saved: Callable[[str], None]
) -> None:
    inputs = (layers, sheet, declared.roles, declared.outcome, declared.id_column)
    cohort = uploads.remembered(form, "the cohort", inputs, lambda: assemble("new cohort", *inputs))
    first_file, _ = next(iter(layers.values()))

    def saved(name: str) -> None:
        form.clear()
        on_saved(name)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = form.text("Name of the cohort", import_files.stem(first_file), width=320)
        actions.button(
            "Save the cohort",
            "save the cohort",
            lambda: store_cohort(replace(cohort, name=name)).name,
            saved,
            type="primary",
            icon=":material/save:",
        )
    widgets.mark_simulated(cohort.about.simulated)
    cohort_panels.checks(form.part("checks"), cohort, changes_first=True)
