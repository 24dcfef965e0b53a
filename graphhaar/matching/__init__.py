"""Matchings of least cost on any graph: an exact solver with a certificate, and a greedy one.

To follow the exact solver, start at ``sparse.py``, which drives the search in ``blossom/``.
"""

from graphhaar.matching.by_name import max_weight_matching, min_weight_matching
from graphhaar.matching.certificate import Certificate, CertificateError
from graphhaar.matching.interface import Matching, match, match_edges

__all__ = [
    "Certificate",
    "CertificateError",
    "Matching",
    "match",
    "match_edges",
    "max_weight_matching",
    "min_weight_matching",
]
