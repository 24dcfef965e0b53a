"""Circuits, and the one kernel that runs them."""
