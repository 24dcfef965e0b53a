"""The input of ``fit`` and ``predict`` when each sample is a graph."""

from argparse import Namespace

import numpy as np

from graphhaar.checks.names import some_of
from graphhaar.cli.prediction_table import Columns, as_written
from graphhaar.files.collections.listing import Listing
from graphhaar.files.collections.read import Graphs, is_file_of_graphs, read_graphs, read_new_graphs
from graphhaar.files.sources import file_error, warn_about

_FOR_SIGNALS = "graph", "trial", "window", "pivot", "time_column", "sampling_rate", "array", "keep"


def are_given(options: Namespace) -> bool:
    """Whether ``fit`` has been given graphs."""
    asked = [each for each in (options.label, options.group) if each is not None]
    asked += [*options.targets, *options.ignore]
    text = options.decimal, options.encoding
    return options.smiles is not None or is_file_of_graphs(options.signals, asked, *text)


def read_training(options: Namespace) -> Graphs:
    for name in _FOR_SIGNALS:
        if getattr(options, name):
            raise file_error(
                options.signals,
                f"it holds a graph for each sample, so no --{name.replace('_', '-')}. "
                "To learn from a table's other columns, --ignore its SMILES.",
            )
    names = "label", "group", "targets", "smiles", "header", "decimal", "encoding"
    graphs = read_graphs(options.signals, **{name: getattr(options, name) for name in names})
    if graphs.labels is None:
        raise file_error(
            options.signals, "it has no labels to learn from; see --label or --target."
        )
    if unused := [name for name in graphs.unused if name not in options.ignore]:
        warn_about(
            options.signals,
            f"the model learns from the graphs alone, and not from {some_of(unused)}. "
            "To learn from a table's other columns, --ignore its SMILES.",
        )
    return graphs


def read_new(options: Namespace, smiles_in_training: str | None) -> Listing:
    smiles = smiles_in_training if options.smiles is None else options.smiles
    text = options.header, options.decimal, options.encoding
    return read_new_graphs(options.signals, smiles, *text)


def own_columns(listing: Listing) -> Columns:
    """What tells the graphs apart in a table of predictions."""
    if listing.table is None:
        return [("graph", np.array(listing.names, object))]
    return [as_written(listing.table, each, slice(None)) for each in range(listing.table.width)]
