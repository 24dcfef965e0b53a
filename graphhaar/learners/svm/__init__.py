"""The support vector classifier with a Gaussian kernel."""
