"""AnnData and MuData files. Their libraries are an extra."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import scipy

from gnnrai.data import genes
from gnnrai.data.columns import as_text
from gnnrai.errors import UserError
from gnnrai.late_imports import IMPORTING
from gnnrai.names import SAMPLE_ID
from gnnrai.readers import limits
from gnnrai.readers.source import Source


def installed() -> bool:
    return find_spec("mudata") is not None


def require_installed() -> None:
    if not installed():
        raise UserError("AnnData and MuData files need an extra. Install it with: pip install 'gnnrai[anndata]'")


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    """The HDF5 file, once it is known to be self-contained and within the limits."""
    require_installed()
    import h5py

    with source.reading(), h5py.File(source.path) as file, warnings.catch_warnings(action="ignore"):
        size, refers_outside = _survey(file)
        limits.require_within(source.name, size, limits.MAX_BYTES, "bytes")
        if refers_outside or "obs" not in file:
            raise UserError(f"{source.path.name} is not a self-contained AnnData or MuData file.")
        try:
            yield file
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise UserError(
                f"{source.path.name} is not laid out as AnnData expects. Open it with anndata, and save it again."
            ) from error


def _survey(file: Any) -> tuple[int, bool]:
    """The bytes that an HDF5 file's arrays unpack to, and whether any part of it could lie in another file."""
    import h5py

    size = 0
    refers_outside = False

    def visit(name: str, link: object) -> None:
        nonlocal size, refers_outside
        if not isinstance(link, h5py.HardLink):
            refers_outside = True
            return
        item = file[name]
        if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual):
            refers_outside = True
        else:
            size += getattr(item, "nbytes", 0)

    file.visititems_links(visit)
    return size, refers_outside


def modalities(source: Source) -> list[str]:
    """The layers of a MuData file. An AnnData file has none."""
    with _opened(source) as file:
        return list(file.get("mod", ()))


def read_values(source: Source, dtype: str) -> pd.DataFrame:
    """`X`, as samples by features."""
    with _opened(source) as file:
        with IMPORTING:
            from anndata.io import read_elem

        if _is_legacy(file):
            data = _read_legacy(source, file)
            return as_frame(source.name, data.X, data.obs_names, data.var, dtype)
        group = file
        if "mod" in file:
            group = file["mod"][source.choose_part(list(file["mod"]))]
        _require_matrix(source, group)
        values = read_elem(group["X"])
        samples = read_elem(group["obs"]).index
        features = read_elem(group["var"])
    return as_frame(source.name, values, samples, features, dtype)


def _is_legacy(file: Any) -> bool:
    """Before version 0.8, AnnData did not mark what each part of a file holds."""
    return (
        "mod" not in file and "encoding-type" not in file.attrs and file["obs"].attrs.get("encoding-version") != "0.2.0"
    )


def _read_legacy(source: Source, file: Any) -> Any:
    """The library converts such a file only as a whole."""
    with IMPORTING:
        from anndata import read_h5ad

    _require_matrix(source, file)
    return read_h5ad(source.path)


def _require_matrix(source: Source, group: Any) -> None:
    if "X" not in group:
        raise UserError(f"{source.name} has no matrix X. Put the values there.")
    # A sparse matrix is a group of arrays, with its shape as an attribute.
    attributes = group["X"].attrs
    shape = attributes.get("shape", attributes.get("h5sparse_shape", getattr(group["X"], "shape", ())))
    limits.require_matrix_within(source.name, *map(int, shape))


def as_frame(name: str, values: Any, samples: pd.Index, features: pd.DataFrame, dtype: str) -> pd.DataFrame:
    """From `X`, which may be sparse, the names of `obs`, and `var`."""
    if samples.has_duplicates:
        raise UserError(f"{name} lists a sample twice: {samples[samples.duplicated()][0]}.")
    dense = values.astype(dtype).toarray() if scipy.sparse.issparse(values) else np.asarray(values, dtype)
    index = pd.Index(samples.astype(str), object, name=SAMPLE_ID)
    return pd.DataFrame(dense, index, _feature_names(features), copy=False)


def _feature_names(features: pd.DataFrame) -> np.ndarray:
    """The index of `var` or, unless that holds mostly genes, its first column that does. The index fills its gaps."""
    index = features.index.astype(str)
    if not genes.mostly_known(index):
        for name in features:
            column = features[name].astype(object).fillna("").astype(str)
            if genes.mostly_known(column):
                return np.where(column == "", index, column)
    return index.to_numpy()


def read_sheet_rows(source: Source) -> list[list[str]]:
    """`obs` as text, header first. MuData's columns from its modalities join it, without their prefixes."""
    with _opened(source) as file:
        with IMPORTING:
            from anndata.io import read_elem

        sheet = _read_legacy(source, file).obs if _is_legacy(file) else read_elem(file["obs"])
        layer_sheets = [read_elem(layer["obs"]) for layer in file.get("mod", {}).values()]
    if layer_sheets:
        sheet = joined_sheets([own_columns(sheet), *layer_sheets]).loc[sheet.index]
    return as_rows(sheet)


def own_columns(obs: pd.DataFrame) -> pd.DataFrame:
    """MuData's `obs` repeats its modalities' columns as "modality:column"."""
    return obs[[name for name in obs if ":" not in name]]


def joined_sheets(sheets: list[pd.DataFrame]) -> pd.DataFrame:
    """All their samples and columns, in order of first appearance. Where two have a value, the earlier one counts."""
    stacked = pd.concat([sheet.astype(object) for sheet in sheets])
    if not stacked.size:
        return stacked[~stacked.index.duplicated()]
    return stacked.groupby(level=0, sort=False).first()


def as_rows(sheet: pd.DataFrame) -> list[list[str]]:
    """As text, header first."""
    if sheet.size:
        sheet = sheet.astype(object).infer_objects().apply(as_text).fillna("")
    header = ["obs_name", *map(str, sheet.columns)]
    rows = [[str(sample), *cells] for sample, *cells in sheet.itertuples()]
    return [header, *rows]
