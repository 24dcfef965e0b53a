"""``graphhaar fit``: train, validate and save a model, and say what it is made of."""

import time
import warnings
from argparse import Namespace
from typing import Any

import networkx as nx
import numpy as np

from graphhaar.checks.names import some_of
from graphhaar.cli.console import counted, errors_about, shows_progress
from graphhaar.cli.files import check_outputs, read_inputs, write_outputs
from graphhaar.datasets import Signals
from graphhaar.files.sources import ending, file_error
from graphhaar.models import HaarScatteringClassifier, HaarScatteringRegressor
from graphhaar.models.validation import Validation, validate


def run(options: Namespace) -> str:
    check_outputs(options)
    cutting = {"trial": options.trial, "window": options.window, "step": options.step}
    signals, graph = read_inputs(options, targets=options.target, **cutting)
    if signals.labels is None:
        raise file_error(options.signals, "the file has no labels to learn from.")
    if not options.target:
        _warn_of_lone_labels(signals.labels, options.signals)
    model = _new_model(options, signals, graph)
    samples = signals.X, signals.labels, signals.groups
    figure, report = None, ""
    with errors_about(options.signals):
        if options.plot:
            from graphhaar.cli.pictures import draw_model, geometry_to_draw

            # First, because too many nodes to draw should not cost a trained model.
            geometry = geometry_to_draw(signals, graph)
        model.fit(*samples)
        if not options.no_validation:
            report = _describe(validate(model, *samples, cv=options.folds))
        for stage in model, model.scattering_:  # whoever loads the model did not ask for bars
            if stage is not None:
                stage.set_params(verbose=False)
        if options.plot:
            figure = draw_model(model, signals, *geometry)
    notes = {"columns": signals.columns, "set_aside": signals.set_aside}
    write_outputs(
        options, figure, model, notes | {"cutting": signals.cutting, "targets": options.target}
    )

    written = " and ".join(filter(None, [options.output, options.plot]))
    closing = f"Wrote {written} after {time.perf_counter() - options.start:.1f} s."
    return "\n\n".join(filter(None, [model.summary(), report, closing]))


def _new_model(options: Namespace, signals: Signals, graph: nx.Graph | None) -> Any:
    is_recording = signals.cutting is not None or ending(options.signals) == ".ts"
    is_time = (is_recording or "auto") if options.time is None else options.time
    kind = HaarScatteringRegressor if options.target else HaarScatteringClassifier
    return kind(graph, time=is_time, verbose=shows_progress())


def _describe(validation: Validation | None) -> str:
    if validation is None:
        return "No validation: too few samples or groups to hold some out."
    samples = counted(validation.n_samples, "held-out sample")
    return f"Validation on {samples}, in {counted(validation.n_folds, 'fold')}:\n{validation}"


def _warn_of_lone_labels(labels: Any, path: str) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    if lone := classes[counts == 1].tolist():
        message = f"{path}: {len(lone)} label(s) occur only once, as a typo would: {some_of(lone)}."
        warnings.warn(message, stacklevel=1)
