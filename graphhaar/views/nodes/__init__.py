"""What a model may see of each node of one graph."""
