"""Matchings of least cost on any graph: an exact solver with a certificate, and a greedy one.

To follow the exact solver, read ``state.py`` for its invariants, then ``search.py`` for its steps.
"""

from graphhaar.matching.certificate import Certificate, CertificateError
from graphhaar.matching.interface import Matching, match, match_edges

__all__ = ["Certificate", "CertificateError", "Matching", "match", "match_edges"]
