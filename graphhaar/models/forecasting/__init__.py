"""Forecasts: the neighbour step without pooling, with a row for each sensor and time."""
