"""What a panel adds to a run's findings and caveats, in plain text."""

from gnnrai.analysis import glossary
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.panel import COVARIATES_ALONE, SINGLE_MARKER, PanelRun
from gnnrai.data.column_titles import column_titles
from gnnrai.data.layer_kinds import layer_title
from gnnrai.errors import counted, listed, some
from gnnrai.models.panel.learner import HALVES
from gnnrai.models.table import PANEL
from gnnrai.names import ALL

NO_PANEL = "There is no panel: chosen anew in each training fold, its markers predict no better than chance could."
_STEADY_SHARE = 0.5


def terms(panel: PanelRun) -> dict[str, Term]:
    """The columns of a panel's tables."""
    weight = f"The change in {panel.task.words.unit} for each standard deviation of the marker."
    return glossary.run_terms(panel) | {
        "gene": Term("Marker"),
        "weight": Term("Weight", weight, "%.4g"),
        "class": Term("Class", "The class with the largest weight"),
        "selected_share": Term(
            "Chosen in", f"The share of {HALVES} random halves of the samples that chose it", "%.2f"
        ),
        "reference": Term("Reference", "It was chosen to cancel differences in how much sample was loaded"),
        "centre": Term("Centre", "Its typical value, on the log scale", "%.6g"),
        "spread": Term("Spread", "Its standard deviation, on the log scale", "%.6g"),
        "undetected": Term("If undetected", "The value that it takes where it was not detected", "%.6g"),
        "forced": Term("Required", "You asked for the panel to hold it"),
        "stand_in": Term("Stand-in"),
        "stand_in_layer": Term("Its layer", cells=layer_title),
        "correlation": Term("Correlation", "Between the marker and its stand-in, in these samples", "%.2f"),
    }


def description(panel: PanelRun) -> str:
    settings = panel.settings
    among = "named candidates" if settings.candidates else "features"
    return f"{counted(settings.size, 'marker')} chosen from the {among} of the run '{settings.source}'"


def findings(panel: PanelRun) -> list[str]:
    """The sentences that follow the verdict."""
    if not panel.is_found:
        return [NO_PANEL]
    return [" ".join(sentences(panel))]


def sentences(panel: PanelRun) -> list[str]:
    """Of a panel that was found. The first names its markers."""
    markers = panel.markers()
    layers = markers["layer"].map(layer_title)
    names = markers["gene"] if len(panel.spec.layers) == 1 else markers["gene"] + " (" + layers + ")"
    sentences = [f"The locked panel is {listed(list(names))}."]
    sentences += [f"{name} is a reference for how much sample was loaded." for name in names[markers["reference"]]]
    if not panel.manifest.not_held_out:
        sentences += [_beside_one_marker(panel), _beside_covariates(panel)]
    steady = names[(markers["selected_share"] >= _STEADY_SHARE) & ~markers["forced"]]
    if len(steady):
        sentences.append(f"Chosen again in most random halves of the samples: {some(steady, 10)}.")
    elif not markers["forced"].all():
        sentences.append("No marker is chosen again in most random halves of the samples, so others would do as well.")
    return [sentence for sentence in sentences if sentence]


def _covariates(panel: PanelRun) -> str:
    return listed(column_titles(panel.spec.covariates, panel.spec.cohort))


def _beside_one_marker(panel: PanelRun) -> str:
    metric = panel.task.main_metric
    single = panel.figure_of(SINGLE_MARKER, metric)
    if single is None or panel.settings.size == 1:
        return ""
    beside = f", with {_covariates(panel)}," if panel.spec.covariates else ""
    return f"The best single marker{beside} has {panel.task.metrics[metric].phrase} of {single['value']:z.2f}."


def _beside_covariates(panel: PanelRun) -> str:
    gain = panel.figure_of(PANEL, f"{panel.task.main_metric}_minus_{COVARIATES_ALONE}")
    if gain is None:
        return ""
    covariates = _covariates(panel)
    if gain["ci_low"] > 0:
        return f"The formula also reads {covariates}, to which the markers add {gain['value']:+.3f}."
    return f"The formula also reads {covariates}, to which the markers add nothing certain."


def caveats(panel: PanelRun) -> list[str]:
    if not panel.is_found:
        return [NO_PANEL]
    sentences = [
        "The formula holds only for the assay and the units that it was made from. On another assay, its weights and "
        "cut-off must be fitted again."
    ]
    if not panel.manifest.design.split:
        sentences.append(
            "The scores are those of panels that were chosen anew in each training fold. The locked formula was then "
            "made from all samples, so only new samples can test it and its cut-off."
        )
    held_out = panel.samples.index[panel.folds[0] >= 0]
    for layer, scores in panel.held_out_scores(ALL).items():
        lacking = len(held_out) - scores.explained.sum()
        if lacking:
            samples = counted(lacking, "held-out sample")
            sentences.append(
                f"The {layer_title(layer)} layer is missing for {samples}, in which its markers count as typical."
            )
    return sentences
