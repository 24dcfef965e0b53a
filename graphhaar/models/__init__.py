"""Whole models: views of the signals, each with its learner, and their blend."""

from graphhaar.models.classifier import HaarScatteringClassifier

__all__ = ["HaarScatteringClassifier"]
