"""``graphhaar predict``: one label a line, or a table with ids and probabilities."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from graphhaar.checks.names import as_names
from graphhaar.cli import collections, nodes
from graphhaar.cli.console import counted, shows_progress
from graphhaar.cli.files import check_outputs
from graphhaar.cli.prediction_table import Columns, as_csv, other_columns, write_table
from graphhaar.cli.stream import follow_input
from graphhaar.files.new_signals import NewSignals, new_signals, open_new
from graphhaar.files.readings import with_names
from graphhaar.files.sources import STANDARD_INPUT, blaming, file_error, require_extra
from graphhaar.models.nodes.model import NodeModel
from graphhaar.storage import load_with_notes


def run(options: Namespace) -> Iterator[str]:
    _check_output(options)
    model, notes = _load(options)
    if isinstance(model, NodeModel):
        X, names = nodes.read_new(options, model, notes)
        with blaming(options.signals):
            results = _answer_columns(model, notes, X, np.ones(len(X), bool), options.probabilities)
        yield _report(options, names, results, True)
        return
    if options.graph is not None or options.node is not None:
        raise file_error(options.model, "only a model of nodes takes another --graph, or --node.")
    if hasattr(model, "channels_"):
        yield _predict_graphs(options, model, notes)
        return
    cutting = notes.get("cutting") or {}
    cutting |= {"array": options.array} if options.array else {}
    cutting |= {"last_window": True} if options.last_window else {}
    read = partial(
        new_signals, columns=notes["columns"], set_aside=notes["set_aside"], cutting=cutting
    )
    if options.signals == STANDARD_INPUT and not options.output and not sys.stdin.seekable():
        batches: Iterator[Any] = follow_input(read, cutting, options)
    else:
        table = open_new(
            options.signals, notes["columns"], cutting, options.decimal, options.encoding
        )
        batches = iter([(table, read(table, header=options.header), slice(None))])
        model.set_params(verbose=shows_progress())

    for number, (table, new, fresh) in enumerate(batches):
        with blaming(options.signals):
            results = _answers(model, notes, new, fresh, options.probabilities)
        others = []
        if _wants_table(options):
            others = other_columns(table, new, notes.get("targets") or [])
        yield _report(
            options, [(name, cells[fresh]) for name, cells in others], results, number == 0
        )


def _predict_graphs(options: Namespace, model: Any, notes: dict) -> str:
    listing = collections.read_new(options, notes.get("smiles"))
    is_answered = np.array([graph is not None for graph in listing.graphs])
    model.set_params(verbose=shows_progress())
    with blaming(options.signals):
        X = list(compress(listing.graphs, is_answered))
        results = _answer_columns(model, notes, X, is_answered, options.probabilities)
    return _report(options, collections.own_columns(listing), results, True)


def _wants_table(options: Namespace) -> bool:
    return bool(options.output or options.table or options.probabilities)


def _report(options: Namespace, others: Columns, results: Columns, with_header: bool) -> str:
    """What to print: the answers alone, a table, or the name of the file that it went to."""
    if not _wants_table(options):
        rows = zip(*(as_names(cells.tolist()) for _, cells in results), strict=True)
        return "\n".join(map(",".join, rows))
    if options.output:
        write_table(options.output, others + results)
        return f"Wrote {counted(len(results[0][1]), 'row')} to {options.output}."
    return as_csv(others + results, with_header).removesuffix("\n")


def _check_output(options: Namespace) -> None:
    check_outputs(options)
    if options.output and not options.output.lower().endswith((".csv", ".xlsx")):
        raise file_error(options.output, "end it in .csv or .xlsx.")
    if options.output and options.output.lower().endswith(".xlsx"):
        require_extra(options.output, "openpyxl", "excel")


def _load(options: Namespace) -> tuple[Any, dict[str, Any]]:
    model, notes = load_with_notes(options.model)
    if not hasattr(model, "predict"):
        kind = type(model).__name__
        raise file_error(options.model, f"it holds a {kind}, not a classifier or a regressor.")
    if options.probabilities and not hasattr(model, "predict_proba"):
        advice = "A classifier that this version of 'graphhaar fit' trains has them."
        raise file_error(options.model, f"this model has no probabilities. {advice}")
    if hasattr(model, "channels_") or isinstance(model, NodeModel):
        return model, notes if isinstance(notes, dict) else {}
    if not (isinstance(notes, dict) and notes.keys() >= {"columns", "set_aside"}):
        notes = {"columns": _training_columns(model), "set_aside": []}
    return model, notes


def _answers(model: Any, notes: dict, new: NewSignals, fresh: Any, with_odds: bool) -> Columns:
    """The columns of answers for the ``fresh`` samples, empty where one has no reading."""
    is_answered = new.has_readings[fresh]
    # One sample goes to the model in any case, to show which columns it answers with.
    X: Any = new.X[fresh][is_answered] if is_answered.any() else np.zeros_like(new.X[:1])
    if hasattr(model, "feature_names_in_"):  # a model that saw no names warns of any
        X = with_names(X, notes["columns"])
    elif X.ndim > 2 and X.shape[-1] != (getattr(model, "n_times_", None) or X.shape[-1]):
        X = list(X)  # in a list, recordings may have any length
    return _answer_columns(model, notes, X, is_answered, with_odds)


def _answer_columns(
    model: Any, notes: dict, X: Any, is_answered: np.ndarray, with_odds: bool
) -> Columns:
    """``X`` holds the samples that are to be answered."""
    if with_odds:
        probabilities = model.predict_proba(X)
        names = ["prediction", *(f"P({label})" for label in model.classes_.tolist())]
        best = model.classes_[probabilities.argmax(axis=1)]
        answers = [best, *probabilities.astype(float).round(6).T]
    else:
        answers = list(model.predict(X).reshape(len(X), -1).T)
        targets = notes.get("targets") or []
        targets = targets if len(targets) == len(answers) else range(len(answers))
        names = [f"predicted {name}" for name in targets] if answers[1:] else ["prediction"]
    cells = np.full((len(answers), len(is_answered)), "", object)
    cells[:, is_answered] = np.array([answer.tolist() for answer in answers], object)
    return list(zip(names, cells, strict=True))


def _training_columns(model: Any) -> list[str] | int:
    """For a model saved from Python: the names of its columns or nodes, or else their count."""
    if hasattr(model, "feature_names_in_"):
        return model.feature_names_in_.tolist()
    names = getattr(model, "node_names_", None) or []
    if names and model.column_order_ is not None:
        names = [names[node] for node in np.argsort(model.column_order_)]
    are_positions = names in ([], as_names(range(model.n_features_in_)))
    return model.n_features_in_ if are_positions else names
