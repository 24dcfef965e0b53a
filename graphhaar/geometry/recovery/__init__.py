"""Layouts and graphs from unlabelled signals."""
