"""Takes samples out of whatever holds them: arrays, tables, lists of series, MNE Epochs, Dask."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_array

from graphhaar.checks.arrays import column_names, float_type
from graphhaar.checks.names import as_names, as_positions, order_by_name
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.inputs.collections.read import holds_graphs
from graphhaar.inputs.signals import as_real_array
from graphhaar.runtime.executor import is_lazy


class Given(NamedTuple):
    """Samples as an array, in the user's own order of axes, with all that their container said."""

    array: Any  # a Dask array stays one
    names: list[str] | None = None  # along the second axis
    last_names: list[str] | None = None  # along the last axis: the columns of DataFrames in a list
    sampling_rate: float | None = None
    shapes: tuple[tuple[int, ...], ...] = ()  # of each sample of a list, before it was padded
    is_table: bool = False
    rows_are_steps: bool = False  # whether those DataFrames have a column for each sensor

    @property
    def uneven_axes(self) -> set[int]:
        """The axes of the array along which the samples differ in length."""
        sides = zip(*self.shapes, strict=True)
        return {axis for axis, lengths in enumerate(sides, 1) if len(set(lengths)) > 1}


def in_memory_table(X: Any) -> Any:
    """A Dask, Arrow or Polars table as a pandas one. Anything else is returned as it is."""
    if is_lazy(X) and hasattr(X, "columns"):
        return X.compute()
    return X.to_pandas() if hasattr(X, "to_pandas") and hasattr(X, "schema") else X


def unpack(
    X: Any, last_names: Sequence[str] | None = None, rows_are_steps: bool | None = None
) -> Given:
    """The other arguments say how the DataFrames in a list were read in training."""
    if sparse.issparse(X):
        raise TypeError("Sparse signals are not supported: pass X.toarray().")
    if _is_epochs(X):
        return _from_epochs(X)
    if hasattr(X, "columns"):
        return Given(as_real_array(X), column_names(X), is_table=True)
    if is_lazy(X):
        return Given(_from_dask(X))
    if _is_list_of_samples(X):
        return _from_list(list(X), last_names, rows_are_steps)
    if not (isinstance(X, np.ndarray) and X.ndim > 1 and X.size and X.dtype.kind in "biuf"):
        # scikit-learn's errors are the ones that users know.
        X = check_array(X, allow_nd=True, ensure_all_finite=False)
    return Given(as_real_array(X))


def take_samples(X: Any, rows: np.ndarray) -> Any:
    """Some of the samples, in a container of the same kind."""
    takes_rows = _is_epochs(X) or is_lazy(X) or isinstance(X, GraphBatch)
    return X[rows] if takes_rows else _safe_indexing(X, rows)


def _is_epochs(X: Any) -> bool:
    return hasattr(X, "ch_names") and hasattr(X, "events")


def _from_epochs(epochs: Any) -> Given:
    """A stimulus channel holds the labels, so it is left out. A bad channel counts as missing."""
    kept = np.flatnonzero(np.array(epochs.get_channel_types()) != "stim")
    names = [epochs.ch_names[channel] for channel in kept]
    array = epochs.get_data(picks=kept, copy=True)
    array[:, np.isin(names, epochs.info["bads"])] = np.nan
    return Given(array, names, sampling_rate=float(epochs.info["sfreq"]))


def _from_dask(X: Any) -> Any:
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    # Any chunk may be a masked array, as those of netCDF variables are.
    dtype = np.float64 if np.ma.isMaskedArray(X._meta) else X.dtype
    return X.map_blocks(as_real_array, meta=np.empty((0,) * X.ndim, dtype))


def _is_list_of_samples(X: Any) -> bool:
    is_sequence = isinstance(X, list | tuple) or (getattr(X, "dtype", None) == "O" and X.ndim == 1)
    if not is_sequence:
        return False
    if holds_graphs(X):
        raise TypeError(
            "X is a list of graphs, but this estimator takes signals on one graph: an array with "
            "a row for each sample."
        )
    if len(X) > 0 and all(isinstance(each, str) for each in X):
        raise ValueError(
            "X is a list of texts. If they are SMILES, pass the molecules: "
            "[rdkit.Chem.MolFromSmiles(each) for each in X]."
        )
    return len(X) > 0 and all(np.ndim(each) for each in X)


def _from_list(
    samples: list[Any], last_names: Sequence[str] | None, rows_are_steps: bool | None
) -> Given:
    """Short samples are padded with NaN. DataFrames are put in one order, by their names."""
    names = None
    if all(hasattr(each, "columns") for each in samples):
        last_names = last_names or _shared_columns(samples)
        samples = [_columns_by_name(each, last_names) for each in samples]
        if rows_are_steps is None:
            rows_are_steps = last_names is not None and _are_sensors(last_names, len(samples[0]))
        index = samples[0].index
        if not rows_are_steps and all(isinstance(label, str) for label in index):
            names = as_names(index)
            samples = [_columns_by_name(each.T, names).T for each in samples]
    else:
        last_names = rows_are_steps = None
    arrays = [as_real_array(each) for each in samples]
    shapes = tuple(each.shape for each in arrays)
    if len(set(map(len, shapes))) > 1:
        raise uneven_error(shapes, [len(shape) != len(shapes[0]) for shape in shapes])
    if len(set(shapes)) == 1:
        padded = np.array(arrays)
    else:
        dtype = np.result_type(*{float_type(each) for each in arrays})
        padded = np.full((len(arrays), *np.max(shapes, axis=0)), np.nan, dtype)
        for row, each in zip(padded, arrays, strict=True):
            row[tuple(map(slice, each.shape))] = each
    columns = None if last_names is None else list(last_names)
    return Given(padded, names, columns, shapes=shapes, rows_are_steps=bool(rows_are_steps))


def uneven_error(shapes: Sequence[tuple[int, ...]], is_odd: Sequence[bool]) -> ValueError:
    odd = list(is_odd).index(True)
    return ValueError(
        f"Samples may differ in their number of time steps only, but sample {odd} has shape "
        f"{shapes[odd]} and sample 0 has {shapes[0]}. If their first axis is time, transpose "
        "them, or pass DataFrames with a named column for each sensor."
    )


def _shared_columns(frames: list[Any]) -> list[str] | None:
    """The first frame's columns, if they are names and the others have as many."""
    first = as_names(frames[0].columns)
    is_shared = all(len(each.columns) == len(first) for each in frames)
    return first if is_shared and as_positions(first) is None else None


def _are_sensors(columns: Sequence[str], n_rows: int) -> bool:
    """Columns are time steps only if they outnumber the rows, and differ only in a number."""
    stems = {re.sub(r"[-\d.]+", "", name) for name in columns}
    return len(columns) <= n_rows or len(stems) > 1


def _columns_by_name(frame: Any, names: Sequence[str] | None) -> Any:
    order = order_by_name(column_names(frame), names)
    return frame if order is None else frame.iloc[:, order]
