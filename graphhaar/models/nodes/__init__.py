"""Models that give an answer for each node of one graph."""
