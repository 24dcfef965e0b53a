"""``graphhaar fit``: train, validate and save a classifier, and say what was chosen."""

import time
import warnings
from argparse import Namespace
from typing import Any

import networkx as nx
import numpy as np

from graphhaar.cli.console import counted, errors_about, shows_progress, table
from graphhaar.cli.files import check_outputs, read_inputs, write_outputs
from graphhaar.geometry import learn_graph
from graphhaar.models import HaarScatteringClassifier
from graphhaar.models.validation import Validation, validate
from graphhaar.names import some_of
from graphhaar.scattering import HaarScattering, PooledHaarScattering


def run(options: Namespace) -> str:
    check_outputs(options)
    cutting = {"trial": options.trial, "window": options.window, "step": options.step}
    signals, graph = read_inputs(options, **cutting)
    if signals.labels is None:
        raise ValueError(f"{options.signals}: the file has no labels to learn from.")
    _warn_of_lone_labels(signals.labels, options.signals)
    samples = signals.X, signals.labels, signals.groups
    with errors_about(options.signals):
        # First, because too many nodes to draw should not cost a trained model.
        geometry = learn_graph(signals.X) if options.plot and graph is None else graph
        model = HaarScatteringClassifier(graph, verbose=shows_progress()).fit(*samples)
        validation = None if options.no_validation else validate(model, *samples)
    for stage in model, model.scattering_:  # whoever loads the model did not ask for bars
        if stage is not None:
            stage.set_params(verbose=False)
    figure = None
    if options.plot:
        from graphhaar.cli.pictures import draw_model

        figure = draw_model(model, signals, geometry)
    notes = {"columns": signals.columns, "set_aside": signals.set_aside, "cutting": signals.cutting}
    write_outputs(options, figure, model, notes)

    written = " and ".join(filter(None, [options.output, options.plot]))
    paragraphs = [
        _describe_data(model, len(signals.X), graph),
        _describe_choice(model, graph),
        "" if options.no_validation else _describe_validation(validation, options.group),
        f"Wrote {written} after {time.perf_counter() - options.start:.1f} s.",
    ]
    return "\n\n".join(filter(None, paragraphs))


def _warn_of_lone_labels(labels: Any, path: str) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    if lone := classes[counts == 1].tolist():
        message = f"{path}: {len(lone)} label(s) occur only once, as a typo would: {some_of(lone)}."
        warnings.warn(message, stacklevel=1)


def _describe_data(model: HaarScatteringClassifier, n_samples: int, graph: nx.Graph | None) -> str:
    channels = f" with {model.n_channels_} channels" if model.n_channels_ > 1 else ""
    edges = "no graph" if graph is None else f"a graph of {counted(graph.size(), 'edge')}"
    return (
        f"Read {n_samples:,} samples of {counted(model.n_features_in_, 'node')}{channels}, "
        f"in {len(model.classes_):,} classes, and {edges}."
    )


def _describe_choice(model: HaarScatteringClassifier, graph: nx.Graph | None) -> str:
    steps = []
    if model.cv_results_["standardize"][model.best_index_]:
        steps.append("scale each node to unit variance")
    steps.append(_describe_scattering(model.scattering_, graph))
    if model.scattering_ is not None and model.features_.has_signal:
        steps.append("keep the signals beside their scattering")
    if model.ols_ is not None:
        steps.append(
            f"select {model.ols_.n_components_:,} of {model.ols_.n_features_in_:,} features"
        )
    steps.append(f"classify by a Gaussian SVM with C = {model.svm_.C:g}")
    title = f"Chose this of {counted(len(model.cv_results_['C']), 'candidate')}:"
    return "\n  - ".join([title, *steps])


def _describe_scattering(scattering: object, graph: nx.Graph | None) -> str:
    if isinstance(scattering, PooledHaarScattering) and (layout := scattering.layout_):
        source = "recovered from the signals" if graph is None else "given by the graph"
        pooling = "everywhere" if scattering.invariant_ else "over windows"
        return (
            f"scatter patches of the {layout.kind} {source} "
            f"({layout.placed.sum():,} of {len(layout.placed):,} nodes), and average {pooling}"
        )
    if isinstance(scattering, HaarScattering):
        source = "from the signals" if graph is None else "along the graph's edges"
        partitions = counted(len(scattering.partitions_), "partition")
        return f"scatter on {partitions} of depth {scattering.depth_}, learned {source}"
    return "do not scatter: it was not clearly better" if scattering is None else repr(scattering)


def _describe_validation(validation: Validation | None, group: str | None) -> str:
    if validation is None:
        return "No validation: no samples can be held out and leave two classes to train on."
    folds = counted(validation.n_folds, "unshuffled fold" if group is None else "fold")
    title = (
        f"Validation on {counted(validation.n_samples, 'held-out sample')} "
        f"({folds}{'' if group is None else f' by {group}'}), choosing anew without them:"
    )
    scores = {"graphhaar": validation.accuracy, "plain SVM baseline": validation.baseline_accuracy}
    rows = [(name, f"{score:.1%}", f"{1 - score:.1%}") for name, score in scores.items()]
    return f"{title}\n{table([('', 'accuracy', 'error'), *rows])}"
