"""The fields that say which of a cohort's measurements place its samples."""

from collections.abc import Sequence
from functools import partial

from gnnrai.analysis import sample_space, titles
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title
from gnnrai.ui import widgets
from gnnrai.ui.fields import Form


def layers(form: Form, cohort: Cohort) -> tuple[str, ...]:
    usual = widgets.remember(sample_space.usual_layers, cohort.checksum, cohort)
    if len(cohort.layers) == 1:
        return tuple(usual)
    explanation = "Each layer counts equally. A sample that lacks one of them is left out."
    look = {"format_func": titles.layer, "help": explanation, "placeholder": titles.layers(usual), "wrap": True}
    chosen = form.several("Layers", cohort.layers, usual, **look)
    return tuple(layer for layer in cohort.layers if layer in (chosen or usual))


def adjustment(form: Form, cohort: Cohort, also: Sequence[str] = ()) -> tuple[str, ...]:
    """At first the cohort's usual columns, and those in `also`."""
    offered = widgets.remember(sample_space.adjustable_columns, cohort.checksum, cohort)
    usual = dict.fromkeys([*also, *widgets.remember(sample_space.usual_adjustment, cohort.checksum, cohort)])
    explanation = "Take what these columns explain out of every gene first, such as a batch or a site."
    title = partial(column_title, cohort=cohort.name)
    look = {"format_func": title, "help": explanation, "placeholder": "Nothing", "wrap": True}
    return tuple(form.several("Adjust for", offered, usual, **look))
