"""The release number, which saved models record."""

__version__ = "0.3.0"
