"""Feature selection by orthogonal least squares."""
