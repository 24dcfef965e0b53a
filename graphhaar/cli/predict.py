"""``graphhaar predict``: one label a line."""

from argparse import Namespace
from typing import Any

import numpy as np

from graphhaar.cli.console import errors_about, shows_progress
from graphhaar.datasets import read_matching_signals
from graphhaar.names import as_names
from graphhaar.storage import load_with_notes


def run(options: Namespace) -> str:
    model, notes = load_with_notes(options.model)
    if not hasattr(model, "predict"):
        raise ValueError(f"{options.model}: it holds a {type(model).__name__}, not a classifier.")
    if not (isinstance(notes, dict) and notes.keys() == {"columns", "set_aside"}):
        notes = {"columns": _training_columns(model)}
    X = read_matching_signals(
        options.signals, **notes, header=options.header, decimal=options.decimal
    )
    with errors_about(options.signals):
        # The columns are in the training order by now, and a model that saw no names warns of any.
        X = X if hasattr(model, "feature_names_in_") else np.asarray(X)
        labels = model.set_params(verbose=shows_progress()).predict(X)
    return "\n".join(as_names(labels.tolist()))


def _training_columns(model: Any) -> list[str] | int:
    """For a model saved from Python: the names of its columns or nodes, or else their count."""
    if hasattr(model, "feature_names_in_"):
        return model.feature_names_in_.tolist()
    names = getattr(model, "node_names_", None) or []
    if names and model.column_order_ is not None:
        names = [names[node] for node in np.argsort(model.column_order_)]
    are_positions = names in ([], as_names(range(model.n_features_in_)))
    return model.n_features_in_ if are_positions else names
