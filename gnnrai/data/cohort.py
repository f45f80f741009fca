"""A cohort: layers of measurements, a sample sheet and an outcome."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gnnrai.data.columns import require_columns
from gnnrai.data.design import Design
from gnnrai.data.layer_kinds import LAYER_KINDS, LayerKind, kind_of_layer
from gnnrai.data.scales import ScaleVerdict
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import UserError, some
from gnnrai.frozen import Frozen
from gnnrai.names import ALL

_CELLS_PER_BLOCK = 2**22


class About(Frozen):
    """What a cohort says of itself, and the priors that suit it."""

    description: str = ""
    caveat: str = ""
    notes: tuple[str, ...] = ()
    """What was dropped, merged or transformed on the way in."""
    scales: dict[str, ScaleVerdict] = {}
    """By layer, the scale on which its file held the values. A layer that came from no file has none."""
    simulated: bool = False
    gene_sets: str | None = None
    network: str | None = None
    paper_settings: dict[str, float] = {}
    """Where the Multilevel-GNN paper's settings for this cancer differ from its usual ones."""


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Measurements of some samples, and what is known of them.

    Args:
        name: What the workspace calls it.
        layers: By name, each layer's samples by features, on the log scale where that applies. A sample may lack
            layers.
        samples: The sample sheet, indexed by sample id.
        design: What the sheet's columns mean.
        about: Its description, its notes and its default priors.
        ledger: Each sample and feature that its import dropped, merged or renamed.
        kinds: The kind of each layer that is not named after its kind, such as {"rnaseq": "mrna"}.

    Example:
        >>> Cohort("mine", {"protein": values}, sheet, Design(label="diagnosis", classes=("control", "AD")))
    """

    name: str
    layers: dict[str, pd.DataFrame]
    samples: pd.DataFrame
    design: Design
    about: About = field(default_factory=About)
    ledger: pd.DataFrame | None = None
    kinds: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        ids = self.samples.index
        require_columns(self.samples, self.design.columns)
        if not ids.is_unique:
            raise UserError(f"Sample ids repeat: {some(ids[ids.duplicated()])}.")
        group = self.design.group
        if group and self.samples[group].isna().any():
            raise UserError(
                f"The donor column '{group}' is empty for {some(ids[self.samples[group].isna()])}. Fill it in."
            )
        for name, values in self.layers.items():
            if name.lower() in (ALL, "samples"):
                raise UserError(f"A layer cannot be called '{name}'. Use a name such as mrna or protein.")
            if not (values.index.is_unique and values.columns.is_unique and values.index.isin(ids).all()):
                raise UserError(f"Layer '{name}' must have unique features, and unique samples from the sample sheet.")

    def __repr__(self) -> str:
        return f"Cohort({self.name!r}: {len(self.samples)} samples; layers {', '.join(self.layers)})"

    def kind_of(self, layer: str) -> str:
        """A key of `LAYER_KINDS`."""
        return kind_of_layer(layer, self.kinds.get(layer))

    def layer_kind(self, layer: str) -> LayerKind:
        return LAYER_KINDS[self.kind_of(layer)]

    @cached_property
    def checksum(self) -> str:
        """Changes with any value, id, sample column or meaning. Runs find their cohort by it."""
        digest = hashlib.sha256(self.design.identity.encode())
        digest.update(self.samples.to_csv(lineterminator="\n").encode())
        for name, values in self.layers.items():
            digest.update(json.dumps([name, list(values.index), list(values.columns)]).encode())
            if self.kind_of(name) != kind_of_layer(name):
                digest.update(self.kind_of(name).encode())
            for rows in np.array_split(values.to_numpy("float32"), 1 + values.size // _CELLS_PER_BLOCK):
                digest.update(np.nan_to_num(rows, nan=np.inf).tobytes())
        return digest.hexdigest()

    def has_layers(self) -> pd.DataFrame:
        """Samples by layers: which sample was measured in which."""
        ids = self.samples.index
        return pd.DataFrame({name: ids.isin(values.index) for name, values in self.layers.items()}, index=ids)

    def with_outcome(self, choice: OutcomeChoice | None, notes: list[str]) -> tuple[pd.DataFrame, Design]:
        """The sheet and the design for a chosen outcome. None stands for the cohort's own."""
        if choice is None or self.design.is_read_from(choice):
            return self.samples, self.design
        samples, design = self.design.with_outcome(self.samples, choice, notes)
        for name in design.read_from:
            if name in (design.group, design.split):
                raise UserError(f"'{name}' decides the folds, so it cannot be the outcome.")
        return samples, design
