"""Graph files, and how their nodes find the columns of the signals."""
