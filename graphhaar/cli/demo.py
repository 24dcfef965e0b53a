"""``graphhaar demo``: classify digits whose pixels are scrambled, and put the pixels back."""

import time
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from graphhaar.analysis import count_connected, position_error
from graphhaar.cli.connectivity import connectivity_table
from graphhaar.cli.console import shows_progress, table
from graphhaar.cli.files import check_outputs, write_outputs
from graphhaar.datasets import load_mnist
from graphhaar.geometry import learn_graph
from graphhaar.graphs import Grid, as_arrays
from graphhaar.learners import GaussianSVC
from graphhaar.models import HaarScatteringClassifier
from graphhaar.scattering import HaarScattering, learn_partition

_N_TRAIN = 4000


def run(options: Namespace) -> str:
    check_outputs(options)
    images, y = load_mnist()
    order = np.random.default_rng(0).permutation(images.shape[1])
    X, train, test = images[:, order], slice(_N_TRAIN), slice(_N_TRAIN, None)

    results = [("", "test error", "time")]
    for name, model in _models().items():
        begun = time.perf_counter()
        error = 1 - model.fit(X[train], y[train]).score(X[test], y[test])
        results.append((name, f"{error:.1%}", f"{time.perf_counter() - begun:.1f} s"))

    # The true grid, with a node for each scrambled column, only judges what was learned.
    grid = as_arrays(Grid(28, 28, diagonal=True)).take(order)
    grid = replace(grid, nodes=list(range(len(order))))
    is_lit = (X[train] > 0).mean(axis=0) > 0.01
    counts = count_connected(learn_partition(X[train], verbose=shows_progress()), grid, is_lit)
    learned = as_arrays(learn_graph(X[train]))
    misses = position_error(learned, grid)
    if options.plot:
        from graphhaar.cli.demo_picture import draw_demo

        write_outputs(options, draw_demo(X[test], y[test], learned, grid))

    paragraphs = [
        f"MNIST digits with their {len(order)} pixels scrambled: {len(y[train]):,} to learn from, "
        f"{len(y[test]):,} to test.",
        table(results),
        f"Sets of pixels paired as in the paper, and how many are connected in the true image\n"
        f"(among the {is_lit.sum()} pixels that are lit in over 1% of the digits):",
        connectivity_table(counts),
        f"Positions recovered without labels for {np.isfinite(misses).sum()} pixels: "
        f"median error {np.nanmedian(misses):.2f} pixels.",
        f"{f'Wrote {options.plot}' if options.plot else 'Done'} "
        f"after {time.perf_counter() - options.start:.1f} s.",
    ]
    return "\n\n".join(paragraphs)


def _models() -> dict[str, Any]:
    verbose = shows_progress()
    paper = HaarScatteringClassifier(
        scattering=HaarScattering(depth=4, n_transforms=10),
        n_components=500,
        standardize=False,
        normalize=True,
        C=4.0,
        gamma=1.0,
        verbose=verbose,
    )
    return {
        "plain SVM on the pixels": GaussianSVC(C=10.0, gamma="scale", verbose=verbose),
        "the paper's method": paper,
        "graphhaar's default": HaarScatteringClassifier(verbose=verbose),
    }
