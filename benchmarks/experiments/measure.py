"""Fit, predict and score, inside a worker. It must not import graphhaar, which peers lack."""

import time

import numpy as np
from numba.core.event import TimingListener, install_listener
from sklearn.base import is_regressor
from sklearn.metrics import (
    accuracy_score,
    balanced_accuracy_score,
    r2_score,
    roc_auc_score,
    root_mean_squared_error,
)
from sklearn.utils.validation import has_fit_parameter

from benchmarks.support.processes import peak_gigabytes

WARM_UP_SAMPLES = 300
NEGLIGIBLE_SHARE = 0.03
CONFIDENCE_BINS = 15


def warm_up(make_model, split):
    """Import what the model needs and load its usual kernels, on a few samples."""
    _fit_and_predict(make_model, split.thinned(WARM_UP_SAMPLES), 0)


def measure(make_model, split, seed=0, calibration=False):
    """A run that still spent time compiling or loading kernels is repeated."""
    model, predicted, times = _fit_and_predict(make_model, split, seed)
    if times["compile_seconds"] > NEGLIGIBLE_SHARE * total_seconds(times):
        del model
        model, predicted, times = _fit_and_predict(make_model, split, seed)
    result = {"score": float(_score(model, split, predicted)), **times}
    result |= {"n_train": len(split.y), "n_scored": len(split.y_test)}
    result["peak_gigabytes"] = peak_gigabytes()
    result["settings"] = {name: repr(value) for name, value in model.get_params(False).items()}
    if split.metric == "steps":
        result["steps"] = split.details(predicted)
    if hasattr(model, "members_"):
        result["members"] = [(each.view.name, float(each.weight)) for each in model.members_]
    if calibration and hasattr(model, "predict_proba"):
        confidence = model.predict_proba(split.X_test).max(axis=1)
        result["calibration_error"] = calibration_error(confidence, predicted == split.y_test)
    return result


def _score(model, split, predicted):
    if split.metric == "auc":
        return roc_auc_score(split.y_test, model.predict_proba(split.X_test)[:, 1])
    if split.metric == "balanced":
        return balanced_accuracy_score(split.y_test, predicted)
    if split.metric == "steps":
        return np.mean(split.details(predicted)["mae"])
    if split.metric == "rmse":
        return root_mean_squared_error(split.y_test, predicted)
    return (r2_score if is_regressor(model) else accuracy_score)(split.y_test, predicted)


def total_seconds(result):
    return result["fit_seconds"] + result["predict_seconds"]


def calibration_error(confidence, is_right):
    """The mean gap between confidence and accuracy, in bins of confidence of equal width."""
    bins = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    return float(abs(np.bincount(bins, confidence - is_right)).sum() / len(bins))


def _fit_and_predict(make_model, split, seed):
    model = make_model(split.graph)
    model.set_params(**{name: seed for name in model.get_params() if name.endswith("random_state")})
    takes_groups = split.groups is not None and has_fit_parameter(model, "groups")
    groups = {"groups": split.groups} if takes_groups else {}
    with install_listener("numba:compiler_lock", TimingListener()) as compiling:
        start, busy = time.perf_counter(), time.process_time()
        model.fit(split.X, split.y, **groups)
        fitted = time.perf_counter()
        predicted = model.predict(split.X_test)
        times = {
            "fit_seconds": fitted - start,
            "predict_seconds": time.perf_counter() - fitted,
            "processor_seconds": time.process_time() - busy,
            "compile_seconds": compiling.duration if compiling.done else 0.0,
        }
    return model, predicted, times
