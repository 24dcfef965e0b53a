"""Pair costs, partitions, and how they are learned."""
