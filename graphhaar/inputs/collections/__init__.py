"""A graph for each sample: lists of networkx graphs or RDKit molecules, read into one batch."""
