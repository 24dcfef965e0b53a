"""Whole models: views of the signals, each with its learner, and their blend."""

from graphhaar.models.classifier import HaarScatteringClassifier
from graphhaar.models.forecasting.forecaster import HaarForecaster
from graphhaar.models.missing import fill
from graphhaar.models.nodes.classifier import HaarNodeClassifier
from graphhaar.models.nodes.regressor import HaarNodeRegressor
from graphhaar.models.regressor import HaarScatteringRegressor
from graphhaar.models.validation import validate

__all__ = [
    "HaarForecaster",
    "HaarNodeClassifier",
    "HaarNodeRegressor",
    "HaarScatteringClassifier",
    "HaarScatteringRegressor",
    "fill",
    "validate",
]
