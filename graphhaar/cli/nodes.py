"""The input of ``fit`` and ``predict`` when each row is a node of one graph."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphhaar.checks.names import first_repeated
from graphhaar.cli.prediction_table import Columns
from graphhaar.files.collections.listing import parse_with_text
from graphhaar.files.columns import find_column, is_gap
from graphhaar.files.graphs.read import read_graph
from graphhaar.files.labels import groups_in_table, labels_in_table
from graphhaar.files.signals import Signals
from graphhaar.files.sources import file_error
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table
from graphhaar.graphs import GraphArrays, as_arrays

_NOT_FOR_NODES = "trial", "window", "pivot", "time_column", "array", "smiles", "plot"


def read_training(options: Namespace) -> tuple[Signals, GraphArrays, dict[str, Any]]:
    """The nodes' features and labels, their graph, and what to note in the model's file."""
    for name in _NOT_FOR_NODES:
        if getattr(options, name):
            raise file_error(options.signals, f"--node takes no --{name.replace('_', '-')}.")
    if len(options.targets) > 1:
        raise file_error(options.signals, "--node takes one --target.")
    asked = [each for each in (options.label, options.group) if each is not None]
    table, names = _open(options, options.node, asked)
    if options.label is None:
        labels = table.numbers([find_column(table, options.targets[0])], gaps=True)[:, 0]
    else:
        labels = labels_in_table(table, find_column(table, options.label))
        if labels.dtype.kind == "f":  # whole numbers among gaps
            labels = np.where(np.isnan(labels), "", np.nan_to_num(labels).astype(int).astype(str))
    groups = None
    if options.group is not None:
        groups = groups_in_table(table, find_column(table, options.group))
    asked += [options.node, *options.targets, *options.ignore]
    columns = _other_columns(table, asked)
    X = _features(table, names, {c: _is_text(table, c) for c in columns})
    linking = {name: getattr(options, name) for name in ("holds", "n_neighbors", "radius")}
    notes = {"node": options.node, "linking": linking, "has_header": table.names is not None}
    return Signals(X, labels, groups, list(X.columns), []), _graph(options, names, linking), notes


def read_new(options: Namespace, model: Any, notes: dict) -> tuple[pd.DataFrame, Columns]:
    """The features and the column of names. The model is given any new graph."""
    if (node := options.node or notes.get("node")) is None:
        raise file_error(options.signals, "say which column names the nodes, with --node.")
    features = model.blend_.cleaning.features
    has_header = notes.get("has_header", True)
    text = [features.names[place] for place in features.categories]
    table, names = _open(options, node, text)
    if features.names is None:  # the model is from Python, where X was an array or None
        places = _other_columns(table, [node]) if features.n_features else []
        columns = dict.fromkeys(places, False)
    else:
        columns = {
            find_column(table, name if has_header else name.split()[-1]): name in text
            for name in features.names
        }
    if options.graph is not None:
        model.set_params(graph=_graph(options, names, notes.get("linking", {})))
    elif not (graph := as_arrays(model.graph)).is_labelled:
        # A bare matrix goes by the names of its training rows, or else by their numbers.
        known = model.known_
        model.known_ = replace(known, nodes=known.row_names or known.nodes)
        model.set_params(graph=replace(graph, nodes=model.known_.nodes, is_labelled=True))
    X = _features(table, names, columns)
    X = X if features.names is None else X.set_axis(features.names, axis=1)
    return X, [(table.name(find_column(table, node)), np.array(names, object))]


def _other_columns(table: Table, asked: list[str]) -> list[int]:
    taken = {find_column(table, each) for each in asked}
    # A column without a name is the row number that pandas writes.
    taken |= {column for column, name in enumerate(table.names or []) if not name}
    return [column for column in range(table.width) if column not in taken]


def _open(options: Namespace, node: str, texts: list[str]) -> tuple[Table, list[str]]:
    table = open_table(options.signals, options.decimal, options.encoding)
    is_named = not node.lstrip("-").isdecimal()
    if not (is_named or table.has_header) and options.header is None:
        raise table.error("say whether its first row is a header, with --header or --no-header.")
    parse_with_text(table, 0, is_named, [node, *texts], options.header)
    names = table.text(find_column(table, node)).tolist()
    if (name := first_repeated(names)) is not None:
        raise table.error(f"node {name!r} has more than one row.")
    return table, names


def _is_text(table: Table, column: int) -> bool:
    values = table.numbers_or_nan(column)
    return bool(np.isinf(values).sum() > np.isfinite(values).sum())


def _features(table: Table, names: list[str], is_text: dict[int, bool]) -> pd.DataFrame:
    columns: list[Any] = []
    for column, has_words in is_text.items():
        if has_words:
            cells, codes = table.distinct(column)
            words = np.array([None if is_gap(cell) else cell for cell in cells])
            columns.append(pd.Categorical(words[codes]))
        else:
            columns.append(table.numbers([column], gaps=True)[:, 0])
    frame = pd.DataFrame(dict(enumerate(columns)), pd.Index(names))
    return frame.set_axis([table.name(column) for column in is_text], axis=1)


def _graph(options: Namespace, names: list[str], linking: dict[str, Any]) -> GraphArrays:
    nodes = Signals(np.empty((0, len(names))), None, None, names, [])
    text = {"decimal": options.decimal, "encoding": options.encoding}
    return as_arrays(read_graph(options.graph, nodes, **linking, **text, noun="row"))
