"""Saved models: one versioned file of plain arrays and JSON, from which no code is run."""

from graphhaar.storage.archive import load, load_with_notes, save

__all__ = ["load", "load_with_notes", "save"]
