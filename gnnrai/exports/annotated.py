"""A cohort as MuData, with one AnnData per layer."""

import warnings
from pathlib import Path
from typing import Any

from gnnrai.csv_text import file_name
from gnnrai.data.cohort import Cohort
from gnnrai.readers.annotated import require_installed


def to_mudata(cohort: Cohort) -> Any:
    """The sample sheet is its `obs`, and each layer's too."""
    require_installed()
    from anndata import AnnData
    from mudata import MuData

    sheet = cohort.samples.rename(columns=lambda name: name.replace("/", "-"))
    sheet = sheet.astype(dict.fromkeys(sheet.select_dtypes(object), "category"))
    marks = {"simulated": cohort.about.simulated}
    with warnings.catch_warnings(action="ignore"):  # Layers share their genes' names, as they should.
        layers = {
            file_name(name): AnnData(values.to_numpy(), sheet.loc[values.index], values.iloc[:0].T[[]], marks)
            for name, values in cohort.layers.items()
        }
        data = MuData(layers, uns=marks)
        data.obs = sheet.loc[data.obs_names]
    return data


def write_annotated(cohort: Cohort, folder: Path) -> Path:
    """An .h5ad file for each layer, and the .h5mu file of all, which is returned."""
    data, path = to_mudata(cohort), folder / f"{file_name(cohort.name)}.h5mu"
    with warnings.catch_warnings(action="ignore"):
        for name, layer in data.mod.items():
            layer.write_h5ad(folder / f"{name}.h5ad")
        data.write(path)
    return path
