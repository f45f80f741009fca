import numpy as np
from sklearn.metrics import confusion_matrix

from gnnrai import plots
from gnnrai.plots import fitting, text_size, theme


def test_the_embedding_tells_held_out_samples_from_training_samples(run):
    figure = plots.embedding(run, "Synapse", "mrna", fold=1)
    held = {sample for trace in figure.data if "held out" in trace.name for sample in trace.text}
    assert held == set(run.samples.index[run.folds[0] == 1]) & set(run.cohort().layers["mrna"].index)
    assert figure.layout.title.subtitle.text == "Simulated data"


def test_the_confusion_matrix_matches_scikit_learn(run):
    called = run.predictions("Myelination").query("model == 'gnnrai'")["score"] > 0.5
    expected = confusion_matrix(run.samples["diagnosis"] == "AD", called)
    np.testing.assert_array_equal(plots.confusion(run, "Myelination").data[0].z, expected)


def test_neighbours_are_the_networks(run, simulation):
    gene, edges = run.biomarkers().query("layer == 'mrna'")["gene"].iloc[0], simulation.network.edges
    touching = edges[(edges["source"] == gene) | (edges["target"] == gene)]
    drawn = {name for trace in plots.gene_neighbours(run, gene, "mrna").data for name in trace.text or ()}
    assert drawn == {*touching["source"], *touching["target"]}


def test_users_text_holds_no_markup():
    assert theme.plain('<a href="x">$1</a>') == '&lt;a href="x"&gt;&#36;1&lt;/a&gt;'


def test_titles_are_edited_or_removed_on_a_copy_and_stay_text(released):
    figure = plots.volcano(released("classes"))
    edited = figure.retitled("", x="<b>$x$</b>")
    assert edited.labels == figure.labels | {"title": "", "x": "<b>$x$</b>"}
    assert figure.title == edited.name != ""
    assert edited.table is figure.table
    layout = fitting.fitted(edited, 468)["layout"]
    assert layout["xaxis"]["title"]["text"] == "&lt;b&gt;&#36;x&#36;&lt;/b&gt;"
    assert layout["title"]["text"] == "Simulated data"


def test_wrapping_loses_no_letter_and_makes_no_markup():
    text = theme.plain("KEGG_<br>_GLYCOSPHINGOLIPID & Discoidin.domain.receptor")
    lines = text_size.wrapped(text, 70).split("<br>")
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(text_size.width, lines)) <= 70
