"""Supervised learners. They take tables, and know nothing of signals."""

from graphhaar.learners.blocks import FeatureBlocks
from graphhaar.learners.ols.estimator import OrthogonalLeastSquares
from graphhaar.learners.svm.estimator import GaussianSVC

__all__ = ["FeatureBlocks", "GaussianSVC", "OrthogonalLeastSquares"]
