"""Edmonds' Blossom search: ``state.py`` has its invariants, and ``search.py`` its steps."""
