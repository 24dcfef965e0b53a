"""Matchings of least cost on any graph: an exact solver with a certificate, and a greedy one."""

from graphhaar.matching.certificate import Certificate, CertificateError
from graphhaar.matching.interface import Matching, match, match_edges

__all__ = ["Certificate", "CertificateError", "Matching", "match", "match_edges"]
