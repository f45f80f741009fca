"""Normalisation, imputation, covariate regression and scaling, all learned from training samples alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gnnrai.arrays import blocks, under
from gnnrai.data.columns import as_text, is_number, require_columns
from gnnrai.frozen import Frozen
from gnnrai.models.layer_scale import LayerScale
from gnnrai.models.loading import Loading
from gnnrai.models.normalisation import Normalisation
from gnnrai.models.results import StoredModel

_MAX_Z = 8
"""A gene that barely varies in training must not let one new value outweigh all others."""


class ColumnCode(Frozen):
    """A sample column as centred numbers: one for a number, one per level for text. Unknown values become 0."""

    name: str
    levels: tuple[str, ...] | None
    means: tuple[float, ...]
    scale: float

    @classmethod
    def fit(cls, column: pd.Series) -> "ColumnCode":
        name = str(column.name)
        known = column.dropna()
        if is_number(column) and known.nunique() > 1:
            return cls(name=name, levels=None, means=(known.mean(),), scale=known.std())
        shares = as_text(known).value_counts(normalize=True).sort_index()
        return cls(name=name, levels=tuple(shares.index), means=tuple(shares), scale=1)

    def apply(self, column: pd.Series) -> np.ndarray:
        if self.levels is None:
            values = pd.to_numeric(column, errors="coerce").to_numpy(float)[:, None]
        else:
            place = pd.Index(self.levels).get_indexer(as_text(column))[:, None]
            values = np.where(place < 0, np.nan, place == np.arange(len(self.levels)))
        return np.nan_to_num((values - self.means) / self.scale)


def encode(codes: Sequence[ColumnCode], samples: pd.DataFrame) -> np.ndarray:
    require_columns(samples, [code.name for code in codes])
    return np.hstack([np.empty((len(samples), 0)), *(code.apply(samples[code.name]) for code in codes)])


def encode_columns(names: Sequence[str], samples: pd.DataFrame) -> np.ndarray:
    """With codes learned from these very samples."""
    return encode([ColumnCode.fit(samples[name]) for name in names], samples)


@dataclass(frozen=True)
class Inputs:
    """values: one [sample, feature] per layer, zero where absent. present: [sample, layer].

    covariates: [sample, column], for the model. adjusters: [sample, column], already regressed out of the values.
    """

    values: list[np.ndarray]
    present: np.ndarray
    covariates: np.ndarray
    adjusters: np.ndarray

    def take(self, rows: np.ndarray) -> "Inputs":
        values = [layer[rows] for layer in self.values]
        return Inputs(values, self.present[rows], self.covariates[rows], self.adjusters[rows])


@dataclass(frozen=True)
class Preprocessor:
    """Turns layers and a sample sheet into a model's inputs. A gap at random becomes 0, the typical value."""

    layers: dict[str, LayerScale]
    adjusters: list[ColumnCode]
    covariates: list[ColumnCode]
    standardised: bool

    @classmethod
    def fit(
        cls,
        layers: Mapping[str, pd.DataFrame],
        training: pd.DataFrame,
        adjust_for: Sequence[str],
        covariates: Sequence[str],
        standardise: bool,
        backgrounds: Mapping[str, tuple[pd.DataFrame, Normalisation]] | None = None,
    ) -> "Preprocessor":
        """Learn from the samples of the `training` sheet. A layer that has no usable feature there is left out.

        `backgrounds` gives the features that stand for each whole layer, and what the training samples' values of them
        showed. Without it, no loading is removed and every gap is at random.
        """
        adjusters = [ColumnCode.fit(training[name]) for name in adjust_for]
        scales = {}
        for name, layer in layers.items():
            ids = training.index[training.index.isin(layer.index)]
            if len(ids) > 1:
                whole, normalisation = backgrounds[name] if backgrounds else (layer, Normalisation())
                columns = encode(adjusters, training.loc[ids])
                scales[name] = LayerScale.fit(layer, whole.loc[ids], normalisation, columns, standardise)
        usable = {name: scale for name, scale in scales.items() if scale.features}
        return cls(usable, adjusters, [ColumnCode.fit(training[name]) for name in covariates], standardise)

    def apply(
        self,
        layers: Mapping[str, pd.DataFrame],
        samples: pd.DataFrame,
        references: Mapping[str, pd.DataFrame] | None = None,
    ) -> Inputs:
        """The features that measure the loading are in the `layers`, unless `references` holds them."""
        adjusters = encode(self.adjusters, samples)
        limit = _MAX_Z if self.standardised else np.inf
        values = [np.zeros((len(samples), len(scale.features)), "float32") for scale in self.layers.values()]
        present = np.zeros((len(samples), len(values)), bool)
        for index, (name, scale) in enumerate(self.layers.items()):
            if name in layers:
                present[:, index] = samples.index.isin(layers[name].index)
                places = np.flatnonzero(present[:, index])
                for block in blocks(len(places), layers[name].shape[1]):
                    rows = places[block]
                    ids = samples.index[rows]
                    offsets = scale.loading.offsets(references[name].loc[ids]) if references else None
                    scaled = scale.scaled(layers[name].loc[ids], adjusters[rows], offsets).clip(-limit, limit)
                    scaled[np.isnan(scaled)] = 0
                    values[index][rows] = scaled
        return Inputs(values, present, encode(self.covariates, samples).astype("float32"), adjusters)

    def only(self, chosen: Mapping[str, np.ndarray], inputs: Inputs) -> tuple["Preprocessor", Inputs]:
        """This preprocessor and its inputs, for just the marked features of the named layers."""
        places = [list(self.layers).index(name) for name in chosen]
        scales = {name: self.layers[name].only(marked) for name, marked in chosen.items()}
        values = [
            inputs.values[place] if marked.all() else inputs.values[place].compress(marked, 1)
            for place, marked in zip(places, chosen.values(), strict=True)
        ]
        return replace(self, layers=scales), replace(inputs, values=values, present=inputs.present[:, places])

    def slices(self) -> dict[str, slice]:
        """Where each layer lies among all layers' features in a row, which a model calls its nodes."""
        sizes = [len(scale.features) for scale in self.layers.values()]
        ends = np.cumsum(sizes)
        return {name: slice(end - size, end) for name, size, end in zip(self.layers, sizes, ends, strict=True)}

    def refitted(self, layers: Mapping[str, pd.DataFrame], samples: pd.DataFrame) -> "Preprocessor":
        """With each of these layers, whose samples are all in the sheet, centred and scaled within itself."""
        scales = dict(self.layers)
        for name in scales.keys() & layers.keys():
            adjusters = encode(self.adjusters, samples.loc[layers[name].index])
            scales[name] = scales[name].refitted(layers[name], adjusters, self.standardised)
        return replace(self, layers=scales)

    def stored(self) -> StoredModel:
        arrays = under("coefficients", {name: scale.coefficients for name, scale in self.layers.items()})
        arrays |= under("scale", {name: scale.scale for name, scale in self.layers.items()})
        arrays |= under("fill", {name: scale.fill for name, scale in self.layers.items()})
        arrays |= under("fill_slope", {name: scale.fill_slope for name, scale in self.layers.items()})
        loadings = {name: scale.loading for name, scale in self.layers.items() if scale.loading.features}
        arrays |= under("levels", {name: loading.levels for name, loading in loadings.items()})
        labels = {
            "references": {name: loading.features for name, loading in loadings.items()},
            "features": {name: scale.features for name, scale in self.layers.items()},
            "adjusters": [code.model_dump() for code in self.adjusters],
            "covariates": [code.model_dump() for code in self.covariates],
            "standardised": self.standardised,
        }
        return StoredModel(arrays, labels)

    @classmethod
    def restore(cls, model: StoredModel) -> "Preprocessor":
        layers = {name: _restored_scale(model, name) for name in model.labels["features"]}
        adjusters = [ColumnCode(**code) for code in model.labels["adjusters"]]
        covariates = [ColumnCode(**code) for code in model.labels["covariates"]]
        return cls(layers, adjusters, covariates, model.labels["standardised"])


def _restored_scale(model: StoredModel, layer: str) -> LayerScale:
    """A model that stores no fills and no references has none."""
    scale = model.arrays[f"scale/{layer}"]
    fill = model.arrays.get(f"fill/{layer}", np.full(len(scale), np.nan))
    slope = model.arrays.get(f"fill_slope/{layer}", np.zeros(len(scale)))
    references = model.labels.get("references", {}).get(layer)
    loading = Loading(references, model.arrays[f"levels/{layer}"]) if references else Loading()
    features = model.labels["features"][layer]
    return LayerScale(features, model.arrays[f"coefficients/{layer}"], scale, fill, slope, loading)
