"""``graphhaar predict``: one label a line, or a table with ids and probabilities."""

from argparse import Namespace
from typing import Any

import numpy as np

from graphhaar.checks.names import as_names
from graphhaar.cli.console import counted, errors_about, shows_progress
from graphhaar.cli.files import check_outputs
from graphhaar.cli.prediction_table import as_csv, write_table
from graphhaar.files.new_signals import read_new_signals
from graphhaar.files.sources import require_extra
from graphhaar.storage import load_with_notes


def run(options: Namespace) -> str:
    _check_output(options)
    model, notes = load_with_notes(options.model)
    if not hasattr(model, "predict"):
        raise ValueError(
            f"{options.model}: it holds a {type(model).__name__}, not a classifier or a regressor."
        )
    if options.probabilities and not hasattr(model, "predict_proba"):
        raise ValueError(
            f"{options.model}: this model has no probabilities. A classifier that this version of "
            "'graphhaar fit' trains has them."
        )
    if not (isinstance(notes, dict) and notes.keys() >= {"columns", "set_aside"}):
        notes = {"columns": _training_columns(model), "set_aside": []}
    layout = notes["columns"], notes["set_aside"], notes.get("cutting")
    X, others = read_new_signals(options.signals, *layout, options.header, options.decimal)

    # The columns are in the training order by now, and a model that saw no names warns of any.
    X = X if hasattr(model, "feature_names_in_") else np.asarray(X)
    model.set_params(verbose=shows_progress())
    with errors_about(options.signals):
        if options.probabilities:
            probabilities = model.predict_proba(X)
            results = [("prediction", model.classes_[probabilities.argmax(axis=1)])]
            names = [f"P({label})" for label in model.classes_.tolist()]
            results += zip(names, probabilities.astype(float).round(6).T, strict=True)
        else:
            results = _named_predictions(model.predict(X), notes.get("targets"))

    if options.output:
        write_table(options.output, others + results)
        return f"Wrote {counted(len(X), 'row')} to {options.output}."
    if options.table or options.probabilities:
        return as_csv(others + results).removesuffix("\n")
    rows = zip(*(as_names(cells.tolist()) for _, cells in results), strict=True)
    return "\n".join(map(",".join, rows))


def _check_output(options: Namespace) -> None:
    check_outputs(options)
    if options.output and not options.output.lower().endswith((".csv", ".xlsx")):
        raise ValueError(f"{options.output}: end it in .csv or .xlsx.")
    if options.output and options.output.lower().endswith(".xlsx"):
        require_extra(options.output, "openpyxl", "excel")


def _named_predictions(predictions: np.ndarray, targets: Any) -> list[tuple[str, np.ndarray]]:
    columns = predictions.reshape(len(predictions), -1).T
    if len(columns) == 1:
        return [("prediction", columns[0])]
    targets = targets if targets and len(targets) == len(columns) else range(len(columns))
    return [(f"predicted {name}", cells) for name, cells in zip(targets, columns, strict=True)]


def _training_columns(model: Any) -> list[str] | int:
    """For a model saved from Python: the names of its columns or nodes, or else their count."""
    if hasattr(model, "feature_names_in_"):
        return model.feature_names_in_.tolist()
    names = getattr(model, "node_names_", None) or []
    if names and model.column_order_ is not None:
        names = [names[node] for node in np.argsort(model.column_order_)]
    are_positions = names in ([], as_names(range(model.n_features_in_)))
    return model.n_features_in_ if are_positions else names
