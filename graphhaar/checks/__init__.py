"""Checks and rules that every layer shares: of arrays, names, parameters and fits."""
