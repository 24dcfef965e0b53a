"""Supervised stages: feature selection, the Gaussian SVM, and the classifier that joins them."""

from graphhaar.classify.blocks import FeatureBlocks
from graphhaar.classify.classifier import HaarScatteringClassifier
from graphhaar.classify.ols import OrthogonalLeastSquares
from graphhaar.classify.svm import GaussianSVC

__all__ = ["FeatureBlocks", "GaussianSVC", "HaarScatteringClassifier", "OrthogonalLeastSquares"]
