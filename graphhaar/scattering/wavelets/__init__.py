"""Haar wavelets, and the inverse of a scattering."""
