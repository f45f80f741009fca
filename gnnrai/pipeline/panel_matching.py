"""Where a panel meets a cohort otherwise than a whole model does. Each function leaves other runs as they are."""

from collections.abc import Mapping

import pandas as pd

from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.panel_findings import NO_PANEL
from gnnrai.analysis.run import Run
from gnnrai.data.fingerprints import fingerprints
from gnnrai.data.priors import locate
from gnnrai.errors import listed
from gnnrai.models.panel.method import marker_name
from gnnrai.models.preprocessing import Preprocessor
from gnnrai.names import ALL
from gnnrai.store.layout import RunFolder

Layers = Mapping[str, pd.DataFrame]
SOURCE_FEATURES = "panel_source_features"


def run_fingerprints(run: RunFolder, layers: Layers) -> pd.DataFrame:
    """A few markers may not tell people apart, so a panel also knows its samples by the features of its source."""
    own = fingerprints(layers, run.features(ALL))
    if not run.method.is_locked:
        return own
    of_source = run.table(SOURCE_FEATURES).groupby("layer")["feature"].agg(list).to_dict()
    return pd.concat([own, fingerprints(layers, of_source)], ignore_index=True)


def layers_of_folds(run: RunFolder, layers: Layers) -> dict[str, pd.DataFrame]:
    """Those from which the locked formula has no marker, but a fold's own formula may."""
    if not run.method.is_locked:
        return {}
    return {name: layers[name] for name in run.spec.layers if name in layers and name not in run.manifest.layers}


def has_every_marker(preprocessor: Preprocessor, layers: Layers) -> bool:
    return all(
        name in layers and (locate(scale.features, layers[name].columns) >= 0).all()
        for name, scale in preprocessor.layers.items()
    )


def panel_notes(run: Run, layers: Layers) -> list[str]:
    """Why the formula's scores from these layers cannot be taken at their face value."""
    if not run.method.is_locked:
        return []
    if not PanelRun.of(run).is_found:
        return [f"{NO_PANEL} These scores mean nothing."]
    lacking = [
        marker_name(layer, feature)
        for layer, features in run.features(ALL).items()
        for feature in features
        if layer not in layers or locate([feature], layers[layer].columns)[0] < 0
    ]
    if not lacking:
        return []
    return [
        f"The formula lacks {listed(lacking)}, so its cut-off does not hold. Make a panel of what is measured here."
    ]
