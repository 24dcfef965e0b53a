"""``graphhaar fit``: train, validate and save a model, and say what it is made of."""

import time
from argparse import Namespace
from typing import Any

import networkx as nx
import numpy as np
from sklearn.metrics import get_scorer_names

from graphhaar.checks.names import places_by_name, some_of
from graphhaar.cli import collections, nodes
from graphhaar.cli.console import counted, shows_progress
from graphhaar.cli.files import check_outputs, read_inputs, write_outputs
from graphhaar.datasets import Signals
from graphhaar.files.labels import is_known
from graphhaar.files.sources import blaming, ending, file_error, warn_about
from graphhaar.inputs.collections.read import as_batch
from graphhaar.models import (
    HaarNodeClassifier,
    HaarNodeRegressor,
    HaarScatteringClassifier,
    HaarScatteringRegressor,
)
from graphhaar.models.validation import validate

_FOR_SAMPLES = HaarScatteringClassifier, HaarScatteringRegressor


def run(options: Namespace) -> str:
    check_outputs(options)
    if options.scoring not in (None, *get_scorer_names()):  # before it costs a trained model
        raise ValueError(
            f"--scoring {options.scoring} is none of scikit-learn's scorers, such as roc_auc, "
            "balanced_accuracy or neg_mean_absolute_error."
        )
    if options.node is not None:
        return _fit_nodes(options)
    if collections.are_given(options):
        return _fit_graphs(options)
    cutting = "trial", "window", "step", "last_window", "sampling_rate"
    signals, graph = read_inputs(options, "targets", *cutting)
    if signals.labels is None:
        raise file_error(options.signals, "the file has no labels to learn from.")
    model = _new_model(options, signals, graph)
    figure, report = None, ""
    with blaming(options.signals):
        if options.plot:
            from graphhaar.cli.pictures import draw_model, geometry_to_draw

            # First, because too many nodes to draw should not cost a trained model.
            geometry = geometry_to_draw(signals, graph)
        model.fit(*_with_spare_windows(signals))
        if not options.no_validation:
            report = _validated(options, model, signals.X, signals.labels, signals.groups)
        for stage in model, model.scattering_:  # whoever loads the model did not ask for bars
            if stage is not None:
                stage.set_params(verbose=False)
        if options.plot:
            figure = draw_model(model, signals, *geometry)
    notes: dict[str, Any] = {"columns": signals.columns, "set_aside": signals.set_aside}
    notes |= {"cutting": signals.cutting, "targets": options.targets}
    return _finish(options, model, notes, report, figure)


def _fit_graphs(options: Namespace) -> str:
    graphs = collections.read_training(options)
    model, report, figure = _for_labels(options, graphs.labels, verbose=shows_progress()), "", None
    with blaming(options.signals):
        samples = as_batch(graphs.X), graphs.labels, graphs.groups
        model.fit(*samples)
        if not options.no_validation:
            report = _validated(options, model, *samples)
        model.set_params(verbose=False)
        if options.plot:
            from graphhaar.cli.pictures import draw_some_graphs

            figure = draw_some_graphs(model, graphs)
    notes = {"targets": options.targets, "smiles": options.smiles}
    return _finish(options, model, notes, report, figure)


def _fit_nodes(options: Namespace) -> str:
    given, graph, notes = nodes.read_training(options)
    kinds, report = (HaarNodeClassifier, HaarNodeRegressor), ""
    model = _for_labels(options, given.labels, kinds, graph=graph)
    with blaming(options.signals):
        model.fit(given.X, given.labels)
        if not options.no_validation:
            report = _validated(options, model, given.X, given.labels, given.groups)
    return _finish(options, model, notes, report, None)


def _finish(options: Namespace, model: Any, notes: dict, report: str, figure: Any) -> str:
    write_outputs(options, figure, model, notes)
    written = " and ".join(filter(None, [options.output, options.plot]))
    closing = f"Wrote {written} after {time.perf_counter() - options.start:.1f} s."
    return "\n\n".join(filter(None, [model.summary(), report, closing]))


def _new_model(options: Namespace, signals: Signals, graph: nx.Graph | None) -> Any:
    is_recording = options.trial or options.window or ending(options.signals) == ".ts"
    is_time = (bool(is_recording) or "auto") if options.time is None else options.time
    settings: dict[str, Any] = {"time": is_time, "verbose": shows_progress()}
    settings["sampling_rate"] = (
        (signals.sampling_rate or options.sampling_rate) if is_time else None
    )
    return _for_labels(options, signals.labels, graph=graph, **settings)


def _for_labels(options: Namespace, labels: Any, kinds: Any = _FOR_SAMPLES, **settings: Any) -> Any:
    """A regressor for targets, and otherwise a classifier."""
    classifier, regressor = kinds
    if labels.dtype.kind == "f":
        if options.class_weight:
            raise file_error(options.signals, "it has numeric targets, so no --class-weight.")
        return regressor(**settings)
    classes, counts = np.unique(labels[is_known(labels)], return_counts=True)
    if lone := classes[counts == 1].tolist():
        message = f"{len(lone)} label(s) occur only once, as a typo would: {some_of(lone)}."
        warn_about(options.signals, message)
    elif len(classes) > 2 and "NA" in classes.tolist():
        warn_about(options.signals, "NA counts as a class. If it marks no label, empty its cells.")
    weights = options.class_weight
    if isinstance(weights, dict):
        names = classes.astype(str).tolist()
        places: Any = places_by_name(list(weights), names)
        if None in places:
            raise file_error(options.signals, f"--class-weight must name some of {some_of(names)}.")
        weights = dict(zip(classes[places].tolist(), weights.values(), strict=True))
    return classifier(class_weight=weights, **settings)


def _with_spare_windows(signals: Signals) -> list[Any]:
    samples: list[Any] = [signals.X, signals.labels, signals.groups]
    if spare := signals.spare:
        pairs: Any = zip(samples, [spare.X, spare.labels, spare.groups], strict=True)
        return [np.concatenate(pair) for pair in pairs]
    return samples


def _validated(options: Namespace, model: Any, *given: Any) -> str:
    test = {"scoring": options.scoring, "n_permutations": options.permutations}
    validation = validate(model, *given, cv=options.folds, **test)
    if validation is None:
        return "No validation: too few samples or groups to hold some out."
    samples = counted(validation.n_samples, "held-out sample")
    return f"Validation on {samples}, in {counted(validation.n_folds, 'fold')}:\n{validation}"
