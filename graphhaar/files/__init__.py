"""Readers for users' own files."""
