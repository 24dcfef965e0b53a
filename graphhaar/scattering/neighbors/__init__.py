"""Haar steps on any graph: a node pairs with each of its neighbours."""
