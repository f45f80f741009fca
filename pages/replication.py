"""Replication: the chosen run's genes, tested in another cohort, tissue or platform."""

import streamlit as st

from gnnrai.analysis.replication import LEAST_LISTED, TERMS, Replication
from gnnrai.data.cohort import Cohort
from gnnrai.pipeline.new_samples import usual_layers
from gnnrai.pipeline.replicate import replicate
from gnnrai.plots.replication import pooled_effects, replicated_effects
from gnnrai.sources import library
from gnnrai.ui import downloads, navigation, picking, predict_panels, recode_fields, results, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

LENGTHS = {"Its significant genes": None, **{f"Its top {count}": count for count in (10, 20, 50, 100, 500)}}
COLUMNS = ["rank", "gene", "class", "effect", "new_effect", "new_p", "new_q", "replicated"]
COLUMNS += ["pooled_effect", "pooled_low", "pooled_high", "difference_p"]

run, _ = results.begin("Replication", for_panels=False)
form = Form("replication", run.spec.cohort)


def choose_layers(cohort: Cohort) -> dict[str, str]:
    """Asks only where there is a choice."""
    usual = usual_layers(run, cohort)
    if usual and len(run.manifest.layers) == len(cohort.layers) == 1:
        return usual
    chosen = {}
    for column, layer in zip(st.columns(len(run.manifest.layers)), run.manifest.layers, strict=True):
        with column:
            label = plain(f"Compare the run's {widgets.layer_title(layer)} with")
            chosen[layer] = form.part(cohort.name).optional(
                label, cohort.layers, usual.get(layer), "Nothing", title=widgets.layer_title
            )
    return {ours: theirs for ours, theirs in chosen.items() if theirs}


def show_genes(replication: Replication, layer: str) -> None:
    genes = replication.genes[replication.genes["layer"] == layer]
    rows = picking.searched(form, genes, at_first=genes[genes["listed"]], absence="Not tested in both cohorts")
    if len(rows):
        name = f"replication in {replication.cohort}"
        widgets.table(rows, name, replication.simulated, terms=TERMS, column_order=COLUMNS, height=380)
    downloads.csv(replication.genes, "replication of every gene", replication.simulated, "Download every tested gene")


st.write(
    plain(
        f"Do the genes of '{run.name}' hold in people whom it never saw? Choose another cohort with the same outcome, "
        "from any tissue or platform, or the samples of its own that it left out."
    )
)
left, right = st.columns(2)
with left:
    name = form.optional("Test them in", library.available(Cohort), nothing="Choose a cohort")
with right:
    explanation = (
        f"These are tested together. With fewer than {LEAST_LISTED} significant genes, its top {LEAST_LISTED} are."
    )
    top = LENGTHS[form.select("The run's list", LENGTHS, help=explanation)]
if name is None:
    navigation.link("Data", "Fetch or import another cohort")
    st.stop()

keep = predict_panels.keep_rules(form.part("samples of", name), name)
cohort = recode_fields.ask(form.part("classes of", name), run, library.load_cohort(name), columns=())
if cohort is None:
    st.stop()
layers = choose_layers(cohort)
if not layers:
    st.info("Choose a layer to compare with.")
    st.stop()

state = (str(run.path), run.manifest.created, run.permutations(), cohort.name, cohort.checksum)
replication = widgets.remember(replicate, state, run, cohort, keep, layers, top)
widgets.mark_simulated(replication.simulated and not run.manifest.about.simulated)
with st.container(border=True):
    for finding, evidence in replication.findings():
        st.markdown(f"**{plain(finding)}** {plain(evidence)}")
st.caption(plain(" ".join(replication.notes)))

tested = list(replication.summary["layer"].unique())
layer = form.select("Layer", tested, format_func=widgets.layer_title, width=220) if len(tested) > 1 else tested[0]
widgets.tabs(
    "replication tab",
    {
        "Effect against effect": lambda: widgets.figure(replicated_effects(replication, layer)),
        "Pooled effects": lambda: widgets.figure(pooled_effects(replication, layer)),
        "Genes": lambda: show_genes(replication, layer),
    },
)
