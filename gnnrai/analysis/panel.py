"""A panel's run, as pages and programs see it."""

from functools import cached_property

import numpy as np
import pandas as pd

from gnnrai.analysis.listing import list_runs
from gnnrai.analysis.reading import reading_of
from gnnrai.analysis.run import Run
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.errors import UserError
from gnnrai.models.panel.formula import Formula, markers_of
from gnnrai.models.panel.method import PanelSettings
from gnnrai.models.table import PANEL
from gnnrai.stats.ridge import Linear

SINGLE_MARKER = "single_marker"
COVARIATES_ALONE = "covariates"
_MARGIN = 1.5
"""Folds share their training samples, so by luck a score strays further than its interval allows. A panel must clear
chance by this many times the interval's lower arm."""


class PanelRun(Run):
    """A few markers in one locked formula. `gnnrai.panel` gives one, and `PanelRun.of` opens a stored one.

    It has all that a `Run` has. Its `predictions` and `metrics` come from the panels that were chosen anew in each
    training fold, so they say how well such a panel does in new samples.

    Example:
        >>> panel = gnnrai.PanelRun.of(gnnrai.load_run("ten markers"))
        >>> panel.markers()
    """

    @classmethod
    def of(cls, run: Run) -> "PanelRun":
        """The same run as a `PanelRun`. A run that is no panel is refused."""
        if not run.method.is_locked:
            raise UserError(f"Run '{run.name}' is no panel. Make one from it first.")
        return cls(run.path)

    @property
    def settings(self) -> PanelSettings:
        return self.spec.settings_as(PanelSettings)

    def source(self) -> Run | None:
        """The run that it was made from, if that is in the workspace."""
        return next((run for run in list_runs() if run.manifest.created == self.settings.source_created), None)

    def sizes(self) -> pd.DataFrame:
        """The held-out metrics by `size`. `model` is "panel", "single_marker", or "covariates" without any marker."""
        return self.table("panel_sizes")

    def figure_of(self, model: str, metric: str) -> pd.Series | None:
        """A row of `sizes`. For the panel, it is that of the chosen size."""
        rows = self.sizes()
        is_chosen = (rows["model"] != PANEL) | (rows["size"] == self.settings.size)
        rows = rows[is_chosen & (rows["model"] == model) & (rows["metric"] == metric)]
        return rows.iloc[0] if len(rows) else None

    @cached_property
    def is_found(self) -> bool:
        """Whether it clearly beats chance. If not, there is no panel: no markers, no formula and no cut-off."""
        metric = self.task.main_metric
        row = self.figure_of(PANEL, metric)
        if row is None:
            return False
        return bool(row["value"] - self.task.metrics[metric].chance > _MARGIN * (row["value"] - row["ci_low"]))

    @property
    def cut_off(self) -> float | None:
        """A `score` above it is positive, or of high risk. A number and more than two classes have none."""
        return reading_of(self).cut_off if self.is_found else None

    @cached_property
    def outcome(self) -> Outcome:
        return self.task.outcome(self.samples)

    @cached_property
    def formula(self) -> Formula:
        fit = self.locked_fit()
        assert fit is not None
        return Formula.restore(self.stored_model(fit), self.outcome.contrasts)

    @cached_property
    def linear(self) -> Linear:
        """The formula's weights in the outcome's own units: of its contrast or, with more classes, of each logit."""
        fit = self.locked_fit()
        assert fit is not None
        units = self.outcome.take(~self.held_out(fit)).units()
        weights, bias = self.formula.linear
        shown = np.eye(self.outcome.outputs) if self.marked_classes else self.outcome.contrasts
        return Linear(units.scale * weights @ shown, units.restore(bias) @ shown)

    def selections(self) -> pd.DataFrame:
        """Every marker that was chosen in some random half of the samples, and the share of halves that chose it."""
        table = self.table("panel_markers")
        return table if self.is_found else table.head(0)

    def markers(self) -> pd.DataFrame:
        """The locked markers, largest `weight` first. A weight is per standard deviation of the marker's log values.

        With more than two classes, each has a column of weights, and `weight` is that of the `class` that moves most.
        """
        markers = pd.DataFrame(markers_of(self.formula.preprocessor), columns=["layer", "gene"])[["gene", "layer"]]
        weights = self.linear.weights[-len(markers) :]
        largest = np.abs(weights).argmax(1)
        markers["weight"] = weights[np.arange(len(markers)), largest]
        table = markers.merge(self.table("panel_markers").drop(columns="in_panel"), "left")
        if self.marked_classes:
            table["class"] = np.array(self.marked_classes)[largest]
            table[[f"weight_{name}" for name in self.marked_classes]] = weights
        table = table.sort_values("weight", key=np.abs, ascending=False, ignore_index=True)
        return table if self.is_found else table.head(0)

    def stand_ins(self) -> pd.DataFrame:
        """For each marker, up to three others that follow it with a `correlation` of 0.5 or more, in either sign."""
        table = self.table("panel_stand_ins")
        return table if self.is_found else table.head(0)


def panels_of(source: Run) -> list[PanelRun]:
    """Those in the workspace that were made from this run, newest first."""
    panels = [PanelRun.of(run) for run in list_runs() if run.method.is_locked]
    return [panel for panel in panels if panel.settings.source_created == source.manifest.created]
