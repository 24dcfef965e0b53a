"""Supervised stages: feature selection and the Gaussian SVM."""

from graphhaar.classify.blocks import FeatureBlocks
from graphhaar.classify.ols import OrthogonalLeastSquares
from graphhaar.classify.svm import GaussianSVC

__all__ = ["FeatureBlocks", "GaussianSVC", "OrthogonalLeastSquares"]
