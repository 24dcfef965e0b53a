"""``graphhaar connectivity``: how much of a graph the signals reveal."""

from argparse import Namespace

import numpy as np

from graphhaar.analysis import count_connected
from graphhaar.cli.console import counted, shows_progress, table
from graphhaar.cli.files import check_outputs, read_inputs, write_outputs
from graphhaar.cli.pairing import signals_to_pair
from graphhaar.files.sources import blaming
from graphhaar.graphs import as_arrays
from graphhaar.scattering import learn_partition


def run(options: Namespace) -> str:
    check_outputs(options)
    inputs, true_graph = read_inputs(options)
    graph = as_arrays(true_graph)
    with blaming(options.signals):
        signals = signals_to_pair(inputs.X, graph)
        varies = (signals != signals[0]).any(axis=(0, 2))
        if varies.sum() < 2:
            raise ValueError("fewer than two columns vary, so there is nothing to pair.")
        partition = learn_partition(
            signals,
            "auto" if options.depth is None else options.depth,
            criterion=options.criterion,
            method=options.method,
            verbose=shows_progress(),
        )
    if options.plot:
        from graphhaar.cli.pictures import draw_connectivity

        write_outputs(options, draw_connectivity(partition, graph, varies))

    title = f"Paired {len(varies):,} nodes from {len(inputs.X):,} samples, without the graph."
    if not varies.all():
        title += f" Not counted: {counted(np.sum(~varies), 'constant node')}."
    return f"{title}\n\n{connectivity_table(count_connected(partition, graph, varies))}"


def connectivity_table(counts: np.ndarray) -> str:
    """A row for each level above the single nodes, from the result of ``count_connected``."""
    rows = [
        (level, f"{2**level:,}", f"{total:,}", f"{connected / total:.1%}" if total else "-")
        for level, (connected, total) in enumerate(counts.tolist())
    ]
    return table([("level", "set size", "sets", "connected"), *rows[1:]])
